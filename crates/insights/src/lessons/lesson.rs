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
/// How many different repairs of one cause are weighed against each other.
const MAX_COMPARED: usize = 10;
/// A failure is over once it has stayed away for half of the history, within these bounds.
const QUIET_SESSIONS: (usize, usize) = (10, 30);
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

/// All that the sessions say about one cause.
#[derive(Default)]
struct Evidence<'a> {
    /// By the session's place in the history.
    errors: Vec<(usize, &'a SessionError)>,
    /// For each repair: the sessions in which it worked, and the latest failure that it repaired.
    repairs: BTreeMap<Repair, (BTreeSet<usize>, &'a SessionError)>,
    /// The sessions in which the command passed again with no repair.
    unexplained: BTreeSet<usize>,
}

impl<'a> Evidence<'a> {
    /// The repair that worked most often, unless the failure more often went away without it.
    fn best(&self) -> Option<(&Repair, BTreeSet<usize>, &'a SessionError)> {
        let mut repairs = Vec::from_iter(&self.repairs);
        // Of equals, the shortest is the most general.
        repairs.sort_by_key(|(repair, (sessions, _))| {
            (Reverse(sessions.len()), repair.sentence().len())
        });
        repairs.truncate(MAX_COMPARED);
        let agreeing = |repair: &Repair| -> BTreeSet<usize> {
            let alike = repairs.iter().filter(|(other, _)| repair.agrees_with(other));
            alike.flat_map(|(_, (sessions, _))| sessions).copied().collect()
        };
        let mut ranked: Vec<_> = repairs
            .iter()
            .map(|&(repair, (_, error))| (repair, agreeing(repair), *error))
            .collect();
        ranked.sort_by_key(|(_, sessions, _)| Reverse(sessions.len()));
        ranked.into_iter().find(|(repair, sessions, error)| {
            sessions.len() >= self.unexplained.len() && repair.is_safe_for(&error.attempt())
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
    let mut by_cause: BTreeMap<String, Evidence> = BTreeMap::new();
    for (at, session) in sessions.iter().enumerate() {
        for error in session.errors.iter().filter(|error| !error.is_the_clients()) {
            let evidence = by_cause.entry(error.cause_key()).or_default();
            evidence.errors.push((at, error));
            match error.known_repair() {
                Some(repair) => {
                    let seen = evidence.repairs.entry(repair).or_insert((BTreeSet::new(), error));
                    seen.0.insert(at);
                    seen.1 = error;
                }
                None => evidence.unexplained.extend(error.passed_again.then_some(at)),
            }
        }
    }
    // One set-up step often mends several errors, and is still one thing to learn.
    let mut by_repair: BTreeMap<&Repair, Vec<Taught>> = BTreeMap::new();
    for (cause, evidence) in &by_cause {
        if let Some((repair, repaired, example)) = evidence.best() {
            let taught = Taught { cause, errors: &evidence.errors, repaired, example };
            by_repair.entry(repair).or_default().push(taught);
        }
    }
    let lesson = |(repair, taught)| Lesson::of(repair, taught, sessions.len());
    let mut lessons: Vec<Lesson> = by_repair.into_iter().map(lesson).collect();
    lessons.sort_by_key(|lesson| Reverse((lesson.sessions, lesson.occurrences)));
    lessons
}

/// One cause's share in a lesson.
struct Taught<'a> {
    cause: &'a str,
    errors: &'a [(usize, &'a SessionError)],
    repaired: BTreeSet<usize>,
    example: &'a SessionError,
}

impl Lesson {
    fn of(repair: &Repair, mut taught: Vec<Taught>, all_sessions: usize) -> Self {
        taught.sort_by_key(|cause| Reverse((cause.repaired.len(), cause.errors.len())));
        let errors = taught.iter().flat_map(|cause| cause.errors);
        let fitting: Vec<_> =
            errors.filter(|(_, error)| repair.applied_to(&error.attempt()).is_some()).collect();
        let seen_in: BTreeSet<usize> = fitting.iter().map(|(at, _)| *at).collect();
        let (first, last) = (seen_in.first().unwrap_or(&0), seen_in.last().unwrap_or(&0));
        let usual_gap = (last - first) / seen_in.len().saturating_sub(1).max(1);
        let patience = (all_sessions / 2).clamp(QUIET_SESSIONS.0, QUIET_SESSIONS.1);
        let repaired: BTreeSet<_> = taught.iter().flat_map(|cause| &cause.repaired).collect();
        let example = taught[0].example;
        let error = text::one_line(&example.pattern, 200);
        let attempt = example.attempt();
        let mut commands: Vec<String> = attempt.work().map(|words| words.join(" ")).collect();
        if commands.is_empty() {
            commands.extend(example.command.clone());
        }
        let command = text::one_line(&commands.join(" && "), MAX_COMMAND);
        let failure = repair.trap().map_or_else(
            || format!("{} fails with {}", text::code(&command, 60), text::code(&error, 120)),
            |trap| trap.failure.to_owned(),
        );
        Self {
            failure,
            repair: repair.sentence(),
            sessions: seen_in.len(),
            occurrences: fitting.iter().map(|(_, error)| error.count).fold(0, u64::saturating_add),
            repaired: repaired.len(),
            is_current: all_sessions - last <= patience.max(QUIET_GAPS * usual_gap),
            causes: taught.iter().take(MAX_CAUSES).map(|cause| cause.cause.to_owned()).collect(),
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

    /// Takes in what a later session has taught about the same repair.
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
