//! Keeps track of how a session's commands ended: its failures, their repairs, and what passed.

use std::collections::{BTreeMap, VecDeque};

use harnesskit_base::text;
use harnesskit_effects as effects;
use harnesskit_project::log::{Effects, Record};

use super::summary::{Pass, SessionError, Summary, TestOutcome, TestsRun};
use crate::attempt::Attempt;
use crate::failures::cause::Cause;
use crate::failures::fingerprint;
use crate::failures::pattern::pattern_of;
use crate::lessons::tracker::{Ending, Tracker};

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
pub(super) struct Finished<'a> {
    pub(super) record: &'a Record,
    /// The shell text, without what only trims its output.
    pub(super) command: Option<&'a str>,
    pub(super) attempt: &'a Attempt,
    pub(super) effects: &'a Effects,
    /// Its place in the session.
    pub(super) number: u64,
}

/// A failure whose command has not passed since.
struct Open {
    fingerprint: String,
    attempt: Attempt,
    worktree: Option<String>,
    number: u64,
}

#[derive(Default)]
pub(super) struct Outcomes {
    errors: BTreeMap<String, SessionError>,
    open: VecDeque<Open>,
    tracker: Tracker,
    /// The latest commands and edits that changed something, each with its number.
    steps: VecDeque<(u64, String)>,
    last_edit: Option<String>,
    passes: VecDeque<Pass>,
    /// The latest run in each worktree.
    test_runs: BTreeMap<Option<String>, TestsRun>,
}

impl Outcomes {
    pub(super) fn add_failure(&mut self, call: &Finished) {
        let Finished { record, attempt, number, .. } = *call;
        let Some(pattern) = pattern_of(record) else { return };
        let (fingerprint, cause) = (fingerprint::of(&pattern), Cause::of(&pattern, call.command));
        let key = cause.key.clone();
        if call.command.is_some() {
            let names = (fingerprint.as_str(), pattern.as_str());
            let endings = self.tracker.note_failure(record, attempt.clone(), names, cause);
            self.end(endings);
            self.open.retain(|open| {
                open.fingerprint != fingerprint || open.attempt.commands != attempt.commands
            });
            let (fingerprint, worktree) = (fingerprint.clone(), record.worktree.clone());
            self.open.push_back(Open { fingerprint, attempt: attempt.clone(), worktree, number });
            self.open.drain(..self.open.len().saturating_sub(MAX_OPEN));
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
        (error.pattern, error.fingerprint, error.cause) = (pattern, fingerprint, key);
        (error.count, error.is_mended) = (error.count + 1, false);
        (error.file, error.worktree) = (self.last_edit.clone(), record.worktree.clone());
        error.last_at = Some(record.time);
    }

    /// `may_teach` is false if the guard spoke against the command.
    pub(super) fn add_success(&mut self, call: &Finished, may_teach: bool) {
        let Finished { record, attempt, .. } = *call;
        let endings = self.tracker.note_success(record, attempt, may_teach);
        self.end(endings);
        self.add_test_run(call);
        if attempt.work().next().is_none() || attempt.has_fallback {
            return;
        }
        let is_mended =
            |open: &Open| open.worktree == record.worktree && attempt.vouches_for(&open.attempt);
        for open in self.open.iter().filter(|open| is_mended(open)) {
            let Some(error) = self.errors.get_mut(&open.fingerprint) else { continue };
            error.is_mended = true;
            let since = self.steps.iter().filter(|(number, _)| *number > open.number);
            let fix: Vec<String> = since.map(|(_, step)| step.clone()).collect();
            if open.attempt.commands == attempt.commands && !fix.is_empty() {
                error.fix = fix;
            }
        }
        self.open.retain(|open| !is_mended(open));
        if attempt.work().any(|words| words[0] != "git") {
            let command = text::clip(&attempt.line(), MAX_COMMAND);
            self.passes.retain(|pass| pass.command != command || pass.worktree != record.worktree);
            let (worktree, time) = (record.worktree.clone(), record.time);
            self.passes.push_back(Pass { command, worktree, time });
            self.passes.drain(..self.passes.len().saturating_sub(MAX_PASSES));
        }
    }

    fn end(&mut self, endings: Vec<Ending>) {
        for Ending { fingerprint, repair } in endings {
            let Some(error) = self.errors.get_mut(&fingerprint) else { continue };
            error.is_mended = true;
            error.passed_again |= repair.is_none();
            error.repair = repair.or(error.repair.take());
        }
    }

    fn add_test_run(&mut self, call: &Finished) {
        let Finished { record, effects, .. } = *call;
        let runs_tests = |words: &&Vec<String>| effects::of_text(&words.join(" ")).tests.is_some();
        let is_later = |known: &TestsRun| known.time > record.time;
        if !effects.checks || self.test_runs.get(&record.worktree).is_some_and(is_later) {
            return;
        }
        let work: Vec<_> = call.attempt.work().collect();
        let run = match work[..] {
            [only] if effects.tests.is_some() => Some(only),
            _ => work.into_iter().rev().find(runs_tests),
        };
        let Some(words) = run else { return };
        let outcome = match (record.has_failed(), effects.tests.is_some()) {
            (true, _) => TestOutcome::Failed,
            (false, true) => TestOutcome::Passed,
            (false, false) => TestOutcome::Hidden,
        };
        let (command, worktree) = (text::clip(&words.join(" "), MAX_COMMAND), &record.worktree);
        let run = TestsRun {
            command,
            outcome,
            worktree: worktree.clone(),
            time: record.time,
            has_edits_since: false,
        };
        self.test_runs.insert(worktree.clone(), run);
    }

    pub(super) fn add_step(&mut self, number: u64, step: String) {
        self.steps.retain(|(_, earlier)| *earlier != step);
        self.steps.push_back((number, step));
        self.steps.drain(..self.steps.len().saturating_sub(MAX_FIX));
    }

    pub(super) fn add_edit(&mut self, call: &Finished, file: &str) {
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
        errors.sort_by_key(|error| std::cmp::Reverse((error.repair.is_some(), error.count)));
        errors.truncate(MAX_KEPT_ERRORS);
        errors.sort_by_key(|error| std::cmp::Reverse(error.count));
        summary.errors = errors;
        summary.passes = self.passes.into();
        summary.test_runs = self.test_runs.into_values().collect();
    }
}
