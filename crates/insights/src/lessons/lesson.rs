//! Groups the repairs of all sessions by cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use harnesskit_base::text;
use serde::{Deserialize, Serialize};

use super::repair::Repair;
use crate::attempt::Attempt;
use crate::failures::cause::{Cause, CauseKind};
use crate::failures::ledger::Failure;
use crate::sessions::summary::{SessionError, Summary};

const MAX_CAUSES: usize = 20;
const MAX_COMMAND: usize = 300;
const MAX_ERROR: usize = 200;
/// How many different repairs of one cause are compared.
const MAX_COMPARED: usize = 10;
/// A failure is over once it has stayed away for half of the history, within these bounds.
const MIN_QUIET_SESSIONS: usize = 10;
const MAX_QUIET_SESSIONS: usize = 30;
/// One that was always rare has to stay away for this many of its usual gaps.
const QUIET_GAPS: usize = 3;

/// A failure together with its repair.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Lesson {
    /// What goes wrong. Logged text in it is quoted as code.
    pub failure: String,
    /// What to do about it, as one sentence.
    pub repair: String,
    /// In how many sessions the failure occurred.
    pub sessions: usize,
    /// How often it occurred.
    pub occurrences: u64,
    /// In how many sessions this repair was seen to work.
    pub repaired: usize,
    /// It has not stayed away for long enough to count as over.
    pub is_current: bool,
    /// The keys of the causes that it repairs, the most frequent first.
    pub(crate) causes: Vec<String>,
    /// The latest example of the first cause.
    pub(crate) command: String,
    pub(crate) error: String,
    pub(crate) change: Repair,
}

/// One session's record of an error.
struct Sighting<'a> {
    /// The session's index in the history.
    session: usize,
    error: &'a SessionError,
}

/// Where one repair has worked.
struct Successes<'a> {
    sessions: BTreeSet<usize>,
    /// The latest failure that it repaired.
    example: &'a SessionError,
}

/// All that the sessions say about one cause.
#[derive(Default)]
struct CauseHistory<'a> {
    sightings: Vec<Sighting<'a>>,
    repairs: BTreeMap<Repair, Successes<'a>>,
    /// The sessions in which the command passed again with no repair.
    unexplained: BTreeSet<usize>,
}

impl<'a> CauseHistory<'a> {
    fn add(&mut self, session: usize, error: &'a SessionError) {
        self.sightings.push(Sighting { session, error });
        if let Some(repair) = error.known_repair() {
            let none_yet = Successes { sessions: BTreeSet::new(), example: error };
            let successes = self.repairs.entry(repair).or_insert(none_yet);
            successes.sessions.insert(session);
            successes.example = error;
        } else if error.passed_again {
            self.unexplained.insert(session);
        }
    }

    /// The repair that worked most often, unless the failure more often went away without it.
    /// The successes of the repairs that agree with it count as its own.
    fn best_repair(&self) -> Option<(&Repair, Successes<'a>)> {
        let mut repairs = Vec::from_iter(&self.repairs);
        // Of equals, the shortest is the most general.
        repairs.sort_by_key(|(repair, successes)| {
            (Reverse(successes.sessions.len()), repair.sentence().len())
        });
        repairs.truncate(MAX_COMPARED);
        let mut ranked = Vec::new();
        for &(repair, own) in &repairs {
            let agreeing = repairs.iter().filter(|(other, _)| repair.agrees_with(other));
            let sessions = agreeing.flat_map(|(_, other)| &other.sessions).copied().collect();
            ranked.push((repair, Successes { sessions, example: own.example }));
        }
        ranked.sort_by_key(|(_, successes)| Reverse(successes.sessions.len()));
        ranked.into_iter().find(|(repair, successes)| {
            successes.sessions.len() >= self.unexplained.len()
                && repair.is_safe_for(&successes.example.attempt())
        })
    }
}

/// The lessons of these sessions, which have the latest last. Those of most sessions come first.
pub fn learn(sessions: &[Summary]) -> Vec<Lesson> {
    let mut lessons = candidates(sessions);
    lessons.retain(Lesson::is_proven);
    lessons
}

/// The lessons, and those that one more sighting would prove.
pub(super) fn candidates(sessions: &[Summary]) -> Vec<Lesson> {
    let mut by_cause: BTreeMap<String, CauseHistory> = BTreeMap::new();
    for (at, session) in sessions.iter().enumerate() {
        for error in session.errors.iter().filter(|error| !error.is_client_error()) {
            by_cause.entry(error.cause_key()).or_default().add(at, error);
        }
    }
    // One set-up step often mends several errors, and is still one thing to learn.
    let mut by_repair: BTreeMap<&Repair, Vec<RepairedCause>> = BTreeMap::new();
    for (key, history) in &by_cause {
        if let Some((repair, successes)) = history.best_repair() {
            let cause = RepairedCause { key, sightings: &history.sightings, successes };
            by_repair.entry(repair).or_default().push(cause);
        }
    }
    let mut lessons: Vec<Lesson> = by_repair
        .into_iter()
        .map(|(repair, causes)| Lesson::of(repair, causes, sessions.len()))
        .collect();
    lessons.sort_by_key(|lesson| Reverse((lesson.sessions, lesson.occurrences)));
    lessons
}

