//! Takes a snapshot, within limits on its size and time.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};
use sha2::{Digest, Sha256};

use super::{Content, Entry, Snapshot, VERSION};
use crate::Project;
use crate::config::{Config, Limit};
use crate::files::{self, FileError};

/// The client kills the guard after 20 s, and a verdict may take 3 of them.
const MAX_SECONDS: u64 = 15;

/// Why something is not in a snapshot.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Unsaved {
    #[error("past the size limit, `limits.snapshotMegabytes`")]
    TooLarge,
    #[error("past the time limit, `limits.snapshotSeconds`")]
    TooSlow,
    #[error("git gave no answer")]
    NoAnswer,
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// A snapshot that is being taken.
pub struct Draft {
    pub(super) snapshot: Snapshot,
    /// In bytes.
    room: u64,
    pub(super) deadline: Instant,
    /// Held shared, so that no sweep takes a content for unused before its list is written.
    _lock: File,
}

impl Draft {
    pub fn new(project: &Project, config: &Config, command: String) -> Result<Self, FileError> {
        ["objects", "snapshots"]
            .iter()
            .try_for_each(|name| files::create_private(&super::folder(name)))?;
        let path = super::folder("lock");
        let lock = File::create(&path).map_err(|error| FileError::new(&path, error))?;
        let (start, time) = (Instant::now(), Utc::now());
        // On a file system without locks no sweep runs either.
        let is_swept = |error: io::Error| error.kind() == fs2::lock_contended_error().kind();
        while fs2::FileExt::try_lock_shared(&lock).is_err_and(is_swept) {
            if start.elapsed().as_secs() >= 3 {
                return Err(FileError::new(&path, "another process holds this lock"));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let unique = files::digest(format!("{time:?} {}", std::process::id()).as_bytes());
        let days = config.limit(Limit::SnapshotDays).min(36_500).cast_signed();
        let snapshot = Snapshot {
            v: VERSION,
            id: format!("{:010x}", unique >> 24),
            time,
            expires: time + TimeDelta::days(days),
            root: project.root.clone(),
            home: project.home.clone(),
            command,
            unfinished: false,
            entries: Vec::new(),
            refs: Vec::new(),
        };
        let room = config.limit(Limit::SnapshotMegabytes) * 1_000_000;
        let deadline =
            start + Duration::from_secs(config.limit(Limit::SnapshotSeconds).min(MAX_SECONDS));
        Ok(Self { snapshot, room, deadline, _lock: lock })
    }

    /// For an undo, which a user is waiting for and which must leave nothing out.
    #[must_use]
    pub fn for_undo(mut self) -> Self {
        self.snapshot.unfinished = true;
        Self { room: u64::MAX, deadline: Instant::now() + Duration::from_secs(86_400), ..self }
    }

    /// Adds a file, a symlink, or a folder without what it holds.
    pub fn add(&mut self, path: &Path) -> Result<(), Unsaved> {
        let keep = |size: u64| {
            self.reserve(size)?;
            self.store(&mut File::open(path)?)
        };
        let content = read(path, keep)?;
        self.snapshot
            .entries
            .extend(content.map(|content| Entry { path: path.to_owned(), content }));
        Ok(())
    }

    pub(super) fn reserve(&mut self, size: u64) -> Result<(), Unsaved> {
        self.room = self.room.checked_sub(size).ok_or(Unsaved::TooLarge)?;
        Ok(())
    }

    /// Hashes the very bytes that it copies, since the source may be changing.
    pub(super) fn store(&self, source: &mut impl Read) -> Result<String, Unsaved> {
        let mut copy = tempfile::NamedTempFile::new_in(super::folder("objects"))?;
        let (mut hash, mut chunk) = (Sha256::new(), Vec::new());
        loop {
            if Instant::now() >= self.deadline {
                return Err(Unsaved::TooSlow);
            }
            chunk.clear();
            if source.take(1 << 20).read_to_end(&mut chunk)? == 0 {
                break;
            }
            hash.update(&chunk);
            copy.write_all(&chunk)?;
        }
        let name = format!("{:x}", hash.finalize());
        copy.persist(super::object(&name)).map_err(io::Error::from)?;
        Ok(name)
    }

    /// Writes the list, unless there is nothing in it but folders.
    pub fn finish(self) -> Result<Option<Snapshot>, FileError> {
        let snapshot = self.snapshot;
        let is_folder = |entry: &Entry| matches!(entry.content, Content::Folder { .. });
        if snapshot.refs.is_empty() && snapshot.entries.iter().all(is_folder) {
            return Ok(None);
        }
        files::write_json(&snapshot.file(), &snapshot)?;
        Ok(Some(snapshot))
    }
}

/// What is at `path`; `None` for nothing, a device or a pipe. `hash` gets a file's size.
pub(super) fn read(
    path: &Path,
    hash: impl FnOnce(u64) -> Result<String, Unsaved>,
) -> Result<Option<Content>, Unsaved> {
    let Ok(found) = fs::symlink_metadata(path) else { return Ok(None) };
    #[cfg(unix)]
    let mode = std::os::unix::fs::MetadataExt::mode(&found) & 0o7777;
    #[cfg(not(unix))]
    let mode = if found.permissions().readonly() { 0o444 } else { 0o644 };
    Ok(match found.file_type() {
        kind if kind.is_symlink() => Some(Content::Link { target: fs::read_link(path)? }),
        kind if kind.is_dir() => Some(Content::Folder { mode }),
        kind if kind.is_file() => {
            Some(Content::File { sha256: hash(found.len())?, size: found.len(), mode })
        }
        _ => None,
    })
}

pub(super) fn hash_of(path: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    io::copy(&mut File::open(path)?, &mut hash)?;
    Ok(format!("{:x}", hash.finalize()))
}
