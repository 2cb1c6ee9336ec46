//! Remembers on which tree a suite or a gate has passed, so that it need not run again.
//!
//! The agent's own run counts too. Before it starts, its place in the timeline is noted; whether it has passed is
//! read from the session's log when a commit asks.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_base::{debug, files};
use harnesskit_effects as effects;
use harnesskit_hook::HookEvent;
use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};
use harnesskit_shell::Script;
use harnesskit_timeline::Time;
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use crate::test_runs::test_line;

/// The key under `devHooks` for the tests before a commit.
pub const SWITCH: &str = "preCommitTest";

/// The latest run of one check.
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

/// The keys under which one check's runs are kept. It has passed if its own key has, or each of its parts.
pub(crate) struct RunKeys {
    own: String,
    parts: Vec<String>,
}

impl RunKeys {
    pub(crate) fn of_line(line: &str, folder: &Path) -> Self {
        // A line that is more than a chain of `&&` is known only as a whole.
        let parts = test_line::units_of(line, folder).unwrap_or_default();
        Self { own: format!("{} {line}", folder.display()), parts }
    }

    fn of_suite(project: &Project, package: &Package) -> Self {
        let folder: PathBuf = project.root.join(&package.path).components().collect();
        Self::of_line(package.commands.get("test").map_or("", String::as_str), &folder)
    }

    /// Whether these checks include all of its parts.
    pub(crate) fn is_among(&self, units: &[String]) -> bool {
        !self.parts.is_empty() && self.parts.iter().all(|part| units.contains(part))
    }

    /// Notes that HarnessKit has just run it: with the place at which it has passed, or else with none.
    pub(crate) fn note_own(&self, project: &Project, place: Option<Time>) {
        for key in self.parts.iter().chain([&self.own]) {
            store(project, key, place.map(|place| Run { place, time: Utc::now(), by_agent: None }));
        }
    }

    /// Whether it has passed since the files that `concerns` accepts were last changed.
    pub(crate) fn has_passed(
        &self,
        project: &Project,
        tree: &Tree,
        concerns: &dyn Fn(&Path) -> bool,
    ) -> bool {
        let has_passed = |key: &String| has_key_passed(project, key, tree, concerns);
        has_passed(&self.own) || (!self.parts.is_empty() && self.parts.iter().all(has_passed))
    }
}

fn has_key_passed(
    project: &Project,
    key: &str,
    tree: &Tree,
    concerns: &dyn Fn(&Path) -> bool,
) -> bool {
    let Some(run) = state::read::<Option<Run>>(&file(project, key)) else { return false };
    let end = match &run.by_agent {
        Some(call) => end_of_passing(project, call, run.time),
        None => Some(run.time),
    };
    end.is_some_and(|end| tree.is_as_at(project, run.place, end, concerns))
}

fn file(project: &Project, key: &str) -> PathBuf {
    state::shared(project, &format!("run {:x}", files::digest(key.as_bytes())))
}

/// A failure is only logged, since a run that is forgotten is just made again.
fn store(project: &Project, key: &str, run: Option<Run>) {
    if let Err(error) = state::update(&file(project, key), |latest: &mut Option<Run>| *latest = run)
    {
        debug!("the run is not remembered: {error}");
    }
}

/// Notes that the whole suite has passed on `tree`, in a run that HarnessKit has made.
pub fn note_own_pass(project: &Project, package: &Package, tree: &Tree) {
    RunKeys::of_suite(project, package).note_own(project, tree.place);
}

/// Notes that such a run has not passed, so that no earlier one counts.
pub fn note_own_failure(project: &Project, package: &Package) {
    RunKeys::of_suite(project, package).note_own(project, None);
}

/// Whether the package's whole suite has passed on this very tree.
pub(crate) fn has_passed(project: &Project, package: &Package, tree: &Tree) -> bool {
    let top = project.repo.as_ref().map_or(&project.root, |repo| &repo.top);
    RunKeys::of_suite(project, package)
        .has_passed(project, tree, &|path| tree.concerns_tests(top, path))
}

