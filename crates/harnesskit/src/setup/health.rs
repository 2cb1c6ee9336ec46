//! Whether the hooks will run in the clients other than Claude Code, for `doctor` and `status`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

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
    let files = Agent::all().filter(|agent| !agent.is_default()).flat_map(|agent| {
        let user = agent.user_file(project).map(|file| (file, true));
        [(agent.project_file(project), false)].into_iter().chain(user)
    });
    let examine = |(file, is_users): (HookFile, bool)| {
        let state = state(project, &file, &file.registered()?, is_users);
        Some(Health { file, state })
    };
    files.filter_map(examine).collect()
}

fn state(project: &Project, file: &HookFile, text: &str, is_users: bool) -> State {
    let Agent { client, setup } = file.agent;
    let scope = match is_users {
        true => " --scope user",
        false if Excludes::of(project).is_some_and(|it| it.has(&file.path)) => " --scope local",
        false => "",
    };
    let reinstall = format!("Run `harnesskit init --agent {}{scope}`.", client.name());
    let broken = |fault: String, fix: &str| State::Broken { fault, fix: fix.to_owned() };
    let choices = Choices {
        require: handler::is_required(text),
        minimal: !handler::CHECKS.iter().any(|binary| file.starts(text, binary)),
        ..Choices::default()
    };
    match file.install(Some(text), choices, &[]) {
        Err(error) => {
            return broken(error.relative_to(&project.root).to_string(), "Mend the file.");
        }
        Ok(wanted) if wanted != text => {
            return broken(
                format!("the hooks in {} are changed or outdated", project.name(&file.path)),
                &reinstall,
            );
        }
        Ok(_) => {}
    }
    if let Some(switch) = switched_off_in(project, file.agent) {
        return broken(format!("{switch} switches hooks off"), "Remove that setting.");
    }
    let is_missing = |binary: &&&str| {
        binaries::folder().is_ok_and(|folder| which::which(folder.join(binary)).is_err())
    };
    if let Some(binary) = binaries::NAMES.iter().find(is_missing) {
        return broken(format!("{binary} is not installed"), &reinstall);
    }
    let needs_trust = !is_users || setup.distrusts_user_hooks;
    setup
        .trust_step
        .filter(|_| needs_trust && !has_run_since(project, file))
        .map_or(State::Ready, State::Unproven)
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

    /// Starts the guard as the client would, on input that it has to refuse. Returns what went wrong.
    pub(crate) fn try_guard(&self, scratch: &Path) -> Result<(), String> {
        // These are our own lines, never those of a file that came with the repository.
        let wanted = self.file.wanted(Choices::default()).unwrap_or_default();
        let guard =
            settings::handlers(&wanted).find(|handler| handler.our_binary() == Some("guardrails"));
        let mut command = match guard.filter(|_| cfg!(unix)) {
            Some(handler) => {
                let mut shell = Command::new("sh");
                shell.args(["-c", handler.command()]);
                shell
            }
            None => Command::new(
                binaries::folder().map_err(|error| error.to_string())?.join("guardrails"),
            ),
        };
        command.env(CLIENT_VARIABLE, self.file.agent.client.name()).current_dir(scratch);
        let done = process::run(&mut command, Some(b"{"), Duration::from_secs(10))
            .map_err(|error| format!("guardrails could not be run: {error}"))?;
        let refuses = done.status.success()
            && String::from_utf8_lossy(&done.stdout).contains("HarnessKit blocked");
        refuses
            .then_some(())
            .ok_or_else(|| "guardrails does not answer as this release does".into())
    }
}
