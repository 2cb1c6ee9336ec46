//! One spelling for each path, so that two names of the same file compare as equal.
//!
//! Windows and macOS ignore letter case, macOS also how an accent is composed, and a shell on
//! Windows has its own way to name a drive.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use unicode_normalization::UnicodeNormalization;

use crate::Environment;

/// The path without symlinks. On Windows it has no `\\?\`, which git and most tools refuse.
pub fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// The same for a path as it stands, such as the target of a junction.
pub fn plain(path: &Path) -> &Path {
    dunce::simplified(path)
}

/// The name as `folder` lists it, where the disk takes `name` for a file that is spelt otherwise.
pub fn name_on_disk(folder: &Path, name: &OsStr) -> Option<OsString> {
    let text = name.to_str()?;
    let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let other_case = if text.chars().any(char::is_lowercase) {
        text.to_uppercase()
    } else {
        text.to_lowercase()
    };
    // On a disk that tells case apart, this look is all that it costs.
    let ignores_case = other_case != text && exists(&other_case) && exists(text);
    if !ignores_case && (text.is_ascii() || text.nfc().eq(text.nfd())) {
        return None;
    }
    let folded = |name: &str| -> String {
        if ignores_case { name.to_lowercase().nfc().collect() } else { name.nfc().collect() }
    };
    let (wanted, mut alike) = (folded(text), None);
    for listed in fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()) {
        if listed == name {
            return None;
        }
        alike = alike.or_else(|| listed.to_str().filter(|it| folded(it) == wanted).map(Into::into));
    }
    alike
}

/// `inside`, which is named from `top`, with each part as the disk spells it.
pub fn on_disk(top: &Path, inside: &Path) -> PathBuf {
    inside.iter().fold(PathBuf::new(), |done, part| {
        done.join(name_on_disk(&top.join(&done), part).as_deref().unwrap_or(part))
    })
}

/// The path as the shell's words spell it: with `/` on Windows too.
pub fn for_shell(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// `path` as messages name it: from `folder` if it lies there, and with `/`.
pub fn name_in(folder: &Path, path: &Path) -> String {
    for_shell(path.strip_prefix(folder).unwrap_or(path))
}

/// The path that an absolute word of a shell names on this system.
pub fn from_shell(word: &str, environment: Environment) -> PathBuf {
    match cfg!(windows) {
        true => on_windows(word, || for_shell(&environment.temp_folder())).into(),
        // A drive is named from Linux only under WSL.
        false => match drive_of(word) {
            Some((letter, rest)) => {
                format!("/mnt/{}{}", letter.to_ascii_lowercase(), rest.replace('\\', "/")).into()
            }
            None => word.into(),
        },
    }
}

/// `C:/a` as the letter and `/a`.
fn drive_of(word: &str) -> Option<(char, &str)> {
    let letter = word.chars().next().filter(char::is_ascii_alphabetic)?;
    let rest = word[1..].strip_prefix(':')?;
    (rest.is_empty() || rest.starts_with(['/', '\\'])).then_some((letter, rest))
}

fn on_windows(word: &str, temp: impl FnOnce() -> String) -> String {
    let word = word.replace('\\', "/");
    let word = match word.strip_prefix("//?/") {
        Some(rest) => {
            rest.strip_prefix("UNC/").map_or(rest.to_owned(), |share| format!("//{share}"))
        }
        None => word,
    };
    let below = |folder: &str| {
        word.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    // Git Bash has `/c/`, WSL `/mnt/c/` and Cygwin `/cygdrive/c/`.
    let mounted = below("/mnt").or_else(|| below("/cygdrive")).unwrap_or(&word);
    let as_drive = mounted.get(1..2).zip(mounted.get(2..)).filter(|_| mounted.starts_with('/'));
    let as_drive = as_drive.map(|(letter, rest)| format!("{letter}:{rest}")).unwrap_or_default();
    let path = match (drive_of(&word).or_else(|| drive_of(&as_drive)), below("/tmp")) {
        (Some((letter, rest)), _) => {
            format!("{}:/{}", letter.to_ascii_uppercase(), rest.trim_start_matches('/'))
        }
        (None, Some(rest)) => format!("{}{rest}", temp().trim_end_matches('/')),
        (None, None) => return word,
    };
    path.replace('/', "\\")
}

/// `path` with each `..` resolved in its text, not through symlinks.
pub fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut kept, part| {
        match part {
            std::path::Component::ParentDir => drop(kept.pop()),
            _ => kept.push(part),
        }
        kept
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_shells_name_for_a_drive_is_the_same_path() {
        let on_windows = |word| super::on_windows(word, || "C:/Temp/".into());
        for word in ["c:/a/b", r"C:\a\b", "/c/a/b", "/mnt/c/a/b", "/cygdrive/c/a/b", r"\\?\C:\a\b"]
        {
            assert_eq!(on_windows(word), r"C:\a\b", "{word}");
        }
        for (word, path) in [
            ("/c", r"C:\"),
            ("/tmp/x", r"C:\Temp\x"),
            ("/dev/null", "/dev/null"),
            ("/", "/"),
            (r"\\?\UNC\host\share", "//host/share"),
        ] {
            assert_eq!(on_windows(word), path, "{word}");
        }
    }

    #[test]
    fn a_composed_name_finds_the_decomposed_file() {
        let folder = tempfile::tempdir().unwrap();
        let (composed, decomposed) = ("caf\u{e9}.md", "cafe\u{301}.md");
        std::fs::write(folder.path().join(decomposed), "").unwrap();
        assert_eq!(super::on_disk(folder.path(), composed.as_ref()).as_os_str(), decomposed);
        assert_eq!(super::on_disk(folder.path(), "other.md".as_ref()).as_os_str(), "other.md");
    }
}
