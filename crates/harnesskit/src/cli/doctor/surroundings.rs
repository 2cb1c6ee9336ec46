//! What weakens the hooks without breaking them: missing tools, an old client, and undo switched off.

use harnesskit_checks::checker::{self, Job};
use harnesskit_checks::tools::ToolRunner;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::config::{Config, Limit};
use harnesskit_project::detect;

use super::claude_code::ClaudeCode;
use super::diagnosis::Diagnosis;

pub(super) fn examine(diagnosis: &mut Diagnosis, config: &Config) {
    if config.limit(Limit::SnapshotMegabytes) == 0 {
        diagnosis.warn(
            "`snapshotMegabytes` is 0, so nothing is saved for `harnesskit undo`",
            "To get undo back, remove that key from `limits` in the config.",
        );
    }
    checkers(diagnosis, config);
}

fn checkers(diagnosis: &mut Diagnosis, config: &Config) {
    let project = diagnosis.project;
    for package in detect::all(project, config, &project.root).0 {
        if !project.root.join(&package.path).is_dir() {
            diagnosis.warn(
                format!("`commands` in the config names {}, which is no folder here", package.path),
                "Give a package's path, as `harnesskit detect` shows it.",
            );
        }
        for (job, tool) in [(Job::Lint, package.linter), (Job::Typecheck, package.type_checker)] {
            let Some(tool) = tool else { continue };
            if !config.runs(job.switch()) || package.overridden.contains(job.name()) {
                continue;
            }
            let program =
                if tool == "clippy" { Some("cargo-clippy") } else { checker::program_of(tool) };
            if program
                .is_some_and(|program| ToolRunner::new(project, &package).start(program).is_none())
            {
                diagnosis.warn(
                    format!(
                        "{tool} is not installed for {}, so edits there get no {} check",
                        if package.path == "." { "this project" } else { &package.path },
                        job.name()
                    ),
                    "Install the package's dependencies.",
                );
            }
        }
    }
}

pub(super) fn examine_client(
    diagnosis: &mut Diagnosis,
    client: Option<&ClaudeCode>,
    config: &Config,
) {
    match client {
        Some(client) if client.fails_closed() => diagnosis.ok(format!("Claude Code {}", client.version)),
        Some(ClaudeCode { version, .. }) => diagnosis.warn(
            format!("Claude Code {version} is too old to fail closed: if the guard cannot start, the call runs"),
            "Run `claude update`.",
        ),
        None => diagnosis.warn(
            "`claude` is not on PATH, so it could not be asked whether it loads the hooks",
            "Versions before 2.1.295 let a call through if the guard cannot start.",
        ),
    }
    let switch = diagnosis.settings.iter().find_map(|(_, json)| settings::sandbox_switch(json));
    if switch == Some(true) && !config.checks_outside_sandbox() {
        diagnosis.ok("the sandbox is on, so the hooks leave linters, tests and gates to the agent");
    }
}
