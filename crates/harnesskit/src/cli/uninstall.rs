//! `harnesskit uninstall`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::instructions::AGENTS;
use harnesskit_project::{Project, progress, trust};
use serde_json::json;

use super::consent::Consent;
use super::output::say;
use super::prompt;
use super::scope::{self, Scope};
use crate::runs;
use crate::setup::claude_md::{self, FOR_USER, has_block};
use crate::setup::git_files::{self, Excludes};
use crate::setup::hook_file::Agent;
use crate::setup::marks::MARKDOWN;
use crate::setup::plan::Plan;
use crate::setup::purge::{self, Data};
use crate::setup::{binaries, receipt};

#[derive(clap::Args)]
pub(super) struct Options {
    /// Whose settings to take the hooks out of
    #[arg(long, value_enum, ignore_case = true, default_value = "project")]
    scope: Scope,
    /// The client to take them out of; repeat it for several [default: all]
    #[arg(long, value_parser = scope::agent_parser(), ignore_case = true, value_delimiter = ',')]
    agent: Vec<Agent>,
    /// Also remove the config, features, notes, logs and checkpoints, after showing them
    #[arg(long, conflicts_with = "agent")]
    purge: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let consent = options.consent;
    let plan = plan(project, options);
    let data = match (options.purge, options.scope) {
        (false, _) => Vec::new(),
        (true, Scope::User) => purge::of_user(project),
        (true, scope) => purge::of_project(project, scope == Scope::Project),
    };
    let applied = match data.is_empty() {
        true => consent.review(project, &plan)?,
        false => review_purge(project, &plan, &data, consent)?,
    };
    if applied {
        plan.apply(project)?;
        plan.changes.iter().for_each(|change| receipt::discard(&change.path));
        if options.purge {
            remove_data(project, options.scope, &data)?;
        }
        let removed = plan.changes.iter().filter(|change| change.after.is_none());
        for path in removed.map(|change| &change.path).chain(data.iter().map(|data| &data.path)) {
            remove_empty_folders(project, path);
        }
    }
    if applied && !consent.json {
        say!(
            "{}",
            match (plan.changes.is_empty() && data.is_empty(), options.purge) {
                (true, _) => "This scope has nothing of HarnessKit's to remove.",
                (false, true) => "Removed, with the data.",
                (false, false) => "Removed. Your config, features, notes and logs are kept.",
            }
        );
        if options.agent.is_empty() {
            name_what_stays(project, options.scope);
            say!(
                "Other projects may use the binaries in {}; delete that folder once none does.",
                project.name(&binaries::folder()?)
            );
        }
    }
    let extra = if options.purge { json!({"data": data}) } else { json!({}) };
    Ok(consent.conclude(project, &plan, applied, extra))
}

/// Whoever wants the hooks gone has to hear that they still run.
fn name_what_stays(project: &Project, scope: Scope) {
    // What a project's uninstall leaves in the local file, another project of the checkout needs.
    let is_other =
        |other: &Scope| *other != scope && (scope, *other) != (Scope::Project, Scope::Local);
    for other in Scope::set_up(project).into_iter().filter(is_other) {
        say!(
            "The hooks still run here. `harnesskit uninstall{}` takes out that set-up.",
            other.flag()
        );
    }
    if ClientSettings::load(project).plugin_switch() == Some(true) {
        say!(
            "The plugin still runs the hooks. `claude plugin uninstall harnesskit@harnesskit` takes it out."
        );
    }
}

