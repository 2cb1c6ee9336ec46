//! Sums a session up at the end of each turn, and tidies up at its own end.

use std::process::ExitCode;
use std::time::Duration;

use harnesskit_hook::{Event, Hook, Reply};
use harnesskit_insights::audit::ledger;
use harnesskit_insights::history::{self, Keeper};
use harnesskit_project::log::{self, Kind};
use harnesskit_project::{Project, records, snapshot, text};

use super::{Answer, reminder};
use crate::checks::state;
use crate::record;

const CATCH_UP: Duration = Duration::from_millis(50);

pub fn main() -> ExitCode {
    let hook = Hook::new(
        "session-end",
        "Stop",
        "Writes the session's summary, and keeps the list of failures.",
    );
    super::run(hook, |event, project| match event.name().as_deref() {
        None | Some("Stop") => sum_up(event, project, true),
        Some("SessionEnd") => close(event, project),
        Some(_) => Ok(Reply::default()),
    })
}

/// The client kills this after 1.5 s, so what matters most comes first.
fn close(event: &Event, project: &Project) -> Answer {
    if log::file(project, &record::session_id(event)).is_file() {
        log::append(project, &record::of_session(event, project, Kind::End, event.cause()))?;
    }
    let (reply, config) = (sum_up(event, project, false)?, project.config());
    history::prune(project, &config);
    state::prune(project);
    snapshot::sweep(project, &config);
    Ok(reply)
}

/// At a session's end nobody is listening, so nothing that is said only once is used up then.
fn sum_up(event: &Event, project: &Project, is_heard: bool) -> Answer {
    let (session, config) = (record::session_id(event), project.config());
    let log = log::file(project, &session);
    if !log.is_file() {
        return Ok(Reply::default());
    }
    let (mut keeper, mut edits) = (Keeper::new(project)?, Vec::new());
    if is_heard {
        keeper.note_turn(&log);
    }
    keeper.sum_up(&log, |record| {
        edits.extend(record.files().find(|it| records::is_code(it.as_ref())).map(|_| record.time))
    });
    keeper.catch_up(CATCH_UP);
    let nudge = is_heard.then(|| keeper.take_nudge(&config)).flatten();
    let mut faults = keeper.finish()?;
    faults.extend(ledger::keep_up(project, Some(&session)).err());
    if !is_heard {
        return Ok(Reply::default());
    }
    let nudge = nudge.filter(|_| state::is_first(project, &session, "nudge")).map(|failure| {
        let (pattern, times) = (text::code(&failure.pattern, 100), text::count(failure.occurrences as usize, "time"));
        format!("HarnessKit: {pattern} has come up {times}. `harnesskit insights` looks for a way to prevent it.")
    });
    let faults = faults
        .iter()
        .map(|fault| super::unusable(project, fault))
        .filter(|it| state::is_first(project, &session, it));
    let reply = reminder::after(event, project, config.reminder(), &edits);
    Ok(faults.chain(nudge).fold(reply, |reply, notice| reply.tell_user(&notice)))
}
