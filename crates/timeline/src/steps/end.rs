//! Ends calls: at their after-event, or once it is clear that none will come.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::process;

use super::call::{Call, Phase, Reach};
use super::record::ScanOptions;
use super::step::{Step, StepKind};
use super::{deferred, jobs};
use crate::error::Error;
use crate::id::Id;
use crate::scan::{Extent, Pace};
use crate::time::{DAY, Time};
use crate::timeline::Timeline;

/// A call that has been open for longer is taken to belong to a session that was killed.
const LONGEST_CALL: Duration = Duration::from_secs(30 * 60);
/// How many calls wait for an after-event that will hardly come.
const MAX_DORMANT: usize = 16;
/// A client's figure for how long a call ran leaves out the other hooks' time.
const DURATION_SLACK: Duration = Duration::from_secs(10);
/// With more files than this, a call that only reads has a job's worktree scanned only once per pause.
const MANY_FILES: usize = 3000;
const JOB_PAUSE: Duration = Duration::from_secs(30);

/// How an event names a call.
#[derive(Clone, Copy)]
pub struct CallRef<'a> {
    /// The id of its session.
    pub session: &'a str,
    /// That of the subagent which made it.
    pub agent: Option<&'a str>,
    /// The client's id for it. Where the client gives none, the command has to do.
    pub client_id: Option<&'a str>,
    /// Cut and masked, as when it began.
    pub command: &'a str,
}

/// What is known of a call when it returns.
pub struct CallEnd<'a> {
    /// Which call it is.
    pub call: CallRef<'a>,
    /// It only reads, so it was never opened.
    pub only_reads: bool,
    /// It has run a command.
    pub is_command: bool,
    /// It has left its command running.
    pub goes_on: bool,
    /// For how long it ran, without the wait for an approval.
    pub duration: Option<Duration>,
    /// The files that it has written, if it is a file tool.
    pub written: Vec<PathBuf>,
    /// The root of its session's project.
    pub project: &'a Path,
    /// The top of that worktree.
    pub worktree: &'a Path,
}

/// Why the user has cut a turn short.
#[derive(Clone, Copy, PartialEq)]
pub enum Interrupt {
    /// By refusing a call, which therefore never ran.
    Refused,
    /// By stopping it.
    Stopped,
}

/// What becomes of a call once it has been judged.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Transition {
    /// It is over, and is known to have ended just now.
    End,
    /// It is over, but may have ended long ago.
    Drop,
    /// It may be over, and its after-event may still come.
    Sleep,
    /// Its command goes on in the background, with a new step.
    GoOn,
    /// It stays as it is.
    Stay,
}

impl CallRef<'_> {
    fn is(&self, call: &Call) -> bool {
        match (&call.client_id, self.client_id) {
            (Some(known), Some(id)) => known == id && call.step.is_in_session(self.session),
            _ => call.step.is_by(self.session, self.agent) && call.step.command == self.command,
        }
    }
}

impl Timeline {
    /// Whether the call has begun, and has not returned.
    pub fn is_open(&self, call: &CallRef) -> bool {
        self.state.calls.iter().any(|open| open.may_return() && call.is(open))
    }