/// Notes the time, if the agent's line is about to run a whole suite or a gate. Its checkpoint has
/// just been taken. `label` gives the call as the log will have it.
pub fn note_start(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    script: &Script,
    label: &dyn Fn() -> String,
) {
    let Some(line) = event.call.command() else { return };
    let mut keys = suite_keys(project, config, line, script);
    keys.extend(gate_keys(project, config, line, script));
    debug!("the line runs {} checks that need not run again", keys.len());
    for key in keys {
        let call = AgentCall {
            session: log::session_id(event),
            id: event.call.id.clone(),
            command: label(),
        };
        let run = Run { place: Time::now(), time: Utc::now(), by_agent: Some(call) };
        store(project, &key, Some(run));
    }
}

/// The keys of the suites that the line runs.
fn suite_keys(project: &Project, config: &Config, line: &str, script: &Script) -> Vec<String> {
    // A configured suite may have any name, such as `make check`.
    let is_configured = crate::test_result::is_configured(config, line);
    let mut keys = Vec::new();
    if config.runs(SWITCH) && (is_configured || test_line::may_test(line)) {
        for suite in suites_in(project, config, script) {
            keys.push(suite.own);
            keys.extend(suite.parts);
        }
    }
    keys
}

/// The keys of the gates, and of the parts of gates, that the line runs.
fn gate_keys(project: &Project, config: &Config, line: &str, script: &Script) -> Vec<String> {
    if config.gates().next().is_none() {
        return Vec::new();
    }
    let units = test_line::units_in(script, script.commands.len());
    let mut keys = Vec::new();
    for gate in config.gates() {
        let RunKeys { own, parts } = RunKeys::of_line(&gate.run, &project.root);
        if line.trim() == gate.run.trim() && project.cwd == project.root {
            keys.push(own);
        }
        keys.extend(parts.into_iter().filter(|part| units.contains(part)));
    }
    keys
}

/// The whole suites that the line runs.
fn suites_in(project: &Project, config: &Config, script: &Script) -> Vec<RunKeys> {
    let working = test_line::working(script);
    let folder = working.first().and_then(|command| command.cwd.literal()).map(Path::new);
    let Some(folder) = folder.filter(|folder| project.trusts(folder)) else { return Vec::new() };
    // A file of no language belongs to every package in its folder.
    let mut packages = detect::testers(project, config, &folder.join("_"));
    packages.retain(|package| test_line::runs_whole_suite(script, package, &project.root));
    packages.iter().map(|package| RunKeys::of_suite(project, package)).collect()
}

/// Notes that the check of this name has failed for the session, and says whether it has before on the same files.
pub fn has_failed_before(project: &Project, session: &str, name: &str) -> bool {
    let Some(tree) = Tree::of(project) else { return false };
    let file = state::folder(project, session)
        .join(format!("failed-{:x}.json", files::digest(name.as_bytes())));
    let now = (tree.place, Utc::now());
    let last =
        state::update(&file, |last: &mut Option<(Option<Time>, DateTime<Utc>)>| last.replace(now));
    match last {
        Ok(Some((Some(place), time))) => {
            tree.is_as_at(project, place, time, &|path| !tree.is_loose(path))
        }
        // Without checkpoints, or with no memory, it is better to ask than to go round in a circle.
        Ok(Some((None, _))) | Err(_) => true,
        Ok(None) => false,
    }
}

/// When the call ended, if it has passed and no test run has failed since.
fn end_of_passing(
    project: &Project,
    call: &AgentCall,
    start: DateTime<Utc>,
) -> Option<DateTime<Utc>> {
    let mut later = log::records(&log::file(project, &call.session));
    later.retain(|record| {
        record.kind == RecordKind::Tool && (record.time - start).num_milliseconds() >= 0
    });
    let own = later.iter().find(|record| {
        record.tool_use_id == call.id && record.command.as_ref() == Some(&call.command)
    })?;
    if own.ok != Some(true) || own.background || own.has_failed() {
        return None;
    }
    // Another agent's edit in the middle of the run may have been taken back since.
    let is_edit_during = |record: &Record| record.time < own.time && record.edited().is_some();
    if later.iter().any(|record| is_failed_run(record) || is_edit_during(record)) {
        return None;
    }
    Some(own.time)
}

fn is_failed_run(record: &Record) -> bool {
    let effects = effects::of_record(record);
    record.has_failed() && (effects.tests.is_some() || effects.hides_status)
}
