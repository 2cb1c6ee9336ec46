//! Keeps track of which steps have been taken back, and of the models that have yet to hear of it.

use std::collections::BTreeMap;

use super::call::Phase;
use super::step::{Step, Turn};
use crate::change::Change;
use crate::time::Time;
use crate::timeline::Timeline;

/// How many undos one session waits to hear of.
const MAX_UNHEARD: usize = 64;

/// What the user's undos have changed since a session's last prompt.
pub struct WentBack {
    /// Their commands, the earliest first.
    pub commands: Vec<String>,
    /// The turns of which they have taken something back for good.
    pub turns: Vec<Turn>,
    /// The files that differ in the end.
    pub files: Vec<Change>,
}

impl Timeline {
    /// Notes that the undo at this time has taken back these steps, the latest first. To take an
    /// undo back is to make its steps again.
    pub(crate) fn note_undone(&mut self, undo: Time, steps: &[Step]) {
        let mut meant: BTreeMap<Time, bool> = BTreeMap::new();
        for step in steps {
            meant.extend(&step.marked);
            meant.insert(step.time, true);
        }
        let mut marked = BTreeMap::new();
        for (time, is_undone) in meant {
            let Some(step) = self.store.record_at::<Step>(time) else { continue };
            if step.is_undone != is_undone {
                marked.insert(time, step.is_undone);
                Step { is_undone, ..step }.write(&mut self.store);
            }
            // If its call is still open, what that does from here on is another step.
            if let Some(at) = self.state.calls.iter().position(|call| call.step.time == time) {
                self.begin_next_step(at);
            }
        }
        for session in self.state.sessions.values_mut() {
            session.notices.retain(|notice| !marked.contains_key(&notice.step));
        }
        if let Some(undo) = self.store.record_at::<Step>(undo) {
            Step { marked, ..undo }.write(&mut self.store);
        }
    }

    /// Queues the undo for the sessions in its worktree to hear of, but for one whose model has run it.
    pub(crate) fn announce(&mut self, undo: &Step, taken_back: &[Step]) {
        for (id, session) in &mut self.state.sessions {
            let is_own = |step: &Step| step.session.as_ref() == Some(id);
            let has_run_it = self.state.calls.iter().any(|call| {
                call.phase == Phase::Running
                    && is_own(&call.step)
                    && (call.step.says("undo") || call.step.says("redo"))
            });
            if (session.worktree == undo.worktree || taken_back.iter().any(is_own)) && !has_run_it {
                let unheard = &mut session.unheard_undos;
                unheard.push(undo.time);
                unheard.drain(..unheard.len().saturating_sub(MAX_UNHEARD));
            }
        }
    }

    /// What the session's model has yet to hear of the user's undos. It counts as told.
    pub fn take_undos(&mut self, session: &str) -> Option<WentBack> {
        let times = std::mem::take(&mut self.state.sessions.get_mut(session)?.unheard_undos);
        let undos: Vec<Step> =
            times.into_iter().filter_map(|time| self.store.record_at(time)).collect();
        let files = self.work_of(&undos).files;
        if files.is_empty() {
            return None;
        }
        let taken_back = undos.iter().flat_map(|undo| undo.marked.keys());
        let steps = taken_back.filter_map(|time| self.store.record_at::<Step>(*time));
        let undone: Vec<Step> = steps.filter(|step| step.is_undone).collect();
        let commands = undos.into_iter().map(|undo| undo.command).collect();
        Some(WentBack { commands, turns: self.turns_of(&undone), files })
    }
}
