//! Keeps track of how a session's commands ended: its failures, their repairs, and what passed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use harnesskit_base::text;
use harnesskit_effects as effects;
use harnesskit_project::log::{Effects, Record};

use super::summary::{Pass, SessionError, Summary, TestOutcome, TestsRun};
use crate::attempt::Attempt;
use crate::failures::cause::Cause;
use crate::failures::fingerprint;
use crate::failures::pattern::pattern_of;
use crate::lessons::tracker::{GuardResponse, Resolution, Tracker};
use crate::words::Words;

/// The most errors that are told apart, and how many of them a summary keeps.
const MAX_ERRORS: usize = 1000;
const MAX_KEPT_ERRORS: usize = 40;
/// How many passing commands a summary keeps: the latest.
const MAX_PASSES: usize = 20;
/// How many of the latest failures each success is compared with.
const MAX_OPEN: usize = 32;
/// How many of the steps before a success are kept as its `fix`.
const MAX_FIX: usize = 5;
const MAX_COMMAND: usize = 160;

/// One finished call, with what has been worked out about it.
pub(super) struct LoggedCall<'a> {
    pub(super) record: &'a Record,
    /// The shell text, without what only trims its output.
    pub(super) command: Option<&'a str>,
    pub(super) attempt: &'a Attempt,
    pub(super) effects: &'a Effects,
    /// How many calls the session has made, up to and with this one.
    pub(super) number: u64,
}

/// A failure whose command has not passed since.
struct FailedCommand {
    fingerprint: String,
    attempt: Attempt,
    worktree: Option<String>,
    number: u64,
}

/// What the commands of a session have come to so far.
#[derive(Default)]
pub(super) struct CommandResults {
    /// By fingerprint.
    errors: BTreeMap<String, SessionError>,
    open: VecDeque<FailedCommand>,
    tracker: Tracker,
    /// The latest commands and edits that changed something, each with its number.
    steps: VecDeque<(u64, String)>,
    last_edit: Option<String>,
    passes: VecDeque<Pass>,
    /// The latest run in each worktree.
    test_runs: BTreeMap<Option<String>, TestsRun>,
}

impl CommandResults {
    pub(super) fn add_failure(&mut self, call: &LoggedCall) {
        let LoggedCall { record, attempt, number, .. } = *call;
        let Some(pattern) = pattern_of(record) else { return };
        let fingerprint = fingerprint::of(&pattern);
        let cause = Cause::of(&pattern, call.command);
        let key = cause.key.clone();
        if call.command.is_some() {
            let resolutions =
                self.tracker.note_failure(record, attempt.clone(), &fingerprint, &pattern, cause);
            self.resolve(resolutions);
            self.open.retain(|open| {
                open.fingerprint != fingerprint || open.attempt.commands != attempt.commands
            });
            self.open.push_back(FailedCommand {
                fingerprint: fingerprint.clone(),
                attempt: attempt.clone(),
                worktree: record.worktree.clone(),
                number,
            });
            keep_latest(&mut self.open, MAX_OPEN);
        }
        self.add_test_run(call);
        if self.errors.len() >= MAX_ERRORS && !self.errors.contains_key(&fingerprint) {
            return;
        }
        let error = self.errors.entry(fingerprint.clone()).or_default();
        // A repair stays with the command that it was made to.
        if error.repair.as_ref().is_none_or(|repair| repair.applied_to(attempt).is_some()) {
            error.command = call.command.map(str::to_owned);
            error.reduced = Some(attempt.line()).filter(|line| Some(line.as_str()) != call.command);
        }
        error.pattern = pattern;
        error.fingerprint = fingerprint;
        error.cause = key;
        error.count += 1;
        error.is_mended = false;
        error.file.clone_from(&self.last_edit);
        error.worktree.clone_from(&record.worktree);
        error.last_at = Some(record.time);
    }

