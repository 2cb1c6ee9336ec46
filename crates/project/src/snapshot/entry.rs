//! One saved path.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::store::{SaveError, hash_of};

/// One path, and what was there.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Absolute, and with no symlink above its last part.
    #[serde(with = "super::exact_path")]
    pub path: PathBuf,
    /// What was there.
    #[serde(flatten)]
    pub content: Content,
    /// The [`fingerprint`] of what the call left there. Anything else has been worked on since.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<String>,
    /// Set for a file that has further names, as hard links.
    #[doc(hidden)]
    #[serde(default, rename = "sharedInode", skip_serializing_if = "Option::is_none")]
    pub shared_inode: Option<u64>,
}

impl Entry {
    #[doc(hidden)]
    pub fn new(path: PathBuf, content: Content) -> Self {
        Self { path, content, left: None, shared_inode: None }
    }

    #[doc(hidden)]
    pub fn is_folder(&self) -> bool {
        matches!(self.content, Content::Folder { .. })
    }
}

/// What a path holds.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Content {
    /// A regular file.
    File {
        /// The name of its stored bytes.
        sha256: String,
        /// In bytes.
        size: u64,
        /// Its permission bits.
        mode: u32,
    },
    /// A symlink.
    Link {
        /// Where it points.
        #[serde(with = "super::exact_path")]
        target: PathBuf,
    },
    /// A folder, without what it holds.
    Folder {
        /// Its permission bits.
        mode: u32,
    },
}

/// What is at `path`; `None` for nothing, a device or a pipe. `hash` gets a file's size.
pub(super) fn read(
    path: &Path,
    hash: impl FnOnce(u64) -> Result<String, SaveError>,
) -> Result<Option<Content>, SaveError> {
    let Ok(found) = fs::symlink_metadata(path) else { return Ok(None) };
    let mode = mode_of(&found);
    Ok(match found.file_type() {
        kind if kind.is_symlink() => Some(Content::Link { target: fs::read_link(path)? }),
        kind if kind.is_dir() => Some(Content::Folder { mode }),
        kind if kind.is_file() => {
            Some(Content::File { sha256: hash(found.len())?, size: found.len(), mode })
        }
        _ => None,
    })
}
/// The inode of a file that has more than one name.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn shared_inode(found: &fs::Metadata) -> Option<u64> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return (found.is_file() && found.nlink() > 1).then(|| found.ino());
    #[cfg(not(unix))]
    None
}

/// The permission bits.
pub fn mode_of(found: &fs::Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(found) & 0o7777;
    #[cfg(not(unix))]
    if found.permissions().readonly() { 0o444 } else { 0o644 }
}

/// Hashing more would make a hook wait, so size and time stand for a larger file.
pub const MAX_HASHED: u64 = 32_000_000;

/// Stands for the content at `path`; empty if there is none.
pub fn fingerprint(path: &Path) -> String {
    let hash = |size| match size {
        ..=MAX_HASHED => Ok(hash_of(path)?),
        _ => Ok(format!("{size} {:?}", path.metadata()?.modified()?)),
    };
    match read(path, hash) {
        Ok(Some(Content::File { sha256, .. })) => sha256,
        Ok(Some(Content::Link { target })) => format!("-> {}", target.display()),
        Ok(Some(Content::Folder { .. }) | None) => String::new(),
        Err(_) => "unreadable".into(),
    }
}
