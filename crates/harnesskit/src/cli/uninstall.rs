//! `harnesskit uninstall`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, ensure};
use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::client_settings::ClientSettings;
use harnesskit_project::instructions::AGENTS;
use harnesskit_project::{Project, progress, runs, trust};
use serde_json::json;

use super::consent::Consent;
use super::output::say;
use super::prompt;
use super::scope::{self, Scope};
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
    let data = data_to_erase(project, options);
    let applied = if data.is_empty() {
        consent.review(project, &plan)?
    } else {
        review_purge(project, &plan, &data, consent)?
    };
    if applied {
        apply(project, options, &plan, &data)?;
        if !consent.json {
            sum_up(project, options, &plan, &data)?;
        }
    }
    let mut extra = json!({"copies": copies(project, options.scope)});
    if options.purge || options.erase_copies {
        extra["data"] = json!(data);
    }
    Ok(consent.conclude(project, &plan, applied, extra))
}

fn data_to_erase(project: &Project, options: &Options) -> Vec<Data> {
    if options.purge && options.scope == Scope::User {
        purge::of_user(project)
    } else if options.purge {
        let with_shared = options.scope == Scope::Project;
        purge::of_project(project, with_shared)
    } else if options.erase_copies {
        copies(project, options.scope)
    } else {
        Vec::new()
    }
}

fn apply(project: &Project, options: &Options, plan: &Plan, data: &[Data]) -> Result<()> {
    plan.apply(project)?;
    for change in &plan.changes {
        receipt::discard(&change.path);
    }
    if options.purge {
        remove_data(project, options.scope, data)?;
    } else if options.erase_copies {
        // Taking the hooks out has just made a backup.
        erase(&copies(project, options.scope))?;
    }
    for path in removed_files(plan).iter().chain(data.iter().map(|data| &data.path)) {
        remove_empty_folders(project, path);
    }
    Ok(())
}

fn sum_up(project: &Project, options: &Options, plan: &Plan, data: &[Data]) -> Result<()> {
    if plan.changes.is_empty() && data.is_empty() {
        say!("This scope has nothing of HarnessKit's to remove.");
    } else if options.purge {
        say!("Removed, with the data.");
    } else {
        say!("Removed. Your config, features, notes and logs are kept.");
    }
    if options.agent.is_empty() {
        name_what_stays(project, options.scope);
        offer_to_erase(project, options)?;
        say!(
            "Other projects may use the binaries in {}; delete that folder once none does.",
            project.name(&binaries::folder()?)
        );
    }
    Ok(())
}

fn copies(project: &Project, scope: Scope) -> Vec<Data> {
    if scope == Scope::User {
        purge::copies_of_user(project)
    } else {
        purge::copies_of_project(project)
    }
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
    let removal = Removal::new(project, options);
    let mut plan = Plan::default();
    removal.hooks(&mut plan);
    if options.scope == Scope::User {
        return plan;
    }
    removal.instructions(&mut plan);
    if options.scope == Scope::Project {
        removal.team_files(&mut plan);
    }
    // A file of one of these names that the user makes later is not to be hidden from git.
    let mut gone = removed_files(&plan);
    if options.purge {
        gone.extend([progress::FEATURES, progress::PROGRESS].map(|name| project.root.join(name)));
    }
    if let Some(excludes) = Excludes::of(project) {
        excludes.remove(&mut plan, &gone);
    }
    plan
}

/// Plans the removal of some clients' set-up from one scope.
struct Removal<'a> {
    project: &'a Project,
    scope: Scope,
    going: Vec<Agent>,
    /// The clients that have the hooks, and keep them.
    staying: Vec<Agent>,
    /// No other project needs the files that a checkout's projects share.
    is_last: bool,
    local_settings: PathBuf,
}

