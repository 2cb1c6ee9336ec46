//! Moves the open calls on to their next phase, and tells their notices.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use harnesskit_hook::Reply;
use harnesskit_project::files::FileError;

use super::look::Look;
use super::store::{OpenCall, Phase, Window, now};
use super::take::has_passed;
use super::{jobs, loss};

/// A call that has been open for longer belongs to a session that was killed.
const LONGEST_CALL: Duration = Duration::from_secs(30 * 60);
const LONGEST_JOB: Duration = Duration::from_secs(24 * 3600);
/// How many calls without an after-event, and how many finished ones, are remembered.
const MAX_REMEMBERED: usize = 64;

impl Look<'_> {
    /// Compares on behalf of all active calls and the one that has `finished`. Then `next_phase` says
    /// what becomes of each call, if anything.
    pub(super) fn close(
        &mut self,
        finished: Option<usize>,
        next_phase: impl Fn(&OpenCall) -> Option<Phase>,
    ) -> Result<(), FileError> {
        let calls = &mut self.store.calls;
        let lifetime = |call: &OpenCall| {
            if call.phase == Phase::Background { LONGEST_JOB } else { LONGEST_CALL }
        };
        let others = (0..calls.open.len())
            .rev()
            .filter(|at| calls.open[*at].is_active() && Some(*at) != finished);
        let suspects: Vec<usize> = finished.into_iter().chain(others).collect();
        let known: BTreeSet<PathBuf> = match suspects.iter().any(|at| calls.open[*at].is_predicted)
        {
            true => self
                .store
                .state
                .files
                .iter()
                .filter(|(_, saved)| saved.left_out.is_none())
                .map(|(path, _)| path.clone())
                .collect(),
            false => BTreeSet::new(),
        };
        let end = now();
        // A job that has ended by now is a suspect for the last time.
        let ended: Vec<bool> =
            self.store.calls.open.iter().map(|call| jobs::have_ended(&call.processes)).collect();
        // After a rename, the project's files have not gone, but are elsewhere.
        let is_moved = !suspects.is_empty() && loss::is_project_moved(&self.store.calls);
        if !is_moved {
            self.compare(&suspects, finished.is_some())?;
        }
        let (calls, has_repo) = (&mut self.store.calls, !self.store.state.repos.is_empty());
        for (at, call) in calls.open.iter_mut().enumerate() {
            call.has_returned |= Some(at) == finished;
            let is_stale = is_moved
                || ended[at]
                || (has_passed(call.started, lifetime(call)) && Some(at) != finished);
            let Some(phase) = is_stale.then_some(Phase::Done).or_else(|| next_phase(call)) else {
                continue;
            };
            if suspects.contains(&at) && phase != Phase::Background {
                if call.is_predicted {
                    loss::settle_prediction(
                        call,
                        |path| known.contains(path),
                        has_repo,
                        Some(at) == finished,
                    )?;
                }
                if Some(at) == finished && !call.is_file_tool {
                    calls.finished.drain(..calls.finished.len().saturating_sub(MAX_REMEMBERED - 1));
                    calls.finished.push(Window {
                        start: call.started,
                        end,
                        author: call.author(true),
                    });
                }
            }
            if phase == Phase::Background {
                call.processes = jobs::started_since(call.started, &calls.top);
            }
            call.phase = phase;
            if has_passed(call.started, LONGEST_JOB)
                || (phase == Phase::Done && call.may_be_refused())
            {
                call.notices.clear();
            }
        }
        let inactive = calls.open.iter().filter(|call| !call.is_active()).count();
        let surplus = inactive.saturating_sub(MAX_REMEMBERED);
        calls.open.extract_if(.., |call| !call.is_active()).take(surplus).for_each(drop);
        Ok(())
    }

    /// Tells the notices of the calls that `is_own` accepts. `at_hand` is the id of the one that has just ended.
    pub(super) fn deliver(
        &mut self,
        reply: &mut Reply,
        is_own: &dyn Fn(&OpenCall) -> bool,
        at_hand: Option<&str>,
        for_model: bool,
    ) {
        let mut told = BTreeSet::new();
        // The latest call first, since a loss is best told as that of the call at hand.
        for call in self
            .store
            .calls
            .open
            .iter_mut()
            .rev()
            .filter(|call| is_own(call) && !call.may_be_refused())
        {
            for notice in std::mem::take(&mut call.notices)
                .iter()
                .filter(|notice| told.insert(notice.snapshot.clone()))
            {
                *reply = loss::tell(
                    std::mem::take(reply),
                    notice,
                    call,
                    at_hand == Some(&call.id),
                    for_model,
                );
            }
        }
    }
}
