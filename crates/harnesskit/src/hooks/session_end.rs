//! Sums a session up at the end of each turn, and tidies up at its own end.

use std::process::ExitCode;
use std::time::Duration;

use harnesskit_audit::ledger;
use harnesskit_base::files::FileError;
use harnesskit_base::{debug, text};
use harnesskit_checks::notices;
use harnesskit_checks::reminder::{self, CodeEdit};
use harnesskit_hook::clients::handler::{self, ALL_CHECKS};
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_insights::sessions::history::{self, HistoryWriter};
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};

use super::{Answer, shell_edits, turn_end};
use crate::timeline::{self, background};

/// The time for summing up other sessions, which were killed.
const CATCH_UP: Duration = Duration::from_millis(50);

/// The `main` of `session-end`.
pub fn main() -> ExitCode {
    if let Some(store) = background::asked_for() {
        return background::work(&store);
    }
    let hook = Hook::on(
        Trigger::TurnEnd,
        "session-end",
        "Writes the session's summary, and keeps the list of failures.",
    );
    super::run(hook, |event, project| match event.trigger {
        Trigger::TurnEnd
            if handler::checks(project.environment()).as_deref() == Some(ALL_CHECKS) =>
        {
            Ok(turn_end::with_checks(hook, end_turn, event, project))
        }
        Trigger::TurnEnd => end_turn(event, project),
        Trigger::SessionEnd => close(event, project),
        _ => Ok(Reply::default()),
    })
}

fn end_turn(event: &HookEvent, project: &Project) -> Answer {
    // The checks' own hooks tell the user if this fails.
    if let Err(error) = shell_edits::catch_up(event, project, &project.config()) {
        debug!("edits by commands are not known: {error}");
    }
    let reply = timeline::session::end_turn(event, project, sum_up_turn(event, project)?);
    Ok(notices::deliver(project, &log::session_id(event), reply))
}

/// The client kills this after 1.5 s, so what matters most comes first.
fn close(event: &HookEvent, project: &Project) -> Answer {
    if log::file(project, &log::session_id(event)).is_file() {
        log::append(
            project,
            &Record::of_session(event, project, RecordKind::End, event.subject.as_deref()),
        )?;
    }
    let config = project.config();
    sum_up_session(event, project)?;
    history::prune(project, &config);
    state::prune(project);
    let reply = timeline::session::end_turn(event, project, Reply::default());
    timeline::session::tidy_up(project, &config);
    Ok(reply)
}

/// At a session's end nobody is listening, so nothing that is said only once is used up here.
fn sum_up_session(event: &HookEvent, project: &Project) -> Result<(), FileError> {
    let session = log::session_id(event);
    let log = log::file(project, &session);
    if !log.is_file() {
        return Ok(());
    }
    let mut writer = HistoryWriter::new(project)?;
    writer.sum_up(&log, |_| {});
    writer.catch_up(CATCH_UP);
    writer.finish()?;
    let _ = ledger::update(project, Some(&session));
    Ok(())
}

fn sum_up_turn(event: &HookEvent, project: &Project) -> Answer {
    let session = log::session_id(event);
    let config = project.config();
    let log = log::file(project, &session);
    if !log.is_file() {
        return Ok(Reply::default());
    }
    let mut writer = HistoryWriter::new(project)?;
    let mut edits = Vec::new();
    writer.note_turn(&log);
    writer.sum_up(&log, |record| {
        if let Some(edit) = CodeEdit::of(record) {
            edits.push(edit);
        }
    });
    writer.catch_up(CATCH_UP);
    let nudge = writer.take_nudge(&config);
    let mut faults = writer.finish()?;
    if let Err(fault) = ledger::update(project, Some(&session)) {
        faults.push(fault);
    }

    let mut reply = reminder::after(event, project, config.reminder(), &edits);
    for fault in &faults {
        reply = super::tell_user_once(reply, event, project, &super::unusable(project, fault));
    }
    if let Some(failure) = nudge
        && state::is_first(project, &session, "nudge")
    {
        let pattern = text::code(&failure.pattern, 100);
        let times = text::count(failure.occurrences as usize, "time");
        reply = reply.tell_user(&format!(
            "HarnessKit: {pattern} has come up {times}. `harnesskit insights` looks for a way to prevent it."
        ));
    }
    Ok(reply)
}
