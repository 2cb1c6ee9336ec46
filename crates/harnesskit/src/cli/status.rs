//! `harnesskit status`

use std::collections::BTreeMap;
use std::process::ExitCode;

use anyhow::Result;
use chrono::{DateTime, Utc};
use harnesskit_base::text;
use harnesskit_checks::open_errors;
use harnesskit_hook::clients;
use harnesskit_insights::failures::FailureLedger;
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::log::{self, Failing, RecordKind};
use harnesskit_project::{Project, claims, detect, progress};
use serde_json::json;

use super::output::{self, Report};
use super::when;
use crate::runs;
use crate::setup::{binaries, health};

const MAX_PACKAGES: usize = 6;
const MAX_OPEN: usize = 3;

pub(super) fn run(project: &Project, report: Report) -> Result<ExitCode> {
    let config = output::config(project);
    let complain = |error: harnesskit_base::files::FileError| {
        output::warn(&format!("harnesskit: could not read {}", error.relative_to(&project.root)))
    };
    let features = progress::features(project).map_err(complain).unwrap_or_default();
    let failures =
        FailureLedger::read(project).map(|it| it.open()).map_err(complain).unwrap_or_default();
    let done = features.iter().filter(|it| it.passes).count();
    let session = clients::DEFAULT.session_id(project.environment());
    let taken = claims::on(project, &features, session.as_deref());
    let next = features.iter().find(|it| !it.passes && !taken.contains_key(&it.id));
    let (tests, errors) = (log::test_record(project, &project.root), open_errors::all(project));
    let failing = tests.failing();
    let errors: Vec<String> = errors
        .iter()
        .map(|it| format!("{} reports {}", it.tool, it.problem.shown_from(&project.root)))
        .collect();
    let packages = detect::all(project, &config, &project.root).0;
    let checks: Vec<&str> = ["postEditLint", "postEditTypecheck", "preCommitTest"]
        .into_iter()
        .filter(|it| config.runs(it))
        .collect();
    let loaded = ClientSettings::load(project);
    let hooks = if loaded.disabled_by().is_some() {
        "switched off by disableAllHooks"
    } else if loaded.hook_policy().is_some() {
        "limited by a managed policy; run `harnesskit doctor`"
    } else if !loaded.registers("guardrails") && loaded.plugin_switch() != Some(true) {
        "not registered; run `harnesskit init`"
    } else if which::which(binaries::folder()?.join("guardrails")).is_err() {
        "registered, but not installed; run `harnesskit init`"
    } else {
        "registered"
    };
    let others = health::of_other_clients(project);
    let others: BTreeMap<_, _> =
        others.iter().map(|health| (health.file.agent.client.name(), health.summary())).collect();
    let uses_claude = others.is_empty() || health::has_claude(project);
    let by_client = uses_claude.then_some(("claude", hooks)).into_iter().chain(others.clone());
    let by_client: Vec<(&str, &str)> = by_client.collect();
    let hooks = by_client[0].1;
    let ran = binaries::NAMES.iter().filter(|name| **name != "harnesskit");
    let ran: Vec<_> = ran.map(|name| (*name, runs::last(project, name))).collect();
    let logs = log::all(project);
    let (mut calls, mut failed, mut verdicts, mut time) = (0, 0, 0, None);
    if let Some((_, file)) = logs.last() {
        log::read(file, |record, _| {
            calls += usize::from(record.kind == RecordKind::Tool);
            failed += usize::from(record.has_failed());
            verdicts += usize::from(record.kind == RecordKind::Verdict);
            time = Some(record.time);
        })?;
    }
    if report.json {
        output::json(&json!({
            "preset": config.preset(),
            "hooks": hooks,
            "agents": by_client.iter().copied().collect::<BTreeMap<_, _>>(),
            "lastRan": ran.iter().copied().collect::<BTreeMap<_, _>>(),
            "checks": checks,
            "packages": packages,
            "features": {"total": features.len(), "done": done, "next": next.map(|it| &it.id)},
            "openFailures": failures.len(),
            "openErrors": errors,
            "failingTests": failing.iter().map(Failing::name).collect::<Vec<_>>(),
            "gates": config.gates().collect::<Vec<_>>(),
            "sessions": logs.len(),
            "lastSession": time.map(|time| json!({"time": time, "toolCalls": calls, "failedCalls": failed, "verdicts": verdicts})),
        }));
        return Ok(ExitCode::SUCCESS);
    }
    let more = output::more(packages.len(), MAX_PACKAGES);
    let stacks = packages
        .iter()
        .take(MAX_PACKAGES)
        .map(|it| format!("{} ({})", it.path, super::detect::stack(it)));
    let taken = if taken.is_empty() { String::new() } else { format!(", {} taken", taken.len()) };
    let count = (!features.is_empty()).then(|| format!("{done} of {} done{taken}", features.len()));
    let mut open =
        Vec::from_iter(Failing::describe(&failing).map(|tests| format!("failing: {tests}")));
    open.extend(errors.iter().take(MAX_OPEN).cloned().chain(output::more(errors.len(), MAX_OPEN)));
    open.extend(
        failures
            .iter()
            .filter(|it| !it.is_of_tests() || tests.runs().next().is_none())
            .take(MAX_OPEN)
            .map(|it| format!("{}x {}", it.occurrences, it.pattern)),
    );
    let gates = config.gates().map(super::describe::gate);
    let last = time.map(|time| {
        let (calls, verdicts) =
            (text::count(calls, "call"), text::count(verdicts, "guard verdict"));
        format!("{}: {calls}, {failed} failed, {verdicts}", when::local_of(time, "%F %H:%M"))
    });
    output::sections([
        ("Preset", vec![config.preset().to_string()]),
        (
            "Hooks",
            match others.is_empty() {
                true => vec![hooks.into()],
                false => {
                    by_client.iter().map(|(client, state)| format!("{client}: {state}")).collect()
                }
            },
        ),
        ("Last ran", last_ran(&ran)),
        (
            "Checks",
            (!checks.is_empty()).then(|| checks.join(", ")).into_iter().chain(gates).collect(),
        ),
        ("Packages", stacks.chain(more).collect()),
        (
            "Features",
            count
                .into_iter()
                .chain(next.map(|it| format!("next: {} {}", it.id, it.description)))
                .collect(),
        ),
        ("Open failures", open),
        ("Last session", Vec::from_iter(last)),
    ]);
    Ok(ExitCode::SUCCESS)
}

fn last_ran(hooks: &[(&str, Option<DateTime<Utc>>)]) -> Vec<String> {
    if hooks.iter().all(|(_, time)| time.is_none()) {
        return vec!["no hook has run here yet".into()];
    }
    let line = |(name, time): &(&str, Option<DateTime<Utc>>)| {
        let ran = time.map(|time| when::local_of(time, "%F %H:%M"));
        format!("{name:<20} {}", ran.as_deref().unwrap_or("never"))
    };
    hooks.iter().map(line).collect()
}
