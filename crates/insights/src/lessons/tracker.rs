//! Follows each failed command of a session until it works.

use std::collections::VecDeque;
use std::path::Path;

use harnesskit_project::log::Record;

use super::repair::{MAX_STEPS, Repair};
use super::rewrite::{self, Failed};
use super::{safety, set_up};
use crate::attempt::Attempt;
use crate::failures::cause::{Cause, CauseKind};
use crate::failures::refused_option;
use crate::words::{Words, is_assignment, set_up_word};

/// How many failures are followed at once: the latest.
const MAX_TRACKED: usize = 16;
/// A similar command that comes more commands later than this has a purpose of its own.
const MAX_DISTANCE: usize = 6;
/// The same for set-up steps, which take more looking around.
const MAX_SET_UP_DISTANCE: usize = 20;
/// Once this many commands have run since a failure, no more are remembered as its steps.
const MAX_REMEMBERED_STEPS: usize = 4 * MAX_STEPS;
/// These change the shell itself, so they help only on the same line.
const SHELL_SETTERS: &[&str] = &["source", ".", "export", "nvm", "eval"];

/// How a failure ended.
pub(crate) struct Resolution {
    pub(crate) fingerprint: String,
    /// `None` if an edit, or nothing that can be named, made it pass.
    pub(crate) repair: Option<Repair>,
}

/// A failure whose command has not worked yet.
struct TrackedFailure {
    fingerprint: String,
    error: String,
    cause: Cause,
    attempt: Attempt,
    agent: Option<String>,
    /// The commands that have succeeded since, without those that only inspect.
    steps: Vec<Words>,
    commands_since: usize,
    has_edits_since: bool,
}

/// Whether the guard had anything to say about a command. What it objected to teaches nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GuardResponse {
    Silent,
    Objected,
}

/// The unresolved failures of one session.
#[derive(Default)]
pub(crate) struct Tracker {
    /// The latest last.
    failures: VecDeque<TrackedFailure>,
}

impl Tracker {
    pub(crate) fn note_edit(&mut self) {
        for tracked in &mut self.failures {
            tracked.has_edits_since = true;
        }
    }

    /// Starts to track a failure. A command that gets as far as a fault in the code resolves an
    /// earlier failure to start.
    pub(crate) fn note_failure(
        &mut self,
        record: &Record,
        attempt: Attempt,
        fingerprint: &str,
        error: &str,
        cause: Cause,
    ) -> Vec<Resolution> {
        let mut resolutions = Vec::new();
        self.failures.retain_mut(|tracked| {
            tracked.commands_since += 1;
            let got_further = tracked.is_missing_something() && cause.kind == CauseKind::Code;
            if got_further && let Some(repair) = tracked.repair_by(&attempt) {
                resolutions.push(tracked.resolution(Some(repair)));
                return false;
            }
            // What ran since has not helped, so it is no part of a later repair.
            if tracked.cause.key == cause.key {
                tracked.steps.clear();
            }
            tracked.fingerprint != fingerprint
        });
        if self.failures.len() == MAX_TRACKED {
            self.failures.pop_front();
        }
        self.failures.push_back(TrackedFailure {
            fingerprint: fingerprint.to_owned(),
            error: error.to_owned(),
            cause,
            attempt,
            agent: record.agent_id.clone(),
            steps: Vec::new(),
            commands_since: 0,
            has_edits_since: false,
        });
        resolutions
    }

    /// Returns the failures that this command's success resolves.
    pub(crate) fn note_success(
        &mut self,
        record: &Record,
        attempt: &Attempt,
        guard: GuardResponse,
    ) -> Vec<Resolution> {
        let may_teach = guard == GuardResponse::Silent;
        let mut resolutions = Vec::new();
        self.failures.retain_mut(|tracked| {
            let is_own = tracked.agent == record.agent_id;
            tracked.has_edits_since |= attempt.may_edit && !tracked.attempt.may_edit;
            let repair = if is_own && may_teach { tracked.repair_by(attempt) } else { None };
            if repair.is_some() || tracked.is_repeated_in(attempt) {
                resolutions.push(tracked.resolution(repair));
                return false;
            }
            tracked.commands_since += usize::from(is_own);
            tracked.has_edits_since |= !may_teach || attempt.may_edit || !record.changed.is_empty();
            if tracked.steps.len() <= MAX_REMEMBERED_STEPS {
                tracked.steps.extend(attempt.work().cloned());
            }
            true
        });
        resolutions
    }
}

