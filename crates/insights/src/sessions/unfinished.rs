//! What the latest sessions have left undone in one worktree.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_effects as effects;
use harnesskit_project::Project;
use serde::Serialize;

use super::history;
use super::summary::{SessionError, Summary, TestOutcome};
use crate::attempt::Attempt;
use crate::failures::cause::{Cause, CauseKind};
use crate::failures::ledger::{Failure, FailureLedger};
use crate::failures::pattern::is_client_error;
use crate::lessons::safety;
use crate::words::set_up_word;

/// A failure that recurs, and whose command has not passed since.
#[derive(Debug, Serialize)]
pub struct OpenFailure {
    /// Its error line.
    pub pattern: String,
    /// The command that last failed with it.
    pub command: Option<String>,
    /// How often it has happened.
    pub occurrences: u64,
    /// The ledger's note on how to avoid it, or empty.
    pub prevention: String,
}

/// The latest run of the tests.
#[derive(Debug)]
pub struct LastTests {
    /// The command.
    pub command: String,
    /// How it ended, as a verb phrase.
    pub outcome: &'static str,
    /// When it ran.
    pub time: DateTime<Utc>,
    /// A session has edited a file since.
    pub is_stale: bool,
}

/// What the latest sessions have left undone in one worktree.
#[derive(Debug, Default)]
pub struct Unfinished {
    /// The most frequent first.
    pub failures: Vec<OpenFailure>,
    /// `None` if the latest sessions ran no tests here.
    pub tests: Option<LastTests>,
}

impl Unfinished {
    /// Reads the ledger and the few summaries that it names, so a long history costs no more.
    /// What the session `known_to` has seen for itself is left out.
    pub fn read(project: &Project, known_to: Option<&str>) -> Result<Self, FileError> {
        let ledger = FailureLedger::read(project)?;
        let recent: Vec<Summary> =
            ledger.latest_sessions().filter_map(|id| history::summary(project, id)).collect();
        let is_linked = project.root != project.main_root();
        let worktree = is_linked.then(|| project.root.to_string_lossy().into_owned());
        let here = Worktree { path: worktree, recent: &recent, known_to };
        let mut failures: Vec<_> =
            ledger.open().into_iter().filter_map(|failure| here.still_open(failure)).collect();
        failures.sort_by_key(|failure| Reverse(failure.occurrences));
        // One broken command is one thing to mend, whichever error it shows first.
        let mut commands = BTreeSet::new();
        failures.retain(|failure| failure.command.clone().is_none_or(|line| commands.insert(line)));
        Ok(Self { failures, tests: here.last_tests() })
    }
}

/// The latest sessions, as they bear on one worktree.
struct Worktree<'a> {
    /// As records name it.
    path: Option<String>,
    recent: &'a [Summary],
    known_to: Option<&'a str>,
}

/// One session's record of a failure.
struct Sighting<'a> {
    time: DateTime<Utc>,
    session: &'a Summary,
    error: &'a SessionError,
}

impl Worktree<'_> {
    fn is_news(&self, session: &Summary) -> bool {
        self.known_to != Some(&session.session_id)
    }

    fn sightings(&self, fingerprint: &str) -> Vec<Sighting<'_>> {
        let mut sightings = Vec::new();
        for session in self.recent {
            for error in session.errors.iter().filter(|error| error.fingerprint == fingerprint) {
                let time = error.last_at.unwrap_or(session.ended_at);
                sightings.push(Sighting { time, session, error });
            }
        }
        sightings
    }

    fn still_open(&self, failure: Failure) -> Option<OpenFailure> {
        let sightings = self.sightings(&failure.fingerprint);
        let command = if sightings.is_empty() {
            // Somebody has written it into the ledger, or its summaries are gone.
            if !failure.fix.is_empty() {
                return None;
            }
            failure.command
        } else {
            let here = sightings.into_iter().filter(|seen| seen.error.worktree == self.path);
            let Sighting { time, session, error } = here.max_by_key(|seen| seen.time)?;
            // A command that is tried twice in a row has not come back, unless it is a check.
            let recurs = failure.occurrences > error.count || is_check_or_build(error);
            if !recurs || !self.is_news(session) || self.has_passed_since(error, time) {
                return None;
            }
            Some(error.command.clone()?)
        };
        let Failure { pattern, occurrences, prevention, .. } = failure;
        if occurrences <= 1 || !is_project_failure(&pattern, command.as_deref()) {
            return None;
        }
        Some(OpenFailure { pattern, command, occurrences, prevention })
    }

    fn has_passed_since(&self, error: &SessionError, time: DateTime<Utc>) -> bool {
        let failed = error.attempt();
        let mut passes = self.recent.iter().flat_map(|session| &session.passes);
        error.is_over()
            || passes.any(|pass| {
                pass.worktree == self.path
                    && pass.time > time
                    && Attempt::of(&pass.command).vouches_for(&failed)
            })
    }

    fn last_tests(&self) -> Option<LastTests> {
        let runs = self.recent.iter().flat_map(|session| {
            let here = session.test_runs.iter().filter(|run| run.worktree == self.path);
            here.map(move |run| (session, run))
        });
        let (session, run) = runs.max_by_key(|(_, run)| run.time)?;
        if !self.is_news(session) {
            return None;
        }
        let is_edited_later = self.recent.iter().any(|later| {
            later.started_at > run.time
                && later.worktree == self.path
                && !later.files_changed.is_empty()
        });
        Some(LastTests {
            command: run.command.clone(),
            outcome: match run.outcome {
                TestOutcome::Passed => "passed",
                TestOutcome::Failed => "failed",
                TestOutcome::Hidden => "seemed to pass (its exit code was hidden)",
            },
            time: run.time,
            is_stale: run.has_edits_since || is_edited_later,
        })
    }
}

fn is_check_or_build(error: &SessionError) -> bool {
    let attempt = error.attempt();
    effects::of_text(&attempt.line()).checks
        || attempt.work().any(|words| words[0] == "make" || set_up_word(words).is_some())
}

/// Whether the failure says something about the project, and is not a slip in a command, a
/// passing state of git, or another machine's answer.
fn is_project_failure(pattern: &str, command: Option<&str>) -> bool {
    let is_slip =
        matches!(Cause::of(pattern, command).kind, CauseKind::Shell(_) | CauseKind::Usage);
    !is_slip && !is_client_error(pattern) && command.is_none_or(does_local_work)
}

fn does_local_work(line: &str) -> bool {
    Attempt::of(line).work().any(|words| {
        !["git", "for", "do", "done"].contains(&words[0].as_str())
            && safety::stays_harmless(&words.join(" "))
    })
}
