//! The turns of the repository in which a command runs, and the one that the user means.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use harnesskit_project::Project;
use harnesskit_timeline::{
    Access, Id, Limits, Step, StepKind, Time, Timeline, Turn, Whereabouts, is_on,
};

use crate::cli::{output, when};

/// The user would rather wait than try again.
pub(in crate::cli) const PATIENCE: Duration = Duration::from_secs(30);

/// A timeline that is up to date with the disk, and is only read. It holds the store's lock, so it
/// has to be dropped before anything is printed: whoever reads that may take long.
pub(in crate::cli) struct History {
    pub(in crate::cli) timeline: Timeline,
    /// The earliest first.
    pub(in crate::cli) turns: Vec<Turn>,
    /// The top of the worktree in which the command runs.
    pub(in crate::cli) top: PathBuf,
}

/// What an id names.
#[derive(Clone, Copy)]
pub(in crate::cli) enum Found<'a> {
    Turn(&'a Turn),
    Step(&'a Step),
}

impl History {
    /// `None` if nothing is on record. It looks at this worktree, and at those that `is_wanted` accepts.
    pub(in crate::cli) fn open(
        project: &Project,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<Option<Self>> {
        output::migrate(project);
        let (here, config) = (Whereabouts::of(project), project.config());
        let Some(mut timeline) = Timeline::of(&here.home(), Access::Read, PATIENCE)? else {
            return Ok(None);
        };
        if is_on(&config) {
            timeline.set_limits(Limits::of(&config));
        }
        timeline.catch_up(|root| root == here.top || is_wanted(root))?;
        let turns = timeline.turns();
        Ok(Some(Self { timeline, turns, top: here.top }))
    }

    /// Why there is nothing to show.
    pub(in crate::cli) fn nothing_on_record(project: &Project) -> &'static str {
        if !is_on(&project.config()) {
            "Nothing is recorded here, since `limits.snapshotMegabytes` is 0."
        } else if project.is_set_up() {
            "No turn is on record here yet."
        } else {
            "Nothing is recorded here until you run `harnesskit init`."
        }
    }

    /// When the latest work in a worktree began: the start of the last session that has changed a
    /// file there, or of one that was still at work then.
    pub(in crate::cli) fn latest_start(&self, worktree: &Path) -> Option<Time> {
        let there = || self.turns.iter().filter(|turn| turn.is_in(worktree));
        let has_work = |turn: &&Turn| turn.calls().any(|step| step.has_work);
        let latest = there().rfind(has_work).or_else(|| there().next_back())?;
        let start_of = |session: &str| Some(there().find(|turn| turn.session == session)?.time);
        let start = start_of(&latest.session)?;
        let is_active =
            |turn: &&Turn| turn.time >= start || turn.calls().any(|it| it.time >= start);
        let sessions: std::collections::BTreeSet<&str> =
            there().filter(is_active).map(|turn| turn.session.as_str()).collect();
        sessions.into_iter().filter_map(start_of).min()
    }

    /// The step or turn whose id starts so.
    pub(in crate::cli) fn named(&self, id: &str) -> Result<Found<'_>> {
        match find(&self.turns, id)? {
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

/// The step or turn whose id starts so, if there is one.
pub(in crate::cli) fn find<'a>(turns: &'a [Turn], id: &str) -> Result<Option<Found<'a>>> {
    let steps = turns.iter().flat_map(|turn| &turn.steps);
    let mut found: Vec<Found> = steps.filter(|it| it.id.starts_with(id)).map(Found::Step).collect();
    found.extend(turns.iter().filter(|turn| turn.id.starts_with(id)).map(Found::Turn));
    if found.len() > 1 {
        bail!("several steps or turns start with {id:?}; give more of the id");
    }
    Ok(found.pop())
}

impl<'a> Found<'a> {
    pub(in crate::cli) fn id(self) -> &'a Id {
        match self {
            Self::Turn(turn) => &turn.id,
            Self::Step(step) => &step.id,
        }
    }

    pub(in crate::cli) fn time(self) -> Time {
        match self {
            Self::Turn(turn) => turn.time,
            Self::Step(step) => step.time,
        }
    }

    /// Where its first call worked.
    pub(in crate::cli) fn worktree(self) -> &'a Path {
        match self {
            Self::Turn(turn) => turn.calls().next().map_or(&turn.worktree, |step| &step.worktree),
            Self::Step(step) => &step.worktree,
        }
    }
}

pub(in crate::cli) fn prompt_of(turn: &Turn) -> &str {
    turn.prompt.as_deref().unwrap_or("(no prompt on record)")
}

pub(in crate::cli) fn title_of(step: &Step) -> &str {
    match step.kind {
        _ if !step.command.is_empty() => &step.command,
        StepKind::Outside if step.has_destroyed => "(deleted while no hook was watching)",
        _ => "(changed between calls)",
    }
}
