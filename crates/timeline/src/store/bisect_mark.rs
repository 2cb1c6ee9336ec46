//! The file that shows that a worktree is being bisected. The bisect holds its lock, and removes
//! it once the files are back. So one that nobody has locked was left by a kill.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files;

use super::location::undo_folder;
use crate::error::Error;

/// The number is the format's version.
const MARKS: &str = "bisects-1";
/// Whoever only looks at a mark holds its lock for a moment.
const PATIENCE: Duration = Duration::from_millis(500);

/// Whether a bisect has a worktree's files.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bisecting {
    /// None has.
    No,
    /// One is at work.
    Running,
    /// One has ended without putting them back.
    Killed,
}

fn mark_of(worktree: &Path) -> PathBuf {
    undo_folder().join(MARKS).join(files::safe_name(&worktree.to_string_lossy()))
}

impl Bisecting {
    /// Whether any worktree has a mark. It costs one look at the disk.
    pub fn is_anywhere() -> bool {
        fs::read_dir(undo_folder().join(MARKS)).is_ok_and(|mut marks| marks.next().is_some())
    }

    /// In the worktree with this top.
    pub fn at(worktree: &Path) -> Self {
        match File::open(mark_of(worktree)) {
            Err(_) => Self::No,
            Ok(mark) if fs2::FileExt::try_lock_shared(&mark).is_ok() => Self::Killed,
            Ok(_) => Self::Running,
        }
    }
}

/// Makes the mark. It counts as running for as long as the result is kept.
pub(crate) fn make(worktree: &Path) -> Result<File, Error> {
    let path = mark_of(worktree);
    files::create_private(&undo_folder().join(MARKS))?;
    let mark = File::create(&path).map_err(|error| Error::at(&path, &error))?;
    files::try_lock(&mark, PATIENCE).map_err(|error| Error::at(&path, &error))?;
    Ok(mark)
}

pub(crate) fn remove(worktree: &Path) {
    let _ = fs::remove_file(mark_of(worktree));
}
