//! Reads the two versions of a changed file from the store, and counts the lines that differ.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;
use harnesskit_base::files::spelling;
use harnesskit_effects::paths::names::may_hold_secrets;
use serde::Serialize;

use super::lines::{self, LineCount};
use crate::change::Change;
use crate::entry::{Entry, File};
use crate::git::Ignored;
use crate::store::Key;
use crate::timeline::Timeline;

/// Larger files are only named.
const MAX_BYTES: u64 = 8 << 20;
/// How many versions are cached, and up to which size.
const MAX_CACHED: usize = 200;
const MAX_CACHED_BYTES: usize = 100_000;

// Git's modes.
const PLAIN: &str = "100644";
const EXECUTABLE: &str = "100755";
const SYMLINK: &str = "120000";

/// What a change has done to a file.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    /// It was not there before.
    Added,
    /// It is there before and after.
    Modified,
    /// It is not there afterwards.
    Deleted,
}

/// Why a file is only named.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Withheld {
    /// Its name says that it may hold secrets.
    #[error("a file of secrets")]
    Secret,
    /// A program has made it.
    #[error("output that git ignores")]
    Output,
    /// One of its versions is over the limit.
    #[error("too large to show")]
    TooLarge,
    /// The store lacks one of its versions.
    #[error("there is no copy of it")]
    NoCopy,
    /// A patch cannot name it.
    #[error("outside the worktree")]
    Outside,
}

/// One version of a file or a symlink, as git sees it.
#[derive(PartialEq)]
pub(super) struct Side {
    pub(super) mode: &'static str,
    pub(super) bytes: Vec<u8>,
}

/// A file before and after a change.
pub struct Sides {
    /// `None` if it was added.
    pub(super) before: Option<Side>,
    /// `None` if it was deleted.
    pub(super) after: Option<Side>,
}

/// One changed file in a list, as in `git diff --stat`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileStat {
    /// From the worktree's top.
    pub path: String,
    /// What has been done to it.
    pub change: ChangeKind,
    /// `None` if it is no text, or is withheld.
    lines_added: Option<usize>,
    lines_removed: Option<usize>,
    #[serde(skip)]
    is_output: bool,
}

/// Reads the changes of a timeline.
pub struct ChangeReader<'a> {
    /// Where the versions come from.
    pub timeline: &'a Timeline,
    /// Which of the files git ignores.
    pub ignored: Ignored<'a>,
    /// Worth caching, since what one step leaves, the next starts from.
    versions: RefCell<HashMap<Key, Vec<u8>>>,
    /// By the two versions. A turn's change of a file is often that of one step.
    counts: RefCell<HashMap<(Key, Key), LineCount>>,
}

impl<'a> ChangeReader<'a> {
    /// A reader with empty caches.
    pub fn new(timeline: &'a Timeline) -> Self {
        let ignored = timeline.ignored();
        Self { timeline, ignored, versions: RefCell::default(), counts: RefCell::default() }
    }

    /// Both versions, if they may be shown.
    pub fn sides(&self, change: &Change) -> Result<Sides, Withheld> {
        self.ensure_shown(change)?;
        self.read_sides(change)
    }

    /// The changes with their names from `top`. Output comes last.
    pub fn stats(&self, top: &Path, changes: &[Change]) -> Vec<FileStat> {
        let mut stats: Vec<FileStat> =
            changes.iter().map(|change| self.stat(top, change)).collect();
        stats.sort_by_key(|stat| stat.is_output);
        stats
    }

    fn stat(&self, top: &Path, change: &Change) -> FileStat {
        let shown = self.ensure_shown(change);
        let count = if shown.is_ok() { self.count(change) } else { None };
        FileStat {
            path: spelling::name_in(top, &change.path),
            change: ChangeKind::of(change),
            lines_added: count.map(|count| count.added),
            lines_removed: count.map(|count| count.removed),
            is_output: shown == Err(Withheld::Output),
        }
    }