    /// Closes the call that has returned.
    pub fn end_call(&mut self, end: &CallEnd) -> Result<(), Error> {
        let CallRef { session, agent, .. } = end.call;
        self.act_for(session);
        let known =
            self.state.calls.iter().rposition(|call| call.may_return() && end.call.is(call));
        let at = known.or_else(|| self.open_in_hindsight(end));
        let mut named = BTreeSet::new();
        let mut extent = Extent::Full;
        let mut ending = None;
        if let Some(at) = at {
            let call = &mut self.state.calls[at];
            call.phase = Phase::Running;
            call.has_returned = true;
            call.ran_since = end.duration.map(|duration| Time::now() - duration - DURATION_SLACK);
            ending = Some(call.step.time);
            named.clone_from(&call.named);
            self.add_vanished_worktrees(at);
            extent = self.extent_after(at, end.goes_on);
        }
        let budget = self.budget(Pace::AfterCall);
        let can_wait = |call: &Call| {
            end.only_reads && call.files > MANY_FILES && !call.scanned.is_older_than(JOB_PAUSE)
        };
        self.settle(ScanOptions { budget, named: &named, extent, ending }, |call| {
            match call.phase {
                _ if Some(call.step.time) == ending => {
                    Some(if end.goes_on { Transition::GoOn } else { Transition::End })
                }
                _ if !call.step.is_by(session, agent) => None,
                Phase::Running => Some(Transition::Sleep),
                Phase::Background if !can_wait(call) => Some(Transition::GoOn),
                Phase::Background | Phase::Dormant | Phase::Ended => None,
            }
        })
    }

    /// How much has to be looked at when the call at this place in the list returns.
    fn extent_after(&mut self, at: usize, goes_on: bool) -> Extent {
        let call = &self.state.calls[at];
        if call.is_file_tool {
            return Extent::Named;
        }
        let roots: Vec<PathBuf> = call.all_roots().cloned().collect();
        let committed: usize = roots.iter().map(|root| self.tree(root).committed_count()).sum();
        if committed > deferred::MANY_COMMITTED && !goes_on { Extent::Quick } else { Extent::Full }
    }

    /// Opens a call whose beginning is not on record, so that it still gets its changes.
    fn open_in_hindsight(&mut self, end: &CallEnd) -> Option<usize> {
        let session = end.call.session;
        // The hook before it has left its mark, but could write nothing else.
        let was_forgotten =
            self.has_lost_state || (!self.state.waits_for(session) && self.is_marked_by(session));
        let is_file_tool = !end.written.is_empty();
        let is_watched = self.tree(end.worktree).root.table.is_some();
        let is_wanted = was_forgotten && (is_file_tool || end.is_command);
        if end.only_reads || !is_watched || !is_wanted {
            return None;
        }
        let named: BTreeSet<PathBuf> = end.written.iter().cloned().collect();
        let mut call = Call {
            step: Step {
                id: Id::fresh(),
                session: Some(session.to_owned()),
                agent: end.call.agent.map(str::to_owned),
                command: end.call.command.to_owned(),
                project: end.project.to_owned(),
                worktree: end.worktree.to_owned(),
                ..Step::default()
            },
            roots: vec![end.worktree.to_owned()],
            is_file_tool,
            is_unsure: true,
            ..Call::default()
        };
        if is_file_tool {
            call.reach = Reach::Within(named.clone());
            call.named = named;
        } else {
            call.roots.push(self.state.git_dir.clone());
        }
        self.open_call(call, None);
        Some(self.state.calls.len() - 1)
    }

    fn is_marked_by(&self, session: &str) -> bool {
        crate::store::location::stores_waiting_for(session)
            .iter()
            .any(|folder| folder == self.folder())
    }

    /// A worktree inside the call's own may have been too large to scan with it, and be gone now.
    fn add_vanished_worktrees(&mut self, at: usize) {
        let call = &self.state.calls[at];
        if call.is_file_tool || !call.roots.contains(&call.step.worktree) {
            return;
        }
        let nested = self.tree(&call.step.worktree.clone()).worktrees();
        let call = &mut self.state.calls[at];
        for top in nested {
            if !top.exists() && !call.all_roots().any(|root| *root == top) {
                call.nested_roots.push(top);
            }
        }
    }

    /// Closes the session's calls, so that what the user does next is put down to none of them.
    /// Where the client `has_jobs`, a job and a subagent's call outlast the turn.
    pub fn end_turn(&mut self, session: &str, has_jobs: bool) -> Result<(), Error> {
        self.act_for(session);
        self.settle(ScanOptions::full(self.budget(Pace::AfterCall)), |call| match call.phase {
            _ if !call.step.is_in_session(session) => None,
            Phase::Background if has_jobs => Some(Transition::GoOn),
            Phase::Running if has_jobs && call.step.agent.is_some() => None,
            _ => Some(Transition::Drop),
        })
    }

