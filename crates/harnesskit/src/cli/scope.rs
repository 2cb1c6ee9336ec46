//! The `--scope` and `--agent` options, and the files that they stand for.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use harnesskit_base::files::spelling;
use harnesskit_hook::clients::claude::settings;
use harnesskit_project::Project;

use crate::setup::agents_md;
use crate::setup::claude_md::{self, Places};
use crate::setup::git_files::Excludes;
use crate::setup::hook_file::{Agent, HookFile};

/// Reads a value of `--agent`.
pub(super) fn agent_parser() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::all().map(|agent| agent.client.name())).try_map(|name| {
        Agent::all()
            .find(|agent| agent.client.name().eq_ignore_ascii_case(&name))
            .ok_or("no such client")
    })
}

/// Whose files a change goes into.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Scope {
    /// This project, for the whole team
    Project,
    /// This project, for you alone
    Local,
    /// All of your projects
    User,
}

impl Scope {
    /// What a command that we suggest needs, to stay in this scope.
    pub(super) fn flag(self) -> &'static str {
        match self {
            Self::Project => "",
            Self::Local => " --scope local",
            Self::User => " --scope user",
        }
    }

    /// The scopes whose hooks run here. A set-up for the team fills the local file too.
    pub(super) fn set_up(project: &Project) -> Vec<Self> {
        let is_set_up = |scope: &Self| Agent::all().any(|agent| scope.has_hooks(project, agent));
        let own = [Self::Project, Self::Local].into_iter().find(is_set_up);
        own.into_iter().chain(Some(Self::User).filter(is_set_up)).collect()
    }

    pub(super) fn config_file(self, project: &Project) -> Result<PathBuf> {
        match self {
            Self::Project => Ok(project.root.join(".harnesskit/config.json")),
            Self::Local => Ok(project.local_config_file()),
            Self::User => {
                harnesskit_project::config::user_file().context("there is no home folder; set HOME")
            }
        }
    }

    /// Where the client reads the hooks of this scope.
    pub(super) fn hook_files(self, project: &Project, agent: Agent) -> Vec<HookFile> {
        // Claude Code reads only its local file in subfolders and worktrees, so a project has both.
        let local = agent
            .is_default()
            .then(|| HookFile { agent, path: project.checkout().join(settings::LOCAL_FILE) });
        match self {
            Self::Project => [agent.project_file(project)].into_iter().chain(local).collect(),
            Self::Local => vec![local.unwrap_or_else(|| agent.project_file(project))],
            Self::User => Vec::from_iter(agent.user_file(project)),
        }
    }

    /// Whether a set-up of this scope has registered the hooks with the client.
    pub(super) fn has_hooks(self, project: &Project, agent: Agent) -> bool {
        self.hook_files(project, agent).first().is_some_and(|file| {
            // The other clients have one file for both of a project's scopes.
            let is_local =
                || Excludes::of(project).is_some_and(|excludes| excludes.has(&file.path));
            file.registered().is_some()
                && (agent.is_default() || self == Self::User || is_local() == (self == Self::Local))
        })
    }

    /// The files that can hold this scope's instructions for Claude Code.
    pub(super) fn claude_places(self) -> Places {
        if self == Self::Local { claude_md::FOR_USER } else { claude_md::FOR_TEAM }
    }

    /// The files of instructions that these clients read, each once, even if one is a link to another.
    /// Claude Code's is `claudes`.
    pub(super) fn instruction_files(
        project: &Project,
        agents: &[Agent],
        claudes: &str,
    ) -> Vec<PathBuf> {
        let real = |path: &PathBuf| {
            let target = path.read_link().map_or(path.clone(), |target| project.root.join(target));
            spelling::real(&target).unwrap_or(target)
        };
        let mut files: Vec<PathBuf> = Vec::new();
        for agent in agents {
            let file = if agent.is_default() {
                Some(project.root.join(claudes))
            } else {
                agents_md::file_for(project, *agent, agents)
            };
            let Some(file) = file else { continue };
            if !files.iter().any(|known| real(known) == real(&file)) {
                files.push(file);
            }
        }
        files
    }
}
