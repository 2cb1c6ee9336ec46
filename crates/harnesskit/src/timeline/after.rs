//! Closes a call once it has run, and tells of any work that it has destroyed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::debug;
use harnesskit_effects::facts::Facts;
use harnesskit_hook::{HookEvent, Reply, Trigger};
use harnesskit_insights::record;
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};
use harnesskit_timeline::{
    Access, CallEnd, CallRef, Error, Notice, PATIENCE, ProjectLocation, Recipient, Timeline,
    stores_waiting_for,
};

use super::background;
use super::words::{self, Message};
use crate::system::facts::SystemFacts;

/// A call that only reads does not wait for another agent's scan.
const READER_PATIENCE: Duration = Duration::from_millis(20);

/// `call` is the call's record for the log.
pub(crate) fn after_call(
    event: &HookEvent,
    project: &Project,
    call: &Record,
    only_reads: bool,
) -> Reply {
    let patience = if only_reads { READER_PATIENCE } else { PATIENCE };
    let session = log::session_id(event);
    in_waiting_stores(event, project, patience, Reply::default(), |timeline| {
        close(timeline, event, project, call, only_reads)?;
        Ok(timeline.take_notices(&session, Recipient::agent(event.agent_id.as_deref())))
    })
}

/// For a hook that runs beside `session-log`, and needs the call's step. Its notice stays for that hook.
pub(crate) fn close_if_open(
    timeline: &mut Timeline,
    event: &HookEvent,
    project: &Project,
) -> Result<(), Error> {
    let session = log::session_id(event);
    let label = record::label(event, project);
    if !timeline.is_open(&call_ref(event, &session, &label)) {
        return Ok(());
    }
    let call = record::of_call(event, project, RecordKind::Tool);
    // A call is opened only if it may write.
    let only_reads = false;
    close(timeline, event, project, &call, only_reads)
}

fn call_ref<'a>(event: &'a HookEvent, session: &'a str, command: &'a str) -> CallRef<'a> {
    CallRef {
        session,
        agent: event.agent_id.as_deref(),
        client_id: event.call.id.as_deref(),
        command,
    }
}

/// Whether the line starts a job in the background.
fn leaves_job(line: &str) -> bool {
    line.contains('&') && harnesskit_shell::split(line).iter().any(|(_, after)| *after == "&")
}

fn close(
    timeline: &mut Timeline,
    event: &HookEvent,
    project: &Project,
    call: &Record,
    only_reads: bool,
) -> Result<(), Error> {
    let session = log::session_id(event);
    let label = record::label(event, project);
    let facts = SystemFacts::of_files(project);
    let written: Vec<PathBuf> =
        event.call.edits().map(|(path, _)| facts.real(&project.cwd.join(path))).collect();
    timeline.end_call(&CallEnd {
        call: call_ref(event, &session, &label),
        only_reads,
        is_command: event.call.command().is_some(),
        goes_on: call.background || event.call.command().is_some_and(leaves_job),
        duration: event.outcome.duration_ms.map(Duration::from_millis),
        written,
        project: &project.root,
        worktree: &ProjectLocation::of(project).top,
    })
}

/// Has `work` done in each store that waits to hear from the session, and tells what it finds.
pub(super) fn in_waiting_stores(
    event: &HookEvent,
    project: &Project,
    patience: Duration,
    mut reply: Reply,
    work: impl Fn(&mut Timeline) -> Result<Vec<Notice>, Error>,
) -> Reply {
    let session = log::session_id(event);
    for folder in stores_waiting_for(&session) {
        match open_and_work(&folder, patience, &work) {
            Ok(Some((notices, mut timeline))) => {
                let committed = timeline.commit();
                for message in messages(event, project, &notices, &committed) {
                    reply = message.add_to(reply, event);
                }
                if committed.is_ok() {
                    background::release(timeline);
                }
            }
            Ok(None) => {}
            Err(error) if patience == READER_PATIENCE => debug!("no comparison: {error}"),
            Err(error) => {
                reply = reply.tell_user(&format!(
                    "HarnessKit could not check whether this call lost any work: {error}"
                ));
            }
        }
    }
    reply
}

/// `None` if the store is gone.
fn open_and_work(
    folder: &Path,
    patience: Duration,
    work: impl Fn(&mut Timeline) -> Result<Vec<Notice>, Error>,
) -> Result<Option<(Vec<Notice>, Timeline)>, Error> {
    let Some(mut timeline) = Timeline::open(folder, Access::Write, patience)? else {
        return Ok(None);
    };
    let notices = work(&mut timeline)?;
    Ok(Some((notices, timeline)))
}

/// The words for the notices. `committed` says whether their steps are on record.
pub(super) fn messages(
    event: &HookEvent,
    project: &Project,
    notices: &[Notice],
    committed: &Result<(), Error>,
) -> Vec<Message> {
    let mut messages = Vec::new();
    for notice in notices {
        let is_at_hand =
            event.trigger == Trigger::AfterCall && notice.command == record::label(event, project);
        let mut message = words::loss(notice, is_at_hand);
        if let Err(error) = committed {
            // Until it is stored, each scan finds the same loss again.
            let loss = format!("unstored {:?}", notice.step.lost);
            if !state::is_first(project, &log::session_id(event), &loss) {
                continue;
            }
            message.text += &format!(" That is not on record yet, since {error}: mend that first.");
        }
        messages.push(message);
    }
    messages
}
