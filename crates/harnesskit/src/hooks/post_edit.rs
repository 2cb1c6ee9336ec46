//! Gives the model the new errors that its edits brought.

use std::process::ExitCode;

use harnesskit_checks::checker::Job;
use harnesskit_checks::round::{self, Round};
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_project::Project;

use super::{Answer, shell_edits};

pub(super) const LINT: Hook = Hook::on(
    Trigger::AfterCall,
    "post-edit-lint",
    "Runs the project's linter on an edited file, and reports the new errors.",
);
pub(super) const TYPECHECK: Hook = Hook::on(
    Trigger::AfterCall,
    "post-edit-typecheck",
    "Type-checks a package once its edits pause, and reports the new errors.",
);

/// The `main` of `post-edit-lint`.
pub fn lint() -> ExitCode {
    super::run(LINT, |event, project| answer(Job::Lint, event, project))
}

/// The `main` of `post-edit-typecheck`.
pub fn typecheck() -> ExitCode {
    super::run(TYPECHECK, |event, project| answer(Job::Typecheck, event, project))
}

pub(super) fn at_turn_end(job: Job, event: &HookEvent, project: &Project) -> Answer {
    let mut round = Round::new(job, event, project);
    round.reply = shell_edits::catch_up(event, project, &round.config)?;
    Ok(round.at_turn_end()?)
}

fn answer(job: Job, event: &HookEvent, project: &Project) -> Answer {
    if event.trigger == Trigger::TurnEnd {
        return at_turn_end(job, event, project);
    }
    let call = event.call.readable()?;
    let is_after_call = event.trigger == Trigger::AfterCall;
    let edits = round::edits_to_check(event, call, project);
    let is_after_command = is_after_call && call.tool.is_some() && call.edits().next().is_none();
    if edits.is_empty() && !is_after_command {
        return Ok(Reply::default());
    }
    let mut round = Round::new(job, event, project);
    // A command's edit has to be noted before a later one to the same file, but never while a call waits.
    if edits.is_empty() || round.is_in_background() {
        round.reply = shell_edits::catch_up(event, project, &round.config)?;
    }
    Ok(if is_after_command { round.after_command()? } else { round.after_edits(&edits)? })
}
