//! One spelling for each path, so that two names of the same file compare as equal.
//!
//! Windows and macOS ignore letter case, macOS also how an accent is composed, and a shell on
//! Windows has its own way to name a drive.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

use crate::Environment;

/// The path without symlinks. On Windows it has no `\\?\`, which git and most tools refuse.
pub fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// The same for a path as it stands, such as the target of a junction.
pub fn plain(path: &Path) -> &Path {
    dunce::simplified(path)
}

/// Finds out how the disk spells a name. Each folder is listed once, however many names are asked about.
#[derive(Default)]
pub struct Listings(RefCell<HashMap<PathBuf, Listing>>);

/// A folder's names, each under its spelling in lower case with accents apart.
type Listing = HashMap<String, Vec<String>>;

impl Listings {
    /// The name as `folder` lists it, where the disk takes `name` for a file that is spelt otherwise.
    pub fn name_on_disk(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        let name = name.to_str()?;
        let ignores_case = is_found_in_other_case(folder, name);
        // On a disk that tells case apart, that probe is the only cost.
        if !ignores_case && !has_other_form(name) {
            return None;
        }
        let mut listings = self.0.borrow_mut();
        let listing = listings.entry(folder.to_owned()).or_insert_with(|| list(folder));
        let alike = listing.get(&folded(name))?;
        if alike.iter().any(|listed| listed == name) {
            return None;
        }
        alike
            .iter()
            .find(|listed| ignores_case || decomposed(listed) == decomposed(name))
            .map(OsString::from)
    }

    /// `inside`, which is named from `top`, with each part as the disk spells it.
    pub fn on_disk(&self, top: &Path, inside: &Path) -> PathBuf {
        let mut done = PathBuf::new();
        for part in inside {
            let spelt = self.name_on_disk(&top.join(&done), part);
            done.push(spelt.as_deref().unwrap_or(part));
        }
        done
    }

    /// Has each folder listed anew, since it may have changed.
    pub fn forget(&self) {
        self.0.take();
    }
}

fn is_found_in_other_case(folder: &Path, name: &str) -> bool {
    let exists = |name: &str| folder.join(name).symlink_metadata().is_ok();
    let other = if name.chars().any(char::is_lowercase) {
        name.to_uppercase()
    } else {
        name.to_lowercase()
    };
    other != name && exists(&other) && exists(name)
}

/// Whether a disk may store the name's accents or Korean syllables in another way.
fn has_other_form(name: &str) -> bool {
    const KOREAN_LETTERS: std::ops::RangeInclusive<char> = '\u{1100}'..='\u{11ff}';
    !name.is_ascii()
        && (decomposed(name) != name
            || name.chars().any(|c| is_combining_mark(c) || KOREAN_LETTERS.contains(&c)))
}

/// The name with each accent apart from its letter.
fn decomposed(name: &str) -> String {
    let mut parts = String::new();
    for c in name.chars() {
        decompose_canonical(c, |part| parts.push(part));
    }
    parts
}

fn folded(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { decomposed(&name.to_lowercase()) }
}

fn list(folder: &Path) -> Listing {
    let mut listing = Listing::new();
    for entry in super::entries_in(folder) {
        if let Ok(name) = entry.file_name().into_string() {
            listing.entry(folded(&name)).or_default().push(name);
        }
    }
    listing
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
    if cfg!(windows) {
        on_windows(word, || for_shell(&environment.temp_folder())).into()
    } else if let Some((letter, rest)) = drive_of(word) {
        // A drive is named from Linux only under WSL.
        format!("/mnt/{}{}", letter.to_ascii_lowercase(), rest.replace('\\', "/")).into()
    } else {
        word.into()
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
    let path = if let Some((letter, rest)) = drive_of(&word).or_else(|| mounted_drive(&word)) {
        format!("{}:/{}", letter.to_ascii_uppercase(), rest.trim_start_matches('/'))
    } else if let Some(rest) = below("/tmp", &word) {
        format!("{}{rest}", temp().trim_end_matches('/'))
    } else {
        return word;
    };
    path.replace('/', "\\")
}

/// The same as [`drive_of`] for Git Bash's `/c/a`, WSL's `/mnt/c/a` and Cygwin's `/cygdrive/c/a`.
fn mounted_drive(word: &str) -> Option<(char, &str)> {
    let mount = below("/mnt", word).or_else(|| below("/cygdrive", word)).unwrap_or(word);
    let letter = mount.strip_prefix('/')?.chars().next().filter(char::is_ascii_alphabetic)?;
    Some((letter, below(&mount[..2], mount)?))
}

/// What follows `folder` in `word`, if `word` is that folder or lies in it.
fn below<'a>(folder: &str, word: &'a str) -> Option<&'a str> {
    word.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` with each `..` resolved in its text, not through symlinks.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut kept = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            kept.pop();
        } else {
            kept.push(part);
        }
    }
    kept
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
        let composed = "caf\u{e9}.md";
        let decomposed = "cafe\u{301}.md";
        std::fs::write(folder.path().join(decomposed), "").unwrap();
        let listings = super::Listings::default();
        assert_eq!(listings.on_disk(folder.path(), composed.as_ref()).as_os_str(), decomposed);
        assert_eq!(listings.on_disk(folder.path(), "other.md".as_ref()).as_os_str(), "other.md");
    }

    #[test]
    fn a_decomposed_name_finds_the_composed_file() {
        let folder = tempfile::tempdir().unwrap();
        for (typed, stored) in [("e\u{323}\u{302}", "\u{1ec7}"), ("\u{1112}\u{1161}\u{11ab}", "한")]
        {
            std::fs::write(folder.path().join(stored), "").unwrap();
            let found = super::Listings::default().on_disk(folder.path(), typed.as_ref());
            assert_eq!(found.as_os_str(), stored);
        }
    }

    #[test]
    fn a_folder_is_listed_once() {
        let folder = tempfile::tempdir().unwrap();
        let listings = super::Listings::default();
        let composed = "caf\u{e9}.md".as_ref();
        assert_eq!(listings.name_on_disk(folder.path(), composed), None);
        std::fs::write(folder.path().join("cafe\u{301}.md"), "").unwrap();
        assert_eq!(listings.name_on_disk(folder.path(), composed), None);
        listings.forget();
        assert!(listings.name_on_disk(folder.path(), composed).is_some());
    }
}
