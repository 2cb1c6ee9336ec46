//! Follows each failed command of a session until it works.

use std::collections::VecDeque;
use std::path::Path;

use harnesskit_project::log::Record;

use super::repair::{MAX_STEPS, Repair};
use super::rewrite::{self, Failed};
use super::set_up;
use crate::attempt::{Attempt, Words, is_assignment, set_up_word};
use crate::failures::cause::{Cause, CauseKind};
use crate::failures::refused_option;

/// How many failures are followed at once: the latest.
const MAX_FOLLOWED: usize = 16;
/// A similar command that comes more commands later than this has a purpose of its own.
const MAX_DISTANCE: usize = 6;
/// The same for set-up steps, which take more looking around.
const MAX_SET_UP_DISTANCE: usize = 20;
/// These change the shell itself, so they help only on the same line.
const SHELL_SETTERS: &[&str] = &["source", ".", "export", "nvm", "eval"];

/// How a failure ended.
pub(crate) struct Ending {
    pub(crate) fingerprint: String,
    /// `None` if an edit, or nothing that can be named, made it pass.
    pub(crate) repair: Option<Repair>,
}

struct Followed {
    fingerprint: String,
    error: String,
    cause: Cause,
    attempt: Attempt,
    agent: Option<String>,
    /// The commands that have succeeded since, without checks and looks.
    steps: Vec<Words>,
    commands_since: usize,
    has_edits_since: bool,
}

#[derive(Default)]
pub(crate) struct Tracker(VecDeque<Followed>);

impl Tracker {
    pub(crate) fn note_edit(&mut self) {
        self.0.iter_mut().for_each(|followed| followed.has_edits_since = true);
    }

    /// Takes in a failure. A command that gets as far as a fault in the code ends an earlier
    /// failure to start.
    pub(crate) fn note_failure(
        &mut self,
        record: &Record,
        attempt: Attempt,
        (fingerprint, error): (&str, &str),
        cause: Cause,
    ) -> Vec<Ending> {
        let mut endings = Vec::new();
        self.0.retain_mut(|followed| {
            followed.commands_since += 1;
            let got_further = followed.is_missing_something() && cause.kind == CauseKind::Code;
            let repair = got_further.then(|| followed.repair_by(&attempt)).flatten();
            let is_over = repair.is_some() || followed.fingerprint == fingerprint;
            endings.extend(repair.map(|repair| followed.ending(Some(repair))));
            // What ran since has not helped, so it is no part of a later repair.
            if followed.cause.key == cause.key {
                followed.steps.clear();
            }
            !is_over
        });
        if self.0.len() == MAX_FOLLOWED {
            self.0.pop_front();
        }
        self.0.push_back(Followed {
            fingerprint: fingerprint.to_owned(),
            error: error.to_owned(),
            cause,
            attempt,
            agent: record.agent_id.clone(),
            steps: Vec::new(),
            commands_since: 0,
            has_edits_since: false,
        });
        endings
    }

    /// Takes in a command that succeeded. `may_teach` is false if the guard spoke against it.
    pub(crate) fn note_success(
        &mut self,
        record: &Record,
        attempt: &Attempt,
        may_teach: bool,
    ) -> Vec<Ending> {
        let mut endings = Vec::new();
        self.0.retain_mut(|followed| {
            let is_own = followed.agent == record.agent_id;
            followed.has_edits_since |= attempt.may_edit && !followed.attempt.may_edit;
            let repair = (is_own && may_teach).then(|| followed.repair_by(attempt)).flatten();
            if repair.is_some() || followed.is_repeated_in(attempt) {
                endings.push(followed.ending(repair));
                return false;
            }
            followed.commands_since += usize::from(is_own);
            followed.has_edits_since |=
                !may_teach || attempt.may_edit || !record.changed.is_empty();
            if followed.steps.len() <= 4 * MAX_STEPS {
                followed.steps.extend(attempt.work().cloned());
            }
            true
        });
        endings
    }
}

impl Followed {
    fn ending(&self, repair: Option<Repair>) -> Ending {
        Ending { fingerprint: self.fingerprint.clone(), repair }
    }

    fn is_missing_something(&self) -> bool {
        matches!(self.cause.kind, CauseKind::MissingProgram | CauseKind::MissingModule)
    }

