//! Does the work of all hooks at the end of a turn in one process.
//!
//! Claude Code starts a plugin's handlers even where the settings have the same ones, so each
//! further handler would cost two starts.

use std::thread;

use harnesskit_checks::checker::Job;
use harnesskit_hook::{Hook, HookEvent, Reply};
use harnesskit_project::{Project, runs};

use super::{Answer, post_edit, pre_commit};

type Work = fn(&HookEvent, &Project) -> Answer;

const CHECKS: [(Hook, Work); 3] = [
    (post_edit::LINT, |event, project| post_edit::at_turn_end(Job::Lint, event, project)),
    (post_edit::TYPECHECK, |event, project| post_edit::at_turn_end(Job::Typecheck, event, project)),
    (pre_commit::HOOK, pre_commit::at_turn_end),
];

/// Runs the checks beside the `work` of `hook`, as a client runs hooks: side by side, and so that
/// the failure of one costs no other.
pub(super) fn with_checks(hook: Hook, work: Work, event: &HookEvent, project: &Project) -> Reply {
    thread::scope(|scope| {
        let mut running = Vec::new();
        for (check, work) in CHECKS {
            if runs::claim(project, check.name(), event) {
                running.push(scope.spawn(move || reply_of(check, work, event, project)));
            }
        }
        let own = reply_of(hook, work, event, project);
        // A panic ends the whole process, so each thread has a reply.
        running.into_iter().flat_map(thread::ScopedJoinHandle::join).fold(own, Reply::and)
    })
}

fn reply_of(hook: Hook, work: Work, event: &HookEvent, project: &Project) -> Reply {
    work(event, project).unwrap_or_else(|error| hook.failure(&error.to_string()))
}