impl TrackedFailure {
    fn resolution(&self, repair: Option<Repair>) -> Resolution {
        Resolution { fingerprint: self.fingerprint.clone(), repair }
    }

    /// One command of the failed line, together with the error.
    fn failed<'a>(&'a self, words: &'a [String]) -> Failed<'a> {
        Failed { words, error: &self.error, kind: self.cause.kind }
    }

    fn is_missing_something(&self) -> bool {
        matches!(self.cause.kind, CauseKind::MissingProgram | CauseKind::MissingModule)
    }

    /// Whether `worked` has all the commands that the failed line had.
    fn is_repeated_in(&self, worked: &Attempt) -> bool {
        let mut needed = self.attempt.work().filter(|words| !is_git(words, "add")).peekable();
        if needed.peek().is_none() {
            return !worked.commands.is_empty() && worked.commands == self.attempt.commands;
        }
        needed.all(|failed| worked.work().any(|words| are_same(failed, words)))
    }

    /// The repair that the success of `worked` shows, if it is safe to recommend.
    fn repair_by(&self, worked: &Attempt) -> Option<Repair> {
        let is_near = self.commands_since <= MAX_DISTANCE;
        let repair = match self.cause.kind {
            CauseKind::Refusal | CauseKind::Transient => None,
            CauseKind::Shell(trap) => (is_near && self.is_retried_in(worked))
                .then(|| Repair::Shell { trap: trap.id.to_owned() }),
            _ if worked.has_fallback => None,
            _ if self.is_repeated_in(worked) => {
                self.dropped_output_option(worked).or_else(|| self.preparation(worked))
            }
            _ => {
                let rewrite = if is_near { self.rewrite(worked) } else { None };
                rewrite.or_else(|| self.set_up_for_similar(worked))
            }
        };
        repair.filter(|repair| repair.is_safe_for(&self.attempt))
    }

    /// The steps that supplied a missing program or module, if a similar command has now passed.
    fn set_up_for_similar(&self, worked: &Attempt) -> Option<Repair> {
        if !self.is_missing_something() || !worked.vouches_for(&self.attempt) {
            return None;
        }
        self.set_up(&[])
    }

    /// Whether `worked` goes after the same thing in other words.
    fn is_retried_in(&self, worked: &Attempt) -> bool {
        let failed = &self.attempt.commands;
        let mut programs = worked.commands.iter().map(|words| &words[0]);
        // A line of nothing but `echo` has no commands to compare.
        failed.is_empty()
            || programs
                .any(|program| program == "find" || failed.iter().any(|old| old[0] == *program))
    }

    fn may_be_due_to_an_edit(&self) -> bool {
        self.has_edits_since && !self.cause.lies_outside_the_code()
    }

    /// The change of words that leads from a failed command to one of `worked`.
    fn rewrite(&self, worked: &Attempt) -> Option<Repair> {
        let is_explained = self.may_be_due_to_an_edit() || self.set_up(&[]).is_some();
        let blames_a_word = self.cause.kind == CauseKind::Usage;
        if is_explained && !blames_a_word {
            return None;
        }
        // A commit that fails has met a hook, and any other spelling of it would go round that.
        let candidates = self.attempt.commands.iter().filter(|words| !is_git(words, "commit"));
        candidates.filter(|words| !worked.commands.contains(words)).find_map(|words| {
            let failed = self.failed(words);
            let mut new = worked.commands.iter().filter(|new| !self.attempt.commands.contains(new));
            new.find_map(|new| rewrite::between(&failed, new))
        })
    }

    /// Commands are compared without options such as `--quiet`, but one of them may be the fault.
    fn dropped_output_option(&self, worked: &Attempt) -> Option<Repair> {
        let wrong = self.attempt.output_options.iter().find(|option| {
            refused_option::refuses(&self.error, option) && !worked.output_options.contains(option)
        })?;
        Some(Repair::Replace { wrong: wrong.clone(), right: String::new() })
    }

