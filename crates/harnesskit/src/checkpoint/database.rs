//! The files that belong to a database, and make sense only together with it.

use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::is_database;

/// What SQLite and DuckDB add to a database's name for its journal.
const JOURNALS: [&str; 3] = ["-wal", "-journal", ".wal"];
const SHARED_MEMORY: &str = "-shm";

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The journals that a database at `path` may have. None for what is no database.
pub(crate) fn journals_of(path: &Path) -> Vec<PathBuf> {
    let suffixes = JOURNALS.iter().filter(|_| is_database(path));
    suffixes.map(|suffix| with_suffix(path, suffix)).collect()
}

/// The database whose journal or shared memory `path` is.
pub(crate) fn database_of(path: &Path) -> Option<&Path> {
    let name = path.to_str()?;
    let mut suffixes = JOURNALS.iter().chain(&[SHARED_MEMORY]);
    let bare = suffixes.find_map(|suffix| name.strip_suffix(suffix))?;
    Some(Path::new(bare)).filter(|bare| is_database(bare))
}

/// A process that has the database at `path` open. `None` also for what is no database.
pub(crate) fn user_of(path: &Path) -> Option<u32> {
    let files = is_database(path).then(|| [path.to_owned(), with_suffix(path, SHARED_MEMORY)])?;
    files.iter().find_map(|file| harnesskit_project::snapshot::user_of(file))
}
