//! What the model is told when its work leaves with something amiss that is known without a run.

use harnesskit_base::text;
use harnesskit_effects::test_selection;
use harnesskit_project::config::Handover;
use harnesskit_project::log::{self, Failing};
use harnesskit_project::state;
use harnesskit_timeline::Time;

use super::gates::HandoverContext;
use super::needs;
use crate::history::with_history;
use crate::test_line;

/// One line on tests that the session has broken, and one on files that a commit leaves out.
pub fn lines(context: &HandoverContext) -> Vec<String> {
    broken_tests(context).into_iter().chain(left_out(context)).collect()
}

/// The tests that began to fail after the session's first edit, and still do.
fn broken_tests(context: &HandoverContext) -> Option<String> {
    let HandoverContext { project, script, .. } = *context;
    let session = log::session_id(context.event);
    let record = log::test_record(project, &project.root);
    let mut failing = record.failing();
    // In `pytest && git commit`, the model sees for itself.
    let runners =
        script.commands[..context.earlier].iter().filter(|command| test_line::runs_tests(command));
    let own_runs: Vec<_> =
        runners.filter_map(|runner| test_selection(runner, &project.root)).collect();
    failing.retain(|test| {
        test.first.session_id == session && !own_runs.iter().any(|run| test.is_in(run))
    });
    let latest = failing.last()?.latest;
    let (first_edit, is_stale) = with_history(project, |history| {
        (
            history.first_edit(&session),
            history.code_changed_since(latest).is_some_and(|changes| !changes.is_empty()),
        )
    })?;
    failing.retain(|test| first_edit.is_some_and(|edit| edit < Time::from(test.first.time)));
    let tests = Failing::describe(&failing)?;
    let noun = context.handover.noun();
    let since = if is_stale { " Code has changed since, and they have not run again." } else { "" };
    let line = format!(
        "HarnessKit: this {noun} goes out over tests that have failed since this session's edits: {tests}.{since} Mend them, or tell the user."
    );
    state::is_first(project, &session, &format!("{noun} over {}", latest.time)).then_some(line)
}

fn left_out(context: &HandoverContext) -> Option<String> {
    if context.handover != Handover::Commit {
        return None;
    }
    let repo = context.project.repo.as_ref()?;
    let needs = needs::of_commit(repo, context.script, context.earlier);
    let files: Vec<_> = needs.iter().map(|need| need.left_out.to_string_lossy()).collect();
    let user = text::one_line(&needs.first()?.needed_by.to_string_lossy(), 100);
    Some(format!(
        "HarnessKit: this commit leaves out {}, which {user} needs. The tests see the worktree, so they cannot tell. Commit that too.",
        text::few(&files)
    ))
}
