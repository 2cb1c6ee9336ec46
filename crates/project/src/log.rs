//! The session log: one JSON record a line, in `.harnesskit/sessions/<session id>.jsonl`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use crate::Project;
use crate::config::Action;
use crate::files::{self, FileError};

const VERSION: u32 = 1;
const FOLDER: &str = "sessions";
const UNSUMMED: &str = "summaries/waiting";
/// An append holds the lock for microseconds. Whoever holds it longer is stuck.
const LOCK_PATIENCE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The session began, or was resumed.
    Start,
    /// A tool call that finished or failed.
    Tool,
    /// An answer of the guard other than PASS.
    Verdict,
    /// The user typed a skill's name.
    Skill,
    /// A check of ours kept the session waiting.
    Check,
    /// The session ended.
    End,
    /// Written by a later release.
    #[default]
    #[serde(other)]
    Other,
}

/// One line of the log; `docs/formats.md` describes the fields. Callers bound and mask the text.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    v: u32,
    pub time: DateTime<Utc>,
    pub session_id: String,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_use_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict_for: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ok: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub features: BTreeMap<String, bool>,
}

impl Record {
    pub fn new(session_id: String, kind: Kind) -> Self {
        Self { v: VERSION, time: Utc::now().trunc_subsecs(3), session_id, kind, ..Self::default() }
    }

    /// The file that a file tool changed, from the top of the record's worktree.
    pub fn edited(&self) -> Option<&str> {
        let is_edit = matches!(self.tool.as_deref(), Some("Write" | "Edit" | "NotebookEdit"));
        self.path.as_deref().filter(|_| is_edit && self.ok == Some(true))
    }

    /// It exited with an error, or reported one from behind a pipe.
    pub fn has_failed(&self) -> bool {
        self.ok == Some(false) || self.error.is_some()
    }

    /// All files that the call is known to have changed.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.edited().into_iter().chain(self.changed.iter().map(String::as_str))
    }

    /// The project's top in the worktree where it happened.
    pub fn root<'a>(&'a self, project: &'a Project) -> &'a Path {
        self.worktree.as_ref().map_or(&project.home, Path::new)
    }
}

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
    let log = match options.open(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            project.private_folder(FOLDER)?;
            options.create(true).open(&path)
        }
        opened => opened,
    };
    log.and_then(|log| write_line(log, record)).map_err(|error| FileError::new(&path, error))?;
    // After the append, so that whoever takes the mark away sees the record or gets the mark again.
    mark(project, &path);
    Ok(())
}

fn mark_of(project: &Project, log: &Path) -> PathBuf {
    project.data(UNSUMMED).join(log.file_name().unwrap_or_default()).with_extension("mark")
}

/// A mark that cannot be made only leaves the session to its own Stop.
fn mark(project: &Project, log: &Path) {
    let make = || File::create_new(mark_of(project, log));
    if make().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        && project.private_folder(UNSUMMED).is_ok()
    {
        let _ = make();
    }
}

/// The logs that have grown since they were last summed up. Finding them costs no look at the rest.
pub fn unsummed(project: &Project) -> Vec<PathBuf> {
    let log =
        |mark: PathBuf| Some(project.data(FOLDER).join(mark.with_extension("jsonl").file_name()?));
    files::by_age(&project.data(UNSUMMED), "mark")
        .into_iter()
        .filter_map(|(_, mark)| log(mark))
        .collect()
}

/// Notes that the first `length` bytes of the log are summed up.
pub fn summed(project: &Project, log: &Path, length: u64) {
    if fs::remove_file(mark_of(project, log)).is_ok()
        && log.metadata().is_ok_and(|it| it.len() > length)
    {
        mark(project, log);
    }
}

fn write_line(mut log: File, record: &Record) -> io::Result<()> {
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, record)?;
    line.push(b'\n');
    // Without the lock, one write in append mode is still whole; only the look below is unsure.
    let locked = files::lock(&log, LOCK_PATIENCE);
    // A killed writer may have left half a line, which must not swallow this one.
    let mut last = [b'\n'];
    if log.seek(SeekFrom::End(-1)).is_ok() {
        log.read_exact(&mut last)?;
    }
    log.write_all(&line[usize::from(locked && last == [b'\n'])..])
}

/// Calls `each` with every record and its line, and returns the number of damaged lines.
pub fn read(path: &Path, mut each: impl FnMut(Record, &str)) -> Result<usize, FileError> {
    let failed = |error: io::Error| FileError::new(path, error);
    let mut damaged = 0;
    // Opening a pipe would wait for ever.
    if !path.metadata().map_err(failed)?.is_file() {
        return Err(FileError::new(path, "not a regular file"));
    }
    for line in BufReader::new(File::open(path).map_err(failed)?).split(b'\n') {
        let line = files::decode(&line.map_err(failed)?);
        match serde_json::from_str(&line) {
            Ok(record) => each(record, line.trim_end()),
            Err(_) => damaged += usize::from(!line.trim().is_empty()),
        }
    }
    Ok(damaged)
}

/// Whether the last record is the session's end. Only the log's tail is read.
pub(crate) fn has_ended(path: &Path) -> bool {
    const TAIL: u64 = 2048;
    let last = || {
        let length = path.metadata().ok().filter(fs::Metadata::is_file)?.len();
        let mut log = File::open(path).ok()?;
        log.seek(SeekFrom::Start(length.saturating_sub(TAIL))).ok()?;
        let line = BufReader::new(log).split(b'\n').map_while(Result::ok).last()?;
        serde_json::from_slice::<Record>(&line).ok()
    };
    last().is_some_and(|record| record.kind == Kind::End)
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
    let lines = || fs::read_to_string(path).unwrap_or_default();
    if path.parent() != Some(&project.data(FOLDER))
        || path.extension().is_none_or(|it| it != "jsonl")
    {
        return replace();
    }
    let later = lines();
    replace()?;
    let earlier = lines();
    let known: std::collections::BTreeSet<&str> = earlier.lines().collect();
    let new: String = later
        .lines()
        .filter(|line| !known.contains(line))
        .map(|line| format!("{line}\n"))
        .collect();
    File::options().append(true).open(path)?.write_all(new.as_bytes())?;
    mark(project, path);
    Ok(())
}

/// The records that can be read, if any.
pub fn records(path: &Path) -> Vec<Record> {
    let mut records = Vec::new();
    let _ = read(path, |record, _| records.push(record));
    records
}
