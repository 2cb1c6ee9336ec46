//! Classifies all that a call has changed, and notes who has to hear of it.

use std::path::PathBuf;

use harnesskit_base::{debug, files};

use super::call::Call;
use super::state::PendingNotice;
use super::step::{Step, StepKind};
use crate::change::{Blame, Change, Diff};
use crate::database;
use crate::entry::{Entry, File, Gap, Stat, Unwatched};
use crate::loss::{self, CallContext};
use crate::scan::{Budget, Pace};
use crate::time::Time;
use crate::timeline::Timeline;

/// Each hook reads the open calls, so a larger loss is remembered by this many of its paths.
const MAX_HEARD: usize = 200;
/// How many commands may wait for the checks. Without those hooks, nobody takes them.
const MAX_UNCHECKED: usize = 64;

impl Timeline {
    /// Judges the call at this place in the list. It may be judged again, with more changes.
    pub(super) fn judge(&mut self, at: usize, budget: Budget) {
        self.record_unrecorded(at);
        self.state.calls[at].is_judged = true;
        let call = &self.state.calls[at];
        if call.step.deltas.is_empty() && call.doomed_refs.is_empty() {
            return;
        }
        let mut step = call.step.clone();
        if step.kind == StepKind::Call {
            let diff = self.diff_of(&step);
            let context = CallContext::new(self, call, &diff, budget.listing_deadline());
            let losses = loss::classify(&diff, call, &context.overlapping, &context);
            step.lost = losses.lost;
            step.heirs = losses.heirs;
            step.histories = loss::lost_histories(&context);
            drop(context);
            call.announced.mark(&mut step);
            step.has_destroyed = !step.histories.is_empty()
                || diff.changes().iter().any(|change| destroys(call, change));
            step.unwatched = self.crowded_folders(call);
            debug!("{} changes in the call, {} lost", diff.changes().len(), step.lost.len());
            loss::pack_lost_commits(&mut step, &mut self.store, budget);
            self.tell(at, &mut step, &diff);
        }
        if !step.deltas.is_empty() || !step.histories.is_empty() {
            step.write(&mut self.store);
        }
        // The lists may be long, and are made again if the call is judged once more.
        self.state.calls[at].step = Step { lost: Vec::new(), histories: Vec::new(), ..step };
    }

    /// Makes the step in which a project went, while no call was open, one that can be taken back.
    pub(super) fn judge_vanished(&mut self, step: Step) {
        let diff = self.diff_of(&step);
        let call = Call { step, ..Call::default() };
        let deadline = self.budget(Pace::AfterCall).listing_deadline();
        let histories = loss::lost_histories(&CallContext::new(self, &call, &diff, deadline));
        Step { histories, has_destroyed: true, ..call.step }.write(&mut self.store);
    }

    /// Adds the files that have gone again before the store had room to note them.
    fn record_unrecorded(&mut self, at: usize) {
        let call = &mut self.state.calls[at];
        let gone = call.unrecorded.extract_if(.., |path| path.symlink_metadata().is_err());
        let mut file = File::unread(Stat { size: 1, ..Stat::default() });
        file.leave_out(Gap::DiskFull);
        let changes: Vec<Change> =
            gone.map(|path| Change::new(path, Some(Entry::File(file.clone())), None)).collect();
        if !changes.is_empty() {
            let step = call.step.time;
            self.record_for_calls(&[step], changes);
        }
    }

    fn crowded_folders(&self, call: &Call) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for tree in call.roots.iter().filter_map(|root| self.trees.get(root)) {
            let gaps = tree.gaps().into_iter().filter(|(_, gap)| *gap == Gap::TooManyFiles);
            folders.extend(gaps.map(|(path, _)| path));
            folders.append(&mut tree.unwatched_folders(Unwatched::Excluded));
        }
        folders.retain(|path| call.can_change(path) && !call.is_file_tool);
        folders
    }

    /// Gives a notice of what is new in the loss to the call's session, and to those of the calls
    /// that may have caused it instead.
    fn tell(&mut self, at: usize, step: &mut Step, diff: &Diff) {
        let call = &self.state.calls[at];
        let losses = untold_digests(call, step);
        let is_new = losses.iter().any(|loss| !call.heard.contains(loss));
        step.is_loss |= is_new || (losses.is_empty() && step.has_loss());
        if !is_new {
            return;
        }
        let is_shared = step.is_shared(diff);
        let mut notices = Vec::new();
        for other in &mut self.state.calls {
            let is_suspect = other.step.time == step.time
                || (is_shared && step.overlaps.contains(&other.step.time) && !other.is_file_tool);
            if is_suspect && !other.may_be_refused() {
                other.heard.extend(&losses);
                let notice = PendingNotice {
                    step: step.time,
                    agent: other.step.agent.clone(),
                    command: other.step.command.clone(),
                };
                if let Some(session) = &other.step.session {
                    notices.push((session.clone(), notice));
                }
            }
        }
        for (id, notice) in notices {
            let session = self.state.session(&id);
            session.notices.retain(|old| (old.step, &old.agent) != (notice.step, &notice.agent));
            session.notices.push(notice);
            session.note_told(&step.id);
            // A bare undo is to find the loss that was told last.
            session.last_call = Time::now();
            self.touched_sessions.insert(id);
        }
    }

    /// Leaves the edits of a command whose step is whole for the checks to take.
    pub(super) fn queue_for_checks(&mut self, call: &Call) {
        let step = &call.step;
        if let Some(session) = &step.session
            && step.has_ended
            && step.has_work
            && !call.is_file_tool
        {
            let unchecked = &mut self.state.session(session).unchecked;
            unchecked.push(step.time);
            unchecked.drain(..unchecked.len().saturating_sub(MAX_UNCHECKED));
        }
    }
}

impl Step {
    pub(super) fn has_loss(&self) -> bool {
        !self.lost.is_empty() || self.histories.iter().any(loss::LostHistory::is_news)
    }

    /// Whether someone else may have caused what it has lost.
    pub(super) fn is_shared(&self, diff: &Diff) -> bool {
        let is_unsure = |change: &Change| change.blame >= Blame::Likely;
        let mut files = self.lost.iter().filter_map(|lost| diff.get(&lost.path));
        let histories = self.histories.iter().filter(|history| history.is_news());
        files.any(is_unsure)
            || histories.flat_map(|history| diff.within(&history.common_dir)).any(is_unsure)
    }
}

/// A digest for each of the step's losses that a notice has to tell.
fn untold_digests(call: &Call, step: &Step) -> Vec<u64> {
    let untold = step.with_untold_losses();
    let histories = untold.histories.iter().filter(|history| history.is_news());
    // A command that names a path outside its worktrees has been judged by the guard.
    let lost_files = untold.lost.iter().filter(|lost| {
        call.is_file_tool || call.all_roots().any(|root| lost.path.starts_with(root))
    });
    let texts =
        histories.map(loss::LostHistory::summary).chain(lost_files.map(loss::Lost::summary));
    texts.take(MAX_HEARD).map(|text| files::digest(text.as_bytes())).collect()
}

/// Whether the change is one that a user may look for in the list, although it is no news.
fn destroys(call: &Call, change: &Change) -> bool {
    !change.is_metadata
        && database::database_of(&change.path).is_none()
        && change.old_file().is_some()
        && change.blame != Blame::Possible
        && (change.after.is_none() || call.predicted.contains(&change.path))
}
