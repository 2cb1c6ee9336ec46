//! What a config file last set without fault. It holds where the file has since been broken.
//!
//! The copy is a cache in the state folder: the digest of the file's text, and then its entries.

use std::path::Path;
use std::time::Duration;

use harnesskit_base::debug;
use harnesskit_base::files::{self, spelling};
use harnesskit_base::git::Repo;

use super::entry::{self, Entry};

/// The number is the format's version.
pub(crate) const FOLDER: &str = "config-1";

/// The entries in the `copy`, or else those of the last commit's version of the `config`.
pub(super) fn entries(copy: &Path, config: &Path) -> Option<Vec<Entry>> {
    kept(copy).or_else(|| committed(config))
}

fn kept(copy: &Path) -> Option<Vec<Entry>> {
    let text = std::fs::read_to_string(copy).ok()?;
    let entries: Vec<Entry> = serde_json::from_str(text.split_once('\n')?.1).ok()?;
    entries.iter().all(|entry| !entry.keys.is_empty()).then_some(entries)
}

fn committed(config: &Path) -> Option<Vec<Entry>> {
    let repo = Repo::containing(config.parent()?)?;
    let name = format!("HEAD:{}", spelling::for_shell(config.strip_prefix(&repo.top).ok()?));
    let bytes = repo.exchange(&["cat-file", "blob", &name], None, Duration::from_secs(1)).ok()?;
    entry::all_in(config, &files::decode(&bytes)).ok()
}

/// Keeps the `entries` that hold while the config has this `text`.
pub(super) fn keep(copy: &Path, text: &str, entries: &[Entry]) {
    let head = format!("{:016x}\n", files::digest(text.as_bytes()));
    if std::fs::read(copy).is_ok_and(|kept| kept.starts_with(head.as_bytes())) {
        return;
    }
    let content = head + &serde_json::json!(entries).to_string();
    let written = files::create_private(copy.parent().unwrap_or(copy))
        .and_then(|()| files::write_private(copy, content.as_bytes()));
    if let Err(error) = written {
        debug!("the config's last good state is not kept: {error}");
    }
}
