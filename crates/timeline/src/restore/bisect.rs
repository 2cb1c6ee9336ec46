//! Shows a worktree as it was at earlier points, in place, and then puts the present back.
//!
//! A bisect is one open call. So all that it overwrites is saved, and after a kill its step can be
//! taken back like any other. If it ends as it should, its moves are taken off the record.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::apply::Undoing;
use super::plan::Plan;
use super::select::{Choice, Selection};
use super::{Problem, UndoResult, committed};
use crate::change::{Blame, Change};
use crate::entry::Entry;
use crate::error::Error;
use crate::git::{Ignored, View};
use crate::id::Id;
use crate::scan::Pace;
use crate::steps::call::{Call, Phase};
use crate::steps::record::ScanOptions;
use crate::steps::step::{Delta, Step, StepKind};
use crate::store::bisect_mark::{self, Bisecting};
use crate::time::{CLOCK_LAG, Time};
use crate::timeline::Timeline;

const SECOND: i64 = 1_000_000_000;

/// A step that has changed files which git does not ignore.
pub struct Suspect {
    /// The step.
    pub step: Step,
    /// Those changes.
    pub changes: Vec<Change>,
}

/// A bisect at work. Until it is dropped, no call and no undo may write to its worktree.
pub struct Bisection {
    /// The earliest first. To reverse all from one of them on gives the worktree before that one.
    pub suspects: Vec<Suspect>,
    /// The files that stay as they are, since an earlier version has no copy.
    pub unsaved: BTreeSet<PathBuf>,
    worktree: PathBuf,
    /// The time of its own step.
    step: Time,
    _mark: fs::File,
}

/// What came of putting the present back.
pub struct PutBack {
    /// What is not back.
    pub problems: Vec<Problem>,
    /// The files that the command or someone else had changed meanwhile. Those versions are saved.
    pub overwritten: BTreeSet<PathBuf>,
}

impl Timeline {
    /// The calls that are running in a worktree, without the jobs that calls have left behind.
    pub fn running_calls(&self, worktree: &Path) -> Vec<&Step> {
        let running = self.state.calls.iter().filter(|call| call.phase == Phase::Running);
        let there = running.filter(|call| call.roots.iter().any(|root| root == worktree));
        there.map(|call| &call.step).collect()
    }

    pub(crate) fn ensure_no_bisect(&self, roots: &[PathBuf]) -> Result<(), Error> {
        for call in self.state.calls.iter().filter(|call| call.step.kind == StepKind::Bisect) {
            let worktree = &call.step.worktree;
            if roots.contains(worktree) && Bisecting::at(worktree) == Bisecting::Running {
                return Err(Error::Bisecting(worktree.clone()));
            }
        }
        Ok(())
    }

    /// Begins a bisect in the worktree, whose files have to be on record as they are.
    pub fn begin_bisect(&mut self, undoing: &Undoing) -> Result<Bisection, Error> {
        let worktree = undoing.worktree.to_owned();
        let roots = vec![worktree.clone()];
        self.ensure_no_bisect(&roots)?;
        self.save_all(&worktree)?;
        let mut suspects = self.suspects(&worktree);
        let changes = suspects.iter().flat_map(|suspect| &suspect.changes);
        let unsaved: BTreeSet<PathBuf> = changes
            .filter(|change| self.lack_of_copy(change).is_some())
            .map(|change| change.path.clone())
            .collect();
        for suspect in &mut suspects {
            suspect.changes.retain(|change| !unsaved.contains(&change.path));
        }

        let mark = bisect_mark::make(&worktree)?;
        let step = Step {
            id: Id::fresh(),
            kind: StepKind::Bisect,
            command: undoing.command.to_owned(),
            project: undoing.project.to_owned(),
            worktree: worktree.clone(),
            ..Step::default()
        };
        let step = self.open_call(Call { step, roots, ..Call::default() }, None).time;
        self.commit()?;
        Ok(Bisection { suspects, unsaved, worktree, step, _mark: mark })
    }

    fn suspects(&self, worktree: &Path) -> Vec<Suspect> {
        let Some(since) = self.complete_since(worktree) else { return Vec::new() };
        let is_own = self.files_of_worktree(worktree);
        let ignored = self.ignored();
        let mut suspects: Vec<Suspect> = Vec::new();
        for Delta { steps, mut changes, .. } in self.deltas_since(since) {
            changes.retain(|change| is_own(change) && !ignored.has(change));
            match suspects.last_mut() {
                Some(last) if last.step.time == steps[0] => last.changes.append(&mut changes),
                _ if changes.is_empty() => {}
                _ => {
                    let step = self
                        .store
                        .record_at(steps[0])
                        .unwrap_or_else(|| Step { kind: StepKind::Outside, ..Step::default() });
                    suspects.push(Suspect { step, changes });
                }
            }
        }
        suspects
    }

