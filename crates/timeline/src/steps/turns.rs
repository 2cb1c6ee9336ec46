//! Reads the steps by turn, and what several of them have changed together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::step::{Delta, Step, StepKind, Turn};
use crate::change::Change;
use crate::git::reflog;
use crate::id::Id;
use crate::time::Time;
use crate::timeline::Timeline;

/// A commit that a step has made.
#[derive(Clone, Debug)]
pub struct Commit {
    /// In full.
    pub id: String,
    /// The first line of its message.
    pub subject: String,
    /// It has taken the place of the one before it.
    pub is_amend: bool,
    /// The folder in `.git` that holds the HEAD of its worktree.
    pub git_dir: PathBuf,
}

/// What one step, or several together, have done.
#[derive(Default)]
pub struct Work {
    /// The files and symlinks that differ in the end, sorted by path.
    pub files: Vec<Change>,
    /// The earliest first.
    pub commits: Vec<Commit>,
    /// HEAD has moved, by a commit or otherwise.
    pub has_moved_head: bool,
}

impl Turn {
    /// When something last happened in it.
    pub fn end(&self) -> Time {
        self.steps.iter().map(Step::place).max().unwrap_or(self.time)
    }

    /// Whether it began in this worktree, or has a call there.
    pub fn is_in(&self, worktree: &Path) -> bool {
        self.worktree == worktree || self.calls().any(|step| step.worktree == worktree)
    }

    /// Its agents' own steps.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Step> + Clone {
        self.steps.iter().filter(|step| step.kind == StepKind::Call)
    }
}

impl Timeline {
    /// Every turn with its steps, the earliest first. Each step is in one.
    pub fn turns(&self) -> Vec<Turn> {
        grouped(self.store.records(Time::START).collect(), self.steps())
    }

    /// The deltas of these steps, each once and in order.
    pub(crate) fn deltas_of<'a>(
        &self,
        steps: impl IntoIterator<Item = &'a Step>,
    ) -> impl Iterator<Item = Delta> {
        let times: BTreeSet<Time> =
            steps.into_iter().flat_map(|step| &step.deltas).copied().collect();
        times.into_iter().filter_map(|time| self.store.record_at(time))
    }

    /// What these steps have done, without what another step is likelier to have.
    pub fn work_of<'a>(&self, steps: impl IntoIterator<Item = &'a Step> + Clone) -> Work {
        let own: BTreeSet<Time> = steps.clone().into_iter().map(|step| step.time).collect();
        let is_own = |delta: &Delta| delta.steps.first().is_none_or(|first| own.contains(first));
        self.work_in(self.deltas_of(steps).filter(is_own))
    }

    /// All that has happened since `time`, whoever has done it.
    pub fn work_since(&self, time: Time) -> Work {
        self.work_in(self.deltas_since(time))
    }

    fn work_in(&self, deltas: impl Iterator<Item = Delta>) -> Work {
        let mut work = Work::default();
        let mut changes = Vec::new();
        for change in deltas.flat_map(|delta| delta.changes) {
            if !change.is_metadata {
                changes.push(change);
            } else if change.moves_head() {
                work.has_moved_head = true;
                work.commits.append(&mut self.commits_in(&change));
            }
        }
        work.files = self.net_files(changes);
        work
    }

    /// The commits that a change has added to a reflog.
    fn commits_in(&self, change: &Change) -> Vec<Commit> {
        let log = change.new_file().and_then(|file| self.store.read(file.key()?));
        let known = change.old_file().map_or(0, |file| file.stat.size as usize);
        let gained = log.as_ref().and_then(|log| log.get(known..)).unwrap_or_default();
        let git_dir = change.path.ancestors().nth(2).unwrap_or(&change.path);
        let mut commits = Vec::new();
        for entry in reflog::parse(gained) {
            if let Some(subject) = entry.subject() {
                commits.push(Commit {
                    subject: subject.to_owned(),
                    is_amend: entry.is_amend(),
                    id: entry.commit,
                    git_dir: git_dir.to_owned(),
                });
            }
        }
        commits
    }

    /// The turns in which these steps were made, the earliest first and without their steps.
    pub fn turns_of(&self, steps: &[Step]) -> Vec<Turn> {
        let calls = steps.iter().filter(|step| step.kind == StepKind::Call);
        let ids: BTreeSet<&Id> = calls.filter_map(|step| step.turn.as_ref()).collect();
        self.store.records(Time::START).filter(|turn: &Turn| ids.contains(&turn.id)).collect()
    }
}

/// Puts each step into its turn. `turns` has the earliest first, and `steps` the latest.
fn grouped(mut turns: Vec<Turn>, steps: Vec<Step>) -> Vec<Turn> {
    let by_id: BTreeMap<Id, usize> =
        turns.iter().enumerate().map(|(at, turn)| (turn.id.clone(), at)).collect();
    let recorded = turns.len();
    for step in steps.into_iter().rev() {
        let mut at = step.turn.as_ref().and_then(|id| by_id.get(id).copied());
        if at.is_none() && step.kind != StepKind::Call {
            // What the user does belongs to the turn that was the latest there at the time.
            let earlier = turns[..recorded].partition_point(|turn| turn.time < step.time);
            at = turns[..earlier].iter().rposition(|turn| turn.is_in(&step.worktree));
        }
        match at {
            Some(at) => turns[at].steps.push(step),
            None => add_without_turn(&mut turns, recorded, step),
        }
    }
    for turn in turns.iter_mut().filter(|turn| turn.worktree.as_os_str().is_empty()) {
        if let Some(first) = turn.steps.first() {
            turn.worktree = first.worktree.clone();
        }
    }
    turns.sort_by_key(|turn| turn.time);
    turns
}

/// Steps whose turn is not on record, such as an earlier release's, make one up for their session.
fn add_without_turn(turns: &mut Vec<Turn>, recorded: usize, step: Step) {
    let session = step.session.clone().unwrap_or_default();
    match turns[recorded..].last_mut() {
        Some(turn) if turn.session == session && turn.worktree == step.worktree => {
            turn.steps.push(step)
        }
        _ => turns.push(Turn {
            id: Id::of(format!("turn of {}", step.id).as_bytes()),
            time: step.time,
            session,
            worktree: step.worktree.clone(),
            steps: vec![step],
            ..Turn::default()
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::call;

    #[test]
    fn each_step_is_in_a_turn() {
        let turn = |time: i64| Turn {
            id: Id(format!("t{time}")),
            time: Time(time),
            worktree: "/p".into(),
            ..Turn::default()
        };
        let steps = vec![
            Step { kind: StepKind::Undo, session: None, ..call(25, "", "undo").step },
            Step { turn: Some(turn(10).id), ..call(22, "A", "outlasts its turn").step },
            call(2, "old", "second").step,
            call(1, "old", "first").step,
        ];
        let commands = |turn: Turn| turn.steps.into_iter().map(|step| step.command).collect();
        let all: Vec<Vec<String>> =
            grouped(vec![turn(10), turn(20)], steps).into_iter().map(commands).collect();
        assert_eq!(all, [vec!["first", "second"], vec!["outlasts its turn"], vec!["undo"]]);
    }
}
