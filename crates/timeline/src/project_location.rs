//! Which folder of a project gets checkpoints, and whose store keeps them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::git::Repo;
use harnesskit_effects::paths::location::can_be_project;
use harnesskit_project::Project;
use harnesskit_project::config::{Config, Limit};

use crate::limits::Exclude;
use crate::steps::Place;

/// How long a hook waits for another's scan. The client kills most hooks after 10 s.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Whether the config leaves checkpoints on.
pub fn is_on(config: &Config) -> bool {
    config.limit(Limit::SnapshotMegabytes) > 0
}

/// The main checkout of the worktree at `top`, or else that folder itself.
pub fn main_checkout(top: &Path) -> PathBuf {
    Repo::at(top).map_or_else(|| top.to_owned(), |repo| repo.main_checkout().to_owned())
}

/// Where a project lies, as the timeline sees it.
pub struct ProjectLocation<'a> {
    /// The project.
    pub project: &'a Project,
    /// The folder that its checkpoints cover: its worktree, or else its root.
    pub top: PathBuf,
    /// That is the home folder or the like, which holds far more than one project.
    pub is_too_wide: bool,
}

impl<'a> ProjectLocation<'a> {
    /// Looks at the project's repository, and at the home and temp folders.
    pub fn of(project: &'a Project) -> Self {
        let own = project.repo.clone().filter(|repo| project.root.starts_with(&repo.top));
        let repo = own.or_else(|| Repo::containing(&project.root));
        let mut candidates = vec![repo.map(|repo| repo.top), Some(project.root.clone())];
        // In a home folder that is a repository itself, the project is where the session started.
        if project.repo.is_some() {
            candidates
                .push(project.start_folder().filter(|folder| project.cwd.starts_with(folder)));
            candidates.push(Some(project.cwd.clone()));
        }
        let is_narrow = |folder: &PathBuf| can_be_project(project.environment(), folder);
        let top = candidates.into_iter().flatten().find(is_narrow);
        Self { project, is_too_wide: top.is_none(), top: top.unwrap_or(project.root.clone()) }
    }

    /// The main checkout, under which the store is filed.
    pub fn home(&self) -> PathBuf {
        main_checkout(&self.top)
    }

    /// The folder with what the config excludes from it.
    pub fn place(&self, config: &Config) -> Place {
        Place { top: self.top.clone(), exclude: Exclude::of(&self.project.root, config) }
    }
}
