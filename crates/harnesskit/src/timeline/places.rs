//! Which folders get checkpoints, and whose store keeps them.

use std::path::{Path, PathBuf};

use harnesskit_guard::{Facts, unsaved};
use harnesskit_hook::HookEvent;
use harnesskit_project::config::{Config, Limit};
use harnesskit_project::{Project, moves};
use harnesskit_timeline::{Exclude, Place, Workplace};

use crate::record;
use crate::system_facts::{SystemFacts, main_checkout};

/// Whether the config leaves checkpoints on.
pub(crate) fn is_on(config: &Config) -> bool {
    config.limit(Limit::SnapshotMegabytes) > 0
}

/// Where a project lies, as the timeline sees it.
pub(crate) struct Whereabouts<'a> {
    project: &'a Project,
    /// The folder that its checkpoints cover: its worktree, or else its root.
    pub(crate) top: PathBuf,
    /// That is the home folder or the like, which holds far more than one project.
    pub(crate) is_too_wide: bool,
}

impl<'a> Whereabouts<'a> {
    pub(crate) fn of(project: &'a Project) -> Self {
        let facts = SystemFacts::of_files(project);
        let repo = facts.repo(&project.root).map(|repo| repo.top);
        let mut candidates = vec![repo, Some(project.root.clone())];
        // In a home folder that is a repository itself, the project is where the session started.
        if project.repo.is_some() {
            candidates.push(project.start_folder().filter(|it| project.cwd.starts_with(it)));
            candidates.push(Some(project.cwd.clone()));
        }
        let top = candidates.into_iter().flatten().find(|it| unsaved::can_be_project(&facts, it));
        Self { project, is_too_wide: top.is_none(), top: top.unwrap_or(project.root.clone()) }
    }

    /// The main checkout, under which the store is filed.
    pub(crate) fn home(&self) -> PathBuf {
        main_checkout(&self.top)
    }

    pub(crate) fn place(&self, config: &Config) -> Place {
        Place { top: self.top.clone(), exclude: Exclude::of(&self.project.root, config) }
    }

    pub(super) fn workplace(&self, config: &Config, event: &HookEvent) -> Workplace {
        Workplace {
            session: record::session_id(event),
            client: event.client.map(str::to_owned),
            project: self.project.root.clone(),
            place: self.place(config),
            is_too_wide: self.is_too_wide,
        }
    }

    /// Another worktree or an added folder, with what its own config excludes.
    pub(super) fn other_place(&self, top: &Path) -> Place {
        // The project may be one folder of the repository, and its config lies there.
        let twin = moves::rebased(&self.project.root, &self.top, top);
        let host = Project::find(if twin.is_dir() { &twin } else { top });
        Place { top: top.to_owned(), exclude: Exclude::of(&host.root, &host.config()) }
    }

    /// The folders that the user has added to the session, as far as they can have checkpoints.
    pub(super) fn added_places(&self, event: &HookEvent) -> Vec<Place> {
        let facts = SystemFacts::of_files(self.project);
        let mut places: Vec<Place> = Vec::new();
        let mut folders = harnesskit_project::added_folders(self.project, event);
        folders.sort();
        for folder in folders {
            let is_covered = (folder.starts_with(&self.top) && !self.is_too_wide)
                || places.iter().any(|place| folder.starts_with(&place.top));
            if !is_covered && unsaved::can_be_project(&facts, &folder) {
                places.push(self.other_place(&folder));
            }
        }
        places
    }
}
