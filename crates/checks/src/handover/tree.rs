//! A worktree's code as the tests see it, and whether that has changed since they ran.

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_base::git::StatusEntry;
use harnesskit_project::{Project, detect, progress};
use harnesskit_timeline::{
    Access, Change, Limits, PATIENCE, ProjectLocation, Time, Timeline, is_on,
};

/// The time for one git command.
pub const GIT_LIMIT: Duration = Duration::from_secs(20);

/// What git and the timeline say about a worktree at one moment.
#[derive(Default)]
pub struct Tree {
    /// The present place in the timeline. `None` if there are no checkpoints.
    pub place: Option<Time>,
    /// The code that differs from the last commit.
    pub changed: Vec<PathBuf>,
    /// All that git would list as changed or untracked.
    pub(crate) status: Vec<StatusEntry>,
    /// Untracked files that are not source. Most often a test run has left them, but tests may read them.
    loose: Vec<PathBuf>,
    /// Worktrees and clones inside this one, whose tests are not its own.
    pub checkouts: Vec<PathBuf>,
}

impl Tree {
    /// `None` if there is no repository, or git gives no answer in time.
    pub fn of(project: &Project) -> Option<Self> {
        let repo = project.repo.as_ref()?;
        let args = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];
        let mut entries = StatusEntry::parse(repo.exchange(&args, None, GIT_LIMIT).ok()?);
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        let worktrees = repo.worktrees().into_iter().map(|(top, _)| top);
        let mut checkouts: Vec<PathBuf> =
            worktrees.filter(|top| *top != repo.top && top.starts_with(&repo.top)).collect();
        let mut changed = Vec::new();
        let mut loose = Vec::new();
        let mut status = Vec::new();
        for entry in entries {
            let file = repo.top.join(&entry.file);
            if !entry.is_tracked() && entry.path.ends_with('/') {
                checkouts.extend(checkouts_at(file));
                continue;
            }
            if entry.is_ignored() {
                continue;
            }
            if entry.is_untracked() && !detect::is_source(&file) {
                loose.push(file);
            } else if progress::is_code(&entry.file) {
                changed.push(file);
            }
            status.push(entry);
        }
        checkouts.sort();
        checkouts.dedup();
        Some(Self { place: present_place(project), changed, status, loose, checkouts })
    }

    /// For a project that has no repository.
    pub(crate) fn without_git(project: &Project) -> Self {
        Self { place: present_place(project), ..Self::default() }
    }

    /// Whether the files that `concerns` accepts are as they were at `place`, where a run began that
    /// has ended at `end`.
    pub(crate) fn is_as_at(
        &self,
        project: &Project,
        place: Time,
        end: DateTime<Utc>,
        concerns: &dyn Fn(&Path) -> bool,
    ) -> bool {
        if self.place.is_none() {
            return false;
        }
        let here = ProjectLocation::of(project);
        let Some(mut timeline) = read_timeline(&here) else { return false };
        let Some(changes) = timeline.changes_since(&here.top, place) else { return false };
        self.changed.iter().all(|file| timeline.watches(&here.top, file))
            && !changes.iter().any(|change| concerns(&change.path) && self.matters(change, end))
    }

    /// A loose file that was last written by the `end` of a run is that run's own output.
    fn matters(&self, change: &Change, end: DateTime<Utc>) -> bool {
        match change.new_file() {
            Some(file) if self.loose.contains(&change.path) => {
                (file.stat.modified.to_utc() - end).num_milliseconds() > 0
            }
            _ => true,
        }
    }

    /// Whether a change to this file can change what the tests find.
    pub(crate) fn concerns_tests(&self, top: &Path, path: &Path) -> bool {
        // A file that is gone, and was no source, has most often been a run's output.
        path.strip_prefix(top).is_ok_and(progress::is_code)
            && (path.exists()
                || detect::is_source(path)
                || self.changed.iter().any(|changed| changed == path))
    }

    /// Whether it is a file that a run may have left, and that nobody would commit.
    pub(crate) fn is_loose(&self, path: &Path) -> bool {
        self.loose.iter().any(|loose| loose == path)
    }
}

/// The checkouts among a folder that git does not look into, and its first entries.
fn checkouts_at(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let below = files::entries_in(&folder).take(100);
    below.map(|entry| entry.path()).chain([folder]).filter(|path| path.join(".git").exists())
}

/// `None` if nothing is on record.
pub(crate) fn read_timeline(here: &ProjectLocation) -> Option<Timeline> {
    Timeline::of(&here.home(), Access::Read, PATIENCE).ok().flatten()
}

/// Brings the timeline up to date with the worktree.
fn present_place(project: &Project) -> Option<Time> {
    let here = ProjectLocation::of(project);
    let config = project.config();
    if here.is_too_wide || !is_on(&config) {
        return None;
    }
    let mut timeline = Timeline::create(&here.home(), PATIENCE).ok()?;
    timeline.set_limits(Limits::of(&config));
    let place = timeline.mark_place(&here.place(&config)).ok()?;
    timeline.commit().ok()?;
    place
}
