//! Opens a call before it runs and closes it afterwards, with a look at the worktree each time.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_guard::effects::{Footprint, Reach};

use harnesskit_hook::{Edit, HookEvent, Reply, debug};
use harnesskit_project::config::{Config, Limit};
use harnesskit_project::files::{FileError, identity};
use harnesskit_project::snapshot::exact_path::ExactPath;
use harnesskit_project::{Project, moves};

use super::gaps::left_out;
use super::look::Look;
use super::prune::prune_store;
use super::store::{self, OpenCall, Phase, Store, now};
use super::take::{self, Limits};
use crate::system_facts::SystemFacts;
use crate::{record, state};

/// The client kills the guard after 20 s, and the hook after a call after 10.
pub(super) const BEFORE_CALL: Duration = Duration::from_secs(15);
const AFTER_CALL: Duration = Duration::from_secs(5);
/// How long a hook waits for another's look, which has the same deadline.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);
/// After this many stored bytes, the store's limit cannot wait for the session's end.
const PRUNE_AFTER: u64 = 20_000_000;
/// How many other worktrees get a checkpoint for one call. Each costs a `git status`.
const MAX_VISITED: usize = 8;

/// A call that the guard has let through.
pub(crate) struct Planned<'a> {
    /// The id that its snapshot has, or would get.
    pub(crate) id: String,
    pub(crate) footprint: &'a Footprint,
    pub(crate) is_asked: bool,
    pub(crate) is_predicted: bool,
    /// The reply already says that something cannot be saved.
    pub(crate) has_told_of_gap: bool,
    /// When the hook began.
    pub(crate) started: Instant,
}

/// Takes the checkpoint before a call that may write. What goes wrong is told, and stops no call.
pub(crate) fn before_call(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    facts: &SystemFacts,
    call: &Planned,
    mut reply: Reply,
) -> Reply {
    if call.footprint.reach == Reach::Nothing || config.limit(Limit::SnapshotMegabytes) == 0 {
        debug!("no checkpoint: the call only reads, or snapshots are off");
        return reply;
    }
    let session = record::session_id(event);
    let failed = |error: FileError| vec![format!("anything ({error})")];
    let own = Opening { event, call, facts, visits_from: None };
    let mut gaps = match take::top_of(facts, project) {
        None if call.footprint.reach == Reach::AnyFile => {
            vec![format!(
                "{}, which is too wide to be a project; start the session in the project's own folder",
                project.root.display()
            )]
        }
        top => {
            let top = top.unwrap_or_else(|| project.root.clone());
            own.open(project, config, &top, &mut reply).unwrap_or_else(failed)
        }
    };
    let visit = Opening { visits_from: Some(&project.root), ..own };
    for (at, top) in call.footprint.worktrees.iter().enumerate() {
        let host = Project::find(top);
        let lacking = match at < MAX_VISITED {
            true => visit.open(&host, &host.config(), top, &mut reply).unwrap_or_else(failed),
            false => vec!["anything (the call works in too many worktrees)".into()],
        };
        gaps.extend(lacking.iter().map(|gap| format!("{}: {gap}", project.name(top))));
    }
    for gap in gaps.iter().filter(|_| !call.has_told_of_gap) {
        debug!("no checkpoint of {gap}");
        // Told once for each cause, however the list of files changes.
        let cause = gap.rsplit_once(" (").map_or(gap.as_str(), |(_, cause)| cause);
        if state::is_first(project, &session, &format!("checkpoint {cause}")) {
            reply = reply.tell_user(&format!("HarnessKit has no checkpoint of {gap}. If a program destroys that, `harnesskit undo` cannot bring it back."));
        }
    }
    reply
}

/// A call that is about to be opened in one worktree's store.
#[derive(Clone, Copy)]
struct Opening<'a> {
    event: &'a HookEvent,
    call: &'a Planned<'a>,
    facts: &'a SystemFacts<'a>,
    /// The root of the session's project, if the store is another worktree's.
    visits_from: Option<&'a Path>,
}

