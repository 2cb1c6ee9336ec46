//! Remembers on which tree a suite has passed, so that a commit need not run it again.
//!
//! The agent's own run counts too. Before it starts, its place in the timeline is noted; whether it has passed is
//! read from the session's log when a commit asks.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_guard::effects;
use harnesskit_hook::{HookEvent, debug};
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_shell::Script;
use harnesskit_timeline::Time;
use serde::{Deserialize, Serialize};

use super::test_line;
use super::tree::Tree;
use crate::{record, state};

/// The key under `devHooks` for the tests before a commit.
pub(crate) const SWITCH: &str = "preCommitTest";

/// The latest run of one suite.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    /// Where in the timeline it began.
    place: Time,
    /// When a run of ours passed, or when the agent's began.
    time: DateTime<Utc>,
    by_agent: Option<AgentCall>,
}

#[derive(Deserialize, Serialize)]
struct AgentCall {
    session: String,
    id: Option<String>,
    /// As the log has it.
    command: String,
}

fn file(project: &Project, package: &Package) -> PathBuf {
    let line = package.commands.get("test").map_or("", String::as_str);
    state::shared(project, &format!("run {} {line}", package.path))
}

/// A run that is forgotten is only made again.
fn keep(project: &Project, package: &Package, run: Option<Run>) {
    if let Err(error) =
        state::update(&file(project, package), |latest: &mut Option<Run>| *latest = run)
    {
        debug!("the test run is not remembered: {error}");
    }
}

/// Notes how a run of the whole suite that HarnessKit has made on `tree` has ended.
pub(crate) fn note_own(project: &Project, package: &Package, tree: &Tree, has_passed: bool) {
    let place = tree.place.filter(|_| has_passed);
    keep(project, package, place.map(|place| Run { place, time: Utc::now(), by_agent: None }));
}

/// Notes the time, if the agent's line is about to run a whole suite. Its checkpoint has just been taken.
pub(crate) fn note_start(event: &HookEvent, project: &Project, config: &Config, script: &Script) {
    if !config.runs(SWITCH) || !event.call.command().is_some_and(test_line::may_test) {
        return;
    }
    let working = test_line::working(script);
    let Some(folder) = working.first().and_then(|command| command.cwd.literal()).map(Path::new)
    else {
        return;
    };
    if !project.trusts(folder) {
        return;
    }
    // A file of no language belongs to every package in its folder.
    let mut packages = detect::testers(project, config, &folder.join("_"));
    packages.retain(|package| test_line::runs_whole_suite(script, package, &project.root));
    debug!("the line runs the whole suite of {} packages", packages.len());
    for package in &packages {
        let call = AgentCall {
            session: record::session_id(event),
            id: event.call.id.clone(),
            command: record::label(event, project),
        };
        keep(
            project,
            package,
            Some(Run { place: Time::now(), time: Utc::now(), by_agent: Some(call) }),
        );
    }
}

/// Whether the package's whole suite has passed on this very tree.
pub(crate) fn has_passed(project: &Project, package: &Package, tree: &Tree) -> bool {
    let Some(run) = state::read::<Option<Run>>(&file(project, package)) else { return false };
    let end = match &run.by_agent {
        Some(call) => end_of_passing(project, call, run.time),
        None => Some(run.time),
    };
    end.is_some_and(|end| tree.is_as_at(project, run.place, end))
}

/// When the call ended, if it has passed and no test run has failed since.
fn end_of_passing(
    project: &Project,
    call: &AgentCall,
    start: DateTime<Utc>,
) -> Option<DateTime<Utc>> {
    let is_later = |record: &Record| {
        record.kind == RecordKind::Tool && (record.time - start).num_milliseconds() >= 0
    };
    let later: Vec<Record> =
        log::records(&log::file(project, &call.session)).into_iter().filter(is_later).collect();
    let is_it = |record: &&Record| {
        record.tool_use_id == call.id && record.command.as_ref() == Some(&call.command)
    };
    let own =
        later.iter().find(is_it).filter(|record| record.ok == Some(true) && !record.background)?;
    let is_failed_run = |record: &Record| {
        let effects = effects::of_record(record);
        record.has_failed() && (effects.tests.is_some() || effects.hides_status)
    };
    // Another agent's edit in the middle of the run may have been taken back since.
    let is_edit_during = |record: &Record| record.time < own.time && record.edited().is_some();
    (!own.has_failed()
        && !later.iter().any(|record| is_failed_run(record) || is_edit_during(record)))
    .then_some(own.time)
}
