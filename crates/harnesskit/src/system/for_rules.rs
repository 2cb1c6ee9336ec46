//! The answers that only rules ask for: those from the timeline, and from detection.

use std::path::{Path, PathBuf};
use std::time::Instant;

use harnesskit_base::git::Repo;
use harnesskit_effects::facts::{Dropped, Removal, UsersPart};
use harnesskit_project::config::Config;
use harnesskit_project::{Project, detect};
use harnesskit_timeline::{Access, Asker, Timeline, main_checkout};

use super::GIT_DEADLINE;

/// A trait object links all that its methods call, and detection brings a regex engine. Behind
/// these pointers, that stays out of the hooks that run no rule.
#[derive(Clone, Copy)]
pub(super) struct ForRules {
    pub(super) test_commands: fn(&Project, &Config) -> Vec<String>,
    pub(super) keep_users_work: fn(Asker, &Path, &mut Vec<PathBuf>, Removal),
    pub(super) users_part: fn(Asker, &Path, &Path) -> Option<UsersPart>,
    pub(super) can_spare: fn(Option<Asker>, &Repo, Dropped, Instant) -> bool,
    pub(super) undo_preview: fn(&Path, &[&str]) -> Option<String>,
}

impl ForRules {
    pub(super) const REAL: Self = Self {
        test_commands,
        keep_users_work,
        users_part: |asker, top, file| timeline_of(top)?.users_part(asker, file),
        can_spare,
        undo_preview: super::undo_preview::describe,
    };
}

fn test_commands(project: &Project, config: &Config) -> Vec<String> {
    let packages = detect::all(project, config, &project.root).0;
    packages.into_iter().filter_map(|mut package| package.commands.remove("test")).collect()
}

/// `top` is that of the worktree in which the session works.
fn keep_users_work(asker: Asker, top: &Path, files: &mut Vec<PathBuf>, removal: Removal) {
    if let Some(mut timeline) = timeline_of(top) {
        timeline.keep_users_work(asker, files, removal);
    }
}

fn can_spare(asker: Option<Asker>, repo: &Repo, dropped: Dropped, deadline: Instant) -> bool {
    if harnesskit_timeline::is_in_other_commits(repo, dropped, deadline) {
        return true;
    }
    let Some(asker) = asker else { return false };
    timeline_of(&repo.top).is_some_and(|timeline| timeline.are_scratch(asker, repo, dropped))
}

/// Without it, all counts as the user's work.
fn timeline_of(top: &Path) -> Option<Timeline> {
    Timeline::of(&main_checkout(top), Access::Read, GIT_DEADLINE / 2).ok()?
}
