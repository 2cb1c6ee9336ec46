//! What the command line asks for, and the stores in which that may be.

use std::path::{Path, PathBuf};

use anyhow::Result;
use harnesskit_project::Project;
use harnesskit_timeline::{
    Access, Id, Limits, Step, StepKind, Time, Timeline, Whereabouts, all_stores, folder_of,
    home_of, is_on,
};

use crate::cli::history::PATIENCE;
use crate::cli::history::files::real_path;

/// What the user wants taken back.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Aim {
    /// What the id or the path names, or else the latest loss or step.
    One,
    /// What the id names, and all later steps.
    AllSince,
    AllAfter(Time),
    LatestUndo,
}

pub(super) struct Search<'a> {
    pub(super) project: &'a Project,
    pub(super) here: Whereabouts<'a>,
    pub(super) id: Option<&'a str>,
    pub(super) aim: Aim,
    /// The files and folders that stay as they are.
    pub(super) kept: Vec<PathBuf>,
    /// The one file or folder.
    pub(super) only: Option<&'a Path>,
    /// Other projects count too.
    pub(super) all: bool,
}

/// Whether one of the two lies in the other.
fn overlap(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}

impl<'a> Search<'a> {
    pub(super) fn new(project: &'a Project, kept: &[PathBuf]) -> Self {
        let kept = kept.iter().map(|path| real_path(project, path)).collect();
        let here = Whereabouts::of(project);
        Self { project, here, id: None, aim: Aim::One, kept, only: None, all: false }
    }

    /// The folders of the stores that are meant at first, and of all others.
    pub(super) fn stores(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let own = folder_of(&self.here.home());
        let cwd = &self.project.cwd;
        let is_near = |home: PathBuf| {
            (home.starts_with(cwd) && !home.exists())
                || (self.project.repo.is_none() && cwd.starts_with(&home))
                || self.only.is_some_and(|only| overlap(only, &home))
        };
        let is_meant = |it: &PathBuf| self.all || *it == own || home_of(it).is_some_and(is_near);
        all_stores().into_iter().partition(is_meant)
    }

    /// Opens a store, and looks at the disk: a refused or killed call has sent no after-event, and
    /// its damage may be what the user is after.
    pub(super) fn open(&self, folder: &Path, access: Access) -> Result<Option<Timeline>> {
        let home = self.here.home();
        let opened = if folder == folder_of(&home) {
            Timeline::of(&home, access, PATIENCE)?
        } else {
            Timeline::open(folder, access, PATIENCE)?
        };
        let Some(mut timeline) = opened else { return Ok(None) };
        let config = self.project.config();
        if timeline.home() == home && is_on(&config) {
            timeline.set_limits(Limits::of(&config));
        }
        let is_named = |root: &Path| self.only.is_some_and(|only| overlap(only, root));
        // What the user has moved or committed since has a say in what an undo does.
        let is_here = |root: &Path| root == self.here.top;
        timeline.catch_up(|root| is_here(root) || is_named(root) || !root.exists())?;
        Ok(Some(timeline))
    }

    pub(super) fn has_id(&self, id: &Id) -> bool {
        self.id.is_none_or(|typed| id.starts_with(typed))
    }

    /// Whether a step counts without being named: it was made in this worktree or in one that is
    /// gone, or has lost work here.
    pub(super) fn is_here(&self, timeline: &Timeline, step: &Step) -> bool {
        let top = &self.here.top;
        let has_lost_here = || {
            let worktrees = timeline.worktrees();
            let worktree_of =
                |path: &Path| worktrees.iter().filter(|it| path.starts_with(it)).max();
            step.lost.iter().any(|lost| worktree_of(&lost.path) == Some(top))
        };
        self.all
            || step.worktree == *top
            || (step.kind == StepKind::Undo && step.project == self.project.root)
            || timeline.home() != self.here.home()
            || !step.worktree.exists()
            || has_lost_here()
    }
}
