//! The ids of rules and findings.

use harnesskit_base::files;

/// A short name for these texts. Give it masked ones, so that it tells nothing about a secret.
pub(crate) fn short_id(texts: &[&str]) -> String {
    format!("{:010x}", files::digest(texts.join("\0").as_bytes()) >> 24)
}
