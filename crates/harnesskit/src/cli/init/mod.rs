//! `harnesskit init`

mod advice;
mod gates;
mod layout;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use harnesskit_audit::ledger;
use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::settings;
use harnesskit_hook::clients::handler::{self, Choices};
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::config::{Config, Preset};
use harnesskit_project::{Project, client_settings, detect, trust};
use layout::Layout;
use serde_json::json;

use super::consent::Consent;
use super::output::{self, say};
use super::prompt;
use super::scope::{self, Scope};
use crate::setup::hook_file::{Agent, HookFile};
use crate::setup::plan::Plan;
use crate::setup::receipt::Receipt;
use crate::setup::{binaries, generated, git_files, minimal, registration};

#[derive(clap::Args)]
pub(super) struct Options {
    /// beginner, intermediate or advanced [default: the present one, or intermediate]
    #[arg(long)]
    preset: Option<Preset>,
    /// The client to set up; repeat it for several [default: claude, and those already set up]
    #[arg(long, value_parser = scope::agent_parser(), ignore_case = true, value_delimiter = ',')]
    agent: Vec<Agent>,
    /// Whose settings to put the hooks into
    #[arg(long, value_enum, ignore_case = true, default_value = "project")]
    scope: Scope,
    /// Guard and undo alone: no checks, feature list, notes or instructions
    #[arg(long)]
    minimal: bool,
    /// Add what --minimal has left out
    #[arg(long, conflicts_with = "minimal")]
    full: bool,
    /// Also block the sessions of those who have not installed HarnessKit
    #[arg(long)]
    require: bool,
    /// Have Claude Code start the hooks directly, which is quicker. Needs --scope local or user
    #[arg(long, conflicts_with = "require")]
    no_shell: bool,
    /// Allow the detected test and lint commands, deny reading secret files, and let an undo out of the sandbox
    #[arg(long)]
    permissions: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let scope = options.scope;
    // What the team gets must not come from one person's own config.
    let config = if scope == Scope::Project { project.shared_config() } else { project.config() };
    let is_home = project
        .environment()
        .home()
        .is_some_and(|home| spelling::real(home).is_ok_and(|home| home == project.root));
    ensure!(
        scope == Scope::User || !is_home,
        "this is your home folder; run it in a project, or add --scope user for all projects"
    );
    ensure!(
        scope != Scope::Project || !options.no_shell,
        "--no-shell writes paths of this machine, which teammates do not have; add --scope local or --scope user"
    );
    let agents = agents(project, options);
    let hook_files: Vec<HookFile> =
        agents.iter().flat_map(|agent| scope.hook_files(project, *agent)).collect();
    // Permission rules are Claude Code's, and go into the first of its files.
    let rules_file = hook_files.iter().find(|file| file.agent.is_default()).map(|file| &file.path);
    ensure!(
        rules_file.is_some() || !options.permissions,
        "--permissions writes Claude Code's rules; add --agent claude"
    );
    ensure!(
        rules_file.is_some() || !options.no_shell,
        "only Claude Code can start a hook with no shell; add --agent claude"
    );
    let outdated = binaries::outdated()?;
    let (packages, unread) = if scope == Scope::User {
        Default::default()
    } else {
        detect::all(project, &config, &project.root)
    };
    let consent = options.consent.or_unattended();
    if !consent.json && scope != Scope::User && !options.minimal {
        super::detect::show(project, &packages, &unread);
    }
    let config_file = scope.config_file(project)?;
    let (preset, minimal) = choose(options, &config, minimal::is_set_in(&config_file))?;
    let is_required =
        |file: &HookFile| file.registered().is_some_and(|text| handler::is_required(&text));
    let mut present = Agent::all().flat_map(|agent| scope.hook_files(project, agent));
    let keeps_no_shell = scope != Scope::Project
        && !options.require
        && hook_files.iter().any(HookFile::has_no_shell);
    let choices = Choices {
        minimal,
        require: options.require || present.any(|file| is_required(&file)),
        no_shell: options.no_shell || keeps_no_shell,
    };

    let mut offered = Vec::new();
    if let Some(file) = rules_file.filter(|_| options.permissions || !minimal) {
        let present = client_settings::read(file).ok().flatten().unwrap_or_default();
        offered = generated::permission_rules(&packages);
        if ClientSettings::load(project).each().find_map(settings::sandbox_switch) == Some(true) {
            // The store lies outside of what the sandbox may write.
            offered.push((registration::UNSANDBOXED.into(), "harnesskit undo *".into()));
        }
        offered.retain(|(list, rule)| !registration::has_rule(&present, list, rule));
    }
    let is_accepted = options.permissions || accepts(consent, &offered)?;
    let rules = if is_accepted { std::mem::take(&mut offered) } else { Vec::new() };
    // Whoever was asked has seen them already.
    if consent.can_ask() {
        offered.clear();
    }
    let rules_for = |file: &HookFile| if Some(&file.path) == rules_file { &rules[..] } else { &[] };

    let offers_gates = consent.can_ask() && !minimal;
    let gates = if offers_gates { gates::ask(&config, &packages)? } else { Vec::new() };

