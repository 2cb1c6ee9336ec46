//! Whose set-up it is, and which files that means.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::Project;

use super::agents_md;
use super::claude_md::{self, Places};
use super::git_files::Excludes;
use super::hook_file::{Agent, HookFile};

/// Whose files a change goes into.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Scope {
    /// This project, for the whole team
    Project,
    /// This project, for you alone
    Local,
    /// All of your projects
    User,
}

impl Scope {
    /// What a command that we suggest needs, to stay in this scope.
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Project => "",
            Self::Local => " --scope local",
            Self::User => " --scope user",
        }
    }

    /// The scopes whose hooks run here. A set-up for the team fills the local file too.
    pub(crate) fn set_up(project: &Project) -> Vec<Self> {
        let is_set_up = |scope: &Self| Agent::all().any(|agent| scope.has_hooks(project, agent));
        let mut scopes = Vec::new();
        if let Some(own) = [Self::Project, Self::Local].into_iter().find(is_set_up) {
            scopes.push(own);
        }
        if is_set_up(&Self::User) {
            scopes.push(Self::User);
        }
        scopes
    }

    pub(crate) fn config_file(self, project: &Project) -> Result<PathBuf> {
        match self {
            Self::Project => Ok(project.root.join(".harnesskit/config.json")),
            Self::Local => Ok(project.local_config_file()),
            Self::User => {
                harnesskit_project::config::user_file().context("there is no home folder; set HOME")
            }
        }
    }

    /// Where the client reads the hooks of this scope.
    pub(crate) fn hook_files(self, project: &Project, agent: Agent) -> Vec<HookFile> {
        // Claude Code reads only its local file in subfolders and worktrees, so a project has both.
        let local = || HookFile { agent, path: project.checkout().join(settings::LOCAL_FILE) };
        match self {
            Self::Project if agent.is_default() => vec![agent.project_file(project), local()],
            Self::Local if agent.is_default() => vec![local()],
            Self::Project | Self::Local => vec![agent.project_file(project)],
            Self::User => Vec::from_iter(agent.user_file(project)),
        }
    }

    /// Whether a set-up of this scope has registered the hooks with the client.
    pub(crate) fn has_hooks(self, project: &Project, agent: Agent) -> bool {
        let files = self.hook_files(project, agent);
        let Some(file) = files.first().filter(|file| file.registered().is_some()) else {
            return false;
        };
        if agent.is_default() || self == Self::User {
            return true;
        }
        // The other clients have one file for both of a project's scopes.
        Excludes::has_in(project, &file.path) == (self == Self::Local)
    }

    /// The files that can hold this scope's instructions for Claude Code.
    pub(crate) fn claude_places(self) -> Places {
        if self == Self::Local { claude_md::FOR_USER } else { claude_md::FOR_TEAM }
    }

    /// The files of instructions that these clients read, each once, even if one is a link to another.
    /// Claude Code's is `claudes`.
    pub(crate) fn instruction_files(
        project: &Project,
        agents: &[Agent],
        claudes: &str,
    ) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = Vec::new();
        for agent in agents {
            let file = if agent.is_default() {
                Some(project.root.join(claudes))
            } else {
                agents_md::file_for(project, *agent, agents)
            };
            let Some(file) = file else { continue };
            if !files.iter().any(|known| link_target(project, known) == link_target(project, &file))
            {
                files.push(file);
            }
        }
        files
    }
}

/// The real path of a file in the project's root, even of a link to a file that is yet to be made.
fn link_target(project: &Project, path: &Path) -> PathBuf {
    let target = path.read_link().map_or(path.to_owned(), |target| project.root.join(target));
    spelling::real(&target).unwrap_or(target)
}