fn plan(project: &Project, options: &Options) -> Plan {
    let (scope, root, mut plan) = (options.scope, &project.root, Plan::default());
    let (mut going, mut staying): (Vec<Agent>, Vec<Agent>) =
        Agent::all().partition(|agent| options.agent.is_empty() || options.agent.contains(agent));
    staying.retain(|agent| scope.has_hooks(project, *agent));
    going.retain(|agent| {
        scope != Scope::Local || agent.is_default() || scope.has_hooks(project, *agent)
    });
    let is_last = scope != Scope::Project || !is_set_up_elsewhere(project);
    let local = project.checkout().join(settings::LOCAL_FILE);
    // A local set-up has changed no file that git tracks.
    let is_ours = |path: &Path| scope != Scope::Local || !git_files::is_tracked(project, path);
    for file in going.iter().flat_map(|agent| scope.hook_files(project, *agent)) {
        let is_needed = file.path == local && !is_last;
        if !is_needed
            && (file.agent.is_default() || (file.registered().is_some() && is_ours(&file.path)))
        {
            plan.edit(&file.path, |text| text.map_or(Ok(None), |text| file.remove(text)));
        }
    }
    if scope == Scope::User {
        return plan;
    }
    let places = scope.claude_places();
    let mut instructions = Scope::instruction_files(project, &going, places.usual);
    let has_claude = going.iter().any(|agent| agent.is_default());
    if has_claude {
        instructions.push(root.join(places.rules));
    }
    if has_claude && scope == Scope::Project {
        instructions.extend([FOR_USER.usual, FOR_USER.rules].map(|name| root.join(name)));
    }
    let real = |path: &PathBuf| spelling::real(path).unwrap_or_else(|_| path.clone());
    // Where Claude Code has no block of its own, it reads the one in `AGENTS.md`.
    let mut claudes = [places.usual, places.rules].into_iter();
    let claudes =
        claudes.find(|name| claude_md::has_instructions(&root.join(name))).unwrap_or(AGENTS);
    let still_read: Vec<PathBuf> =
        Scope::instruction_files(project, &staying, claudes).iter().map(real).collect();
    for path in instructions
        .iter()
        .filter(|path| has_block(path) && !still_read.contains(&real(path)) && is_ours(path))
    {
        plan.edit(path, |text| MARKDOWN.set(path, text, None));
    }
    if scope == Scope::Project && has_claude {
        git_files::set_block(&mut plan, &root.join(".claudeignore"), None);
        // Local settings that the user has made since must stay out of git.
        if !local.exists() || removed_files(&plan).contains(&local) {
            let top = project.repo.as_ref().map_or(root, |repo| &repo.top);
            git_files::set_block(&mut plan, &top.join(".gitignore"), None);
        }
    }
    if scope == Scope::Project && staying.is_empty() {
        plan.edit(&root.join(".harnesskit/detected.json"), |_| Ok(None));
        git_files::set_merging(&mut plan, project, false);
        let in_git = |path: &Path| {
            project.repo.as_ref().is_some_and(|repo| path.starts_with(&repo.common_dir))
        };
        plan.changes.retain(|change| is_last || !in_git(&change.path));
    }
    // A file of one of these names that the user makes later is not to be hidden from git.
    let mut gone = removed_files(&plan);
    if options.purge {
        gone.extend([progress::FEATURES, progress::PROGRESS].map(|name| root.join(name)));
    }
    Excludes::of(project).into_iter().for_each(|excludes| excludes.remove(&mut plan, &gone));
    plan
}

/// Whether another project of this checkout, or the main checkout of this worktree, has the hooks.
/// They share the local settings and the merge driver.
fn is_set_up_elsewhere(project: &Project) -> bool {
    let Some(repo) = &project.repo else { return false };
    let args = ["ls-files", "-z", "--cached", "--others", "--", "*.harnesskit/detected.json"];
    let listed = repo.run(&args, Duration::from_secs(5)).unwrap_or_default();
    let beside =
        listed.split('\0').filter_map(|name| name.strip_suffix(".harnesskit/detected.json"));
    let mut roots = beside.map(|folder| repo.top.join(folder)).chain([project.main_root().into()]);
    roots.any(|root| root != project.root && root.join(".harnesskit/detected.json").exists())
}

fn removed_files(plan: &Plan) -> Vec<PathBuf> {
    plan.changes
        .iter()
        .filter(|change| change.after.is_none())
        .map(|change| change.path.clone())
        .collect()
}

/// Shows the changes and the data, and says whether to go on. The usual answer is no.
fn review_purge(project: &Project, plan: &Plan, data: &[Data], consent: Consent) -> Result<bool> {
    for Data { path, holds, files, bytes } in data.iter().filter(|_| !consent.json) {
        let (files, size) = (text::count(*files, "file"), indicatif::DecimalBytes(*bytes));
        say!("  erase  {}  ({holds}: {files}, {size})", project.name(path));
    }
    let goes_on = Consent { yes: true, ..consent }.review(project, plan)?;
    if !goes_on || consent.yes {
        return Ok(goes_on);
    }
    ensure!(
        consent.can_ask(),
        "there is no terminal to ask on; add --yes to erase the data, or --dry-run to see it"
    );
    prompt::confirm("Erase all that? `harnesskit undo` cannot bring it back.", false)
}

fn remove_data(project: &Project, scope: Scope, data: &[Data]) -> Result<()> {
    data.iter().try_for_each(Data::remove)?;
    if scope != Scope::User {
        trust::revoke(&project.root);
        runs::forget(project);
    }
    // Taking the hooks out has just made a backup.
    let _ = std::fs::remove_dir_all(if scope == Scope::User {
        project.environment().state_folder()
    } else {
        project.state()
    });
    Ok(())
}

fn remove_empty_folders(project: &Project, removed: &Path) {
    let above = removed.ancestors().skip(1);
    let inside =
        above.take_while(|folder| folder.starts_with(&project.root) && *folder != project.root);
    inside.for_each(|folder| drop(std::fs::remove_dir(folder)));
}
