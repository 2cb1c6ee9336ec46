//! The folders in which a session works.

use std::path::Path;

use harnesskit_effects::paths::location::can_be_project;
use harnesskit_hook::HookEvent;
use harnesskit_project::config::Config;
use harnesskit_project::{Project, log, moves};
use harnesskit_timeline::{Exclude, Place, ProjectLocation, Workplace};

pub(super) fn workplace(here: &ProjectLocation, config: &Config, event: &HookEvent) -> Workplace {
    Workplace {
        session: log::session_id(event),
        client: event.client.map(str::to_owned),
        project: here.project.root.clone(),
        place: here.place(config),
        is_too_wide: here.is_too_wide,
    }
}

/// Another worktree or an added folder, with what its own config excludes.
pub(super) fn other(here: &ProjectLocation, top: &Path) -> Place {
    // The project may be one folder of the repository, and its config lies there.
    let twin = moves::rebased(&here.project.root, &here.top, top);
    let host = Project::find(if twin.is_dir() { &twin } else { top });
    Place { top: top.to_owned(), exclude: Exclude::of(&host.root, &host.config()) }
}

/// The folders that the user has added to the session, as far as they can have checkpoints.
pub(super) fn added(here: &ProjectLocation, event: &HookEvent) -> Vec<Place> {
    let mut places: Vec<Place> = Vec::new();
    let mut folders = harnesskit_project::added_folders(here.project, event);
    folders.sort();
    for folder in folders {
        let is_covered = (folder.starts_with(&here.top) && !here.is_too_wide)
            || places.iter().any(|place| folder.starts_with(&place.top));
        if !is_covered && can_be_project(here.project.environment(), &folder) {
            places.push(other(here, &folder));
        }
    }
    places
}