    pub(super) fn add_success(&mut self, call: &LoggedCall, guard: GuardResponse) {
        let LoggedCall { record, attempt, .. } = *call;
        let resolutions = self.tracker.note_success(record, attempt, guard);
        self.resolve(resolutions);
        self.add_test_run(call);
        if attempt.work().next().is_none() || attempt.has_fallback {
            return;
        }
        self.close_failures(call);
        if attempt.work().any(|words| words[0] != "git") {
            let command = text::clip(&attempt.line(), MAX_COMMAND);
            self.passes.retain(|pass| pass.command != command || pass.worktree != record.worktree);
            let worktree = record.worktree.clone();
            self.passes.push_back(Pass { command, worktree, time: record.time });
            keep_latest(&mut self.passes, MAX_PASSES);
        }
    }

    /// Marks the failures that this success vouches for as mended, with the steps that led there.
    fn close_failures(&mut self, success: &LoggedCall) {
        let LoggedCall { record, attempt, .. } = *success;
        for open in std::mem::take(&mut self.open) {
            if open.worktree != record.worktree || !attempt.vouches_for(&open.attempt) {
                self.open.push_back(open);
                continue;
            }
            let Some(error) = self.errors.get_mut(&open.fingerprint) else { continue };
            error.is_mended = true;
            let since = self.steps.iter().filter(|(number, _)| *number > open.number);
            let fix: Vec<String> = since.map(|(_, step)| step.clone()).collect();
            if open.attempt.commands == attempt.commands && !fix.is_empty() {
                error.fix = fix;
            }
        }
    }

    fn resolve(&mut self, resolutions: Vec<Resolution>) {
        for Resolution { fingerprint, repair } in resolutions {
            let Some(error) = self.errors.get_mut(&fingerprint) else { continue };
            error.is_mended = true;
            if repair.is_some() {
                error.repair = repair;
            } else {
                error.passed_again = true;
            }
        }
    }

    fn add_test_run(&mut self, call: &LoggedCall) {
        let LoggedCall { record, effects, .. } = *call;
        let known = self.test_runs.get(&record.worktree);
        if !effects.checks || known.is_some_and(|known| known.time > record.time) {
            return;
        }
        let Some(words) = test_command(call) else { return };
        let outcome = if record.has_failed() {
            TestOutcome::Failed
        } else if effects.tests.is_some() {
            TestOutcome::Passed
        } else {
            TestOutcome::Hidden
        };
        let run = TestsRun {
            command: text::clip(&words.join(" "), MAX_COMMAND),
            outcome,
            worktree: record.worktree.clone(),
            time: record.time,
            has_edits_since: false,
        };
        self.test_runs.insert(record.worktree.clone(), run);
    }

    pub(super) fn add_step(&mut self, number: u64, step: String) {
        self.steps.retain(|(_, earlier)| *earlier != step);
        self.steps.push_back((number, step));
        keep_latest(&mut self.steps, MAX_FIX);
    }

    pub(super) fn add_edit(&mut self, call: &LoggedCall, file: &str) {
        self.add_step(call.number, format!("edit {file}"));
        self.last_edit = Some(file.to_owned());
        self.tracker.note_edit();
        if let Some(run) = self.test_runs.get_mut(&call.record.worktree) {
            run.has_edits_since |= call.record.time >= run.time;
        }
    }

    /// Of the errors, those with a repair are kept first, and then the most frequent.
    pub(super) fn finish(self, summary: &mut Summary) {
        let mut errors: Vec<SessionError> = self.errors.into_values().collect();
        errors.sort_by_key(|error| Reverse((error.repair.is_some(), error.count)));
        errors.truncate(MAX_KEPT_ERRORS);
        errors.sort_by_key(|error| Reverse(error.count));
        summary.errors = errors;
        summary.passes = self.passes.into();
        summary.test_runs = self.test_runs.into_values().collect();
    }
}

/// The last command of the call that runs tests.
fn test_command<'a>(call: &LoggedCall<'a>) -> Option<&'a Words> {
    let work: Vec<&Words> = call.attempt.work().collect();
    match work[..] {
        [only] if call.effects.tests.is_some() => Some(only),
        _ => work.into_iter().rfind(|words| effects::of_text(&words.join(" ")).tests.is_some()),
    }
}

fn keep_latest<T>(queue: &mut VecDeque<T>, most: usize) {
    queue.drain(..queue.len().saturating_sub(most));
}
