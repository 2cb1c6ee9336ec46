//! `harnesskit uninstall`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use harnesskit_base::files::spelling;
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
use crate::setup::{agents_md, binaries, receipt};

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
    /// Also erase the saved copies of your files, secret ones too, and keep the other data
    #[arg(long, conflicts_with_all = ["agent", "purge"])]
    erase_copies: bool,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let consent = options.consent;
    let plan = plan(project, options);
    let data = match (options.purge, options.scope) {
        (false, scope) if options.erase_copies => copies(project, scope),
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
        } else if options.erase_copies {
            // Taking the hooks out has just made a backup.
            erase(&copies(project, options.scope))?;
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
            offer_to_erase(project, options)?;
            say!(
                "Other projects may use the binaries in {}; delete that folder once none does.",
                project.name(&binaries::folder()?)
            );
        }
    }
    let mut extra = json!({"copies": copies(project, options.scope)});
    if options.purge || options.erase_copies {
        extra["data"] = json!(data);
    }
    Ok(consent.conclude(project, &plan, applied, extra))
}

fn copies(project: &Project, scope: Scope) -> Vec<Data> {
    if scope == Scope::User { purge::copies_of_user() } else { purge::copies_of_project(project) }
}

fn erase(data: &[Data]) -> Result<()> {
    for item in data {
        item.remove()?;
    }
    Ok(())
}

/// Only the hooks clear old copies away, so without them a copy of `.env` would stay for good.
fn offer_to_erase(project: &Project, options: &Options) -> Result<()> {
    let copies = copies(project, options.scope);
    if !copies.iter().any(|data| data.holds == purge::CHECKPOINTS) {
        let store = harnesskit_timeline::folder_of(project.checkout());
        if options.scope != Scope::User && store.exists() {
            say!(
                "Copies of your files, secret ones such as `.env` too, stay in the repository's store. `harnesskit uninstall --erase-copies` in {} erases them.",
                project.checkout().display()
            );
        }
        return Ok(());
    }
    say!("Copies of your files, secret ones such as `.env` too, stay on this machine:");
    for data in &copies {
        say!("  {}", data.describe(project));
    }
    let question = "Erase them? `harnesskit undo` can then bring nothing back.";
    if options.consent.can_ask() && prompt::confirm(question, false)? {
        return erase(&copies);
    }
    say!("`harnesskit uninstall{} --erase-copies` erases them.", options.scope.flag());
    Ok(())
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
    for agent in going.iter().filter(|agent| agent.setup.instructions == AGENTS) {
        let files = agents_md::other_files(project, *agent).into_iter().chain([root.join(AGENTS)]);
        for file in files.filter(|file| file.parent() == Some(root)) {
            if scope.has_hooks(project, *agent)
                && !instructions.iter().any(|known| real(known) == real(&file))
            {
                instructions.push(file);
            }
        }
    }
    let has_claude = going.iter().any(|agent| agent.is_default());
    if has_claude {
        instructions.push(root.join(places.rules));
    }
    if has_claude && scope == Scope::Project {
        instructions.extend([FOR_USER.usual, FOR_USER.rules].map(|name| root.join(name)));
    }
    // Where Claude Code has no block of its own, it reads the one in `AGENTS.md`.
    let mut claudes = [places.usual, places.rules].into_iter();
    let claudes =
        claudes.find(|name| claude_md::has_instructions(&root.join(name))).unwrap_or(AGENTS);
    let still_read: Vec<PathBuf> = Scope::instruction_files(project, &staying, claudes)
        .iter()
        .map(|file| real(file))
        .collect();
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

fn real(path: &Path) -> PathBuf {
    spelling::real(path).unwrap_or_else(|_| path.to_owned())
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
    if !consent.json {
        for item in data {
            say!("  erase  {}", item.describe(project));
        }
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
    erase(data)?;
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