    /// Closes the calls that a prompt or an interrupt shows to be over. Jobs go on.
    pub fn interrupt(&mut self, session: &str, why: Option<Interrupt>) -> Result<(), Error> {
        self.act_for(session);
        let is_own = |call: &Call| call.step.is_in_session(session);
        let is_running = |call: &Call| is_own(call) && call.phase == Phase::Running;
        let is_only_one = self.state.calls.iter().filter(|call| is_running(call)).count() == 1;
        if why == Some(Interrupt::Refused) && is_only_one {
            self.state.calls.retain(|call| !is_running(call));
        }
        for call in self.state.calls.iter_mut().filter(|call| is_running(call)) {
            // What is stopped has been running.
            call.has_returned |= why == Some(Interrupt::Stopped) && call.step.agent.is_none();
        }
        self.settle(ScanOptions::full(self.budget(Pace::AfterCall)), |call| match call.phase {
            _ if !is_own(call) => None,
            Phase::Background => Some(Transition::GoOn),
            // A subagent may be at work in the background.
            Phase::Running if call.step.agent.is_some() => why.map(|_| Transition::Sleep),
            Phase::Running if why == Some(Interrupt::Stopped) => Some(Transition::End),
            Phase::Running => Some(Transition::Sleep),
            Phase::Dormant | Phase::Ended => None,
        })
    }

    /// Scans the roots that `is_wanted` accepts and those of all open calls, which stay open.
    pub fn catch_up(&mut self, is_wanted: impl Fn(&Path) -> bool) -> Result<(), Error> {
        let options = ScanOptions::full(self.budget(Pace::AfterCall));
        self.settle(options, |call| call.is_active().then_some(Transition::Stay))?;
        self.scan_for_ended(|_| true)?;
        let roots = self.roots().into_iter().filter(|root| root.watched_since.is_some());
        let (git_dirs, worktrees): (Vec<_>, Vec<_>) = roots.partition(|root| root.is_git_dir);
        let mut vanished = None;
        for root in worktrees.iter().filter(|root| is_wanted(&root.path)) {
            let outside = self.scan(&root.path, options)?;
            if root.path == self.home() && !root.path.exists() {
                vanished = outside;
            }
        }
        if worktrees.iter().any(|root| is_wanted(&root.path)) {
            for root in &git_dirs {
                if let Some(repository) = self.scan(&root.path, options)?
                    && let Some(project) = &mut vanished
                {
                    project.deltas.extend(repository.deltas);
                }
            }
        }
        if let Some(step) = vanished {
            self.judge_vanished(step);
        }
        Ok(())
    }

    /// Scans for the calls for which `next` has a transition, and for those that are overdue. Then
    /// judges each, and makes its transition.
    pub(crate) fn settle(
        &mut self,
        options: ScanOptions,
        next: impl Fn(&Call) -> Option<Transition>,
    ) -> Result<(), Error> {
        let mut due: Vec<(Time, Transition)> = Vec::new();
        let mut roots: Vec<PathBuf> = Vec::new();
        for call in &self.state.calls {
            let Some(transition) = transition_of(call, options.ending, &next) else { continue };
            due.push((call.step.time, transition));
            if call.is_active() {
                roots.extend(call.all_roots().cloned());
            }
        }
        let extent = if due.len() == 1 { options.extent } else { Extent::Full };
        let options = ScanOptions { extent, ..options };
        let scanned = Time::now();
        for root in &roots {
            self.scan(root, options)?;
        }
        // The call at hand comes first, since a loss is best told as its own.
        due.sort_by_key(|(time, _)| std::cmp::Reverse((Some(*time) == options.ending, *time)));
        for (time, transition) in due {
            let Some(at) = self.state.calls.iter().position(|call| call.step.time == time) else {
                continue;
            };
            if self.state.calls[at].is_active() {
                self.refresh_loose(at, options.budget);
                self.state.calls[at].step.has_ended =
                    transition == Transition::End || Some(time) == options.ending;
                self.judge(at, options.budget);
            }
            self.state.calls[at].scanned = scanned;
            self.advance(at, transition, extent);
        }
        self.drop_surplus_dormant();
        Ok(())
    }

