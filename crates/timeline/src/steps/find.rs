//! Finds a step or a turn among the turns, by its id or as the start of the latest work.

use std::collections::BTreeSet;
use std::path::Path;

use super::step::{Step, Turn};
use crate::id::Id;
use crate::time::Time;

/// What an id names.
#[derive(Clone, Copy)]
pub enum StepOrTurn<'a> {
    /// One step.
    Step(&'a Step),
    /// A turn, with its steps.
    Turn(&'a Turn),
}

/// The start of an id that is too short to name one thing.
#[derive(Debug, thiserror::Error)]
#[error("several steps or turns start with {0:?}; give more of the id")]
pub struct AmbiguousId(String);

impl<'a> StepOrTurn<'a> {
    /// The step or turn whose id starts with `prefix`, if there is one.
    pub fn find(turns: &'a [Turn], prefix: &str) -> Result<Option<Self>, AmbiguousId> {
        let steps = turns.iter().flat_map(|turn| &turn.steps).map(Self::Step);
        let all = steps.chain(turns.iter().map(Self::Turn));
        let mut matches = all.filter(|found| found.id().starts_with(prefix));
        let first = matches.next();
        if matches.next().is_some() {
            return Err(AmbiguousId(prefix.to_owned()));
        }
        Ok(first)
    }

    /// Its whole id.
    pub fn id(self) -> &'a Id {
        match self {
            Self::Step(step) => &step.id,
            Self::Turn(turn) => &turn.id,
        }
    }

    /// When it began.
    pub fn time(self) -> Time {
        match self {
            Self::Step(step) => step.time,
            Self::Turn(turn) => turn.time,
        }
    }

    /// When the step, or the turn's last call, was over.
    pub fn end(self) -> Time {
        match self {
            Self::Step(step) => step.place(),
            Self::Turn(turn) => turn.calls().map(Step::place).max().unwrap_or(turn.time),
        }
    }

    /// Where the step, or the turn's first call, worked.
    pub fn worktree(self) -> &'a Path {
        match self {
            Self::Step(step) => &step.worktree,
            Self::Turn(turn) => turn.calls().next().map_or(&turn.worktree, |step| &step.worktree),
        }
    }

    pub(crate) fn session(self) -> Option<&'a str> {
        match self {
            Self::Step(step) => step.session.as_deref(),
            Self::Turn(turn) => Some(&turn.session),
        }
    }
}

/// When the latest work in a worktree began: the start of the last session that has changed a file
/// there, or of one that was still at work then. `turns` has the earliest first.
pub fn start_of_latest_work(turns: &[Turn], worktree: &Path) -> Option<Time> {
    let turns: Vec<&Turn> = turns.iter().filter(|turn| turn.is_in(worktree)).collect();
    let with_work = turns.iter().rfind(|turn| turn.calls().any(|step| step.has_work));
    let start = start_of_session(&turns, &with_work.or(turns.last())?.session)?;
    let active: BTreeSet<&str> = turns
        .iter()
        .filter(|turn| turn.time >= start || turn.calls().any(|step| step.time >= start))
        .map(|turn| turn.session.as_str())
        .collect();
    active.into_iter().filter_map(|session| start_of_session(&turns, session)).min()
}

fn start_of_session(turns: &[&Turn], session: &str) -> Option<Time> {
    turns.iter().find(|turn| turn.session == session).map(|turn| turn.time)
}
