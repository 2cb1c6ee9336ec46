//! A snapshot's list of what it holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::entry::{Content, Entry};
use super::exact_path::ExactPath;
use super::refs::Ref;
use super::repository::SavedRepo;
use super::store::folder;
use crate::files::{self, FileError};
use crate::moves;
use crate::project::Project;

pub(super) const VERSION: u32 = 1;

/// Why a snapshot exists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[doc(hidden)]
pub enum Origin {
    /// A look after the call found that work was gone.
    Loss,
    /// It was predicted, and a look after the call found that no work was gone.
    Harmless,
    /// An undo saved what it overwrote.
    Undo,
    /// The call's text showed what it would destroy.
    #[default]
    #[serde(other)]
    Predicted,
}

/// What one call destroyed, or was about to.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Snapshot {
    pub(super) v: u32,
    /// What `harnesskit undo` takes.
    pub id: String,
    /// When it was taken.
    pub time: DateTime<Utc>,
    pub(super) expires: DateTime<Utc>,
    /// The project's root at that time.
    #[serde(with = "super::exact_path")]
    pub root: PathBuf,
    /// The main checkout, which outlives a worktree.
    #[serde(with = "super::exact_path")]
    #[serde(rename = "home")]
    pub(super) main_root: PathBuf,
    /// The call, cut and masked.
    pub command: String,
    /// An undo made it, and has not come to its end.
    #[serde(default)]
    pub unfinished: bool,
    /// Its files, symlinks and folders.
    pub entries: Vec<Entry>,
    /// Its branches and stashes.
    pub refs: Vec<Ref>,
    /// Grows with each snapshot, even when the clock goes back.
    #[serde(default)]
    pub(super) order: i64,
    /// The identity of `root`, which a rename keeps.
    #[serde(default, rename = "folderId", skip_serializing_if = "Option::is_none")]
    pub(super) folder_id: Option<String>,
    #[doc(hidden)]
    #[serde(default)]
    pub origin: Origin,
    /// The sessions whose call it was, or may have been.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<String>,
    /// Whether those sessions are told its id, and so may restore it.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub told: bool,
    /// It was predicted, and the end of its call was never seen. So what the call left is not known
    /// for sure, and an undo that names it restores all of it.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unconfirmed: bool,
    /// The repositories that went, or whose committed files did.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repos: Vec<SavedRepo>,
    /// What went and is not in it, each with the reason.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// For each line of `missing` that is about one path, that path.
    #[doc(hidden)]
    #[serde(default, rename = "missingPaths", skip_serializing_if = "BTreeMap::is_empty")]
    pub missing_paths: BTreeMap<String, ExactPath>,
    /// What the checkpoint did not cover and the call has, or may have, destroyed too.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<String>,
    /// An undo has brought back all that it holds.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
}

/// An id that no other snapshot has.
pub fn new_id() -> String {
    let unique = files::digest(format!("{:?} {}", Utc::now(), std::process::id()).as_bytes());
    // The digest's first digits are the ones that depend least on the last bytes.
    format!("{:010x}", files::digest(&unique.to_le_bytes()) >> 24)
}

/// The snapshot with exactly this id.
pub fn find(id: &str) -> Option<Snapshot> {
    read(&file(id)).ok()
}

fn file(id: &str) -> PathBuf {
    folder("snapshots").join(files::safe_name(id) + ".json")
}

/// Every snapshot of this user's, the latest first, and those that could not be read.
pub fn all() -> (Vec<Snapshot>, Vec<FileError>) {
    let (mut snapshots, mut unread): (Vec<Snapshot>, _) = (Vec::new(), Vec::new());
    for (_, path) in files::by_age(&folder("snapshots"), "json") {
        snapshots.extend(read(&path).map_err(|it| unread.push(it)).ok());
    }
    snapshots.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.place()));
    (snapshots, unread)
}

/// A list of very many files may be larger than any other file that we read.
fn read(path: &Path) -> Result<Snapshot, FileError> {
    let bytes = std::fs::read(path).map_err(|error| FileError::new(path, error))?;
    #[derive(Deserialize)]
    struct Head {
        v: u32,
    }
    let is_too_new = || serde_json::from_slice::<Head>(&bytes).is_ok_and(|head| head.v > VERSION);
    match serde_json::from_slice::<Snapshot>(&bytes) {
        Ok(snapshot) if snapshot.v <= VERSION => Ok(snapshot),
        Err(error) if !is_too_new() => Err(FileError::json(path, &error)),
        _ => Err(FileError::too_new(path)),
    }
}