impl<'a> Removal<'a> {
    fn new(project: &'a Project, options: &Options) -> Self {
        let scope = options.scope;
        let (mut going, mut staying): (Vec<Agent>, Vec<Agent>) = Agent::all()
            .partition(|agent| options.agent.is_empty() || options.agent.contains(agent));
        staying.retain(|agent| scope.has_hooks(project, *agent));
        if scope == Scope::Local {
            // Another client's file may be the team's.
            going.retain(|agent| agent.is_default() || scope.has_hooks(project, *agent));
        }
        Self {
            project,
            scope,
            going,
            staying,
            is_last: scope != Scope::Project || !is_set_up_elsewhere(project),
            local_settings: project.checkout().join(settings::LOCAL_FILE),
        }
    }

    fn includes_claude(&self) -> bool {
        self.going.iter().any(|agent| agent.is_default())
    }

    /// A local set-up has changed no file that git tracks.
    fn may_have_changed(&self, path: &Path) -> bool {
        self.scope != Scope::Local || !git_files::is_tracked(self.project, path)
    }

    fn hooks(&self, plan: &mut Plan) {
        for file in self.going.iter().flat_map(|agent| self.scope.hook_files(self.project, *agent))
        {
            if file.path == self.local_settings && !self.is_last {
                continue;
            }
            if file.agent.is_default()
                || (file.registered().is_some() && self.may_have_changed(&file.path))
            {
                plan.edit(&file.path, |text| text.map_or(Ok(None), |text| file.remove(text)));
            }
        }
    }

    fn instructions(&self, plan: &mut Plan) {
        let still_read = self.files_still_read();
        for path in self.files_with_possible_block() {
            if has_block(&path)
                && !still_read.contains(&real(&path))
                && self.may_have_changed(&path)
            {
                plan.edit(&path, |text| MARKDOWN.set(&path, text, None));
            }
        }
    }

    /// Each file into which `init` may have put the block for a client that goes.
    fn files_with_possible_block(&self) -> Vec<PathBuf> {
        let Self { project, scope, .. } = *self;
        let root = &project.root;
        let places = scope.claude_places();
        let mut files = Scope::instruction_files(project, &self.going, places.usual);
        for &agent in &self.going {
            if agent.setup.instructions != AGENTS || !scope.has_hooks(project, agent) {
                continue;
            }
            for file in
                agents_md::other_files(project, agent).into_iter().chain([root.join(AGENTS)])
            {
                if file.parent() == Some(root)
                    && !files.iter().any(|known| real(known) == real(&file))
                {
                    files.push(file);
                }
            }
        }
        if self.includes_claude() {
            files.push(root.join(places.rules));
            if scope == Scope::Project {
                files.extend([FOR_USER.usual, FOR_USER.rules].map(|name| root.join(name)));
            }
        }
        files
    }

    /// The real paths of the instructions for the clients that stay.
    fn files_still_read(&self) -> Vec<PathBuf> {
        let places = self.scope.claude_places();
        // Where Claude Code has no block of its own, it reads the one in `AGENTS.md`.
        let claudes = [places.usual, places.rules]
            .into_iter()
            .find(|name| claude_md::has_instructions(&self.project.root.join(name)))
            .unwrap_or(AGENTS);
        let files = Scope::instruction_files(self.project, &self.staying, claudes);
        files.iter().map(|file| real(file)).collect()
    }

    /// The ignore files, what was detected, and the merge driver.
    fn team_files(&self, plan: &mut Plan) {
        let project = self.project;
        let root = &project.root;
        if self.includes_claude() {
            git_files::set_block(plan, &root.join(".claudeignore"), None);
            // Local settings that the user has made since must stay out of git.
            if !self.local_settings.exists() || removed_files(plan).contains(&self.local_settings) {
                let top = project.repo.as_ref().map_or(root, |repo| &repo.top);
                git_files::set_block(plan, &top.join(".gitignore"), None);
            }
        }
        if self.staying.is_empty() {
            plan.edit(&root.join(".harnesskit/detected.json"), |_| Ok(None));
            git_files::remove_merging(plan, project);
            if !self.is_last {
                plan.changes.retain(|change| !git_files::is_in_git_folder(project, &change.path));
            }
        }
    }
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
        runs::forget(project, binaries::NAMES);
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
    for folder in inside {
        // This fails for one that is not empty, which is to stay.
        let _ = std::fs::remove_dir(folder);
    }
}
