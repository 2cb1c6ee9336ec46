//! The files that belong to a database, and make sense only together with it.

use std::io::Read;
use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::is_database;

/// What SQLite and DuckDB add to a database's name for its journal.
const JOURNALS: [&str; 3] = ["-wal", "-journal", ".wal"];
const SHARED_MEMORY: &str = "-shm";

/// Fewer pages than this come and go with a few rows.
const MIN_LOST_PAGES: u64 = 3;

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

/// Whether a SQLite database has lost over half of its data. Its file need not have shrunk, since
/// SQLite keeps the pages that it has freed.
pub(crate) fn is_wiped(old: impl Read, new: impl Read) -> bool {
    let pages = pages_in_use(old).zip(pages_in_use(new));
    pages.is_some_and(|(old, new)| 2 * new < old && old - new >= MIN_LOST_PAGES)
}

fn pages_in_use(mut database: impl Read) -> Option<u64> {
    const PAGES: usize = 28;
    const FREE_PAGES: usize = 36;
    let mut header = [0; 40];
    database.read_exact(&mut header).ok().filter(|()| header.starts_with(b"SQLite format 3\0"))?;
    let number = |at: usize| Some(u32::from_be_bytes(*header[at..].first_chunk()?));
    number(PAGES)?.checked_sub(number(FREE_PAGES)?).map(u64::from)
}
