//! The turns of the repository in which a command runs, and the one that the user means.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use harnesskit_project::Project;
use harnesskit_timeline::{
    Access, Limits, ProjectLocation, Step, StepKind, StepOrTurn, Timeline, Turn, is_on,
};

use super::{output, when};

/// How long a command waits for the store's lock. The user would rather wait than try again.
pub(crate) const LOCK_WAIT: Duration = Duration::from_secs(30);

/// A timeline that is up to date with the disk, and is only read. It holds the store's lock, so it
/// has to be dropped before anything is printed: whoever reads that may take long.
pub(crate) struct History {
    pub(crate) timeline: Timeline,
    /// The earliest first.
    pub(crate) turns: Vec<Turn>,
    /// The top of the worktree in which the command runs.
    pub(crate) top: PathBuf,
}

/// Where to look for changes that no hook has seen yet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rescan {
    ThisWorktree,
    AllWorktrees,
}

impl History {
    /// `None` if nothing is on record.
    pub(crate) fn open(project: &Project, rescan: Rescan) -> Result<Option<Self>> {
        output::migrate(project);
        let here = ProjectLocation::of(project);
        let config = project.config();
        let Some(mut timeline) = Timeline::of(&here.home(), Access::Read, LOCK_WAIT)? else {
            return Ok(None);
        };
        if is_on(&config) {
            timeline.set_limits(Limits::of(&config));
        }
        timeline.catch_up(|root| root == here.top || rescan == Rescan::AllWorktrees)?;
        let turns = timeline.turns();
        Ok(Some(Self { timeline, turns, top: here.top }))
    }

    /// Why there is nothing to show.
    pub(crate) fn nothing_on_record(project: &Project) -> &'static str {
        if !is_on(&project.config()) {
            "Nothing is recorded here, since `limits.snapshotMegabytes` is 0."
        } else if project.is_set_up() {
            "No turn is on record here yet."
        } else {
            "Nothing is recorded here until you run `harnesskit init`."
        }
    }

    /// The step or turn whose id starts so.
    pub(crate) fn named(&self, id: &str) -> Result<StepOrTurn<'_>> {
        match StepOrTurn::find(&self.turns, id)? {
            Some(found) => Ok(found),
            None if when::parse(id).is_ok() => {
                bail!("{id:?} is no step's id; a time goes after --since")
            }
            None => {
                bail!("there is no step or turn {id:?}; `harnesskit timeline --all` shows them")
            }
        }
    }
}

pub(crate) fn title_of(step: &Step) -> &str {
    match step.kind {
        _ if !step.command.is_empty() => &step.command,
        StepKind::Outside if step.has_destroyed => "(deleted while no hook was watching)",
        _ => "(changed between calls)",
    }
}
