//! Works out what to set up, from the options, the present files and the user's answers.

use std::path::Path;

use anyhow::{Result, ensure};
use harnesskit_base::files::spelling;
use harnesskit_hook::clients::handler::{self, Choices};
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Preset};
use harnesskit_project::detect::{self, Package};

use super::gates;
use super::options::Options;
use crate::cli::output::say;
use crate::cli::prompt;
use crate::setup::decisions::{Decisions, Permissions, Profile, missing_rules, rules_file};
use crate::setup::hook_file::{Agent, HookFile};
use crate::setup::registration::Rules;
use crate::setup::scope::Scope;
use crate::setup::{binaries, minimal};

pub(super) fn decide<'a>(project: &'a Project, options: &Options) -> Result<Decisions<'a>> {
    let scope = options.scope;
    let can_ask = options.consent.can_ask();
    // What the team gets must not come from one person's own config.
    let config = if scope == Scope::Project { project.shared_config() } else { project.config() };
    ensure_scope_fits(project, options)?;
    let agents = agents(project, options);
    let hook_files: Vec<HookFile> =
        agents.iter().flat_map(|agent| scope.hook_files(project, *agent)).collect();
    let rules_file = rules_file(&hook_files);
    if rules_file.is_none() {
        ensure!(
            !options.permissions,
            "--permissions writes Claude Code's rules; add --agent claude"
        );
        ensure!(
            !options.no_shell,
            "only Claude Code can start a hook with no shell; add --agent claude"
        );
    }
    let outdated = binaries::outdated()?;
    let packages = detect_and_show(project, options, &config);
    let config_file = scope.config_file(project)?;
    let profile = choose_profile(options, &config, &config_file)?;
    let choices = handler_choices(project, options, &hook_files, profile);
    let permissions = match rules_file {
        Some(file) if options.permissions || !profile.is_minimal => {
            choose_permissions(options, missing_rules(project, file, &packages))?
        }
        _ => Permissions::default(),
    };
    let gates =
        if can_ask && !profile.is_minimal { gates::ask(&config, &packages)? } else { Vec::new() };
    Ok(Decisions {
        project,
        scope,
        config,
        config_file,
        agents,
        hook_files,
        outdated,
        packages,
        profile,
        is_preset_chosen: options.preset.is_some() || can_ask,
        choices,
        permissions,
        gates,
    })
}

fn ensure_scope_fits(project: &Project, options: &Options) -> Result<()> {
    let home = project.environment().home();
    let is_home =
        home.is_some_and(|home| spelling::real(home).is_ok_and(|home| home == project.root));
    ensure!(
        options.scope == Scope::User || !is_home,
        "this is your home folder; run it in a project, or add --scope user for all projects"
    );
    ensure!(
        options.scope != Scope::Project || !options.no_shell,
        "--no-shell writes paths of this machine, which teammates do not have; add --scope local or --scope user"
    );
    Ok(())
}

/// Those that were asked for, and those that have the hooks already, so that all stay alike.
fn agents(project: &Project, options: &Options) -> Vec<Agent> {
    let is_asked_for = |agent: &Agent| {
        options.agent.contains(agent) || (options.agent.is_empty() && agent.is_default())
    };
    Agent::all()
        .filter(|agent| is_asked_for(agent) || options.scope.has_hooks(project, *agent))
        .collect()
}

fn detect_and_show(project: &Project, options: &Options, config: &Config) -> Vec<Package> {
    if options.scope == Scope::User {
        return Vec::new();
    }
    let (packages, unread) = detect::all(project, config, &project.root);
    if !options.consent.json && !options.minimal {
        crate::cli::detect::show(project, &packages, &unread);
    }
    packages
}

fn choose_profile(options: &Options, config: &Config, config_file: &Path) -> Result<Profile> {
    /// The presets in their order, and then the minimal set-up.
    const MENU: [&str; 4] = [
        "beginner      stops anything risky, and checks every edit and commit",
        "intermediate  stops the worst, asks about the rest, and checks edits",
        "advanced      stops only the worst, and runs no checks",
        "minimal       guard and undo alone: no checks, feature list, notes or instructions",
    ];
    let was_minimal = minimal::is_set_in(config_file);
    let present = config.named_preset();
    let is_minimal = options.minimal || (was_minimal && !options.full);
    if options.preset.is_some() || options.minimal || options.full || !options.consent.can_ask() {
        return Ok(Profile { preset: options.preset.unwrap_or(present), is_minimal });
    }
    let usual = if is_minimal { Preset::ALL.len() } else { present as usize };
    let chosen = prompt::select("Preset", &MENU, usual)?.unwrap_or(usual);
    Ok(match Preset::ALL.get(chosen) {
        Some(&preset) => Profile { preset, is_minimal: false },
        None => Profile { preset: present, is_minimal: true },
    })
}

/// An earlier `--require` or `--no-shell` stays in force.
fn handler_choices(
    project: &Project,
    options: &Options,
    hook_files: &[HookFile],
    profile: Profile,
) -> Choices {
    let keeps_no_shell = options.scope != Scope::Project
        && !options.require
        && hook_files.iter().any(HookFile::has_no_shell);
    Choices {
        minimal: profile.is_minimal,
        require: options.require || is_required(project, options.scope),
        no_shell: options.no_shell || keeps_no_shell,
    }
}

fn is_required(project: &Project, scope: Scope) -> bool {
    Agent::all()
        .flat_map(|agent| scope.hook_files(project, agent))
        .any(|file| file.registered().is_some_and(|text| handler::is_required(&text)))
}

fn choose_permissions(options: &Options, rules: Vec<(String, String)>) -> Result<Permissions> {
    if !options.permissions && !options.consent.can_ask() {
        return Ok(Permissions { accepted: Vec::new(), suggested: rules });
    }
    let accepted = if options.permissions || confirm_rules(&rules)? { rules } else { Vec::new() };
    Ok(Permissions { accepted, suggested: Vec::new() })
}

fn confirm_rules(rules: &Rules) -> Result<bool> {
    if rules.is_empty() {
        return Ok(false);
    }
    show_rules(rules);
    prompt::confirm("Add these permission rules to Claude Code's settings?", true)
}

pub(super) fn show_rules(rules: &Rules) {
    for (list, rule) in rules {
        say!("  {list:5} {rule}");
    }
}