    let overruled = options.preset.is_none().then(|| advice::overruled(project, scope, preset));
    let mut layout = Layout::new(project, scope);
    layout.remarks.extend(overruled.flatten());
    layout.config(
        &config_file,
        preset,
        options.preset.is_some() || consent.can_ask(),
        minimal,
        &gates,
    );
    hook_files.iter().for_each(|file| layout.hooks(file, choices, rules_for(file)));
    if scope != Scope::User {
        layout.project_files(&agents, (!minimal).then_some(&packages), config.instructions(preset));
    }
    let Layout { plan, for_team, remarks, .. } = layout;

    if !consent.json {
        say!("\nPreset: {preset}{}", if minimal { ", with guard and undo alone" } else { "" });
        if !outdated.is_empty() {
            say!("  install the hooks' binaries in {}", project.name(&binaries::folder()?));
        }
    }
    let applied = consent.review(project, &plan)?;
    let has_plugins = rules_file.is_some() && !minimal;
    let plugins = if has_plugins { generated::plugin_commands(&packages) } else { Vec::new() };
    let mut ignored = Vec::new();
    if applied {
        outdated.iter().try_for_each(binaries::Outdated::install)?;
        if scope != Scope::User {
            // The project may exist only on a worktree's branch.
            let main = Some(project.main_root()).filter(|root| root.is_dir());
            trust::grant(main.unwrap_or(&project.root))?;
        }
        // A look before and one after tell the audit when our rules came, and from whom.
        let has_rules = !rules.is_empty() && scope != Scope::User;
        let look = || has_rules.then(|| ledger::update(&Project::find(&project.cwd), None));
        look();
        let backup = plan.back_up(project)?;
        // The receipts come first, so that `uninstall` can take back whatever a kill leaves.
        for file in &hook_files {
            let change = plan.changes.iter().find(|change| change.path == file.path);
            change.map(|change| Receipt::record(change, rules_for(file))).transpose()?;
        }
        plan.write()?;
        output::skipped(project, look().and_then(Result::err).as_slice());
        ignored = git_files::ignored(project, &for_team);
        if !consent.json {
            // A block added to git's own config is not worth the line.
            let in_git = |path: &Path| {
                project.repo.as_ref().is_some_and(|repo| path.starts_with(&repo.common_dir))
            };
            let changes_users =
                plan.changes.iter().any(|change| change.before.is_some() && !in_git(&change.path));
            if let Some(folder) = backup.filter(|_| changes_users) {
                say!("The files as they were are in {}.", project.name(&folder));
            }
            remarks.iter().for_each(|remark| say!("{remark}"));
            advice::warn(project, &agents, (preset, minimal), &ignored);
            match is_settled(&plan) {
                true => say!("Everything is up to date."),
                false => advice::suggest(project, scope, &offered, &plugins),
            }
            if options.agent.is_empty() && !is_settled(&plan) {
                advice::other_clients(project, scope, &agents);
            }
            advice::conclude(project, &plan, &agents, scope);
        }
    }
    Ok(consent.conclude(
        project,
        &plan,
        applied,
        json!({
            "preset": preset,
            "packages": packages,
            "plugins": plugins,
            "minimal": minimal,
            "agents": advice::agents_as_json(&agents, scope),
            "ignoredByGit": ignored.iter().map(|file| project.name(file)).collect::<Vec<_>>(),
        }),
    ))
}

fn is_settled(plan: &Plan) -> bool {
    plan.changes.is_empty() && plan.refused.is_empty()
}

/// Those that were asked for, and those that have the hooks already, so that all stay alike.
fn agents(project: &Project, options: &Options) -> Vec<Agent> {
    let is_asked_for = |agent: &Agent| {
        options.agent.contains(agent) || (options.agent.is_empty() && agent.is_default())
    };
    let has_hooks = |agent: &Agent| options.scope.has_hooks(project, *agent);
    Agent::all().filter(|agent| is_asked_for(agent) || has_hooks(agent)).collect()
}

/// The preset, and whether the set-up is minimal.
fn choose(options: &Options, config: &Config, was_minimal: bool) -> Result<(Preset, bool)> {
    const CHOICES: [&str; 4] = [
        "beginner      stops anything risky, and checks every edit and commit",
        "intermediate  stops the worst, asks about the rest, and checks edits",
        "advanced      stops only the worst, and runs no checks",
        "minimal       guard and undo alone: no checks, feature list, notes or instructions",
    ];
    let present = config.named_preset();
    let minimal = options.minimal || (was_minimal && !options.full);
    if options.preset.is_some() || options.minimal || options.full || !options.consent.can_ask() {
        return Ok((options.preset.unwrap_or(present), minimal));
    }
    let usual = if minimal { Preset::ALL.len() } else { present as usize };
    let chosen = prompt::select("Preset", &CHOICES, usual)?.unwrap_or(usual);
    Ok(Preset::ALL.get(chosen).map_or((present, true), |preset| (*preset, false)))
}

fn accepts(consent: Consent, rules: &registration::Rules) -> Result<bool> {
    if !consent.can_ask() || rules.is_empty() {
        return Ok(false);
    }
    rules.iter().for_each(|(list, rule)| say!("  {list:5} {rule}"));
    prompt::confirm("Add these permission rules to Claude Code's settings?", true)
}
