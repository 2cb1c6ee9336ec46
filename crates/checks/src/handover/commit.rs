//! The tests before a commit, and the cases in which they cannot tell.

use harnesskit_project::progress;

use super::gates::HandoverContext;
use super::suites;
use super::tree::Tree;
use crate::result::{Cause, CheckKind, CheckResult, CheckRun};
use crate::test_line;

/// Runs the suites that cover what has changed.
pub fn run_tests(context: &HandoverContext) -> Vec<CheckRun> {
    let HandoverContext { event, project, config, script, earlier, .. } = *context;
    if project.repo.as_ref().is_none_or(|repo| !project.root.starts_with(&repo.top)) {
        return Vec::new();
    }

    let Some(tree) = Tree::of(project) else {
        return vec![untested_commit("goes untested, since `git status` gave no answer.")];
    };
    let may_edit = test_line::may_edit_before(script, earlier, &project.root);
    let may_reuse = !may_edit;
    let mut runs = suites::run(event, project, config, &tree, may_reuse);
    let mut code = context.written.to_vec();
    code.retain(|file| file.strip_prefix(&project.root).is_ok_and(progress::is_code));
    if may_edit && !suites::covering(project, config, &code).is_empty() {
        runs.push(untested_commit("takes in edits that its own line makes, which no test has seen. Commit in a call of its own."));
    }
    runs
}

fn untested_commit(reason: &str) -> CheckRun {
    CheckRun {
        name: "the commit".into(),
        line: String::new(),
        kind: CheckKind::Test,
        result: CheckResult::NotChecked(Cause::Unseen(reason.into())),
    }
}
