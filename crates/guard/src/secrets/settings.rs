//! Tells the harmless lines of a file of settings from those that hold a secret.

use harnesskit_effects::resources;

/// A key that has one of these in it names a secret.
const SECRET_PARTS: &[&str] = &[
    "key",
    "secret",
    "token",
    "pass",
    "pwd",
    "credential",
    "auth",
    "private",
    "salt",
    "dsn",
    "jwt",
    "cert",
    "sign",
    "seed",
    "mnemonic",
    "webhook",
    "cookie",
];
/// A key that ends in one of these names a plain setting.
const PLAIN_ENDS: &[&str] = &[
    "port",
    "host",
    "hostname",
    "env",
    "environment",
    "debug",
    "level",
    "region",
    "mode",
    "enabled",
    "disabled",
    "timeout",
    "version",
    "name",
    "domain",
    "dir",
    "locale",
    "tz",
    "timezone",
    "model",
    "provider",
    "driver",
    "bucket",
    "origin",
    "origins",
    "ttl",
    "size",
    "limit",
    "stage",
];
/// These are plain too, unless the value has a login or a key in it.
const ADDRESS_ENDS: &[&str] = &[
    "url", "uri", "endpoint", "base", "path", "id", "user", "username", "database", "db", "email",
];
/// Bundlers put these into the page that every visitor gets.
const PUBLIC_STARTS: &[&str] = &["VITE_", "NEXT_PUBLIC_", "EXPO_PUBLIC_", "REACT_APP_", "PUBLIC_"];

pub(crate) fn names_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    SECRET_PARTS.iter().any(|part| key.contains(part))
}

/// Whether the key alone shows that its value is no secret.
pub(crate) fn is_plain_key(key: &str) -> bool {
    !names_secret(key)
        && (ends_in(key, PLAIN_ENDS) || PUBLIC_STARTS.iter().any(|start| key.starts_with(start)))
}

/// Whether the last word of the key is one of these.
fn ends_in(key: &str, words: &[&str]) -> bool {
    resources::words(key).last().is_some_and(|last| words.contains(&last.as_str()))
}

/// The key and the value in `KEY=value`, `key: value` or `"key": "value",`, also in a comment.
fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(['=', ':'])?;
    let key = key
        .trim_start_matches(['#', ' ', '\t'])
        .trim_start_matches("export ")
        .trim()
        .trim_matches('"');
    Some((key, value.trim().trim_end_matches(',').trim_matches(['"', '\''])))
}

/// Whether showing the line is sure to give no secret away.
pub(crate) fn is_harmless(line: &str) -> bool {
    let is_remark = line.trim().is_empty() || line.trim_start().starts_with(['#', '[']);
    let is_plain = match setting(line) {
        Some((key, value)) => {
            let is_address = !names_secret(key) && ends_in(key, ADDRESS_ENDS);
            let is_prose = is_remark && key.contains(' ');
            matches!(value, "" | "true" | "false") || is_plain_key(key) || is_address || is_prose
        }
        None => is_remark,
    };
    is_plain && !harnesskit_base::may_hold_secret(line)
}

/// Whether the text has settings, and each is known to be plain.
pub(crate) fn are_all_plain(text: &str) -> bool {
    let is_set = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let is_plain = |line: &str| setting(line).is_some_and(|(key, _)| is_plain_key(key));
    text.lines().any(|line| is_set(&line))
        && text.lines().all(is_harmless)
        && text.lines().filter(is_set).all(is_plain)
}