    /// Gives the worktree the files that it had after the first `count` suspects. The `kept` paths
    /// are as they were when the bisect began.
    pub fn show_after(
        &mut self,
        bisection: &Bisection,
        count: usize,
        kept: &BTreeSet<PathBuf>,
        undoing: &Undoing,
    ) -> Result<Vec<Problem>, Error> {
        self.save_all(&bisection.worktree)?;
        let mut meant: BTreeMap<PathBuf, Change> = BTreeMap::new();
        let moved = self.store.record_at(bisection.step).map(|step| self.moved_by(&step));
        let later = bisection.suspects[count..].iter().flat_map(|suspect| &suspect.changes);
        let later = later.filter(|change| !kept.contains(&change.path));
        // For each path, the earliest change is the last to be put in.
        for change in moved.into_iter().flatten().chain(later.rev().cloned()) {
            meant.insert(change.path.clone(), change);
        }
        let mut plan = self.plan(&Selection {
            changes: meant.into_values().collect(),
            forced: Some(bisection.worktree.clone()),
            ..Selection::default()
        });
        self.leave_unsaved(&mut plan);

        self.name_for(bisection, plan.actions.iter().map(|action| action.path.clone()).collect());
        self.commit_and_sync()?;
        wait_for_next_second(&plan);
        let mut problems = std::mem::take(&mut plan.problems);
        problems.extend(committed::fetch(&mut self.store, &mut plan.actions));
        problems.extend(self.write(&plan, undoing));
        self.save_all(&bisection.worktree)?;
        self.name_for(bisection, BTreeSet::new());
        self.commit()?;
        Ok(problems)
    }

    /// Notes which paths the bisect is about to write.
    fn name_for(&mut self, bisection: &Bisection, paths: BTreeSet<PathBuf>) {
        if let Some(call) =
            self.state.calls.iter_mut().find(|call| call.step.time == bisection.step)
        {
            call.named = paths;
        }
    }

    fn save_all(&mut self, worktree: &Path) -> Result<(), Error> {
        self.started = Instant::now();
        self.scanned.clear();
        self.scan(worktree, ScanOptions::full(self.budget(Pace::Undo)))?;
        Ok(())
    }

    /// How the worktree differs from what it was when the bisect began, but for what git ignored then.
    fn moved_by(&self, step: &Step) -> Vec<Change> {
        let diff = self.diff_of(step);
        let ignored = Ignored::in_view(View::before(&self.store, &diff));
        diff.changes()
            .iter()
            .filter(|change| !change.is_metadata && !ignored.has(change))
            .cloned()
            .collect()
    }

    /// Puts the present back. If some of it is not, the bisect counts as killed.
    pub fn end_bisect(
        &mut self,
        bisection: &Bisection,
        undoing: &Undoing,
    ) -> Result<PutBack, Error> {
        let present = bisection.suspects.len();
        let problems = self.show_after(bisection, present, &BTreeSet::new(), undoing)?;
        let mut overwritten = BTreeSet::new();
        if !problems.is_empty() {
            return Ok(PutBack { problems, overwritten });
        }
        self.state.calls.retain(|call| call.step.time != bisection.step);
        if let Some(mut step) = self.store.record_at::<Step>(bisection.step) {
            let left = self.diff_of(&step);
            for mut delta in self.deltas_of([&step]).collect::<Vec<Delta>>() {
                // What others have written stays on record, as versions of their files.
                delta.changes.retain(|change| {
                    change.blame != Blame::Named && left.get(&change.path).is_none()
                });
                let files = delta.changes.iter().filter(|change| change.new_file().is_some());
                overwritten.extend(files.map(|change| change.path.clone()));
                Delta { steps: Vec::new(), ..delta }.write(&mut self.store);
            }
            step.deltas = self.write_deltas(&[step.time], left.changes().to_vec());
            Step { kind: StepKind::Outside, has_ended: true, ..step }.write(&mut self.store);
        }
        self.commit()?;
        bisect_mark::remove(&bisection.worktree);
        Ok(PutBack { problems, overwritten })
    }

    /// Takes back what a killed bisect has written, and keeps what has been done since. Returns its
    /// step and what came of that, unless it had changed nothing.
    pub fn reset_bisect(&mut self, undoing: &Undoing) -> Result<Option<(Id, UndoResult)>, Error> {
        let worktree = undoing.worktree;
        if Bisecting::at(worktree) != Bisecting::Killed {
            return Ok(None);
        }
        self.save_all(worktree)?;
        let is_killed_bisect = |step: &Step| {
            step.kind == StepKind::Bisect && step.worktree == worktree && !step.has_ended
        };
        self.state.calls.retain(|call| !is_killed_bisect(&call.step));
        let mut reset = None;
        if let Some(mut step) = self.steps().into_iter().find(is_killed_bisect) {
            let mut selection = self.select(std::slice::from_ref(&step), None, Choice::Step);
            selection.changes = self.moved_by(&step);
            let plan = self.plan(&selection);
            let outcome = self.restore(&selection, plan, undoing)?;
            step.is_undone = outcome.problems.is_empty();
            // A bare undo is to find what is left of it.
            step.is_loss = !step.is_undone;
            step.has_ended = true;
            step.write(&mut self.store);
            reset = Some((step.id, outcome));
        }
        self.commit()?;
        bisect_mark::remove(worktree);
        Ok(reset)
    }
}

/// Python's bytecode and some build tools take a file for unchanged if it was written in the same
/// second as its last version.
fn wait_for_next_second(plan: &Plan) {
    let replaced =
        plan.actions.iter().filter_map(|action| action.now.as_ref().and_then(Entry::file));
    let Some(latest) = replaced.map(|file| file.stat.modified).max() else { return };
    let next = Time((latest.0 / SECOND + 1) * SECOND) + 2 * CLOCK_LAG;
    // A file may have any time, also one in the future.
    let wait = (next.0 - Time::now().0).clamp(0, SECOND + SECOND / 10);
    std::thread::sleep(Duration::from_nanos(wait.unsigned_abs()));
}
