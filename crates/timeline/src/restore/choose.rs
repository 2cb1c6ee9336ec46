//! Which steps an undo means: for a turn, for all since some point, for a path, or for nothing named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::select::{Choice, Selection};
use crate::id::Id;
use crate::steps::{Step, StepKind, StepOrTurn, Turn, Version};
use crate::time::Time;
use crate::timeline::Timeline;

/// How many steps a bare undo passes over because they are in place already.
const MAX_PASSED: usize = 50;

/// Several steps that are taken back together.
pub struct StepRange {
    /// The latest first.
    pub steps: Vec<Step>,
    /// The turns with work from before the range, which stays.
    pub partial_turns: BTreeSet<Id>,
}

/// What an undo of one path means.
pub enum PathUndo {
    /// The latest step that has destroyed something there.
    Step(Box<Step>),
    /// Each file's version before the present one.
    Versions(Vec<Version>),
}

/// What an undo means if the user names nothing.
pub struct DefaultUndo {
    /// The step to take back.
    pub step: Step,
    /// Its changes.
    pub selection: Selection,
    /// It is a loss that has yet to be brought back. Any other step is only a guess.
    pub is_loss: bool,
}

/// Whose losses a bare undo brings back.
#[derive(Clone, Copy, PartialEq)]
pub enum Sessions {
    /// Those of each worktree's latest session.
    Latest,
    /// Those of any session.
    All,
}

impl StepRange {
    /// The turn's calls that have not been taken back. If all have, then all of them.
    pub fn of_turn(turn: &Turn) -> Self {
        let mut steps: Vec<Step> = turn.calls().rev().cloned().collect();
        if steps.iter().any(|step| !step.is_undone) {
            steps.retain(|step| !step.is_undone);
        }
        Self { steps, partial_turns: BTreeSet::new() }
    }
}

impl Step {
    /// Whether it has destroyed something, be that work or not.
    pub fn is_destructive(&self) -> bool {
        self.is_loss || self.has_destroyed
    }
}

impl Timeline {
    /// A step or a turn, and the calls and undos that have followed it.
    pub fn range_from(&self, first: StepOrTurn) -> StepRange {
        let session = first.session();
        let mut range = self.all_steps_since(first.time());
        range.steps.retain(|step| step.kind != StepKind::Outside || step.id == *first.id());
        // The session may have gone on in other worktrees.
        let visited: BTreeSet<PathBuf> = range
            .steps
            .iter()
            .filter(|step| session.is_some() && step.session.as_deref() == session)
            .map(|step| step.worktree.clone())
            .collect();
        range.steps.retain(|step| {
            let is_of_other_session = step.session.is_some() && step.session.as_deref() != session;
            step.worktree == first.worktree()
                || (visited.contains(&step.worktree) && !is_of_other_session)
        });
        range
    }

    /// The calls and undos in one worktree from `time` on.
    pub fn range_after(&self, time: Time, worktree: &Path) -> StepRange {
        let mut range = self.all_steps_since(time);
        range.steps.retain(|step| step.kind != StepKind::Outside && step.worktree == worktree);
        range
    }

    fn all_steps_since(&self, time: Time) -> StepRange {
        let (steps, earlier): (Vec<Step>, Vec<Step>) =
            self.steps().into_iter().partition(|step| step.time >= time);
        let calls = earlier.into_iter().filter(|step| step.kind == StepKind::Call && step.has_work);
        StepRange { steps, partial_turns: calls.filter_map(|step| step.turn).collect() }
    }

    /// What to take back for a file or a folder.
    pub fn undo_for_path(&mut self, path: &Path) -> PathUndo {
        let mut versions = self.versions(path);
        versions.retain(|version| !version.is_current);
        let destroyer = self.steps().into_iter().find(|step| {
            step.is_destructive() && !is_killed_undo(step) && self.has_replaced(step, path)
        });
        if let Some(step) = destroyer {
            // What has been taken back does not hide the edits since.
            let is_outdated = (step.is_undone || step.kind == StepKind::Undo)
                && versions.iter().any(|version| version.time > step.place());
            if !is_outdated {
                return PathUndo::Step(Box::new(step));
            }
        }
        PathUndo::Versions(latest_of_each_path(versions))
    }

    /// The latest loss among `steps`, which has the latest first. Once that is back, the latest call
    /// that has changed a file and has not been taken back.
    pub fn default_undo(
        &mut self,
        mut steps: Vec<Step>,
        sessions: Sessions,
    ) -> Option<DefaultUndo> {
        steps.retain(|step| !is_killed_undo(step));
        let latest_sessions = self.latest_sessions();
        let is_current_loss = |step: &Step| {
            may_be_loss(step)
                && (sessions == Sessions::All || is_of_latest_session(step, &latest_sessions))
        };
        let loss = steps.iter().find(|step| is_current_loss(step));

        let mut candidates = Vec::new();
        if let Some(loss) = loss
            && !is_outdated(loss, &steps)
        {
            candidates.push(loss);
        }
        candidates.extend(steps.iter().filter(|step| is_change_in_force(step)));
        for step in candidates.into_iter().take(MAX_PASSED) {
            let selection = self.select_latest(step);
            if !self.plan(&selection).is_settled() {
                let is_loss = is_current_loss(step);
                return Some(DefaultUndo { step: step.clone(), selection, is_loss });
            }
        }

        // All is in place, and the user is told so about the step that they are likeliest to mean.
        let step = loss
            .or_else(|| steps.iter().find(|step| step.is_destructive() && !step.goes_back()))
            .or_else(|| steps.iter().find(|step| step.kind == StepKind::Call))?;
        Some(DefaultUndo {
            step: step.clone(),
            selection: self.select_latest(step),
            is_loss: false,
        })
    }

    fn select_latest(&self, step: &Step) -> Selection {
        self.select(std::slice::from_ref(step), None, Choice::Latest)
    }
}

/// Of a call that nobody saw end, and of a forced undo, it is not known that they were harmless.
fn may_be_loss(step: &Step) -> bool {
    let is_unjudged = step.is_forced || (step.kind == StepKind::Call && !step.has_ended);
    step.is_loss || (step.has_destroyed && is_unjudged)
}

/// `latest` has each worktree's latest session. Where a session is not known, it may be that one.
fn is_of_latest_session(step: &Step, latest: &BTreeMap<PathBuf, String>) -> bool {
    match (&step.session, latest.get(&step.worktree)) {
        (Some(own), Some(latest)) => own == latest,
        _ => true,
    }
}

/// Whether it is a call that has changed something, and has not been taken back.
fn is_change_in_force(step: &Step) -> bool {
    step.kind == StepKind::Call && (step.has_work || step.is_destructive()) && !step.is_undone
}

/// Whether a loss is back already, or is a forced undo that must not hide the calls since.
fn is_outdated(loss: &Step, steps: &[Step]) -> bool {
    let mut later = steps.iter().take_while(|step| step.time != loss.time);
    loss.is_undone || (loss.kind == StepKind::Undo && later.any(is_change_in_force))
}

/// After an undo that was cut short, the next one carries on.
fn is_killed_undo(step: &Step) -> bool {
    step.kind == StepKind::Undo && !step.has_ended
}

/// Keeps one version of each path. `versions` has the latest first.
pub fn latest_of_each_path(mut versions: Vec<Version>) -> Vec<Version> {
    let mut seen = BTreeSet::new();
    versions.retain(|version| seen.insert(version.path.clone()));
    versions
}
