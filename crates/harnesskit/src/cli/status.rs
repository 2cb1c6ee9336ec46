//! `harnesskit status`

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_hook::settings;
use harnesskit_project::log::{self, Kind};
use harnesskit_project::{Project, detect, records, text};
use serde_json::json;

use super::output::{self, Report};
use crate::hooks::read_settings;
use crate::setup::binaries;

const MAX_PACKAGES: usize = 6;

pub(super) fn run(project: &Project, report: Report) -> Result<ExitCode> {
    let config = output::config(project);
    let complain = |error: harnesskit_project::files::FileError| {
        output::warn(&format!("harnesskit: could not read {}", error.relative_to(&project.root)))
    };
    let features = records::features(project).map_err(complain).unwrap_or_default();
    let failures = records::open_failures(project).map_err(complain).unwrap_or_default();
    let (done, next) =
        (features.iter().filter(|it| it.passes).count(), features.iter().find(|it| !it.passes));
    let packages = detect::all(project, &config, &project.root).0;
    let checks: Vec<&str> = ["postEditLint", "postEditTypecheck", "preCommitTest"]
        .into_iter()
        .filter(|it| config.runs(it))
        .collect();
    let loaded: Vec<_> = settings::loaded_files(&project.root, &project.home)
        .iter()
        .filter_map(|file| read_settings(file))
        .collect();
    let hooks = if loaded.iter().any(settings::disables_hooks) {
        "switched off by disableAllHooks"
    } else if !loaded.iter().any(|it| {
        settings::registers(it, "guardrails") || settings::plugin_switch(it) == Some(true)
    }) {
        "not registered; run `harnesskit init`"
    } else if which::which(binaries::folder()?.join("guardrails")).is_err() {
        "registered, but not installed; run `harnesskit init`"
    } else {
        "registered"
    };
    let logs = log::all(project);
    let (mut calls, mut failed, mut verdicts, mut time) = (0, 0, 0, None);
    for file in logs.last().iter() {
        log::read(file, |record, _| {
            calls += usize::from(record.kind == Kind::Tool);
            failed += usize::from(record.ok == Some(false));
            verdicts += usize::from(record.kind == Kind::Verdict);
            time = Some(record.time);
        })?;
    }
    if report.json {
        output::json(&json!({
            "preset": config.preset(),
            "hooks": hooks,
            "checks": checks,
            "packages": packages,
            "features": {"total": features.len(), "done": done, "next": next.map(|it| &it.id)},
            "openFailures": failures.len(),
            "sessions": logs.len(),
            "lastSession": time.map(|time| json!({"time": time, "toolCalls": calls, "failedCalls": failed, "verdicts": verdicts})),
        }));
        return Ok(ExitCode::SUCCESS);
    }
    let mut rows: Vec<[String; 2]> = Vec::new();
    let mut add = |title: &str, lines: Vec<String>| {
        let lines = if lines.is_empty() { vec!["none".to_owned()] } else { lines };
        rows.extend(lines.iter().enumerate().map(|(at, line)| {
            [if at == 0 { title } else { "" }.to_owned(), text::one_line(line, 90)]
        }));
    };
    add("Preset", vec![config.preset().to_string()]);
    add("Hooks", vec![hooks.into()]);
    add("Checks", Vec::from_iter((!checks.is_empty()).then(|| checks.join(", "))));
    let more =
        packages.len().checked_sub(MAX_PACKAGES + 1).map(|more| format!("… and {} more", more + 1));
    add(
        "Packages",
        packages
            .iter()
            .take(MAX_PACKAGES)
            .map(|it| format!("{} ({})", it.path, super::detect::stack(it)))
            .chain(more)
            .collect(),
    );
    let count = (!features.is_empty()).then(|| format!("{done} of {} done", features.len()));
    add(
        "Features",
        count
            .into_iter()
            .chain(next.map(|it| format!("next: {} {}", it.id, it.description)))
            .collect(),
    );
    add(
        "Open failures",
        failures.iter().take(3).map(|it| format!("{}x {}", it.occurrences, it.pattern)).collect(),
    );
    let last = time.map(|time| {
        format!(
            "{}: {}, {failed} failed, {}",
            time.format("%Y-%m-%d %H:%M UTC"),
            text::count(calls, "call"),
            text::count(verdicts, "guard verdict")
        )
    });
    add("Last session", Vec::from_iter(last));
    output::table(&rows);
    Ok(ExitCode::SUCCESS)
}
