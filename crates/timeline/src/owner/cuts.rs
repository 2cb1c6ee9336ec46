//! The lines that this turn has taken out of files. If they were the user's, so is a file that holds them now.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_base::files;

use crate::change::Change;
use crate::entry::File;
use crate::store::Store;
use crate::time::Time;

/// Larger files are not read.
const MAX_BYTES: u64 = 256 << 10;
/// Fewer lines may be in two places by chance, and so may shorter ones.
const MIN_LINES: usize = 3;
const MIN_LENGTH: usize = 8;

/// The digests of a text's lines.
pub(super) type Lines = HashSet<u64>;

/// One change that has taken lines out of a file.
pub(super) struct Cut {
    pub(super) path: PathBuf,
    pub(super) before: File,
    pub(super) time: Time,
    pub(super) gone: Lines,
    kept: Lines,
}

pub(super) fn lines_of(store: &Store, file: &File) -> Option<Lines> {
    if file.stat.size > MAX_BYTES {
        return None;
    }
    let text = store.read(file.key()?)?;
    let lines = text.lines().map(<[u8]>::trim_ascii).filter(|line| line.len() >= MIN_LENGTH);
    Some(lines.map(files::digest).collect())
}

/// Whether `holder` has so many of `lines` that they have moved there.
pub(super) fn holds(holder: &Lines, lines: &Lines) -> bool {
    let shared = lines.intersection(holder).count();
    shared >= MIN_LINES && 2 * shared > lines.len()
}

impl Cut {
    pub(super) fn of(store: &Store, change: &Change, time: Time) -> Option<Self> {
        if change.is_metadata {
            return None;
        }
        let before = change.old_file()?;
        let after = lines_of(store, change.new_file()?)?;
        let (kept, gone): (Lines, Lines) =
            lines_of(store, before)?.into_iter().partition(|line| after.contains(line));
        if gone.len() < MIN_LINES {
            return None;
        }
        Some(Self { path: change.path.clone(), before: before.clone(), time, gone, kept })
    }

    /// Whether the file at `path`, which has these lines, may have got those that went.
    pub(super) fn may_be_in(&self, path: &Path, lines: &Lines) -> bool {
        // A copy that is made before an edit is only a way back.
        let is_copy = path != self.path && holds(lines, &self.kept);
        !is_copy && self.gone.intersection(lines).count() >= MIN_LINES
    }
}
