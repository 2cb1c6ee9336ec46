//! Copies of what a command is about to destroy, in the user's state folder.
//!
//! Contents are stored once each, under their SHA-256, and a snapshot is a list of them. The list
//! is written last and in one step, so a snapshot is whole or absent.

mod refs;
mod restore;
mod save;
mod sweep;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

pub use refs::Ref;
pub use save::{Draft, Unsaved};
pub use sweep::sweep;

use crate::Project;
use crate::files::{self, FileError};

const VERSION: u32 = 1;

#[derive(Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Snapshot {
    v: u32,
    pub id: String,
    pub time: DateTime<Utc>,
    expires: DateTime<Utc>,
    #[serde(with = "exact")]
    pub root: PathBuf,
    /// The main checkout, which outlives a worktree.
    #[serde(with = "exact")]
    home: PathBuf,
    pub command: String,
    /// An undo made it, and has not come to its end.
    #[serde(default)]
    pub unfinished: bool,
    pub entries: Vec<Entry>,
    pub refs: Vec<Ref>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Absolute, and with no symlink above its last part.
    #[serde(with = "exact")]
    pub path: PathBuf,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Content {
    File {
        sha256: String,
        size: u64,
        mode: u32,
    },
    Link {
        #[serde(with = "exact")]
        target: PathBuf,
    },
    Folder {
        mode: u32,
    },
}

fn folder(name: &str) -> PathBuf {
    crate::user_state().join("undo").join(name)
}

/// Where the content with this hash is stored.
pub fn object(sha256: &str) -> PathBuf {
    folder("objects").join(files::safe_name(sha256))
}

/// Every snapshot of this user's, the latest first, and those that could not be read.
pub fn all() -> (Vec<Snapshot>, Vec<FileError>) {
    let (mut snapshots, mut unread): (Vec<Snapshot>, _) = (Vec::new(), Vec::new());
    for (_, path) in files::by_age(&folder("snapshots"), "json") {
        snapshots.extend(read(&path).map_err(|it| unread.push(it)).ok());
    }
    snapshots.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.time));
    (snapshots, unread)
}

/// A list of very many files may be larger than any other file that we read.
fn read(path: &Path) -> Result<Snapshot, FileError> {
    let bytes = std::fs::read(path).map_err(|error| FileError::new(path, error))?;
    let snapshot: Snapshot =
        serde_json::from_slice(&bytes).map_err(|error| FileError::json(path, &error))?;
    if snapshot.v > VERSION { Err(FileError::too_new(path)) } else { Ok(snapshot) }
}

impl Snapshot {
    /// Whether it was taken in this project, or in a folder of it or below here that has gone since.
    pub fn belongs_to(&self, project: &Project) -> bool {
        let is_near = self.home == project.home || self.root.starts_with(&project.cwd);
        let is_above = project.repo.is_none() && project.cwd.starts_with(&self.root);
        self.root == project.root || is_above || (is_near && !self.root.exists())
    }

    pub fn is_in_any_worktree(&self, project: &Project) -> bool {
        self.home == project.home
    }

    /// Whether none of its files has been written since, as when its command was refused.
    pub fn is_idle(&self) -> bool {
        let is_untouched = |entry: &Entry| {
            let written = entry.path.symlink_metadata().and_then(|it| it.modified());
            let is_older = written.is_ok_and(|time| DateTime::<Utc>::from(time) < self.time);
            (is_older || matches!(entry.content, Content::Folder { .. })) && entry.is_in_place()
        };
        // A branch or stash that an undo has brought back looks like one that never went.
        self.refs.is_empty() && self.entries.iter().all(is_untouched)
    }

    fn file(&self) -> PathBuf {
        folder("snapshots").join(files::safe_name(&self.id) + ".json")
    }

    /// The hash and size of each content that it needs.
    fn objects(&self) -> impl Iterator<Item = (&str, u64)> {
        let files = self.entries.iter().filter_map(|entry| match &entry.content {
            Content::File { sha256, size, .. } => Some((sha256.as_str(), *size)),
            _ => None,
        });
        files.chain(self.refs.iter().filter_map(Ref::object))
    }

    /// Notes that the undo which made it is complete.
    pub fn finish(&mut self) -> Result<(), FileError> {
        self.unfinished = false;
        files::write_json(&self.file(), self)
    }
}

/// A path as text where it is UTF-8, and as the platform's raw units where it is not.
mod exact {
    use super::{Deserialize, OsString, Path, PathBuf, Serialize};

    #[derive(Deserialize, Serialize)]
    #[serde(untagged)]
    enum Spelling {
        Text(String),
        Raw(OsString),
    }

    pub(super) fn serialize<S: serde::Serializer>(path: &Path, json: S) -> Result<S::Ok, S::Error> {
        path.as_os_str()
            .to_owned()
            .into_string()
            .map_or_else(Spelling::Raw, Spelling::Text)
            .serialize(json)
    }

    pub(super) fn deserialize<'de, D: serde::Deserializer<'de>>(
        json: D,
    ) -> Result<PathBuf, D::Error> {
        Ok(match Spelling::deserialize(json)? {
            Spelling::Text(text) => text.into(),
            Spelling::Raw(raw) => raw.into(),
        })
    }
}