impl Opening<'_> {
    /// Returns what the checkpoint lacks. `project` is the one at `top`.
    fn open(
        &self,
        project: &Project,
        config: &Config,
        top: &Path,
        reply: &mut Reply,
    ) -> Result<Vec<String>, FileError> {
        let Self { event, call, facts, .. } = *self;
        let session = record::session_id(event);
        let mut limits = Limits::new(project, config, call.started, BEFORE_CALL);
        let mut store = Store::create(top, limits.time_left().max(LOCK_PATIENCE))?;
        limits.are_new = std::mem::replace(&mut store.calls.limits, limits.digest) != limits.digest;
        if store.calls.latest_session != session || store.calls.roots[0].0 != project.root {
            [top, &project.root].into_iter().for_each(moves::note);
        }
        // A visitor must not hide the losses of the session that is at home here.
        if self.visits_from.is_none() {
            store.calls.latest_session.clone_from(&session);
        }
        store.calls.roots = [project.root.clone(), project.main_root().to_owned()].map(ExactPath);
        store.calls.expires = now().saturating_add(
            (config.limit(Limit::SnapshotDays).min(36_500) * 86_400_000_000_000).cast_signed(),
        );
        store.load()?;
        let mut look = Look { store, project, config, limits };
        let is_own = |other: &OpenCall| other.is_by(&session, event.agent_id.as_deref());
        look.close(None, |other| {
            (is_own(other) && other.phase == Phase::Running).then_some(Phase::Abandoned)
        })?;
        look.store.calls.identity = identity(top);
        let gap = match call.footprint.reach {
            Reach::AnyFile => look.scan(facts),
            _ => {
                look.save_files(&call.footprint.named);
                None
            }
        };
        let committed = look.store.commit();
        look.deliver(reply, &is_own, None, true);
        look.store.calls.open.push(self.open_call(project));
        if look.store.calls.unpruned
            > PRUNE_AFTER.min(config.limit(Limit::StoreMegabytes) * 100_000)
        {
            prune_store(&mut look.store, project, config);
        }
        look.store.save_calls(Some(&session))?;
        committed?;
        Ok(gap
            .map(|gap| format!("all of the project ({gap})"))
            .into_iter()
            .chain(left_out(&look.store))
            .collect())
    }

    fn open_call(&self, project: &Project) -> OpenCall {
        let Self { event, call, .. } = *self;
        let Footprint { reach, named, swept, copies, .. } = call.footprint;
        let exact = |path: &PathBuf| ExactPath(path.clone());
        OpenCall {
            id: call.id.clone(),
            client_id: event.call.id.clone(),
            session: record::session_id(event),
            agent: event.agent_id.clone(),
            visits_from: self.visits_from.map(|root| ExactPath(root.to_owned())),
            command: record::label(event, project),
            started: now(),
            is_file_tool: *reach == Reach::NamedFiles,
            is_exact_edit: event.call.edits().any(|(_, edit)| matches!(edit, Edit::Replace { .. })),
            was_asked: call.is_asked,
            is_predicted: call.is_predicted,
            named: named.iter().map(exact).collect(),
            creates: named
                .iter()
                .filter(|path| path.symlink_metadata().is_err())
                .map(exact)
                .collect(),
            swept: swept.iter().map(exact).collect(),
            copies: copies.iter().map(|(from, to)| (exact(from), exact(to))).collect(),
            ..OpenCall::default()
        }
    }
}

/// Runs `work` on each store in which the session has a call open, and tells the user if that fails.
fn in_stores(
    event: &HookEvent,
    project: &Project,
    patience: Duration,
    mut reply: Reply,
    work: impl Fn(&mut Look, &mut Reply) -> Result<(), FileError>,
) -> Reply {
    let (session, started) = (record::session_id(event), Instant::now());
    for folder in store::stores_of(&session) {
        let config = project.config();
        let attempt = Store::open(&folder, patience).and_then(|store| {
            let limits = Limits::new(project, &config, started, AFTER_CALL).in_store(&store);
            let mut look = Look { store, project, config: &config, limits };
            let outcome = work(&mut look, &mut reply).and_then(|()| look.store.commit());
            look.store.save_calls(Some(&session)).and(outcome)
        });
        match attempt {
            Err(error)
                if patience == LOCK_PATIENCE
                    && folder.exists()
                    && state::is_first(project, &session, "comparison") =>
            {
                reply = reply.tell_user(&format!(
                    "HarnessKit could not check whether this call lost any work: {error}"
                ));
            }
            Err(error) => debug!("no comparison: {error}"),
            Ok(()) => {}
        }
    }
    reply
}

/// Closes the call that has ended, and tells of any loss. `goes_on` says that it has left a command
/// running, and `only_looks` that it cannot have been opened.
pub(crate) fn after_call(
    event: &HookEvent,
    project: &Project,
    goes_on: bool,
    only_looks: bool,
    reply: Reply,
) -> Reply {
    // A call that only reads does not wait for another agent's look.
    let patience = if only_looks { Duration::from_millis(20) } else { LOCK_PATIENCE };
    in_stores(event, project, patience, reply, |look, reply| {
        let (session, label) = (record::session_id(event), record::label(event, project));
        let is_own = |call: &OpenCall| call.is_by(&session, event.agent_id.as_deref());
        let is_this = |call: &OpenCall| {
            matches!(call.phase, Phase::Running | Phase::Abandoned)
                && call.is_that_of(event, &session, &label)
        };
        let open = &look.store.calls.open;
        let finished = open.iter().rposition(is_this);
        let id = finished.map(|at| open[at].id.clone());
        if finished.is_some() || open.iter().any(|call| is_own(call) && call.is_active()) {
            look.store.load()?;
            look.close(finished, |call| match id.as_ref() == Some(&call.id) {
                true => Some(if goes_on { Phase::Background } else { Phase::Done }),
                false => (is_own(call) && call.phase == Phase::Running).then_some(Phase::Abandoned),
            })?;
        }
        look.deliver(reply, &is_own, id.as_deref(), true);
        Ok(())
    })
}

/// Closes the session's calls, so that what the user does next is put down to none of them.
pub(crate) fn turn_end(event: &HookEvent, project: &Project, reply: Reply) -> Reply {
    in_stores(event, project, LOCK_PATIENCE, reply, |look, reply| {
        let session = record::session_id(event);
        // A job, or a subagent's call, may outlast the turn.
        let stays = |call: &OpenCall| {
            event.has_background_jobs
                && call.is_active()
                && (call.phase == Phase::Background || call.agent.is_some())
        };
        look.store.load()?;
        look.close(None, |call| (call.session == session && !stays(call)).then_some(Phase::Done))?;
        // Words for the model would start another turn, so only the user hears of it now.
        look.deliver(reply, &|call| call.session == session, None, false);
        Ok(())
    })
}
