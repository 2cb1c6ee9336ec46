//! Closes a call once it has run, or once the turn has ended, with another look at its worktrees.

use std::time::{Duration, Instant};

use harnesskit_hook::{HookEvent, Reply, debug};
use harnesskit_project::Project;
use harnesskit_project::files::FileError;

use super::before::LOCK_PATIENCE;
use super::look::Look;
use super::store::{self, OpenCall, Phase, Store};
use super::take::Limits;
use crate::{record, state};

/// The client kills the hook after 10 s.
const AFTER_CALL: Duration = Duration::from_secs(5);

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
