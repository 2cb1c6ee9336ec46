//! What the command line asks for, and the stores in which that may be.

use std::path::{Path, PathBuf};

use anyhow::Result;
use harnesskit_project::Project;
use harnesskit_timeline::{
    Access, Id, Limits, ProjectLocation, Step, StepKind, Time, Timeline, all_stores, folder_of,
    home_of, is_on,
};

use crate::cli::history::LOCK_WAIT;
use crate::cli::paths::real_path;

/// What the user wants taken back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    /// What the id or the path names, or else the latest loss or step.
    One,
    /// What the id names, and all later steps.
    AllSince,
    /// All steps from this time on.
    AllAfter(Time),
    LatestUndo,
}

/// The folders of all stores.
pub(super) struct Stores {
    /// Those that are searched first.
    pub(super) near: Vec<PathBuf>,
    /// Those that are searched only for an id or a path that the near ones lack.
    pub(super) far: Vec<PathBuf>,
}

pub(super) struct Search<'a> {
    pub(super) project: &'a Project,
    pub(super) here: ProjectLocation<'a>,
    pub(super) id: Option<&'a str>,
    pub(super) target: Target,
    /// The files and folders that stay as they are.
    pub(super) kept: Vec<PathBuf>,
    /// The one file or folder.
    pub(super) only: Option<&'a Path>,
    /// Other projects count too.
    pub(super) all: bool,
}

impl<'a> Search<'a> {
    pub(super) fn new(project: &'a Project, kept: &[PathBuf]) -> Self {
        let kept = kept.iter().map(|path| real_path(project, path)).collect();
        let here = ProjectLocation::of(project);
        Self { project, here, id: None, target: Target::One, kept, only: None, all: false }
    }

    /// Whether the user has given an id or a path.
    pub(super) fn names_something(&self) -> bool {
        self.id.is_some() || self.only.is_some()
    }

    pub(super) fn stores(&self) -> Stores {
        let own = folder_of(&self.here.home());
        let (near, far) = all_stores().into_iter().partition(|folder| {
            self.all || *folder == own || home_of(folder).is_some_and(|home| self.is_near(&home))
        });
        Stores { near, far }
    }

    /// Whether another project's store may be meant, by the folder that it is for.
    fn is_near(&self, home: &Path) -> bool {
        let cwd = &self.project.cwd;
        let was_below_here = home.starts_with(cwd) && !home.exists();
        let is_around_here = self.project.repo.is_none() && cwd.starts_with(home);
        was_below_here || is_around_here || self.path_overlaps(home)
    }

    fn path_overlaps(&self, folder: &Path) -> bool {
        self.only.is_some_and(|only| only.starts_with(folder) || folder.starts_with(only))
    }

    /// Opens a store, and looks at the disk: a refused or killed call has sent no after-event, and
    /// its damage may be what the user is after.
    pub(super) fn open(&self, folder: &Path, access: Access) -> Result<Option<Timeline>> {
        let home = self.here.home();
        let opened = if folder == folder_of(&home) {
            Timeline::of(&home, access, LOCK_WAIT)?
        } else {
            Timeline::open(folder, access, LOCK_WAIT)?
        };
        let Some(mut timeline) = opened else { return Ok(None) };
        let config = self.project.config();
        if timeline.home() == home && is_on(&config) {
            timeline.set_limits(Limits::of(&config));
        }
        // What the user has moved or committed since has a say in what an undo does.
        timeline
            .catch_up(|root| root == self.here.top || self.path_overlaps(root) || !root.exists())?;
        Ok(Some(timeline))
    }

    pub(super) fn has_id(&self, id: &Id) -> bool {
        self.id.is_none_or(|typed| id.starts_with(typed))
    }

    /// Whether a step counts without being named: it was made in this worktree or in one that is
    /// gone, or has lost work here.
    pub(super) fn is_here(&self, timeline: &Timeline, step: &Step) -> bool {
        self.all
            || step.worktree == self.here.top
            || (step.kind == StepKind::Undo && step.project == self.project.root)
            || timeline.home() != self.here.home()
            || !step.worktree.exists()
            || self.has_lost_work_here(timeline, step)
    }

    fn has_lost_work_here(&self, timeline: &Timeline, step: &Step) -> bool {
        let worktrees = timeline.worktrees();
        step.lost.iter().any(|lost| {
            // Worktrees may lie in each other, and the innermost one counts.
            let worktree = worktrees.iter().filter(|top| lost.path.starts_with(top)).max();
            worktree == Some(&self.here.top)
        })
    }
}
