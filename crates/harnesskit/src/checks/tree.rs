//! A worktree's code as the tests see it, and whether that has changed since they ran.

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_project::git::StatusEntry;
use harnesskit_project::{Project, detect, progress};
use harnesskit_timeline::{Access, Change, Limits, Time, Timeline};

use crate::timeline::{self, PATIENCE, Whereabouts};

/// The time for one git command.
pub(crate) const GIT_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Tree {
    /// The present place in the timeline. `None` if there are no checkpoints.
    pub(crate) place: Option<Time>,
    /// The code that differs from the last commit.
    pub(crate) changed: Vec<PathBuf>,
    /// Untracked files that are not source. Most often a test run has left them, but tests may read them.
    loose: Vec<PathBuf>,
    /// Worktrees and clones inside this one, whose tests are not its own.
    pub(crate) checkouts: Vec<PathBuf>,
}

impl Tree {
    /// `None` if there is no repository, or git gives no answer in time.
    pub(crate) fn of(project: &Project) -> Option<Self> {
        let repo = project.repo.as_ref()?;
        let args = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];
        let mut entries = StatusEntry::parse(repo.exchange(&args, None, GIT_LIMIT).ok()?);
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        let worktrees = repo.worktrees().into_iter().map(|(top, _)| top);
        let mut checkouts: Vec<PathBuf> =
            worktrees.filter(|top| *top != repo.top && top.starts_with(&repo.top)).collect();
        let (mut changed, mut loose) = (Vec::new(), Vec::new());
        for entry in entries {
            let file = repo.top.join(&entry.file);
            if !entry.is_tracked() && entry.path.ends_with('/') {
                let below = std::fs::read_dir(&file).into_iter().flatten().flatten().take(100);
                let folders = below.map(|entry| entry.path()).chain([file]);
                checkouts.extend(folders.filter(|folder| folder.join(".git").exists()));
            } else if entry.is_ignored() || !progress::is_code(&entry.file) {
            } else if entry.is_untracked() && !detect::is_source(&file) {
                loose.push(file);
            } else {
                changed.push(file);
            }
        }
        checkouts.sort();
        checkouts.dedup();
        Some(Self { place: present_place(project), changed, loose, checkouts })
    }

    /// Whether the code is as it was at `place`, where a test run began that has ended at `end`.
    pub(crate) fn is_as_at(&self, project: &Project, place: Time, end: DateTime<Utc>) -> bool {
        let here = Whereabouts::of(project);
        let timeline = Timeline::of(&here.home(), Access::Read, PATIENCE).ok().flatten();
        let Some(mut timeline) = timeline.filter(|_| self.place.is_some()) else { return false };
        let Some(changes) = timeline.changes_since(&here.top, place) else { return false };
        self.changed.iter().all(|file| timeline.watches(&here.top, file))
            && !changes.iter().any(|change| self.matters(&here.top, change, end))
    }

    fn matters(&self, top: &Path, change: &Change, end: DateTime<Utc>) -> bool {
        let path = &change.path;
        if !path.strip_prefix(top).is_ok_and(progress::is_code) {
            return false;
        }
        match change.new_file() {
            Some(file) if self.loose.contains(path) => {
                (file.stat.modified.to_utc() - end).num_milliseconds() > 0
            }
            _ => change.after.is_some() || detect::is_source(path) || self.changed.contains(path),
        }
    }
}

/// Brings the timeline up to date with the worktree.
fn present_place(project: &Project) -> Option<Time> {
    let (here, config) = (Whereabouts::of(project), project.config());
    if here.is_too_wide || !timeline::is_on(&config) {
        return None;
    }
    let mut timeline = Timeline::create(&here.home(), PATIENCE).ok()?;
    timeline.set_limits(Limits::of(&config));
    let place = timeline.mark_place(&here.place(&config)).ok()?;
    timeline.commit().ok()?;
    place
}
