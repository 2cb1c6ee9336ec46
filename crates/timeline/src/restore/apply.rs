//! Carries an undo out, as a step of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::disk::RealDisk;
use super::plan::{Action, Plan};
use super::select::Selection;
use super::{Caveat, Problem, Staying, UndoResult, committed, lack_of_copy, refs, write};
use crate::change::Change;
use crate::entry::Entry;
use crate::error::Error;
use crate::git::objects;
use crate::id::Id;
use crate::loss::{LostHistory, LostRef};
use crate::scan::{self, Loose, Pace};
use crate::steps::call::{Call, Reach};
use crate::steps::end::Transition;
use crate::steps::record::ScanOptions;
use crate::steps::step::{Step, StepKind};
use crate::time::Time;
use crate::timeline::Timeline;
use crate::{database, path_set};

/// Whether neither the repository nor a saved pack has the commit of a dropped ref.
fn is_commit_missing(history: &LostHistory, lost: &LostRef) -> bool {
    let is_packed = lost.is_news && !history.packs.is_empty();
    !is_packed && !objects::exists(&history.common_dir, &lost.commit)
}

/// Who undoes, and where.
pub struct Undoing<'a> {
    /// The root of the project in which the command runs.
    pub project: &'a Path,
    /// The top of that worktree.
    pub worktree: &'a Path,
    /// What its step is called, such as `harnesskit redo`.
    pub command: &'a str,
    /// Wraps the replacement of each file.
    pub around_write: write::WriteWrapper<'a>,
}

impl Timeline {
    /// What restoring the selection would do to the disk as it is now.
    pub fn plan(&mut self, selection: &Selection) -> Plan {
        let mut selection = selection.clone();
        // Every path starts with the empty one.
        let only = selection.forced.clone().unwrap_or_default();
        for files in selection.histories.iter().filter_map(|history| history.committed.as_ref()) {
            match files.changes(&mut self.store, &only) {
                Ok(mut changes) => selection.changes.append(&mut changes),
                Err(problem) => selection.problems.push(problem),
            }
        }
        for history in
            selection.histories.iter().filter(|history| history.common_dir.starts_with(&only))
        {
            selection.changes.append(&mut self.objects_cleared_away(history, selection.time));
        }
        let mut plan = Plan::new(&selection, &RealDisk::new(&self.store));
        if plan.is_blocked {
            return plan;
        }
        for bytes in std::mem::take(&mut plan.merged).into_values() {
            // If there is no room for it, writing its file fails and says so.
            let _ = self.store.add_file(&mut &bytes[..]);
        }
        for history in
            selection.histories.iter().filter(|history| history.common_dir.starts_with(&only))
        {
            let is_rebuilt = history.is_harmed()
                && plan.actions.iter().any(|action| action.path.starts_with(&history.common_dir));
            let refs =
                if is_rebuilt { history.refs.clone() } else { refs::absent(&self.store, history) };
            if is_rebuilt || !refs.is_empty() {
                plan.histories.push(LostHistory { refs, ..history.clone() });
            }
        }
        plan
    }

    /// The objects that git has cleared away since `time`, if a dropped ref needs some of them.
    fn objects_cleared_away(&self, history: &LostHistory, time: Time) -> Vec<Change> {
        if history.is_harmed() || !history.refs.iter().any(|lost| is_commit_missing(history, lost))
        {
            return Vec::new();
        }
        let folder = history.common_dir.join("objects");
        let mut cleared = BTreeMap::new();
        for change in self.deltas_since(time).flat_map(|delta| delta.changes) {
            if change.after.is_none()
                && change.path.starts_with(&folder)
                && (objects::is_data(&change.path) || objects::is_pack_index(&change.path))
                && self.lack_of_copy(&change).is_none()
            {
                cleared.insert(change.path.clone(), change);
            }
        }
        cleared.into_values().collect()
    }

    /// Why the store cannot bring back what a path held before the change, if it cannot.
    pub(crate) fn lack_of_copy(&self, change: &Change) -> Option<Problem> {
        lack_of_copy(change, &|content| self.store.holds(content))
    }

    /// Carries out the plan for a selection, and then compares the disk with what was meant.
    pub fn restore(
        &mut self,
        selection: &Selection,
        mut plan: Plan,
        undoing: &Undoing,
    ) -> Result<UndoResult, Error> {
        let mut renamed_first = Vec::new();
        if plan.histories.iter().any(|history| history.is_harmed() && history.committed.is_some()) {
            // Only once the repository is back can git say what its committed files were.
            let first = Plan { histories: plan.histories.clone(), ..plan.take_repositories() };
            renamed_first = self.carry_out(selection, first, undoing)?.renamed;
            plan = self.plan(selection);
        }
        let mut last = self.carry_out(selection, plan, undoing)?;
        last.renamed.append(&mut renamed_first);

        // What was never saved cannot come back, so it does not keep the step open.
        if selection.forced.is_none() && last.problems.iter().all(Problem::is_final) {
            self.note_undone(last.step, &selection.steps);
        }
        self.commit()?;
        Ok(last)
    }

