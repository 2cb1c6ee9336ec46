//! `harnesskit status`

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::text;
use harnesskit_checks::open_errors;
use harnesskit_hook::clients;
use harnesskit_insights::failures::{Failure, FailureLedger};
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::config::Config;
use harnesskit_project::detect::{self, Package};
use harnesskit_project::log::{self, Failing, RecordKind, TestRecord};
use harnesskit_project::progress::{self, Feature};
use harnesskit_project::{Project, claims, runs};
use serde::Serialize;
use serde_json::{Value, json};

use super::output::{self, Report};
use super::{describe, when};
use crate::setup::{binaries, health};

const MAX_PACKAGES: usize = 6;
const MAX_OPEN: usize = 3;
const CHECKS: [&str; 3] = ["postEditLint", "postEditTypecheck", "preCommitTest"];

struct Status {
    config: Config,
    features: Features,
    failures: Vec<Failure>,
    tests: TestRecord,
    /// What linters and type checkers still report.
    errors: Vec<String>,
    packages: Vec<Package>,
    hooks: Hooks,
    /// By hook: when it last ran here.
    last_ran: Vec<(&'static str, Option<DateTime<Utc>>)>,
    sessions: usize,
    last_session: Option<LastSession>,
}

struct Features {
    total: usize,
    done: usize,
    /// How many other worktrees or sessions work on.
    taken: usize,
    next: Option<Feature>,
}

/// The state of each client's hooks, in words.
struct Hooks {
    /// Claude Code comes first, if it is in use. There is at least one.
    by_client: Vec<(&'static str, &'static str)>,
    has_other_clients: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct LastSession {
    /// That of its last record.
    time: DateTime<Utc>,
    tool_calls: usize,
    failed_calls: usize,
    verdicts: usize,
}

pub(super) fn run(project: &Project, report: Report) -> Result<ExitCode> {
    let status = Status::gather(project)?;
    if report.json {
        output::json(&status.json());
    } else {
        status.show();
    }
    Ok(ExitCode::SUCCESS)
}

impl Status {
    fn gather(project: &Project) -> Result<Self> {
        let config = output::config(project);
        let features = or_warn(project, progress::features(project));
        let failures = or_warn(project, FailureLedger::read(project).map(|ledger| ledger.open()));
        let hook_names = binaries::NAMES.iter().filter(|name| **name != "harnesskit");
        let logs = log::all(project);
        Ok(Self {
            features: Features::of(project, features),
            failures,
            tests: log::test_record(project, &project.root),
            errors: open_errors::describe_all(project, &project.root),
            packages: detect::all(project, &config, &project.root).0,
            hooks: Hooks::of(project)?,
            last_ran: hook_names.map(|name| (*name, runs::last(project, name))).collect(),
            sessions: logs.len(),
            last_session: match logs.last() {
                Some((_, file)) => LastSession::read(file)?,
                None => None,
            },
            config,
        })
    }

    fn checks(&self) -> Vec<&'static str> {
        CHECKS.into_iter().filter(|check| self.config.runs(check)).collect()
    }

    fn json(&self) -> Value {
        let Features { total, done, next, .. } = &self.features;
        let next = next.as_ref().map(|feature| &feature.id);
        json!({
            "preset": self.config.preset(),
            "hooks": self.hooks.first_state(),
            "agents": self.hooks.by_client.iter().copied().collect::<BTreeMap<_, _>>(),
            "lastRan": self.last_ran.iter().copied().collect::<BTreeMap<_, _>>(),
            "checks": self.checks(),
            "packages": self.packages,
            "features": {"total": total, "done": done, "next": next},
            "openFailures": self.failures.len(),
            "openErrors": self.errors,
            "failingTests": self.tests.failing().iter().map(Failing::name).collect::<Vec<_>>(),
            "gates": self.config.gates().collect::<Vec<_>>(),
            "sessions": self.sessions,
            "lastSession": self.last_session,
        })
    }

    fn show(&self) {
        output::sections([
            ("Preset", vec![self.config.preset().to_string()]),
            ("Hooks", self.hooks.lines()),
            ("Last ran", self.last_ran_lines()),
            ("Checks", self.check_lines()),
            ("Packages", self.package_lines()),
            ("Features", self.features.lines()),
            ("Open failures", self.failure_lines()),
            ("Last session", self.last_session.as_ref().map_or_else(Vec::new, LastSession::lines)),
        ]);
    }

    fn last_ran_lines(&self) -> Vec<String> {
        if self.last_ran.iter().all(|(_, time)| time.is_none()) {
            return vec!["no hook has run here yet".into()];
        }
        let mut lines = Vec::new();
        for (name, time) in &self.last_ran {
            let ran = time.map_or("never".into(), |time| when::local_of(time, "%F %H:%M"));
            lines.push(format!("{name:<20} {ran}"));
        }
        lines
    }

