//! The session log: one JSON record a line, in `.harnesskit/sessions/<session id>.jsonl`.

mod effects;
mod record;
mod session;
mod test_record;
mod test_result;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use bstr::io::BufReadExt;
use chrono::{DateTime, Utc};
pub use effects::{Effects, TestRun};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
pub use record::{Record, RecordKind, UNSAVED_RULE};
pub use session::session_id;
pub use test_record::{Failing, TestRecord};
pub use test_result::TestResult;

use crate::project::Project;

const FOLDER: &str = "sessions";
/// Holds an empty file, a mark, for each log that has grown since it was last summed up.
const UNSUMMED: &str = "summaries/waiting";
/// An append holds the lock for microseconds. Whoever holds it longer is stuck.
const LOCK_PATIENCE: Duration = Duration::from_millis(250);

/// The log of the session with this id.
pub fn file(project: &Project, session_id: &str) -> PathBuf {
    project.data(FOLDER).join(files::safe_name(session_id) + ".jsonl")
}

/// Adds a record to its session's log. In a project that is not set up, it does nothing.
pub fn append(project: &Project, record: &Record) -> Result<(), FileError> {
    if !project.is_set_up() {
        return Ok(());
    }
    let path = file(project, &record.session_id);
    let mut options = File::options();
    options.read(true).append(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    }
    let log = match files::open(&path, &options) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            project.private_folder(FOLDER)?;
            files::open(&path, options.create(true))
        }
        opened => opened,
    };
    log.and_then(|log| write_line(log, record)).map_err(|error| FileError::io(&path, &error))?;
    // After the append, so that whoever takes the mark away sees the record or gets the mark again.
    mark(project, &path);
    Ok(())
}

fn mark_of(project: &Project, log: &Path) -> PathBuf {
    project.data(UNSUMMED).join(log.file_name().unwrap_or_default()).with_extension("mark")
}

fn log_of(project: &Project, mark: &Path) -> Option<PathBuf> {
    Some(project.data(FOLDER).join(mark.file_name()?).with_extension("jsonl"))
}

/// A mark that cannot be made only leaves the session to its own Stop.
fn mark(project: &Project, log: &Path) {
    let mark = mark_of(project, log);
    let make = || files::open(&mark, File::options().write(true).create_new(true));
    if !mark.exists()
        && make().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        && project.private_folder(UNSUMMED).is_ok()
    {
        let _ = make();
    }
}

/// The logs that have grown since they were last summed up. The others are not even listed.
pub fn unsummed(project: &Project) -> Vec<PathBuf> {
    let marks = files::by_age(&project.data(UNSUMMED), "mark");
    marks.iter().filter_map(|(_, mark)| log_of(project, mark)).collect()
}

/// Notes that the first `length` bytes of the log are summed up.
pub fn summed(project: &Project, log: &Path, length: u64) {
    let old = mark_of(project, log);
    if files::links::check(&old).is_ok()
        && fs::remove_file(old).is_ok()
        && log.metadata().is_ok_and(|found| found.len() > length)
    {
        mark(project, log);
    }
}

fn write_line(mut log: File, record: &Record) -> io::Result<()> {
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, record)?;
    line.push(b'\n');
    // Without the lock, one write in append mode is still whole; only the check below is unsure.
    let locked = files::lock(&log, LOCK_PATIENCE);
    // A killed writer may have left half a line, which must not swallow this one.
    let mut last = [b'\n'];
    if log.seek(SeekFrom::End(-1)).is_ok() {
        log.read_exact(&mut last)?;
    }
    let is_at_line_start = locked && last == [b'\n'];
    log.write_all(if is_at_line_start { &line[1..] } else { &line })
}

fn open(log: &Path) -> io::Result<File> {
    files::open(log, File::options().read(true))
}

/// Calls `each` with every record and its line, and returns the number of damaged lines.
pub fn read(path: &Path, mut each: impl FnMut(Record, &str)) -> Result<usize, FileError> {
    let failed = |error: io::Error| FileError::io(path, &error);
    let mut damaged = 0;
    // Opening a pipe would wait for ever.
    if !path.metadata().map_err(failed)?.is_file() {
        return Err(FileError::new(path, "not a regular file"));
    }
    for line in BufReader::new(open(path).map_err(failed)?).split(b'\n') {
        let line = files::decode(&line.map_err(failed)?);
        match serde_json::from_str(&line) {
            Ok(record) => each(record, line.trim_end()),
            Err(_) if line.trim().is_empty() => {}
            Err(_) => damaged += 1,
        }
    }
    Ok(damaged)
}

/// Whether the last record is the session's end. Only the log's tail is read.
pub(crate) fn has_ended(path: &Path) -> bool {
    last_record(path).is_some_and(|record| record.kind == RecordKind::End)
}

/// `None` also if it is longer than the record of a session's end can be.
fn last_record(path: &Path) -> Option<Record> {
    const TAIL: u64 = 2048;
    let length = path.metadata().ok().filter(fs::Metadata::is_file)?.len();
    let mut log = open(path).ok()?;
    log.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
    let line = BufReader::new(log).split(b'\n').map_while(Result::ok).last()?;
    serde_json::from_slice(&line).ok()
}

/// Every session's log with the time of its last record, the latest last.
pub fn all(project: &Project) -> Vec<(DateTime<Utc>, PathBuf)> {
    let logs = files::by_age(&project.data(FOLDER), "jsonl").into_iter();
    logs.map(|(time, path)| (time.into(), path)).collect()
}

/// Runs `replace`, which puts an older copy of a session's log at `path`, and keeps the records
/// that the copy lacks. Any other file is simply replaced.
pub fn keeping_records(
    project: &Project,
    path: &Path,
    replace: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    if path.parent() != Some(&project.data(FOLDER))
        || path.extension().is_none_or(|extension| extension != "jsonl")
    {
        return replace();
    }
    let later = text_of(path);
    replace()?;
    let earlier = text_of(path);
    let known: std::collections::BTreeSet<&str> = earlier.lines().collect();
    let new: String = later
        .lines()
        .filter(|line| !known.contains(line))
        .map(|line| format!("{line}\n"))
        .collect();
    files::open(path, File::options().append(true))?.write_all(new.as_bytes())?;
    mark(project, path);
    Ok(())
}

/// A log that cannot be read has no records to keep.
fn text_of(log: &Path) -> String {
    open(log).and_then(io::read_to_string).unwrap_or_default()
}

/// What the latest sessions' runs of tests have shown in the worktree where the project's root is `root`.
pub fn test_record(project: &Project, root: &Path) -> TestRecord {
    /// So that a long history costs no more.
    const MAX_SESSIONS: usize = 40;
    let mut runs: Vec<Record> = Vec::new();
    for (_, path) in all(project).iter().rev().take(MAX_SESSIONS).filter(|(_, path)| path.is_file())
    {
        let Ok(log) = open(path) else { continue };
        // Most lines are of other calls, and need not be parsed.
        let _ = BufReader::new(log).for_byte_line(|line| {
            if (line.contains_str("\"testResult\"") || line.contains_str("git stash"))
                && let Ok(record) = serde_json::from_slice(line)
            {
                runs.push(record);
            }
            Ok(true)
        });
    }
    runs.retain(|run| run.root(project) == root);
    TestRecord::of(runs)
}

/// The records that can be read, if any.
pub fn records(path: &Path) -> Vec<Record> {
    let mut records = Vec::new();
    let _ = read(path, |record, _| records.push(record));
    records
}