/// One of the causes that a lesson's repair removes.
struct RepairedCause<'a> {
    key: &'a str,
    sightings: &'a [Sighting<'a>],
    successes: Successes<'a>,
}

/// Whether a failure that the sessions `seen_in` had may still come back.
fn is_current(seen_in: &BTreeSet<usize>, all_sessions: usize) -> bool {
    let first = seen_in.first().unwrap_or(&0);
    let last = seen_in.last().unwrap_or(&0);
    let usual_gap = (last - first) / seen_in.len().saturating_sub(1).max(1);
    let quiet_sessions = (all_sessions / 2).clamp(MIN_QUIET_SESSIONS, MAX_QUIET_SESSIONS);
    all_sessions - last <= quiet_sessions.max(QUIET_GAPS * usual_gap)
}

/// The commands of the failed line that do work, or else the whole line.
fn failed_command(error: &SessionError) -> String {
    let work = error.attempt().work_line();
    let line = match &error.command {
        Some(whole) if work.is_empty() => whole,
        _ => &work,
    };
    text::one_line(line, MAX_COMMAND)
}

impl Lesson {
    fn of(repair: &Repair, mut causes: Vec<RepairedCause>, all_sessions: usize) -> Self {
        causes
            .sort_by_key(|cause| Reverse((cause.successes.sessions.len(), cause.sightings.len())));
        let fitting: Vec<&Sighting> = causes
            .iter()
            .flat_map(|cause| cause.sightings)
            .filter(|seen| repair.applied_to(&seen.error.attempt()).is_some())
            .collect();
        let seen_in: BTreeSet<usize> = fitting.iter().map(|seen| seen.session).collect();
        let repaired_in: BTreeSet<_> =
            causes.iter().flat_map(|cause| &cause.successes.sessions).collect();
        let example = causes[0].successes.example;
        let error = text::one_line(&example.pattern, MAX_ERROR);
        let command = failed_command(example);
        let failure = match repair.trap() {
            Some(trap) => trap.failure.to_owned(),
            None => format!("{} fails with {}", text::code(&command, 60), text::code(&error, 120)),
        };
        Self {
            failure,
            repair: repair.sentence(),
            sessions: seen_in.len(),
            occurrences: fitting.iter().map(|seen| seen.error.count).fold(0, u64::saturating_add),
            repaired: repaired_in.len(),
            is_current: is_current(&seen_in, all_sessions),
            causes: causes.iter().take(MAX_CAUSES).map(|cause| cause.key.to_owned()).collect(),
            command,
            error,
            change: repair.clone(),
        }
    }

    /// The lesson in an entry of the ledger whose sessions are no longer known.
    pub(crate) fn from_ledger(failure: &Failure) -> Option<Self> {
        let error = SessionError {
            pattern: failure.pattern.clone(),
            count: failure.occurrences,
            command: failure.command.clone(),
            fix: failure.fix.clone(),
            ..SessionError::default()
        };
        let session = Summary { errors: vec![error], ..Summary::default() };
        let sessions = failure.least_sessions();
        learn(&[session]).pop().map(|lesson| Self { sessions, repaired: sessions, ..lesson })
    }

    /// An error line that names no cause may have had another one, so once is not enough.
    pub(super) fn is_proven(&self) -> bool {
        self.repaired > 1 || Cause::of(&self.error, None).kind != CauseKind::Unknown
    }

    /// Adds the causes that a later session has removed with the same repair.
    pub(super) fn add_causes(&mut self, causes: &[String]) {
        for cause in causes {
            if !self.causes.contains(cause) && self.causes.len() < MAX_CAUSES {
                self.causes.push(cause.clone());
            }
        }
    }

    /// Whether it holds the repair for this failure.
    pub(super) fn covers(&self, cause: &str, failed: &Attempt) -> bool {
        self.causes.iter().any(|known| known == cause) && self.change.is_safe_for(failed)
    }

    /// What sort of repair it is, in words that give away nothing of the project.
    pub fn kind(&self) -> &'static str {
        self.change.kind()
    }

    /// The shell text that the repair leads to, for the guard to judge. It may be empty.
    pub fn repaired_command(&self) -> String {
        let failed = Attempt { folder: None, ..Attempt::of(&self.command) };
        let applied = self.change.applied_to(&failed);
        applied.unwrap_or_else(|| self.command.clone())
    }
}
