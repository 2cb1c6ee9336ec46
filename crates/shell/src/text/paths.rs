//! Paths as text. Nothing here looks at the disk.

/// Whether a path starts at the root, at a Windows drive or at a network share.
pub(crate) fn is_absolute(path: &str) -> bool {
    let has_drive =
        matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    path.starts_with('/') || has_drive || (cfg!(windows) && path.starts_with(r"\\"))
}

pub(crate) fn file_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// What follows the `~` of a path that starts in the user's own home folder.
pub(crate) fn after_tilde(path: &str) -> Option<&str> {
    path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a word with no folder in it still names a script, as in `uv run seed.py`.
pub(crate) fn has_script_extension(name: &str) -> bool {
    const EXTENSIONS: &[&str] = &["sh", "bash", "py", "js", "mjs", "cjs", "ts", "mts", "rb"];
    name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}
