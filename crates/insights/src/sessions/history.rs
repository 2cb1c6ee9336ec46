//! Keeps one summary per session in `.harnesskit/summaries`, and the ledger of failures in step.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_project::config::{Config, Limit};
use harnesskit_project::log::{self, Record};
use harnesskit_project::{Project, progress};

use super::legacy;
use super::summary::{Summary, VERSION};
use super::summary_builder::SummaryBuilder;
use crate::cost::amounts::Cost;
use crate::failures::ledger::{Failure, FailureLedger};
use crate::lessons::store::{self, Update};

const FOLDER: &str = "summaries";
/// SessionEnd is killed after 1.5 s.
const LOCK_TIMEOUT: Duration = Duration::from_millis(800);

/// How many summaries a hook reads when it finds no file of lessons.
const MAX_READ_BY_HOOK: usize = 100;

/// Updates the summaries and the failure ledger under one lock. Nothing is written before
/// [`finish`](Self::finish).
///
/// Without the lock, sessions are summed up and stay marked for the ledger to count them later.
pub struct HistoryWriter<'a> {
    project: &'a Project,
    lock: Option<File>,
    ledger: Option<FailureLedger>,
    /// Written after the ledger, since each says what the ledger has counted.
    summaries: Vec<(PathBuf, Summary)>,
    /// The logs to mark as summed up, each with its length when it was read.
    logs: Vec<(PathBuf, u64)>,
    /// The summary of the session that has just ended a turn.
    at_stop: Option<PathBuf>,
    /// Sessions have come in out of their order, so the whole history has to be counted again.
    has_imports: bool,
    /// There is no file of lessons yet to add to.
    lacks_lessons: bool,
    /// The files that could not be used.
    skipped: Vec<FileError>,
}

fn summary_file(project: &Project, log: &Path) -> PathBuf {
    project.data(FOLDER).join(log.file_name().unwrap_or_default()).with_extension("json")
}

impl<'a> HistoryWriter<'a> {
    /// Waits briefly for the lock, and reads the failure ledger if it gets it.
    pub fn new(project: &'a Project) -> Result<Self, FileError> {
        let path = project.private_folder(FOLDER)?.join("lock");
        let lock = files::open(&path, File::options().create(true).append(true))
            .map_err(|error| FileError::new(&path, error))?;
        let lock = files::lock(&lock, LOCK_TIMEOUT).then_some(lock);
        let mut skipped = Vec::new();
        let mut ledger = None;
        if lock.is_some() {
            match FailureLedger::read(project) {
                Ok(read) => ledger = Some(read),
                Err(error) => skipped.push(error),
            }
        }
        Ok(Self {
            project,
            lock,
            ledger,
            summaries: Vec::new(),
            logs: Vec::new(),
            at_stop: None,
            has_imports: false,
            lacks_lessons: false,
            skipped,
        })
    }

    /// Notes that this log's session has had a turn, and so counts even without a call.
    pub fn note_turn(&mut self, log: &Path) {
        self.at_stop = Some(summary_file(self.project, log));
    }

    /// Sums up one log, and shows each of its records to `each`.
    pub fn sum_up(&mut self, log: &Path, mut each: impl FnMut(&Record)) {
        let Ok(length) = log.metadata().map(|metadata| metadata.len()) else {
            log::summed(self.project, log, 0);
            return;
        };
        let mut builder = SummaryBuilder::in_project(self.project.main_root());
        let mut is_here = false;
        let read = log::read(log, |record, _| {
            each(&record);
            is_here = record.root(self.project) == self.project.root;
            builder.add(record);
        });
        let damaged_lines = match read {
            Ok(damaged_lines) => damaged_lines,
            Err(error) => {
                self.skipped.push(error);
                return;
            }
        };
        let summary = Summary { damaged_lines, ..builder.finish() };
        let current_feature = if is_here { progress::current_feature(self.project) } else { None };
        // The first record sets the version, so a summary without one is of an empty log.
        if summary.v != 0 {
            self.queue(summary_file(self.project, log), Summary { current_feature, ..summary });
        }
        if self.ledger.is_some() {
            self.logs.push((log.to_owned(), length));
        }
    }

    /// Sums up the sessions that have logged since their last Stop, as a killed one has.
    pub fn catch_up(&mut self, limit: Duration) {
        let start = Instant::now();
        for log in log::unsummed(self.project).iter().take_while(|_| start.elapsed() < limit) {
            if !self.logs.iter().any(|(done, _)| done == log) {
                self.sum_up(log, |_| {});
            }
        }
    }

