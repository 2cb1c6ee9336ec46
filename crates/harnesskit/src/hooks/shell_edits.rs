//! Makes what commands have edited count as the file tools' edits do: in the log, and for the checks.

use std::time::Duration;

use chrono::SubsecRound;
use harnesskit_base::files::{FileError, spelling};
use harnesskit_base::{debug, text};
use harnesskit_checks::checker::{Job, may_check};
use harnesskit_checks::notices::{Audience, Notice};
use harnesskit_checks::result::{Cause, CheckKind};
use harnesskit_checks::round;
use harnesskit_hook::{HookEvent, Reply, Trigger};
use harnesskit_insights::record;
use harnesskit_project::config::Config;
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};
use harnesskit_timeline::{
    Access, CommandEdits, Edited, Error, PATIENCE, ProjectLocation, Timeline,
};

use crate::timeline;

/// How many of one call's files are logged and checked. A generator may write thousands.
const MAX_FILES: usize = 200;
/// How long a hook waits for another that is at this, which has less time.
const LOCK_PATIENCE: Duration = Duration::from_secs(6);

/// Takes in the session's commands that have ended since the last time. The hooks of one event run
/// side by side: the first does the work, and the others wait for it and find none left.
pub(super) fn catch_up(
    event: &HookEvent,
    project: &Project,
    config: &Config,
) -> Result<Reply, FileError> {
    let session = log::session_id(event);
    let file = state::folder(project, &session).join("commands.json");
    // Without a state folder there is no checkpoint to go by, and the user has been told so.
    if state::lock_file(&file).is_err() {
        return Ok(Reply::default());
    }
    let _lock = state::lock_within(&file, LOCK_PATIENCE)?;
    let mut causes = Vec::new();
    match take_edits(event, project, &session) {
        Ok(calls) => {
            for call in calls {
                debug!("a command has edited {} files", call.files.len());
                if call.has_more {
                    causes.push(format!("has edited over {MAX_FILES} files, and the rest are left out. Run `harnesskit lint` to check all."));
                }
                add_to_log(event, project, &call);
                round::defer(project, config, &session, &call.files)?;
            }
        }
        Err(cause) => causes.push(format!("may have edited files, but {cause}.")),
    }
    let mut reply = Reply::default();
    if Job::ALL.iter().any(|job| config.runs(job.switch())) {
        for cause in causes {
            let notice = Notice::new("a command", CheckKind::Lint, &Cause::Unseen(cause));
            reply = notice.tell(project, &session, reply, Audience::User);
        }
    }
    Ok(reply)
}

fn take_edits(
    event: &HookEvent,
    project: &Project,
    session: &str,
) -> Result<Vec<CommandEdits>, Error> {
    let home = ProjectLocation::of(project).home();
    if !harnesskit_timeline::may_have_edits(&home, session) {
        return Ok(Vec::new());
    }
    let Some(mut timeline) = Timeline::of(&home, Access::Write, PATIENCE)? else {
        return Ok(Vec::new());
    };
    match event.trigger {
        Trigger::AfterCall => timeline::close_if_open(&mut timeline, event, project)?,
        Trigger::TurnEnd => timeline.end_turn(session, event.has_background_jobs)?,
        _ => {}
    }
    let edits = timeline.take_edits(session, MAX_FILES, may_check)?;
    timeline.commit()?;
    Ok(edits)
}

/// The record has the time of the last write, so that it sorts before a test run on the same line.
fn add_to_log(event: &HookEvent, project: &Project, call: &CommandEdits) {
    let started = call.started.to_utc();
    let last_write = call.last_write.to_utc();
    for files in call.files.chunks(record::MAX_CHANGED) {
        let mut record = Record::of_session(event, project, RecordKind::Edit, None);
        record.time = last_write.trunc_subsecs(3);
        record.duration_ms = (last_write - started).num_milliseconds().try_into().ok();
        let name =
            |edited: &Edited| text::clip(&spelling::for_shell(project.short(&edited.path)), 200);
        record.changed = files.iter().map(name).collect();
        record.deleted = files.iter().filter(|edited| !edited.path.exists()).map(name).collect();
        // `session-log` tells the user about a log that cannot be written.
        let _ = log::append(project, &record);
    }
}
