//! Whether the hooks will run in the clients other than Claude Code, for `doctor` and `status`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use harnesskit_base::{files, process};
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::{self, CLIENT_VARIABLE, Choices};
use harnesskit_project::Project;
use harnesskit_project::client_settings::{self, ClientSettings};
use harnesskit_project::log::{self, RecordKind};

use super::binaries;
use super::git_files::Excludes;
use super::hook_file::{Agent, HookFile};

/// How many of the latest sessions are searched for one of the client's.
const MAX_SESSIONS: usize = 200;

/// What is known about the hooks in one file.
pub(crate) struct Health {
    pub(crate) file: HookFile,
    pub(crate) state: State,
}

pub(crate) enum State {
    /// Nothing that we can see is in their way.
    Ready,
    /// The client wants this step of the user first, and has not run them since they were written.
    Unproven(&'static str),
    Broken {
        fault: String,
        fix: String,
    },
}

/// Whose file of hooks it is.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Project,
    User,
}

/// Whether Claude Code's settings name our hooks or our plugin.
pub(crate) fn has_claude(project: &Project) -> bool {
    let loaded = ClientSettings::load(project);
    let names_hooks = |file: &Path| {
        files::read(file).ok().flatten().is_some_and(|text| text.contains(handler::BIN_FOLDER))
    };
    loaded.plugin_switch() == Some(true)
        || client_settings::paths(project).iter().any(|(_, file)| names_hooks(file))
}

/// One entry for each file that registers the hooks with such a client.
pub(crate) fn of_other_clients(project: &Project) -> Vec<Health> {
    let mut all = Vec::new();
    for agent in Agent::all().filter(|agent| !agent.is_default()) {
        let mut files = vec![(agent.project_file(project), Owner::Project)];
        if let Some(file) = agent.user_file(project) {
            files.push((file, Owner::User));
        }
        for (file, owner) in files {
            if let Some(text) = file.registered() {
                all.push(Health { state: state(project, &file, &text, owner), file });
            }
        }
    }
    all
}

fn state(project: &Project, file: &HookFile, text: &str, owner: Owner) -> State {
    let choices = Choices {
        require: handler::is_required(text),
        minimal: !handler::CHECKS.iter().any(|binary| file.starts(text, binary)),
        ..Choices::default()
    };
    let wanted = match file.install(Some(text), choices, &[]) {
        Ok(wanted) => wanted,
        Err(error) => {
            let fault = error.relative_to(&project.root).to_string();
            return State::Broken { fault, fix: "Mend the file.".into() };
        }
    };
    if wanted != text {
        let fault = format!("the hooks in {} are changed or outdated", project.name(&file.path));
        return State::Broken { fault, fix: reinstall(project, file, owner) };
    }
    if let Some(switch) = switched_off_in(project, file.agent) {
        let fault = format!("{switch} switches hooks off");
        return State::Broken { fault, fix: "Remove that setting.".into() };
    }
    if let Some(binary) = missing_binary() {
        let fault = format!("{binary} is not installed");
        return State::Broken { fault, fix: reinstall(project, file, owner) };
    }
    let setup = file.agent.setup;
    let needs_trust = owner == Owner::Project || setup.distrusts_user_hooks;
    match setup.trust_step {
        Some(step) if needs_trust && !has_run_since(project, file) => State::Unproven(step),
        _ => State::Ready,
    }
}

/// The advice to set this file up again, in the scope that it has.
fn reinstall(project: &Project, file: &HookFile, owner: Owner) -> String {
    let scope = if owner == Owner::User {
        " --scope user"
    } else if Excludes::has_in(project, &file.path) {
        " --scope local"
    } else {
        ""
    };
    format!("Run `harnesskit init --agent {}{scope}`.", file.agent.client.name())
}

fn missing_binary() -> Option<&'static str> {
    let folder = binaries::folder().ok()?;
    binaries::NAMES.iter().copied().find(|binary| which::which(folder.join(binary)).is_err())
}

fn switched_off_in(project: &Project, agent: Agent) -> Option<String> {
    let switch = agent.setup.switch.as_ref()?;
    let file = client_settings::set_in(project, agent.setup, switch)?;
    Some(project.name(&file))
}

/// Each client keeps its trust in its own way. A session in our log is proof for all of them.
fn has_run_since(project: &Project, file: &HookFile) -> bool {
    let Some(written) = files::modified(&file.path) else { return false };
    let logs = log::all(project).into_iter().rev().take(MAX_SESSIONS);
    let mut later = logs.filter(|(_, log)| files::modified(log) >= Some(written));
    later.any(|(_, log)| {
        log::records(&log).iter().any(|record| {
            record.kind == RecordKind::Start
                && record.time >= written
                && record.client.as_deref() == Some(file.agent.client.name())
        })
    })
}

impl Health {
    /// A few words for `status`.
    pub(crate) fn summary(&self) -> &'static str {
        match self.state {
            State::Ready => "registered",
            State::Unproven(_) => {
                "registered, but not seen to run; `harnesskit doctor` names the step"
            }
            State::Broken { .. } => "not working; run `harnesskit doctor`",
        }
    }

    /// Starts the guard as the client would, on input that it has to refuse.
    pub(crate) fn try_guard(&self, scratch: &Path) -> Result<()> {
        // These are our own lines, never those of a file that came with the repository.
        let wanted = self.file.wanted(Choices::default()).unwrap_or_default();
        let guard =
            settings::handlers(&wanted).find(|handler| handler.our_binary() == Some("guardrails"));
        let mut command = match guard {
            Some(handler) if cfg!(unix) => {
                let mut shell = Command::new("sh");
                shell.args(["-c", handler.command()]);
                shell
            }
            _ => Command::new(binaries::folder()?.join("guardrails")),
        };
        command.env(CLIENT_VARIABLE, self.file.agent.client.name()).current_dir(scratch);
        let done = process::run(&mut command, Some(b"{"), Duration::from_secs(10))
            .map_err(|error| anyhow!("guardrails could not be run: {error}"))?;
        let refuses = done.status.success()
            && String::from_utf8_lossy(&done.stdout).contains("HarnessKit blocked");
        ensure!(refuses, "guardrails does not answer as this release does");
        Ok(())
    }
}
