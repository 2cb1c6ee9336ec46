//! A database in one file, which makes sense only together with its journals.

mod locks;
mod rows;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub(crate) use harnesskit_effects::paths::names::is_database;

pub(crate) use self::rows::{Rows, is_sqlite};
use crate::scan::disk;

/// What SQLite and DuckDB add to a database's name for its journal.
const JOURNALS: [&str; 3] = [WAL, "-journal", ".wal"];
const WAL: &str = "-wal";
const SHARED_MEMORY: &str = "-shm";
/// It changes when SQLite starts to overwrite the log from its beginning.
const WAL_HEADER: u64 = 32;

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn without_suffix<'a>(path: &'a Path, suffix: &str) -> Option<&'a Path> {
    Some(Path::new(path.to_str()?.strip_suffix(suffix)?)).filter(|bare| is_database(bare))
}

/// The journals that a database at `path` may have. None for what is no database.
pub(crate) fn journals_of(path: &Path) -> Vec<PathBuf> {
    if !is_database(path) {
        return Vec::new();
    }
    JOURNALS.iter().map(|suffix| with_suffix(path, suffix)).collect()
}

/// Where SQLite keeps the latest commits of a database at `path`.
pub(crate) fn log_of(path: &Path) -> PathBuf {
    with_suffix(path, WAL)
}

/// The database whose journal `path` is. SQLite's log gives a database of any name away.
pub(crate) fn database_of(path: &Path) -> Option<&Path> {
    let by_log = path.to_str()?.strip_suffix(WAL).filter(|bare| !bare.ends_with(['/', '\\']));
    by_log
        .map(Path::new)
        .or_else(|| JOURNALS.iter().find_map(|suffix| without_suffix(path, suffix)))
}

/// The database if `path` is one of its journals, and otherwise `path` itself.
pub(crate) fn main_file(path: &Path) -> &Path {
    database_of(path).unwrap_or(path)
}

/// Whether `path` is a database by its name, or by the log that lies beside it now.
pub(crate) fn is_in_use_as_database(path: &Path) -> bool {
    is_database(path) || log_of(path).exists()
}

/// The database that `path` is, or is a journal of.
pub(crate) fn set_of(path: &Path) -> Option<&Path> {
    if is_database(path) { Some(path) } else { database_of(path) }
}

/// The database and all the journals that `path` is one of. For any other file, that alone.
pub(crate) fn members_of(path: &Path) -> Vec<PathBuf> {
    let database = set_of(path).unwrap_or(path);
    let mut members = vec![database.to_owned()];
    members.append(&mut journals_of(database));
    if !members.iter().any(|member| member == path) {
        members.push(path.to_owned());
    }
    members
}

/// Whether a journal of this size holds commits. A rollback journal only holds what they replace.
pub(crate) fn is_log_with_rows(path: &Path, size: u64) -> bool {
    size > WAL_HEADER && without_suffix(path, "-journal").is_none()
}

pub(crate) fn shared_memory_of(database: &Path) -> PathBuf {
    with_suffix(database, SHARED_MEMORY)
}

pub(crate) fn is_shared_memory(path: &Path) -> bool {
    without_suffix(path, SHARED_MEMORY).is_some()
}

/// A process that has the database at `path` open. `None` also for what is no database.
pub(crate) fn user_of(path: &Path) -> Option<u32> {
    if !is_in_use_as_database(path) {
        return None;
    }
    locks::user_of(path).or_else(|| locks::user_of(&shared_memory_of(path)))
}

/// Keeps a database's file still while it is copied, as any reader of it does. In WAL mode no writer
/// waits for that: only the moving of the log into the file is put off.
pub(crate) struct ReadLock {
    /// Closing any other handle of this file would end the lock.
    pub(crate) file: fs::File,
    path: PathBuf,
    _shared_memory: Option<fs::File>,
    start: Fingerprint,
}

/// Changes when a database's file is written, or its log starts over.
#[derive(PartialEq)]
struct Fingerprint {
    stamp: Option<disk::Stamp>,
    log_header: Vec<u8>,
}

impl ReadLock {
    pub(crate) fn begin(path: &Path) -> io::Result<Self> {
        let file = disk::open_file(path)?;
        locks::share(&file, locks::DATABASE_READERS);
        let shared_memory = disk::open_file(&shared_memory_of(path)).ok();
        if let Some(shared_memory) = &shared_memory {
            locks::share(shared_memory, locks::READER_OF_FILE_ALONE);
        }
        Ok(Self {
            file,
            path: path.to_owned(),
            _shared_memory: shared_memory,
            start: fingerprint(path),
        })
    }

    /// Whether what has been read since the beginning fits together. The log may have grown.
    pub(crate) fn is_undisturbed(&self) -> bool {
        fingerprint(&self.path) == self.start
    }
}

fn fingerprint(path: &Path) -> Fingerprint {
    let mut log_header = Vec::new();
    if let Ok(log) = disk::open_file(&log_of(path)) {
        let _ = log.take(WAL_HEADER).read_to_end(&mut log_header);
    }
    Fingerprint { stamp: disk::find(path).ok().map(|found| found.stat.stamp()), log_header }
}
