//! Finishes the steps whose last scan has passed over the committed files.
//!
//! To look at each file of a large worktree twice for every call would be felt. So the scan after a
//! call sees all that can be a loss, and leaves out edits in place of the files that git has. The
//! call stays on the list until the next full scan, and gets those edits by their time.

use std::path::Path;

use super::call::{Call, Phase};
use super::record::ScanOptions;
use crate::change::{Blame, Change};
use crate::error::Error;
use crate::scan::{Budget, Pace};
use crate::timeline::Timeline;

/// With fewer committed files than this, the full scan costs too little to put off.
pub(super) const MANY_COMMITTED: usize = 300;
/// How many paths of one step are noted as unsure.
const MAX_UNSURE: usize = 20;

impl Timeline {
    /// Makes the full scans that the ended calls which `is_wanted` accepts are waiting for.
    pub(crate) fn scan_for_ended(
        &mut self,
        is_wanted: impl Fn(&Call) -> bool,
    ) -> Result<(), Error> {
        let ended = self.state.calls.iter().filter(|call| is_wanted(call));
        for root in ended.flat_map(|call| call.unswept.clone()).collect::<Vec<_>>() {
            self.scan(&root, ScanOptions::full(self.budget(Pace::AfterCall)))?;
        }
        Ok(())
    }

    /// A later edit of a committed file may hide one that an ended call had made.
    pub(super) fn note_if_unsure(&mut self, root: &Path, change: &Change) {
        for call in self.state.calls.iter_mut().filter(|call| call.may_have_missed(root, change)) {
            let is_later = change.new_file().is_none_or(|file| file.stat.changed > call.scanned);
            if is_later && change.blame != Blame::Named && call.step.unsure.len() < MAX_UNSURE {
                call.step.unsure.push(change.path.clone());
                call.is_judged = false;
            }
        }
    }

    /// After a full scan of `root`, closes the calls that were waiting for nothing else.
    pub(super) fn close_swept(&mut self, root: &Path, budget: Budget) {
        for call in &mut self.state.calls {
            call.unswept.retain(|other| other != root);
        }
        let is_done = |call: &Call| call.phase == Phase::Ended && call.unswept.is_empty();
        while let Some(at) = self.state.calls.iter().position(is_done) {
            if !self.state.calls[at].is_judged {
                self.judge(at, budget);
            }
            let call = self.state.calls.remove(at);
            self.queue_for_checks(&call);
        }
    }
}
