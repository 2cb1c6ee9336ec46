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

use crate::test_line;
use crate::tree::Tree;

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

/// The names under which one check's runs are kept. It has passed if its own name has, or each of its parts.
pub(crate) struct Names {
    own: String,
    parts: Vec<String>,
}

impl Names {
    pub(crate) fn of_line(line: &str, folder: &Path) -> Self {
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
        for name in self.parts.iter().chain([&self.own]) {
            keep(project, name, place.map(|place| Run { place, time: Utc::now(), by_agent: None }));
        }
    }

    /// Whether it has passed since the files that `concerns` accepts were last changed.
    pub(crate) fn has_passed(
        &self,
        project: &Project,
        tree: &Tree,
        concerns: &dyn Fn(&Path) -> bool,
    ) -> bool {
        let has_passed = |name: &String| {
            let Some(run) = state::read::<Option<Run>>(&file(project, name)) else { return false };
            let end = match &run.by_agent {
                Some(call) => end_of_passing(project, call, run.time),
                None => Some(run.time),
            };
            end.is_some_and(|end| tree.is_as_at(project, run.place, end, concerns))
        };
        has_passed(&self.own) || (!self.parts.is_empty() && self.parts.iter().all(has_passed))
    }
}

fn file(project: &Project, name: &str) -> PathBuf {
    state::shared(project, &format!("run {:x}", files::digest(name.as_bytes())))
}

/// A run that is forgotten is only made again.
fn keep(project: &Project, name: &str, run: Option<Run>) {
    if let Err(error) =
        state::update(&file(project, name), |latest: &mut Option<Run>| *latest = run)
    {
        debug!("the run is not remembered: {error}");
    }
}

/// Notes how a run of the whole suite that HarnessKit has made on `tree` has ended.
pub fn note_own(project: &Project, package: &Package, tree: &Tree, has_passed: bool) {
    Names::of_suite(project, package).note_own(project, tree.place.filter(|_| has_passed));
}

/// Whether the package's whole suite has passed on this very tree.
pub(crate) fn has_passed(project: &Project, package: &Package, tree: &Tree) -> bool {
    let top = project.repo.as_ref().map_or(&project.root, |repo| &repo.top);
    Names::of_suite(project, package)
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
    let mut names = Vec::new();
    // A configured suite may have any name, such as `make check`.
    let is_configured = config.commands().any(|(_, job, command)| {
        job == "test" && command.is_some_and(|command| line.contains(command))
    });
    if config.runs(SWITCH) && (is_configured || test_line::may_test(line)) {
        for suite in suites_in(project, config, script) {
            names.push(suite.own);
            names.extend(suite.parts);
        }
    }
    if config.gates().next().is_some() {
        let units = test_line::units_in(script, script.commands.len());
        for gate in config.gates() {
            let Names { own, parts } = Names::of_line(&gate.run, &project.root);
            let is_whole = line.trim() == gate.run.trim() && project.cwd == project.root;
            names.extend(is_whole.then_some(own));
            names.extend(parts.into_iter().filter(|part| units.contains(part)));
        }
    }
    debug!("the line runs {} checks that need not run again", names.len());
    for name in names {
        let call = AgentCall {
            session: log::session_id(event),
            id: event.call.id.clone(),
            command: label(),
        };
        keep(
            project,
            &name,
            Some(Run { place: Time::now(), time: Utc::now(), by_agent: Some(call) }),
        );
    }
}

/// The whole suites that the line runs.
fn suites_in(project: &Project, config: &Config, script: &Script) -> Vec<Names> {
    let working = test_line::working(script);
    let folder = working.first().and_then(|command| command.cwd.literal()).map(Path::new);
    let Some(folder) = folder.filter(|folder| project.trusts(folder)) else { return Vec::new() };
    // A file of no language belongs to every package in its folder.
    let mut packages = detect::testers(project, config, &folder.join("_"));
    packages.retain(|package| test_line::runs_whole_suite(script, package, &project.root));
    packages.iter().map(|package| Names::of_suite(project, package)).collect()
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
