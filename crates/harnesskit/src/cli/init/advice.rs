//! What `init` says once it has written its files.

use std::path::PathBuf;

use harnesskit_hook::clients::claude::settings;
use harnesskit_project::Project;
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::config::{Preset, Source};
use serde_json::{Value, json};

use super::questions::show_rules;
use crate::cli::output::{self, say};
use crate::setup::decisions::Profile;
use crate::setup::health::{self, State};
use crate::setup::hook_file::Agent;
use crate::setup::plan::Plan;
use crate::setup::registration::Rules;
use crate::setup::scope::Scope;
use crate::setup::{binaries, minimal};

/// Names what keeps the set-up from having its effect. Git ignores the team's files in `ignored`.
pub(super) fn warn(
    project: &Project,
    agents: &[Agent],
    Profile { preset, is_minimal }: Profile,
    ignored: &[PathBuf],
) {
    // The config may be new, so the project is looked for again.
    let config = output::config(&Project::find(&project.cwd));
    if config.faults().is_empty() && config.preset() != preset {
        say!(
            "Another config file sets the preset {}, which holds here; `harnesskit rules` names it.",
            config.preset()
        );
    }
    if !is_minimal && minimal::is_set(project) {
        say!(
            "Another scope is set up as minimal, so no check runs here; `harnesskit init --full` with that `--scope` lifts it."
        );
    }
    for obstacle in obstacles(project, agents) {
        say!("{obstacle}");
    }
    if !ignored.is_empty() {
        let names: Vec<String> = ignored.iter().map(|file| project.name(file)).collect();
        say!("\nGit ignores these files, so your team will not get them. To share them, run:");
        say!(
            "  git add -f {}",
            shlex::try_join(names.iter().map(String::as_str)).unwrap_or_default()
        );
    }
}

/// Says so if the project's new config is about to take the place of the user's or the managed preset.
pub(super) fn overruled(project: &Project, scope: Scope, preset: Preset) -> Option<String> {
    let config = project.config();
    let Source::Preset(present, Some(file)) = config.preset_source() else { return None };
    let is_lower_layer = file != project.config_file() && file != project.local_config_file();
    (scope == Scope::Project && is_lower_layer && present != preset).then(|| {
        format!(
            "This project now has the preset {preset}, though {} names {present}. To keep that, run `harnesskit init --preset {present}`.",
            project.name(file)
        )
    })
}

fn obstacles(project: &Project, agents: &[Agent]) -> Vec<String> {
    let loaded = ClientSettings::load(project);
    let mut all = Vec::new();
    if agents.iter().any(|agent| agent.is_default())
        && let Some(file) = loaded.disabled_by()
    {
        let name = project.name(file);
        all.push(format!("No hook runs while {name} sets \"disableAllHooks\"; remove that key."));
    }
    for file in &loaded.files {
        let has_ours = settings::handlers(&file.json).any(|handler| handler.our_binary().is_some());
        if let Some(flaw) = settings::flaw(&file.json)
            && has_ours
        {
            let name = project.name(&file.path);
            all.push(format!("Claude Code may drop {name} with its hooks, since {flaw}."));
        }
    }
    for health in health::of_other_clients(project) {
        if let State::Broken { fault, fix } = &health.state
            && agents.contains(&health.file.agent)
        {
            all.push(format!("{}: {fault}. {fix}", health.file.agent.client.title()));
        }
    }
    all
}

pub(super) fn suggest(project: &Project, scope: Scope, offered: &Rules, plugins: &[String]) {
    if !offered.is_empty() {
        say!(
            "\n`harnesskit init{} --permissions` would also add these rules to Claude Code's settings:",
            scope.flag()
        );
        show_rules(offered);
    }
    if !plugins.is_empty() {
        say!("\nOfficial plugins that fit this project:\n  {}", plugins.join("\n  "));
    }
    if !binaries::is_on_path()
        && let Ok(folder) = binaries::folder()
    {
        say!(
            "\n`harnesskit` is not on your PATH. Add {} to it, or call it from there.",
            project.name(&folder)
        );
    }
}

/// Points to the clients that are in use here, and not among `agents`.
pub(super) fn other_clients(project: &Project, scope: Scope, agents: &[Agent]) {
    let found: Vec<Agent> =
        Agent::all().filter(|agent| !agents.contains(agent) && agent.is_in_use(project)).collect();
    if !found.is_empty() {
        let flags: String =
            found.iter().map(|agent| format!(" --agent {}", agent.client.name())).collect();
        say!(
            "\nHarnessKit also works with {}, which you seem to use:\n  harnesskit init{}{flags}",
            titles(&found, "and"),
            scope.flag()
        );
    }
}

pub(super) fn conclude(project: &Project, plan: &Plan, agents: &[Agent], scope: Scope) {
    let is_done = !plan.changes.is_empty() && plan.refused.is_empty();
    let health = health::of_other_clients(project);
    let unproven: Vec<Agent> = health
        .iter()
        .filter(|health| matches!(health.state, State::Unproven(_)))
        .map(|health| health.file.agent)
        .collect();
    let waiting: Vec<&Agent> = agents.iter().filter(|agent| unproven.contains(agent)).collect();
    for agent in &waiting {
        if let Some(step) = trust_step(agent, scope) {
            say!("\n{} skips these hooks until you trust them. {step}", agent.client.title());
        }
    }
    if is_done && obstacles(project, agents).is_empty() {
        let after = if waiting.is_empty() { "The hooks" } else { "After that, the hooks" };
        say!(
            "\nDone. {after} run from the next {} session on; `harnesskit doctor` tests them.",
            titles(agents, "or")
        );
    }
}

pub(super) fn agents_as_json(agents: &[Agent], scope: Scope) -> Value {
    agents
        .iter()
        .map(|agent| json!({"name": agent.client.name(), "trustStep": trust_step(agent, scope)}))
        .collect()
}

/// What the user has to do before the client runs the hooks of this scope.
fn trust_step(agent: &Agent, scope: Scope) -> Option<&'static str> {
    if scope == Scope::User && !agent.setup.distrusts_user_hooks {
        None
    } else {
        agent.setup.trust_step
    }
}

fn titles(agents: &[Agent], conjunction: &str) -> String {
    let titles: Vec<&str> = agents.iter().map(|agent| agent.client.title()).collect();
    match titles.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {conjunction} {last}", others.join(", ")),
        _ => titles.concat(),
    }
}