    fn check_lines(&self) -> Vec<String> {
        let checks = self.checks();
        let mut lines = if checks.is_empty() { Vec::new() } else { vec![checks.join(", ")] };
        lines.extend(self.config.gates().map(describe::gate));
        lines
    }

    fn package_lines(&self) -> Vec<String> {
        let shown = self.packages.iter().take(MAX_PACKAGES);
        let mut lines: Vec<String> = shown
            .map(|package| format!("{} ({})", package.path, super::detect::stack(package)))
            .collect();
        lines.extend(output::more(self.packages.len(), MAX_PACKAGES));
        lines
    }

    fn failure_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(tests) = Failing::describe(&self.tests.failing()) {
            lines.push(format!("failing: {tests}"));
        }
        lines.extend(self.errors.iter().take(MAX_OPEN).cloned());
        lines.extend(output::more(self.errors.len(), MAX_OPEN));
        // Where runs of the tests are on record, those know better which tests fail.
        let has_runs = self.tests.runs().next().is_some();
        let others = self.failures.iter().filter(|failure| !(has_runs && failure.is_of_tests()));
        for failure in others.take(MAX_OPEN) {
            lines.push(format!("{}x {}", failure.occurrences, failure.pattern));
        }
        lines
    }
}

/// Does without a list that cannot be read, and says so.
fn or_warn<T>(project: &Project, list: Result<Vec<T>, FileError>) -> Vec<T> {
    list.unwrap_or_else(|error| {
        output::unreadable(project, &error);
        Vec::new()
    })
}

impl Features {
    fn of(project: &Project, all: Vec<Feature>) -> Self {
        let session = clients::DEFAULT.session_id(project.environment());
        let taken = claims::on(project, &all, session.as_deref());
        Self {
            total: all.len(),
            done: all.iter().filter(|feature| feature.passes).count(),
            taken: taken.len(),
            next: all
                .into_iter()
                .find(|feature| !feature.passes && !taken.contains_key(&feature.id)),
        }
    }

    fn lines(&self) -> Vec<String> {
        let Self { total, done, taken, next } = self;
        let mut lines = match (total, taken) {
            (0, _) => Vec::new(),
            (_, 0) => vec![format!("{done} of {total} done")],
            _ => vec![format!("{done} of {total} done, {taken} taken")],
        };
        if let Some(next) = next {
            lines.push(format!("next: {} {}", next.id, next.description));
        }
        lines
    }
}

impl Hooks {
    fn of(project: &Project) -> Result<Self> {
        let claude = state_in_claude(project)?;
        let others: BTreeMap<_, _> = health::of_other_clients(project)
            .iter()
            .map(|health| (health.file.agent.client.name(), health.summary()))
            .collect();
        let has_other_clients = !others.is_empty();
        let mut by_client = Vec::new();
        if !has_other_clients || health::has_claude(project) {
            by_client.push(("claude", claude));
        }
        by_client.extend(others);
        Ok(Self { by_client, has_other_clients })
    }

    fn first_state(&self) -> &'static str {
        self.by_client[0].1
    }

    fn lines(&self) -> Vec<String> {
        if !self.has_other_clients {
            return vec![self.first_state().into()];
        }
        self.by_client.iter().map(|(client, state)| format!("{client}: {state}")).collect()
    }
}

fn state_in_claude(project: &Project) -> Result<&'static str> {
    let settings = ClientSettings::load(project);
    Ok(if settings.disabled_by().is_some() {
        "switched off by disableAllHooks"
    } else if settings.hook_policy().is_some() {
        "limited by a managed policy; run `harnesskit doctor`"
    } else if !settings.registers("guardrails") && settings.plugin_switch() != Some(true) {
        "not registered; run `harnesskit init`"
    } else if which::which(binaries::folder()?.join("guardrails")).is_err() {
        "registered, but not installed; run `harnesskit init`"
    } else {
        "registered"
    })
}

impl LastSession {
    /// `None` if the log has no record.
    fn read(file: &Path) -> Result<Option<Self>, FileError> {
        let mut session: Option<Self> = None;
        log::read(file, |record, _| {
            let session = session.get_or_insert_default();
            session.time = record.time;
            session.tool_calls += usize::from(record.kind == RecordKind::Tool);
            session.failed_calls += usize::from(record.has_failed());
            session.verdicts += usize::from(record.kind == RecordKind::Verdict);
        })?;
        Ok(session)
    }

    fn lines(&self) -> Vec<String> {
        let time = when::local_of(self.time, "%F %H:%M");
        let calls = text::count(self.tool_calls, "call");
        let verdicts = text::count(self.verdicts, "guard verdict");
        vec![format!("{time}: {calls}, {} failed, {verdicts}", self.failed_calls)]
    }
}