    /// Adds a session from a transcript, and says whether anything in it was new.
    pub fn import(&mut self, summary: Summary) -> bool {
        let log = log::file(self.project, &summary.session_id);
        let file = summary_file(self.project, &log);
        // A summary that cannot be read counts as missing, and `queue` decides what becomes of it.
        let known = files::read_json::<Summary>(&file).ok().flatten();
        // What the hooks have logged is never replaced by an import.
        let is_from_hooks = known.as_ref().is_some_and(|known| !known.imported);
        let may_replace = !is_from_hooks && !log.exists();
        let is_new =
            may_replace && known.as_ref().is_none_or(|known| known.tool_calls < summary.tool_calls);
        let is_from_earlier_release = may_replace
            && known.is_some_and(|known| {
                known.cost.is_none() && known.started_at >= summary.started_at
            });
        if is_new || is_from_earlier_release {
            self.has_imports = true;
            self.queue(file, Summary { imported: true, ..summary });
        } else if is_from_hooks && let Some(cost) = summary.cost {
            self.note_cost(&summary.session_id, cost);
        }
        is_new
    }

    /// Adds what a session's transcript says of its cost to the summary that its log has given.
    pub fn note_cost(&mut self, session_id: &str, cost: Cost) {
        // Without the lock, this could put an older summary in the place of a Stop's.
        if self.lock.is_some()
            && let Some(known) = summary(self.project, session_id)
        {
            let file = summary_file(self.project, &log::file(self.project, session_id));
            self.summaries.push((file, Summary { cost: Some(cost), ..known }));
        }
    }

    /// Counts a summary in the ledger and the lessons, and queues it to be written to `file`.
    fn queue(&mut self, file: PathBuf, mut summary: Summary) {
        let mut before = match files::read_versioned::<Summary>(&file, VERSION) {
            Ok(stored) => stored.filter(holds_a_session),
            // A damaged summary is made again from the log.
            Err(error) if error.is_damaged() => None,
            Err(error) => {
                self.skipped.push(error);
                return;
            }
        };
        // If the log has not grown since the damaged summary, the ledger has all of its errors.
        let is_rebuilt = before.is_none() && file.exists() && !self.has_grown(&summary.session_id);
        // The log that it came from is gone, and the session has been resumed since.
        if let Some(earlier) = before.take_if(|earlier| earlier.ended_at < summary.started_at) {
            let name = format!("{}.json", earlier.started_at.timestamp());
            self.summaries.push((file.with_extension(name), earlier));
        }
        if let Some(earlier) = &before {
            summary.current_feature = summary.current_feature.or(earlier.current_feature.clone());
            summary.cost = summary.cost.or(earlier.cost.clone());
        }
        let counted = before.as_ref().filter(|earlier| earlier.in_ledger);
        // A session that was only opened and closed says nothing about any failure.
        let counts =
            !summary.is_empty() || counted.is_some() || self.at_stop.as_ref() == Some(&file);
        match &mut self.ledger {
            Some(_) if !counts || is_rebuilt => {}
            Some(ledger) => ledger.count(&summary, counted),
            // Without the ledger the stored summary has to stay: only it says what has been counted.
            None if counted.is_some() => return,
            None => {}
        }
        summary.in_ledger = counts && self.ledger.is_some();
        if before.as_ref() == Some(&summary) {
            return;
        }
        if !summary.imported && !summary.errors.is_empty() && self.lock.is_some() {
            match store::add(self.project, &summary, before.as_ref()) {
                Ok(Update::Done) => {}
                Ok(Update::NeedsRebuild) => self.lacks_lessons = true,
                Err(error) => self.skipped.push(error),
            }
        }
        self.summaries.push((file, summary));
    }

    /// Whether the session has logged anything since it was last summed up.
    fn has_grown(&self, session_id: &str) -> bool {
        log::unsummed(self.project).contains(&log::file(self.project, session_id))
    }

    /// The most frequent open failure that has reached the config's threshold and has not been
    /// pointed out yet. All such count as pointed out from here on.
    pub fn take_nudge(&mut self, config: &Config) -> Option<Failure> {
        self.ledger.as_mut()?.take_nudge(config.nudge_threshold())
    }

    /// Writes everything, and returns the files that could not be read.
    pub fn finish(mut self) -> Result<Vec<FileError>, FileError> {
        if self.has_imports || self.lacks_lessons {
            let all = self.whole_history();
            if self.has_imports
                && let Some(ledger) = &mut self.ledger
            {
                ledger.recount(&Vec::from_iter(all.iter().filter(|session| session.in_ledger)));
            }
            if let Err(error) = store::rebuild(self.project, &all) {
                self.skipped.push(error);
            }
        }
        if let Some(ledger) = self.ledger {
            ledger.write(self.project)?;
        }
        for (file, summary) in &self.summaries {
            files::write_json(file, summary)?;
        }
        for (log, length) in &self.logs {
            log::summed(self.project, log, *length);
        }
        drop(self.lock);
        Ok(self.skipped)
    }

