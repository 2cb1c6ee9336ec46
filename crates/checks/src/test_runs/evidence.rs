//! What a feature's entry keeps of the tests, when it is marked as done.

use chrono::{SubsecRound, Utc};
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::log::{self, Failing, Record};
use harnesskit_timeline::{Access, PATIENCE, ProjectLocation, Timeline};
use serde_json::{Value, json};

use super::history::with_history;
use super::test_line;

/// `tests` is `passed`, `failed`, `stale` or `none`, as in a review.
pub fn now(project: &Project) -> Value {
    if let Some(command) = own_run(project) {
        return json!({"tests": "passed", "command": command, "time": Utc::now().trunc_subsecs(0)});
    }
    let record = log::test_record(project, &project.root);
    let failing = record.failing();
    let last = record.runs().rfind(|(_, result)| result.passed.is_some()).map(|(run, _)| run);
    let Some(run) = failing.last().map(|test| test.latest).or(last) else {
        return json!({"tests": "none"});
    };
    let mut evidence =
        json!({"tests": "passed", "command": run.command, "time": run.time.trunc_subsecs(0)});
    if !failing.is_empty() {
        evidence["tests"] = "failed".into();
        evidence["failing"] = failing.iter().map(Failing::name).collect();
    } else if is_stale(project, run) {
        evidence["tests"] = "stale".into();
    }
    evidence
}

/// Whether code is known to have changed since the run.
fn is_stale(project: &Project, run: &Record) -> bool {
    let changed = with_history(project, |history| history.code_changed_since(run)).flatten();
    changed.is_some_and(|changed| !changed.is_empty())
}

/// In `pytest && harnesskit feature done 1`, the tests have passed, and are not on record yet.
fn own_run(project: &Project) -> Option<String> {
    let here = ProjectLocation::of(project);
    let timeline = Timeline::of(&here.home(), Access::Read, PATIENCE).ok()??;
    let call = timeline.running_calls(&here.top).into_iter().rfind(|call| call.says("feature"))?;
    let script = test_line::read_in(&call.command, &project.cwd);
    let decisive: Vec<_> =
        script.commands.iter().filter(|command| command.decides_status).collect();
    let own = decisive.iter().position(|command| command.program == "harnesskit")?;
    let run = decisive[..own].iter().rfind(|command| test_line::runs_tests(command))?;
    Some(text::one_line(&run.to_string(), 200))
}