    fn ensure_shown(&self, change: &Change) -> Result<(), Withheld> {
        if may_hold_secrets(&change.path) {
            return Err(Withheld::Secret);
        }
        if self.ignored.is_output(change) {
            return Err(Withheld::Output);
        }
        Ok(())
    }

    fn read_sides(&self, change: &Change) -> Result<Sides, Withheld> {
        Ok(Sides {
            before: self.side(&change.path, change.before.as_ref())?,
            after: self.side(&change.path, change.after.as_ref())?,
        })
    }

    fn side(&self, path: &Path, entry: Option<&Entry>) -> Result<Option<Side>, Withheld> {
        match entry {
            Some(Entry::File(file)) if file.stat.size > MAX_BYTES => Err(Withheld::TooLarge),
            Some(Entry::File(file)) => Ok(Some(Side {
                mode: if file.stat.mode & 0o100 == 0 { PLAIN } else { EXECUTABLE },
                bytes: self.read(path, file).ok_or(Withheld::NoCopy)?,
            })),
            Some(Entry::Link(target)) => {
                let bytes = target.as_os_str().as_encoded_bytes().to_vec();
                Ok(Some(Side { mode: SYMLINK, bytes }))
            }
            Some(Entry::Folder { .. } | Entry::Unwatched(_)) | None => Ok(None),
        }
    }

    fn read(&self, path: &Path, file: &File) -> Option<Vec<u8>> {
        let mut cache = self.versions.borrow_mut();
        if let Some(bytes) = file.key().and_then(|key| cache.get(&key)) {
            return Some(bytes.clone());
        }
        let bytes = self.timeline.bytes_of(path, file, MAX_BYTES)?;
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        if bytes.len() <= MAX_CACHED_BYTES
            && let Some(key) = file.key()
        {
            cache.insert(key, bytes.clone());
        }
        Some(bytes)
    }

    /// `None` if it is no text, or has no copy.
    fn count(&self, change: &Change) -> Option<LineCount> {
        let keys = change.old_file().and_then(File::key).zip(change.new_file().and_then(File::key));
        if let Some(count) = keys.and_then(|keys| self.counts.borrow().get(&keys).copied()) {
            return Some(count);
        }
        let sides = self.read_sides(change).ok().filter(Sides::is_text)?;
        let count = lines::count(sides.old_bytes(), sides.new_bytes());
        if let Some(keys) = keys {
            self.counts.borrow_mut().insert(keys, count);
        }
        Some(count)
    }
}

impl Side {
    pub(super) fn is_symlink(&self) -> bool {
        self.mode == SYMLINK
    }
}

impl Sides {
    /// Empty if the file was added.
    pub fn old_bytes(&self) -> &[u8] {
        self.before.as_ref().map_or(&[], |side| &side.bytes)
    }

    /// Empty if the file was deleted.
    pub fn new_bytes(&self) -> &[u8] {
        self.after.as_ref().map_or(&[], |side| &side.bytes)
    }

    pub(super) fn is_text(&self) -> bool {
        self.old_bytes().find_byte(0).is_none() && self.new_bytes().find_byte(0).is_none()
    }
}

impl ChangeKind {
    /// A folder counts as no file.
    pub fn of(change: &Change) -> Self {
        if change.before.as_ref().is_none_or(Entry::is_folder) {
            Self::Added
        } else if change.after.as_ref().is_none_or(Entry::is_folder) {
            Self::Deleted
        } else {
            Self::Modified
        }
    }

    /// The name in JSON and in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        }
    }
}

impl FileStat {
    /// The lines of all the files whose lines were counted.
    pub fn total(stats: &[Self]) -> LineCount {
        LineCount {
            added: stats.iter().filter_map(|stat| stat.lines_added).sum(),
            removed: stats.iter().filter_map(|stat| stat.lines_removed).sum(),
        }
    }
}