    /// The stored summaries and the queued ones, the latest last. A hook that only has to start
    /// the file of lessons reads no more than the latest few.
    fn whole_history(&self) -> Vec<Summary> {
        let most = if self.has_imports { usize::MAX } else { MAX_READ_BY_HOOK };
        let queued: BTreeSet<&PathBuf> = self.summaries.iter().map(|(file, _)| file).collect();
        let stored = in_folder(self.project, FOLDER).rev().take(most);
        let stored =
            stored.filter(|file| !queued.contains(file)).filter_map(|file| read(&file).ok());
        let mut all: Vec<Summary> =
            stored.chain(self.summaries.iter().map(|(_, summary)| summary.clone())).collect();
        sort(&mut all);
        all
    }
}

/// Removes the raw logs that are past their time and have been summed up.
pub fn prune(project: &Project, config: &Config) {
    let days = config.limit(Limit::LogDays);
    let now = Utc::now();
    let waiting = log::unsummed(project);
    // A broken config may be the one that sets a longer time.
    let is_old = |time: &DateTime<Utc>| {
        days > 0 && config.knows_limits() && (now - time).num_days() >= days.cast_signed()
    };
    for (_, log) in log::all(project).into_iter().take_while(|(time, _)| is_old(time)) {
        if !waiting.contains(&log) && read(&summary_file(project, &log)).is_ok() {
            let _ = fs::remove_file(log);
        }
    }
}

fn holds_a_session(summary: &Summary) -> bool {
    summary.v != 0 && *summary != Summary { v: summary.v, ..Summary::default() }
}

fn read(path: &Path) -> Result<Summary, FileError> {
    // Most are of this version, and need to be parsed only once.
    let summary = match files::read_json::<Summary>(path) {
        Ok(Some(summary)) if summary.v == VERSION => Some(summary),
        _ => files::read_versioned::<Summary>(path, VERSION)?,
    };
    summary.filter(holds_a_session).ok_or_else(|| FileError::new(path, "it holds no session"))
}

/// The stored summary of one session.
pub(super) fn summary(project: &Project, session_id: &str) -> Option<Summary> {
    read(&summary_file(project, &log::file(project, session_id))).ok()
}

/// The oldest first.
fn in_folder(project: &Project, name: &str) -> impl DoubleEndedIterator<Item = PathBuf> {
    files::by_age(&project.data(name), "json").into_iter().map(|(_, path)| path)
}

fn sort(sessions: &mut [Summary]) {
    sessions.sort_by(|a, b| (a.started_at, &a.session_id).cmp(&(b.started_at, &b.session_id)));
}

/// The summaries by their files, each with the error if it could not be read.
type StoredSummaries = BTreeMap<PathBuf, Result<Summary, FileError>>;

/// Sums up the logs that have no usable summary or have grown since it, and brings `stored` up to
/// date. Returns the files that could not be read.
fn sum_up_pending(
    project: &Project,
    stored: &mut StoredSummaries,
) -> Result<Vec<FileError>, FileError> {
    let missed: Vec<PathBuf> = log::all(project)
        .into_iter()
        .map(|(_, log)| log)
        .filter(|log| !stored.get(&summary_file(project, log)).is_some_and(Result::is_ok))
        .collect();
    if missed.is_empty() && log::unsummed(project).is_empty() {
        return Ok(Vec::new());
    }
    let mut writer = HistoryWriter::new(project)?;
    for log in &missed {
        writer.sum_up(log, |_| {});
    }
    writer.catch_up(Duration::MAX);
    let written: Vec<PathBuf> = writer.summaries.iter().map(|(file, _)| file.clone()).collect();
    let unread = writer.finish()?;
    stored.extend(written.into_iter().map(|file| (file.clone(), read(&file))));
    Ok(unread)
}

/// Every session, the latest last, and the files that had to be skipped.
pub fn sessions(project: &Project) -> (Vec<Summary>, Vec<FileError>) {
    let mut stored: StoredSummaries =
        in_folder(project, FOLDER).map(|file| (file.clone(), read(&file))).collect();
    let mut skipped = sum_up_pending(project, &mut stored).unwrap_or_else(|error| vec![error]);
    let legacy = in_folder(project, "session-logs").map(|path| legacy::read(&path));
    let mut sessions = Vec::new();
    for read in legacy.chain(stored.into_values()) {
        match read {
            Ok(session) => sessions.push(session),
            Err(error) => skipped.push(error),
        }
    }
    sessions.retain(|session| session.in_ledger || session.imported || !session.is_empty());
    sort(&mut sessions);
    (sessions, skipped)
}
