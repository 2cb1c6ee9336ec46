//! Scans a root, and gives each change to a step. So no change is absorbed unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_base::{Environment, debug};

use super::blame;
use super::call::Call;
use super::step::{Delta, Step, StepKind};
use crate::change::Change;
use crate::entry::{Entry, File};
use crate::error::Error;
use crate::id::Id;
use crate::loss;
use crate::scan::{self, Budget, Extent, Pace, Request, Root};
use crate::time::{DAY, Time};
use crate::timeline::Timeline;

/// A reader holds one delta in memory at a time.
const MAX_CHANGES: usize = 2000;

/// How a scan is made, and for which call.
#[derive(Clone, Copy)]
pub(crate) struct ScanOptions<'a> {
    pub(crate) budget: Budget,
    /// What the call at hand names, or is predicted to destroy.
    pub(crate) named: &'a BTreeSet<PathBuf>,
    pub(crate) extent: Extent,
    /// The time of the call that has just ended.
    pub(crate) ending: Option<Time>,
}

impl ScanOptions<'_> {
    /// A full scan for no call in particular.
    pub(crate) fn full(budget: Budget) -> Self {
        static NOTHING: BTreeSet<PathBuf> = BTreeSet::new();
        Self { budget, named: &NOTHING, extent: Extent::Full, ending: None }
    }
}

impl Timeline {
    /// Takes the next checkpoint of a root. Returns the step outside calls, if it has found one.
    pub(crate) fn scan(
        &mut self,
        root: &Path,
        options: ScanOptions,
    ) -> Result<Option<Step>, Error> {
        if self.scanned.contains(root) {
            return Ok(None);
        }
        let is_git_dir = root == self.state.git_dir;
        self.tree(root).root.is_git_dir |= is_git_dir;
        let old = Root::read(&self.store, root);
        if self.has_moved(&old) {
            debug!("{} has another name now, so nothing in it is gone", root.display());
            return Ok(None);
        }
        let state_folder = Environment::Process.state_folder();
        let foreign = [self.state.git_dir.clone(), self.home().to_owned(), state_folder];
        let ScanOptions { budget, named, extent, ending } = options;
        let has_changed_nothing =
            |call: &Call| Some(call.step.time) == ending && call.step.deltas.is_empty();
        let is_call_idle =
            budget.pace == Pace::BeforeCall || self.state.calls.iter().any(has_changed_nothing);
        let Some(tree) = self.trees.get_mut(root) else { return Ok(None) };
        let request = Request { budget, named, extent, is_call_idle, foreign: &foreign };
        let changes = scan::scan(&mut self.store, tree, request)?;
        debug!("{} changes in {}", changes.len(), root.display());
        let is_short_of_history = tree.root.table != old.table && tree.lacks_history();
        if tree.has_backlog(budget) || is_short_of_history {
            self.state.backlog.insert(root.to_owned());
        }
        if extent == Extent::Full {
            self.scanned.insert(root.to_owned());
        }

        let outside = self.record(&old, changes, ending);
        // Last, so that a kill before it leaves the changes to be found again.
        if let Some(tree) = self.trees.get_mut(root)
            && (tree.root != old || old.time.is_older_than(DAY))
            && tree.root.watched_since.is_some()
        {
            tree.root.write(&mut self.store);
        }
        if extent == Extent::Full {
            self.close_swept(root, budget);
        }
        Ok(outside)
    }

    fn has_moved(&self, root: &Root) -> bool {
        let calls = self.state.calls.iter().filter(|call| call.is_active());
        if root.table.is_none() {
            return false;
        }
        let is_gone_from_project = root.path.starts_with(self.home()) && !root.path.exists();
        if is_gone_from_project
            && loss::is_moved(&Root::read(&self.store, self.home()), calls.clone())
        {
            return true;
        }
        !root.is_git_dir && loss::is_moved(root, calls)
    }

    fn record(&mut self, root: &Root, changes: Vec<Change>, ending: Option<Time>) -> Option<Step> {
        let mut by_suspects: BTreeMap<Vec<Time>, Vec<Change>> = BTreeMap::new();
        for mut change in changes {
            let suspects = blame::suspects(&change, &root.path, &self.state.calls, ending);
            change.blame = suspects.blame;
            self.note_if_unsure(&root.path, &change);
            by_suspects.entry(suspects.steps).or_default().push(change);
        }
        let outside = by_suspects.remove(&[][..]).map(|changes| self.record_outside(root, changes));
        for (steps, changes) in by_suspects {
            self.record_for_calls(&steps, changes);
        }
        outside
    }

    fn record_outside(&mut self, root: &Root, changes: Vec<Change>) -> Step {
        let session = self.session.as_ref().and_then(|id| self.state.sessions.get(id));
        let worktree = if root.is_git_dir { self.home().to_owned() } else { root.path.clone() };
        let mut step = Step {
            // A listing shows this step before it is stored, and must show the id that it will have.
            id: Id::of(format!("{:?} {:?}", root.table, root.time).as_bytes()),
            kind: StepKind::Outside,
            turn: session.and_then(|session| session.turn.clone()),
            project: worktree.clone(),
            worktree,
            has_ended: true,
            has_work: changes.iter().any(is_work),
            time: self.store.next_time(),
            ..Step::default()
        };
        step.deltas = self.write_deltas(&[step.time], changes);
        step.write(&mut self.store);
        step
    }

    /// Adds the changes to each of these open calls, the likeliest first.
    pub(super) fn record_for_calls(&mut self, steps: &[Time], changes: Vec<Change>) {
        let has_work = changes.iter().any(is_work);
        let deltas = self.write_deltas(steps, changes);
        for call in self.state.calls.iter_mut().filter(|call| steps.contains(&call.step.time)) {
            call.is_judged = false;
            let step = &mut call.step;
            step.deltas.extend(&deltas);
            step.has_work |= has_work;
            for other in steps {
                if *other != step.time && !step.overlaps.contains(other) {
                    step.overlaps.push(*other);
                }
            }
            step.write(&mut self.store);
        }
    }

    /// Returns their times.
    pub(crate) fn write_deltas(&mut self, steps: &[Time], changes: Vec<Change>) -> Vec<Time> {
        let mut times = Vec::new();
        let mut rest = changes.into_iter().peekable();
        while rest.peek().is_some() {
            let changes = rest.by_ref().take(MAX_CHANGES).collect();
            let time = self.store.next_time();
            Delta { time, steps: steps.to_vec(), changes, listed_as: None }.write(&mut self.store);
            times.push(time);
        }
        times
    }
}

/// A step that only leaves a log or a build behind is not what anyone wants to take back.
fn is_work(change: &Change) -> bool {
    let is_new_output = change.before.is_none() && change.new_file().is_some_and(File::is_output);
    let is_of_tools =
        change.entries().all(|entry| matches!(entry, Entry::Unwatched(why) if why.gap().is_none()));
    !change.is_metadata && !is_new_output && !is_of_tools
}