    fn carry_out(
        &mut self,
        selection: &Selection,
        mut plan: Plan,
        undoing: &Undoing,
    ) -> Result<UndoResult, Error> {
        let step = self.begin_undo(selection, &mut plan, undoing)?;
        let mut outcome = UndoResult {
            saved_as: step.has_destroyed.then(|| step.id.clone()),
            problems: std::mem::take(&mut plan.problems),
            caveats: std::mem::take(&mut plan.caveats),
            renamed: Vec::new(),
            step: step.time,
        };
        // The repositories come first, since git may have to supply some of the files.
        outcome.problems.extend(self.write(&plan.take_repositories(), undoing));
        for history in &plan.histories {
            outcome.problems.extend(refs::restore(&self.store, history, &mut outcome.renamed));
        }
        outcome.problems.extend(committed::fetch(&mut self.store, &mut plan.actions));
        outcome.problems.extend(self.write(&plan, undoing));

        self.started = Instant::now();
        let options = ScanOptions {
            ending: Some(step.time),
            ..ScanOptions::full(self.budget(Pace::AfterCall))
        };
        self.settle(options, |call| (call.step.time == step.time).then_some(Transition::End))?;
        if selection.steps.iter().all(|step| step.kind != StepKind::Bisect) {
            self.announce(&step, &selection.steps);
        }
        Ok(outcome)
    }

    /// Writes all of a plan, and returns each path that does not then hold what it is meant to.
    pub(super) fn write(&self, plan: &Plan, undoing: &Undoing) -> Vec<Problem> {
        let mut causes = write::all(&self.store, plan, undoing.around_write);
        let mut problems = Vec::new();
        for path in plan.differences(&RealDisk::new(&self.store)) {
            match causes.remove(&path) {
                Some(error) => problems.push(Problem::Failed { path, cause: error.to_string() }),
                // Our own logs are merged with what they have gained since.
                None if scan::is_unlisted(&path) => {}
                None => problems.push(Problem::Differs(path)),
            }
        }
        problems
    }

    /// Opens the undo's step, once all that it will overwrite or remove is saved and synced.
    fn begin_undo(
        &mut self,
        selection: &Selection,
        plan: &mut Plan,
        undoing: &Undoing,
    ) -> Result<Step, Error> {
        let named: BTreeSet<PathBuf> =
            plan.actions.iter().map(|action| action.path.clone()).collect();
        let mut reach = named.clone();
        reach.extend(plan.histories.iter().map(|history| history.common_dir.clone()));

        let earliest = selection.steps.last();
        let mut call = Call {
            step: Step {
                id: Id::fresh(),
                kind: StepKind::Undo,
                command: undoing.command.to_owned(),
                project: undoing.project.to_owned(),
                worktree: earliest.map_or(undoing.worktree, |step| &step.worktree).to_owned(),
                is_forced: selection.forced.is_some(),
                is_redo: matches!(&selection.steps[..], [only] if only.goes_back()),
                ..Step::default()
            },
            roots: self
                .roots()
                .into_iter()
                .map(|root| root.path)
                .filter(|root| path_set::has_any_within(&reach, root))
                .collect(),
            reach: Reach::Within(reach),
            ..Call::default()
        };
        self.ensure_no_bisect(&call.roots)?;
        self.started = Instant::now();
        let options = ScanOptions { named: &named, ..ScanOptions::full(self.budget(Pace::Undo)) };
        self.scanned.clear();
        for root in &call.roots {
            self.scan(root, options)?;
        }
        let mut loose = Loose::default();
        for path in named.iter().filter(|path| self.watching_root(&call, path).is_none()) {
            loose.add(path);
        }
        call.loose = self.save_loose(&mut loose, options.budget, &named, &[]);

        self.leave_unsaved(plan);

        call.step.has_destroyed = plan.actions.iter().any(Action::overwrites_file);
        call.named = named;
        let step = self.open_call(call, None);
        self.commit_and_sync()?;
        Ok(step)
    }

    /// Takes out of the plan what would cost a file of which there is no copy.
    pub(super) fn leave_unsaved(&self, plan: &mut Plan) {
        let mut unsaved = BTreeSet::new();
        for action in &plan.actions {
            if !action.keeps_bytes()
                && let Some(Entry::File(now)) = &action.now
                && now.key().is_none_or(|key| !self.store.holds(key))
            {
                unsaved.extend(database::members_of(&action.path));
            }
        }
        for action in plan.actions.extract_if(.., |action| unsaved.contains(&action.path)) {
            match action.meant {
                Some(_) => plan.problems.push(Problem::NotSaved(action.path)),
                None => plan.caveats.push(Caveat::Stays(action.path, Staying::NoCopy)),
            }
        }
    }
}
