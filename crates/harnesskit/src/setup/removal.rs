//! Which files `uninstall` changes, and what stays for other clients and projects.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::instructions::AGENTS;
use harnesskit_project::{Project, progress};

use super::agents_md;
use super::claude_md::{self, FOR_USER, has_block};
use super::git_files::{self, Excludes};
use super::hook_file::Agent;
use super::marks::MARKDOWN;
use super::plan::Plan;
use super::scope::Scope;

/// With no `agents`, it is for all clients. `is_purge` says that the features and notes go too.
pub(crate) fn plan(project: &Project, scope: Scope, agents: &[Agent], is_purge: bool) -> Plan {
    let removal = Removal::new(project, scope, agents);
    let mut plan = Plan::default();
    removal.hooks(&mut plan);
    if scope == Scope::User {
        return plan;
    }
    removal.instructions(&mut plan);
    if scope == Scope::Project {
        removal.team_files(&mut plan);
    }
    // A file of one of these names that the user makes later is not to be hidden from git.
    let mut gone = removed_files(&plan);
    if is_purge {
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
    fn new(project: &'a Project, scope: Scope, agents: &[Agent]) -> Self {
        let (mut going, mut staying): (Vec<Agent>, Vec<Agent>) =
            Agent::all().partition(|agent| agents.is_empty() || agents.contains(agent));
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

pub(crate) fn removed_files(plan: &Plan) -> Vec<PathBuf> {
    plan.changes
        .iter()
        .filter(|change| change.after.is_none())
        .map(|change| change.path.clone())
        .collect()
}

pub(crate) fn remove_empty_folders(project: &Project, removed: &Path) {
    let above = removed.ancestors().skip(1);
    let inside =
        above.take_while(|folder| folder.starts_with(&project.root) && *folder != project.root);
    for folder in inside {
        // This fails for one that is not empty, which is to stay.
        let _ = std::fs::remove_dir(folder);
    }
}
