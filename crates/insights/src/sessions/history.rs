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
use crate::lessons::store;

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
        let lock = Some(lock).filter(|lock| files::lock(lock, LOCK_TIMEOUT));
        let mut skipped = Vec::new();
        let ledger = lock
            .as_ref()
            .and_then(|_| FailureLedger::read(project).map_err(|error| skipped.push(error)).ok());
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
            return log::summed(self.project, log, 0);
        };
        let (mut builder, mut is_here) =
            (SummaryBuilder::in_project(self.project.main_root()), false);
        let read = log::read(log, |record, _| {
            each(&record);
            is_here = record.root(self.project) == self.project.root;
            builder.add(record);
        });
        let Ok(damaged_lines) = read.map_err(|error| self.skipped.push(error)) else { return };
        let summary = Summary { damaged_lines, ..builder.finish() };
        let current_feature = is_here.then(|| progress::current_feature(self.project)).flatten();
        if summary.v != 0 {
            self.queue(summary_file(self.project, log), Summary { current_feature, ..summary });
        }
        self.logs.extend(self.ledger.as_ref().map(|_| (log.to_owned(), length)));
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

    /// Takes in a session from a transcript, and says whether anything in it was new.
    pub fn import(&mut self, summary: Summary) -> bool {
        let log = log::file(self.project, &summary.session_id);
        let file = summary_file(self.project, &log);
        let known = files::read_json::<Summary>(&file).ok().flatten();
        let (is_new, is_from_earlier_release) = match &known {
            _ if log.exists() => (false, false),
            Some(known) => (
                known.imported && known.tool_calls < summary.tool_calls,
                known.imported && known.cost.is_none() && known.started_at >= summary.started_at,
            ),
            None => (true, false),
        };
        if is_new || is_from_earlier_release {
            self.has_imports = true;
            self.queue(file, Summary { imported: true, ..summary });
        } else if let Some(cost) = summary.cost.filter(|_| known.is_some_and(|old| !old.imported)) {
            self.note_cost(&summary.session_id, cost);
        }
        is_new
    }

    /// Adds what a session's transcript says of its cost to the summary that its log has given.
    pub fn note_cost(&mut self, session_id: &str, cost: Cost) {
        // Without the lock, this could put an older summary in the place of a Stop's.
        let known = summary(self.project, session_id).filter(|_| self.lock.is_some());
        let file = summary_file(self.project, &log::file(self.project, session_id));
        self.summaries.extend(known.map(|known| (file, Summary { cost: Some(cost), ..known })));
    }

    fn queue(&mut self, file: PathBuf, mut summary: Summary) {
        let mut before = match files::read_versioned::<Summary>(&file, VERSION) {
            Err(error) if !error.is_damaged() => return self.skipped.push(error),
            // A damaged summary is made again from the log.
            read => read.ok().flatten().filter(holds_a_session),
        };
        // Its log has not grown since it was written, so the ledger has all of its errors.
        let is_rebuilt = before.is_none() && file.exists() && {
            let log = log::file(self.project, &summary.session_id);
            !log::unsummed(self.project).contains(&log)
        };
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
            // It is the only note of what has been counted.
            None if counted.is_some() => return,
            None => {}
        }
        summary.in_ledger = counts && self.ledger.is_some();
        if before.as_ref() == Some(&summary) {
            return;
        }
        if !summary.imported && !summary.errors.is_empty() && self.lock.is_some() {
            let added = store::add(self.project, &summary, before.as_ref());
            self.lacks_lessons |= !added.map_err(|error| self.skipped.push(error)).unwrap_or(true);
        }
        self.summaries.push((file, summary));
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
            if let Some(ledger) = self.ledger.as_mut().filter(|_| self.has_imports) {
                ledger.recount(&Vec::from_iter(all.iter().filter(|session| session.in_ledger)));
            }
            self.skipped.extend(store::rebuild(self.project, &all).err());
        }
        self.ledger.map(|ledger| ledger.write(self.project)).transpose()?;
        self.summaries.iter().try_for_each(|(file, summary)| files::write_json(file, summary))?;
        self.logs.iter().for_each(|(log, length)| log::summed(self.project, log, *length));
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
    let (days, now, waiting) = (config.limit(Limit::LogDays), Utc::now(), log::unsummed(project));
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
    // Most are of this version, and need only one reading.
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

/// Every session, the latest last, and the files that had to be skipped.
pub fn sessions(project: &Project) -> (Vec<Summary>, Vec<FileError>) {
    let read_all = || -> BTreeMap<PathBuf, Result<Summary, FileError>> {
        in_folder(project, FOLDER).map(|file| (file.clone(), read(&file))).collect()
    };
    let (mut own, mut skipped) = (read_all(), Vec::new());
    let is_missed =
        |log: &PathBuf| !own.get(&summary_file(project, log)).is_some_and(Result::is_ok);
    let missed: Vec<PathBuf> =
        log::all(project).into_iter().map(|(_, log)| log).filter(is_missed).collect();
    if !missed.is_empty() || !log::unsummed(project).is_empty() {
        let sum_up = |mut writer: HistoryWriter| {
            missed.iter().for_each(|log| writer.sum_up(log, |_| {}));
            writer.catch_up(Duration::MAX);
            let written: Vec<PathBuf> =
                writer.summaries.iter().map(|(file, _)| file.clone()).collect();
            let unread = writer.finish()?;
            own.extend(written.into_iter().map(|file| (file.clone(), read(&file))));
            Ok(unread)
        };
        skipped.extend(
            HistoryWriter::new(project).and_then(sum_up).unwrap_or_else(|error| vec![error]),
        );
    }
    let legacy = in_folder(project, "session-logs").map(|path| legacy::read(&path));
    let all = legacy.chain(own.into_values());
    let mut sessions: Vec<Summary> =
        all.filter_map(|read| read.map_err(|error| skipped.push(error)).ok()).collect();
    sessions.retain(|session| session.in_ledger || session.imported || !session.is_empty());
    sort(&mut sessions);
    (sessions, skipped)
}