    /// Whether `worked` has all the commands that the failed line had.
    fn is_repeated_in(&self, worked: &Attempt) -> bool {
        let mut needed = self.attempt.work().filter(|words| !is_git(words, "add")).peekable();
        let is_there = |failed: &Words| worked.work().any(|words| are_same(failed, words));
        match needed.peek() {
            Some(_) => needed.all(is_there),
            None => !worked.commands.is_empty() && worked.commands == self.attempt.commands,
        }
    }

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
            _ => is_near.then(|| self.rewrite(worked)).flatten().or_else(|| {
                let is_resolved = self.is_missing_something() && worked.vouches_for(&self.attempt);
                is_resolved.then(|| self.set_up(&[])).flatten()
            }),
        };
        repair.filter(|repair| repair.is_safe_for(&self.attempt))
    }

    /// Whether `worked` goes after the same thing in other words.
    fn is_retried_in(&self, worked: &Attempt) -> bool {
        let was_tried = |words: &Words| {
            words[0] == "find" || self.attempt.commands.iter().any(|failed| failed[0] == words[0])
        };
        // A line of nothing but `echo` has no commands to compare.
        self.attempt.commands.is_empty() || worked.commands.iter().any(was_tried)
    }

    fn may_be_due_to_an_edit(&self) -> bool {
        self.has_edits_since && !self.cause.lies_outside_the_code()
    }

    fn rewrite(&self, worked: &Attempt) -> Option<Repair> {
        let is_explained = self.may_be_due_to_an_edit() || self.set_up(&[]).is_some();
        let blames_a_word = self.cause.kind == CauseKind::Usage;
        if is_explained && !blames_a_word {
            return None;
        }
        // A commit that fails has met a hook, and any other spelling of it would go round that.
        let candidates = self.attempt.commands.iter().filter(|words| !is_git(words, "commit"));
        candidates.filter(|words| !worked.commands.contains(words)).find_map(|words| {
            let failed = Failed { words, error: &self.error, kind: self.cause.kind };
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
        let is_old = |words: &&Words| self.attempt.work().any(|failed| are_same(failed, words));
        let last = worked.work().enumerate().filter(|(_, words)| is_old(words)).last()?.0;
        let added: Vec<Words> =
            worked.work().take(last).filter(|words| !is_old(words)).cloned().collect();
        let setters: Vec<String> = (self.steps.iter().chain(&added))
            .filter(|words| sets_the_shell(words))
            .map(|words| format!("{} &&", words.join(" ")))
            .collect();
        if let Some(text) = setters.last().filter(|_| !self.may_be_due_to_an_edit()) {
            let commits = self.attempt.work().any(|words| is_git(words, "commit"));
            return (!commits).then(|| Repair::Prefix { text: text.clone() });
        }
        let has_moved = worked.folder != self.attempt.folder && self.attempt.folder.is_some();
        let may_be_lost = !matches!(self.cause.kind, CauseKind::Code | CauseKind::Unknown);
        // In a folder beside it, the same words run another package's code.
        let is_same_job = |to: &String| {
            let from = self.attempt.folder.as_deref().unwrap_or_default();
            self.cause.kind == CauseKind::MissingFile
                || Path::new(to).starts_with(from)
                || Path::new(from).starts_with(to)
        };
        let folder = worked.folder.clone().filter(|to| has_moved && may_be_lost && is_same_job(to));
        self.set_up(&added).or_else(|| {
            folder.filter(|_| !self.may_be_due_to_an_edit()).map(|path| Repair::Folder { path })
        })
    }

    /// The steps since the failure, and those `added` to its line, if they explain its end.
    fn set_up(&self, added: &[Words]) -> Option<Repair> {
        let mut all: Vec<&Words> = self.steps.iter().chain(added).collect();
        all.retain(|words| !is_git(words, "add") && !is_check(words));
        all.dedup();
        // Among edits, a step for another language is more likely a part of the work.
        let family = self.attempt.work().find_map(|words| rewrite::family(&words[0]));
        let is_related = |words: &Words| {
            !self.has_edits_since || family.is_none() || family == rewrite::family(&words[0])
        };
        let preparing: Vec<&Words> =
            all.iter().copied().filter(|words| prepares(words) && is_related(words)).collect();
        let is_clear = self.commands_since <= MAX_SET_UP_DISTANCE
            && (self.is_missing_something() || !self.has_edits_since);
        let steps = match self.cause.kind {
            _ if !is_clear => return None,
            _ if !preparing.is_empty() && (self.is_missing_something() || preparing == all) => {
                preparing
            }
            CauseKind::Unknown | CauseKind::Code => return None,
            _ if self.has_edits_since || all.len() > 2 => return None,
            _ => all,
        };
        let could_mend = |step: &&Words| {
            self.attempt.commands.iter().any(|words| {
                set_up::could_mend(
                    step,
                    &Failed { words, error: &self.error, kind: self.cause.kind },
                )
            })
        };
        let steps: Vec<String> =
            steps.into_iter().filter(could_mend).map(|words| words.join(" ")).collect();
        (!steps.is_empty()).then_some(Repair::SetUp { steps })
    }
}

fn is_git(words: &[String], verb: &str) -> bool {
    matches!(words, [program, second, ..] if program == "git" && second == verb)
}

/// Two commits are the same step, unless the second skips the hooks.
fn are_same(one: &[String], other: &[String]) -> bool {
    let evades = |words: &[String]| words.iter().any(|word| super::safety::evades_a_check(word));
    one == other || is_git(one, "commit") && is_git(other, "commit") && !evades(other)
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
