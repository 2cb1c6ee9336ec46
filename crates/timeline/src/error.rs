//! Why the timeline could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;

/// What has kept an operation on the timeline from its end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The store's disk has no room.
    #[error("the disk of {} is full", .0.display())]
    DiskFull(PathBuf),
    /// Another process has held the store's lock for all the time that there was.
    #[error("another process holds the lock of {}", .0.display())]
    Busy(PathBuf),
    /// The disk did not say in time which files have changed.
    #[error("looking at the files in {} takes too long", .0.display())]
    TooSlow(PathBuf),
    /// The worktree's files are not its present ones.
    #[error("`harnesskit bisect` is trying earlier versions of the files in {}", .0.display())]
    Bisecting(PathBuf),
    /// Any other fault of one file.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Error {
    pub(crate) fn at(path: &Path, error: &io::Error) -> Self {
        if is_disk_full(error) {
            Self::DiskFull(path.to_owned())
        } else {
            FileError::io(path, error).into()
        }
    }
}

/// A quota, and a limit on the size of files, count as a full disk.
pub(crate) fn is_disk_full(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}
