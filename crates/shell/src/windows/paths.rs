//! Windows paths, in the form that the rest of HarnessKit reads.

use crate::{Word, listed};

/// `C:\a` as `C:/a`, `\\server\share` as `//server/share`, and without the prefix `\\?\`.
pub(crate) fn as_path(word: &Word) -> Word {
    let text = word.text.replace('\\', "/");
    let text = text.rsplit_once("FileSystem::").map_or(&*text, |(_, path)| path);
    if let Some(disk) = text.strip_prefix("//./").filter(|name| is_disk(name)) {
        return device(&Word::new(disk));
    }
    match text.strip_prefix("//?/").or_else(|| text.strip_prefix("//./")) {
        Some(rest) if rest.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("unc/")) => {
            word.with_text(format!("/{}", &rest[3..]))
        }
        rest => word.with_text(rest.unwrap_or(text)),
    }
}

fn is_disk(name: &str) -> bool {
    (name.len() == 2 && has_drive(name)) || name.to_lowercase().starts_with("physicaldrive")
}

/// An argument of a program, which may be a path or, say, a regular expression. One that `is_bare`
/// was written without quotes, and is more likely a path.
pub(crate) fn as_argument(word: &Word, is_bare: bool) -> Word {
    let text = match word.text.split_once('=') {
        Some((option, value)) if option.starts_with('-') => value,
        _ => word.as_str(),
    };
    let starts_as_path = [r".\", r"..\", r"~\", r"\\"].iter().any(|start| text.starts_with(start))
        || has_drive(text)
        || text.starts_with('/')
        || word.starts_unknown();
    let is_pattern = text.contains(['\n', '|', '^', '+', '"', '{']) || text.ends_with('/');
    let has_only_names = text.split('\\').all(|part| !part.is_empty() && !part.contains(' '));
    let looks_like_file = has_only_names
        && !text.contains(r"\.")
        && text.rsplit('\\').next().is_some_and(|leaf| leaf.contains('.'));
    let may_be_path = starts_as_path || looks_like_file || (is_bare && !text.starts_with('\\'));
    if (may_be_path && !is_pattern) || text == "\\" { as_path(word) } else { word.clone() }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Whether `path` ends in one of the `extensions`, in any letter case.
pub(crate) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let path = path.to_lowercase();
    extensions.iter().any(|extension| path.ends_with(extension))
}

pub(crate) fn is_rooted(path: &str) -> bool {
    path.starts_with('/') || has_drive(path)
}

/// The parts with one `/` between each two.
pub(crate) fn joined_path(parts: &[Word]) -> Word {
    let mut path = parts.first().cloned().unwrap_or_default();
    for part in parts.iter().skip(1) {
        path.text.truncate(path.text.trim_end_matches('/').len());
        path.text.push('/');
        path.push(&part.with_text(part.text.trim_start_matches('/')));
    }
    path
}

/// The folder that `path` names its file in. It is empty for a bare name.
pub(crate) fn parent(path: &Word) -> Word {
    match path.text.trim_end_matches('/').rsplit_once('/') {
        Some((folder, _)) if folder.is_empty() || (folder.len() == 2 && has_drive(folder)) => {
            Word::new(format!("{folder}/"))
        }
        Some((folder, _)) => path.with_text(folder),
        None if path.literal().is_none() => Word::unknown(),
        None => Word::default(),
    }
}

pub(crate) fn is_null_device(path: &Word) -> bool {
    path == "" || listed("nul nul: con /dev/null", &path.text.to_lowercase())
}

/// A drive's letter or a disk's number, as a device.
pub(crate) fn device(name: &Word) -> Word {
    Word::new(format!("/dev/{}", name.text.trim_end_matches([':', '/', '\\'])))
}