impl Snapshot {
    /// Later snapshots have higher places.
    #[doc(hidden)]
    pub fn place(&self) -> i64 {
        if self.order == 0 { self.time.timestamp_micros() } else { self.order }
    }

    /// Whether it comes from a prediction alone, which leaves committed files to git.
    #[doc(hidden)]
    pub fn lacks_committed_files(&self) -> bool {
        matches!(self.origin, Origin::Predicted | Origin::Harmless)
    }

    /// If it was taken in `project` under an earlier name, gives its paths the present one.
    #[doc(hidden)]
    pub fn follow_move(&mut self, project: &Project) {
        let is_moved = self.root != project.root
            && match &self.folder_id {
                Some(id) => files::identity(&project.root).as_ref() == Some(id),
                None => {
                    !self.root.exists() && moves::former_paths(&project.root).contains(&self.root)
                }
            };
        if !is_moved {
            return;
        }
        // A repository above the root has moved with it, as far as the two paths end alike.
        let (mut from, mut to) = (self.root.clone(), project.root.clone());
        while from.file_name().is_some()
            && from.file_name() == to.file_name()
            && from.parent().is_some_and(|above| !above.exists())
        {
            from.pop();
            to.pop();
        }
        let rebase = |path: &mut PathBuf| *path = moves::rebased(path, &from, &to);
        [&mut self.root, &mut self.main_root].into_iter().for_each(rebase);
        self.entries.iter_mut().for_each(|entry| rebase(&mut entry.path));
        self.missing_paths.values_mut().for_each(|path| rebase(&mut path.0));
        self.refs.iter_mut().for_each(|saved| rebase(&mut saved.repo));
        self.repos.iter_mut().for_each(|repo| repo.paths_mut().for_each(rebase));
    }

    /// Whether it was taken in this project, or in a folder of it or below here that has gone since.
    pub fn belongs_to(&self, project: &Project) -> bool {
        let is_near = self.main_root == project.main_root() || self.root.starts_with(&project.cwd);
        let is_above = project.repo.is_none() && project.cwd.starts_with(&self.root);
        self.root == project.root || is_above || (is_near && !self.root.exists())
    }

    /// Whether it was taken in one of the worktrees of this project.
    pub fn is_in_any_worktree(&self, project: &Project) -> bool {
        self.main_root == project.main_root()
    }

    /// Whether none of its files has been written since, as when its command was refused.
    pub fn is_idle(&self) -> bool {
        let is_untouched = |entry: &Entry| {
            let written = entry.path.symlink_metadata().and_then(|it| it.modified());
            let is_older = written.is_ok_and(|time| DateTime::<Utc>::from(time) < self.time);
            (is_older || entry.is_folder()) && entry.is_in_place()
        };
        // A branch or stash that an undo has brought back looks like one that never went.
        self.refs.is_empty() && self.entries.iter().all(is_untouched)
    }

    /// Where its list is stored.
    #[doc(hidden)]
    pub fn file(&self) -> PathBuf {
        file(&self.id)
    }

    /// The hash and size of each content that it needs.
    pub(super) fn objects(&self) -> impl Iterator<Item = (&str, u64)> {
        let files = self.entries.iter().filter_map(|entry| match &entry.content {
            Content::File { sha256, size, .. } => Some((sha256.as_str(), *size)),
            _ => None,
        });
        files
            .chain(self.refs.iter().filter_map(Ref::object))
            .chain(self.repos.iter().flat_map(SavedRepo::objects))
    }

    /// Notes that the undo which made it is complete.
    pub fn finish(&mut self) -> Result<(), FileError> {
        self.unfinished = false;
        self.write()
    }

    /// Stores its list, in one step.
    #[doc(hidden)]
    pub fn write(&self) -> Result<(), FileError> {
        let json = serde_json::to_vec(self).map_err(|error| FileError::new(&self.file(), error))?;
        files::write(&self.file(), &json)
    }
}