    /// What was different when the same commands passed.
    fn preparation(&self, worked: &Attempt) -> Option<Repair> {
        let added = self.added_in_front(worked)?;
        let setter = self.steps.iter().chain(&added).rfind(|words| sets_the_shell(words));
        if let Some(setter) = setter
            && !self.may_be_due_to_an_edit()
        {
            let commits = self.attempt.work().any(|words| is_git(words, "commit"));
            return (!commits).then(|| Repair::Prefix { text: format!("{} &&", setter.join(" ")) });
        }
        self.set_up(&added).or_else(|| self.change_of_folder(worked))
    }

    /// The new commands of `worked` that come before the last one that it repeats. `None` if it
    /// repeats none.
    fn added_in_front(&self, worked: &Attempt) -> Option<Vec<Words>> {
        let work: Vec<&Words> = worked.work().collect();
        let last = work.iter().rposition(|words| self.has_tried(words))?;
        Some(work.into_iter().take(last).filter(|words| !self.has_tried(words)).cloned().collect())
    }

    fn has_tried(&self, words: &[String]) -> bool {
        self.attempt.work().any(|failed| are_same(failed, words))
    }

    fn change_of_folder(&self, worked: &Attempt) -> Option<Repair> {
        let from = self.attempt.folder.as_ref()?;
        let to = worked.folder.as_ref()?;
        let folder_may_matter = !matches!(self.cause.kind, CauseKind::Code | CauseKind::Unknown);
        // In a folder beside it, the same words run another package's code.
        let is_same_job = self.cause.kind == CauseKind::MissingFile
            || Path::new(to).starts_with(from)
            || Path::new(from).starts_with(to);
        (from != to && folder_may_matter && is_same_job && !self.may_be_due_to_an_edit())
            .then(|| Repair::Folder { path: to.clone() })
    }

    /// The steps since the failure, and those `added` to its line, if they explain its end.
    fn set_up(&self, added: &[Words]) -> Option<Repair> {
        let steps: Vec<String> = self
            .candidate_steps(added)?
            .into_iter()
            .filter(|step| self.could_be_mended_by(step))
            .map(|words| words.join(" "))
            .collect();
        (!steps.is_empty()).then_some(Repair::SetUp { steps })
    }

    /// The steps that may have been the set-up. `None` if too much has happened to tell.
    fn candidate_steps<'a>(&'a self, added: &'a [Words]) -> Option<Vec<&'a Words>> {
        let edits_may_explain = self.has_edits_since && !self.is_missing_something();
        if self.commands_since > MAX_SET_UP_DISTANCE || edits_may_explain {
            return None;
        }
        let mut all: Vec<&Words> = self.steps.iter().chain(added).collect();
        all.retain(|words| !is_git(words, "add") && !is_check(words));
        all.dedup();
        // Among edits, a step for another language is more likely a part of the work.
        let family = self.attempt.work().find_map(|words| rewrite::family(&words[0]));
        let mut preparing = all.clone();
        preparing.retain(|words| prepares(words));
        if self.has_edits_since && family.is_some() {
            preparing.retain(|words| rewrite::family(&words[0]) == family);
        }
        if !preparing.is_empty() && (self.is_missing_something() || preparing == all) {
            return Some(preparing);
        }
        // Steps that do not look like set-up count only if they are all that has happened.
        let names_a_cause = !matches!(self.cause.kind, CauseKind::Unknown | CauseKind::Code);
        (names_a_cause && !self.has_edits_since && all.len() <= 2).then_some(all)
    }

    fn could_be_mended_by(&self, step: &[String]) -> bool {
        self.attempt.commands.iter().any(|words| set_up::could_mend(step, &self.failed(words)))
    }
}

fn is_git(words: &[String], verb: &str) -> bool {
    matches!(words, [program, second, ..] if program == "git" && second == verb)
}

/// Two commits are the same step, unless the second skips the hooks.
fn are_same(one: &[String], other: &[String]) -> bool {
    let are_commits = is_git(one, "commit") && is_git(other, "commit");
    one == other || are_commits && !other.iter().any(|word| safety::evades_a_check(word))
}

fn sets_the_shell(words: &[String]) -> bool {
    SHELL_SETTERS.contains(&words[0].as_str())
        || words.get(1).is_some_and(|verb| verb == "activate")
        || words.iter().all(|word| is_assignment(word)) && words[0].starts_with("PATH=")
}

fn is_check(words: &[String]) -> bool {
    !prepares(words) && harnesskit_effects::of_text(&words.join(" ")).checks
}

fn prepares(words: &[String]) -> bool {
    set_up_word(words).is_some()
}
