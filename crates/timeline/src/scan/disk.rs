//! Asks the disk about files, never through a symlink at a path's end.
//!
//! On Unix each name is looked up from its open folder, which spares the kernel the rest of the path.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use bstr::{BStr, BString, ByteSlice, ByteVec};

use crate::entry::Stat;
use crate::time::{CLOCK_LAG, Time};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileKind {
    File,
    Link,
    Folder,
    /// A pipe, a socket or a device, which no checkpoint holds.
    Other,
}

/// What is at a path.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub(crate) kind: FileKind,
    pub(crate) stat: Stat,
}

/// Stands for a [`Stat`] in the cache.
pub(crate) type Stamp = u64;
/// The stamp that nothing on disk has, and so has the next scan look again.
pub(crate) const NO_STAMP: Stamp = 0;

impl Stat {
    pub(crate) fn stamp(&self) -> Stamp {
        let Self { mode, size, modified, changed, inode, .. } = *self;
        let mut hash: u64 = 0;
        for part in [mode.into(), size, modified.0 as u64, changed.0 as u64, inode] {
            hash = (hash.rotate_left(29) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        hash.max(NO_STAMP + 1)
    }

    /// Whether a further change could still fall into the same tick of the disk's clock, and so
    /// leave all this as it is. `asked` is a time before the disk was asked.
    pub(crate) fn is_racy(&self, asked: Time) -> bool {
        // Some disks keep whole seconds, or even only every second one.
        let is_coarse = self.changed.0 % 1_000_000_000 == 0;
        let tick = if is_coarse { Duration::from_secs(2) } else { CLOCK_LAG };
        (asked - tick..Time::now() + tick).contains(&self.changed)
    }

    /// Its stamp, once that can be relied on.
    pub(crate) fn settled_stamp(&self, asked: Time) -> Stamp {
        if self.is_racy(asked) { NO_STAMP } else { self.stamp() }
    }
}

/// Whether the error says that nothing of the expected kind is at the path.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    #[cfg(unix)]
    if error.raw_os_error() == Some(libc::ELOOP) {
        return true;
    }
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// The names in a folder, sorted by their bytes.
pub(crate) fn names_in(folder: &Path) -> io::Result<Vec<BString>> {
    let mut names: Vec<BString> = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(Vec::from_os_str_lossy(&entry?.file_name()).into_owned().into());
    }
    names.sort();
    Ok(names)
}

/// A regular file's bytes. `None` also for a symlink, or for a pipe that would never end.
pub(crate) fn read_file(path: &Path) -> Option<Vec<u8>> {
    if find(path).ok()?.kind != FileKind::File {
        return None;
    }
    fs::read(path).ok()
}

/// `inside` is a path from `folder`, with `/` between its parts, or empty for the folder itself.
pub(crate) fn join(folder: &Path, inside: &BStr) -> PathBuf {
    let mut path = folder.to_owned();
    path.extend(
        inside.split_str("/").filter(|part| !part.is_empty()).map(|part| part.to_os_str_lossy()),
    );
    path
}

/// The reverse of [`join`].
pub(crate) fn inside(folder: &Path, path: &Path) -> Option<BString> {
    let parts = path.strip_prefix(folder).ok()?.iter().map(Vec::from_os_str_lossy);
    Some(bstr::join("/", parts).into())
}

pub(crate) use platform::{OpenFolder, find, open_file};

#[cfg(unix)]
mod platform {
    use std::os::fd::OwnedFd;

    use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags};

    use super::{FileKind, Found, Path, Stat, Time, fs, io};

    const FOLDER_FLAGS: OFlags =
        OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

    fn time(seconds: i64, nanos: i64) -> Time {
        Time(seconds.saturating_mul(1_000_000_000).saturating_add(nanos))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields have other types on other systems")]
    fn found(raw: &rustix::fs::Stat) -> Found {
        let kind = match FileType::from_raw_mode(raw.st_mode) {
            FileType::RegularFile => FileKind::File,
            FileType::Symlink => FileKind::Link,
            FileType::Directory => FileKind::Folder,
            _ => FileKind::Other,
        };
        let stat = Stat {
            mode: raw.st_mode as u32 & 0o7777,
            size: raw.st_size as u64,
            modified: time(raw.st_mtime as i64, raw.st_mtime_nsec as i64),
            changed: time(raw.st_ctime as i64, raw.st_ctime_nsec as i64),
            inode: raw.st_ino as u64,
            is_shared: kind == FileKind::File && raw.st_nlink > 1,
        };
        Found { kind, stat }
    }

    pub(crate) fn find(path: &Path) -> io::Result<Found> {
        Ok(found(&rustix::fs::statat(CWD, path, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// Does not wait, should the file have become a pipe.
    pub(crate) fn open_file(path: &Path) -> io::Result<fs::File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
    }

    pub(crate) struct OpenFolder(OwnedFd);

    impl OpenFolder {
        pub(crate) fn open(path: &Path) -> io::Result<Self> {
            Ok(Self(rustix::fs::open(path, FOLDER_FLAGS, Mode::empty())?))
        }

        /// `inside` is a path from this folder.
        pub(crate) fn enter(&self, inside: &[u8]) -> io::Result<Self> {
            Ok(Self(rustix::fs::openat(&self.0, or_dot(inside), FOLDER_FLAGS, Mode::empty())?))
        }

        pub(crate) fn find(&self, inside: &[u8]) -> io::Result<Found> {
            Ok(found(&rustix::fs::statat(&self.0, or_dot(inside), AtFlags::SYMLINK_NOFOLLOW)?))
        }
    }

    fn or_dot(inside: &[u8]) -> &[u8] {
        if inside.is_empty() { b"." } else { inside }
    }
}

#[cfg(not(unix))]
mod platform {
    use super::{FileKind, Found, Path, PathBuf, Stat, Time, fs, io, join};

    pub(crate) fn find(path: &Path) -> io::Result<Found> {
        let raw = fs::symlink_metadata(path)?;
        let (kind, mode) = if raw.is_symlink() {
            (FileKind::Link, 0o777)
        } else if raw.is_dir() {
            (FileKind::Folder, 0o755)
        } else if raw.is_file() {
            (FileKind::File, if raw.permissions().readonly() { 0o444 } else { 0o644 })
        } else {
            (FileKind::Other, 0)
        };
        let modified = Time::from(raw.modified()?);
        // A file that has taken another's place was made at another time.
        let inode = raw.created().map_or(0, |time| Time::from(time).0 as u64);
        let size = raw.len();
        Ok(Found {
            kind,
            stat: Stat { mode, size, modified, changed: modified, inode, is_shared: false },
        })
    }

    pub(crate) fn open_file(path: &Path) -> io::Result<fs::File> {
        fs::File::open(path)
    }

    pub(crate) struct OpenFolder(PathBuf);

    impl OpenFolder {
        pub(crate) fn open(path: &Path) -> io::Result<Self> {
            if find(path)?.kind != FileKind::Folder {
                return Err(io::ErrorKind::NotADirectory.into());
            }
            Ok(Self(path.to_owned()))
        }

        pub(crate) fn enter(&self, inside: &[u8]) -> io::Result<Self> {
            Self::open(&join(&self.0, inside.into()))
        }

        pub(crate) fn find(&self, inside: &[u8]) -> io::Result<Found> {
            find(&join(&self.0, inside.into()))
        }
    }
}
