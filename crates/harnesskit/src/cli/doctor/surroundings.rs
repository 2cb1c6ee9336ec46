//! What weakens the hooks without breaking them: missing tools, an old client, and undo switched off.

use std::process::Command;
use std::time::Duration;

use harnesskit_base::process;
use harnesskit_checks::checker::{self, Job};
use harnesskit_checks::tools::Toolbox;
use harnesskit_project::config::{Config, Limit};
use harnesskit_project::detect;

use super::diagnosis::Diagnosis;

/// The first version that is reported to honour `"onFailure": "block"`.
const FAILS_CLOSED_SINCE: [u32; 3] = [2, 1, 295];

pub(super) fn examine(diagnosis: &mut Diagnosis, config: &Config, uses_claude: bool) {
    if which::which("git").is_err() {
        diagnosis.warn(
            "git is not on PATH, so the guard has to assume that all work is unsaved",
            "Install git.",
        );
    }
    if config.limit(Limit::SnapshotMegabytes) == 0 {
        diagnosis.warn(
            "`snapshotMegabytes` is 0, so nothing is saved for `harnesskit undo`",
            "To get undo back, remove that key from `limits` in the config.",
        );
    }
    checkers(diagnosis, config);
    if !uses_claude {
        return;
    }
    client(diagnosis);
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
            let Some(tool) = tool
                .filter(|_| config.runs(job.switch()) && !package.overridden.contains(job.name()))
            else {
                continue;
            };
            let program =
                if tool == "clippy" { Some("cargo-clippy") } else { checker::program_of(tool) };
            if program
                .is_some_and(|program| Toolbox::new(project, &package).start(program).is_none())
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

fn client(diagnosis: &mut Diagnosis) {
    let said = process::run(Command::new("claude").arg("--version"), None, Duration::from_secs(10));
    let said =
        said.map(|done| String::from_utf8_lossy(&done.stdout).into_owned()).unwrap_or_default();
    let version = said.split_whitespace().next().unwrap_or_default();
    match version.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>() {
        Ok(numbers) if numbers[..] >= FAILS_CLOSED_SINCE[..] => diagnosis.ok(format!("Claude Code {version}")),
        Ok(_) => diagnosis.warn(format!("Claude Code {version} is too old to fail closed: if the guard cannot start, the call runs"), "Run `claude update`."),
        Err(_) => diagnosis.warn("`claude` is not on PATH, so its version is unknown", "Versions before 2.1.295 let a call through if the guard cannot start."),
    }
}