    fn advance(&mut self, at: usize, next: Transition, extent: Extent) {
        let call = &mut self.state.calls[at];
        self.touched_sessions.extend(call.step.session.clone());
        match next {
            Transition::End if extent == Extent::Quick => {
                let unswept = call.all_roots().filter(|root| {
                    self.trees.get(*root).is_some_and(|tree| tree.committed_count() > 0)
                });
                call.unswept = unswept.cloned().collect();
                call.phase = Phase::Ended;
                if call.unswept.is_empty() {
                    self.advance(at, next, Extent::Full);
                }
            }
            Transition::End | Transition::Drop => {
                let call = self.state.calls.remove(at);
                self.queue_for_checks(&call);
            }
            Transition::Sleep => call.phase = Phase::Dormant,
            Transition::Stay => {}
            Transition::GoOn => {
                if call.phase != Phase::Background {
                    call.phase = Phase::Background;
                    call.processes = jobs::started_since(call.step.time, &call.step.worktree);
                }
                if !call.step.deltas.is_empty() {
                    let call = call.clone();
                    self.queue_for_checks(&call);
                    self.begin_next_step(at);
                }
            }
        }
    }

    /// Gives an open call a new step, so that the last one stays as it is.
    pub(crate) fn begin_next_step(&mut self, at: usize) {
        let time = self.store.next_time();
        let Step { kind, session, agent, command, project, worktree, purpose, .. } =
            std::mem::take(&mut self.state.calls[at].step);
        let turn = session.as_ref().and_then(|id| self.state.sessions.get(id)?.turn.clone());
        let call = &mut self.state.calls[at];
        call.heard.clear();
        call.step = Step {
            id: Id::fresh(),
            time,
            kind,
            session,
            agent,
            turn,
            command,
            project,
            worktree,
            purpose,
            ..Step::default()
        };
    }

    fn drop_surplus_dormant(&mut self) {
        let dormant = self.state.calls.iter().filter(|call| call.phase == Phase::Dormant).count();
        let oldest = self.state.calls.extract_if(.., |call| call.phase == Phase::Dormant);
        for call in oldest.take(dormant.saturating_sub(MAX_DORMANT)) {
            self.touched_sessions.extend(call.step.session);
        }
    }
}

/// What `next` says becomes of the call, unless that has ended already or is overdue. The call
/// that is `ending` has just shown a sign of life.
fn transition_of(
    call: &Call,
    ending: Option<Time>,
    next: impl Fn(&Call) -> Option<Transition>,
) -> Option<Transition> {
    if call.phase == Phase::Ended {
        return call.scanned.is_older_than(DAY).then_some(Transition::Drop);
    }
    match overdue(call) {
        Some(transition) if Some(call.step.time) != ending => Some(transition),
        _ => next(call),
    }
}

/// What becomes of a call that shows no more sign of life, whoever's it is.
fn overdue(call: &Call) -> Option<Transition> {
    let is_orphan = call.client_process.and_then(process::is_running) == Some(false);
    // An undo holds the lock for all its time, so one that is found open was killed.
    let is_undo = call.step.kind == StepKind::Undo;
    if is_undo || call.scanned.is_older_than(DAY) || jobs::have_ended(&call.processes) || is_orphan
    {
        Some(Transition::Drop)
    } else if call.phase == Phase::Running
        && call.step.kind == StepKind::Call
        && call.step.time.is_older_than(LONGEST_CALL)
    {
        Some(Transition::Sleep)
    } else {
        None
    }
}
