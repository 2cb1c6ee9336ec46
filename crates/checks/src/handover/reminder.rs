//! What is said at the end of a turn that changed code: that its tests fail, or that it has left no note.

use std::path::Path;

use chrono::{DateTime, TimeDelta, Utc};
use harnesskit_base::files;
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_project::config::Reminder;
use harnesskit_project::log::{self, Failing, Record};
use harnesskit_project::progress::{self, PROGRESS};
use harnesskit_project::{Project, state};
use serde::{Deserialize, Serialize};

/// The disk's clock runs behind the system's by up to this.
const CLOCK_LAG: TimeDelta = TimeDelta::milliseconds(10);

/// One call that has changed code.
pub struct CodeEdit {
    /// Notes that are newer than this are about it.
    started: DateTime<Utc>,
    wrote_notes: bool,
}

impl CodeEdit {
    /// `None` if the record is of no such call.
    pub fn of(record: &Record) -> Option<Self> {
        if !record.files().any(|file| progress::is_code(file.as_ref())) {
            return None;
        }
        let wrote_notes = record.files().any(|file| Path::new(file) == Path::new(PROGRESS));
        Some(Self { started: start_of_command(record).unwrap_or(record.time), wrote_notes })
    }
}

/// A command may write the note first and the code after it. `None` for a file tool, which writes one file.
fn start_of_command(record: &Record) -> Option<DateTime<Utc>> {
    if record.edited().is_some() {
        return None;
    }
    let took = TimeDelta::try_milliseconds(record.duration_ms?.try_into().ok()?)?;
    record.time.checked_sub_signed(took + CLOCK_LAG)
}

/// What is kept from one turn's end to the next.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct ReminderState {
    /// How many of the session's edits have been dealt with.
    edits: usize,
    /// The session has been reminded of its notes.
    has_reminded: bool,
    /// How many edits there were when this turn began, and when it last tried to end.
    edits_before_turn: usize,
    edits_at_last_end: usize,
    /// The user has heard of the tests that had failed by this time.
    tests_told: DateTime<Utc>,
}

/// What the model has to do before it stops, and what the user is told.
#[derive(Default)]
struct Messages {
    demands: Vec<String>,
    notices: Vec<String>,
}

/// The reply at the end of a turn. `edits` holds all of the session's edits to code.
pub fn after(event: &HookEvent, project: &Project, level: Reminder, edits: &[CodeEdit]) -> Reply {
    if edits.is_empty() {
        return Reply::default();
    }
    let file = state::folder(project, &log::session_id(event)).join("reminder.json");
    // If it cannot remember having held the session back, it never does.
    let Ok(messages) = state::update(&file, |state| decide(event, project, level, edits, state))
    else {
        return Reply::default();
    };
    let mut reply = if messages.demands.is_empty() {
        Reply::default()
    } else {
        Reply::block(messages.demands.join("\n"))
    };
    for notice in &messages.notices {
        reply = reply.tell_user(notice);
    }
    reply
}

fn decide(
    event: &HookEvent,
    project: &Project,
    level: Reminder,
    edits: &[CodeEdit],
    state: &mut ReminderState,
) -> Messages {
    if !event.was_held_back {
        state.edits_before_turn = state.edits_at_last_end;
    }
    state.edits_at_last_end = edits.len();
    let of_turn = edits.get(state.edits_before_turn..).unwrap_or_default();
    let mut messages = Messages::default();
    about_tests(event, project, level, of_turn, state, &mut messages);
    about_notes(event, project, level, edits, state, &mut messages);
    messages
}

fn about_tests(
    event: &HookEvent,
    project: &Project,
    level: Reminder,
    edits: &[CodeEdit],
    state: &mut ReminderState,
    messages: &mut Messages,
) {
    let told_until = std::mem::replace(&mut state.tests_told, Utc::now());
    if edits.is_empty() {
        return;
    }
    let record = log::test_record(project, &project.root);
    let session = log::session_id(event);
    let mut failing = record.failing();
    failing.retain(|test| test.latest.session_id == session && test.latest.time > told_until);
    let (Some(what), Some(last)) = (Failing::describe(&failing), failing.last()) else { return };
    let mut later = record.runs().filter(|(run, _)| run.time > last.latest.time).peekable();
    let how = if later.peek().is_none() {
        "its last test run failed"
    } else {
        "tests have not passed since they failed"
    };
    let is_stale = edits.iter().any(|edit| edit.started > last.latest.time)
        && !later.any(|(_, run)| last.is_in(run));
    let since =
        if is_stale { " Code has changed since, and the tests have not run again." } else { "" };
    let notice = format!("HarnessKit: this turn changed code, and {how}: {what}.{since}");
    if level == Reminder::Force && !event.was_held_back {
        // The user is to hear of them if the turn ends without a better run.
        state.tests_told = told_until;
        messages.demands.push(format!("{notice} Before you stop, get the tests to pass, or tell the user plainly what still fails."));
    } else {
        messages.notices.push(notice);
    }
}

fn about_notes(
    event: &HookEvent,
    project: &Project,
    level: Reminder,
    edits: &[CodeEdit],
    state: &mut ReminderState,
    messages: &mut Messages,
) {
    // Notes are kept on a feature, so a turn outside any has none to leave.
    if level == Reminder::Silent
        || state.has_reminded
        || progress::current_feature(project).is_none()
    {
        state.edits = edits.len();
        return;
    }
    let noted = files::modified(&project.root.join(PROGRESS));
    let new = edits.get(state.edits..).unwrap_or_default();
    let first = new.iter().map(|edit| edit.started).min();
    state.edits = edits.len();
    state.has_reminded = first.is_some_and(|first| noted.is_none_or(|noted| noted < first))
        && !new.iter().any(|edit| edit.wrote_notes);
    if !state.has_reminded {
        return;
    }
    if level == Reminder::Force && !event.was_held_back {
        messages.demands.push(format!(
            "HarnessKit: this turn changed code. Before you stop, add to the end of {PROGRESS} what is done, what is broken and what comes next."
        ));
    } else {
        messages
            .notices
            .push(format!("HarnessKit: code has changed, and {PROGRESS} has no note of it."));
    }
}
