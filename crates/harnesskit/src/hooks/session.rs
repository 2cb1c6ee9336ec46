//! The three hooks that observe a session: at its start, after each call, and at each stop.

use std::process::ExitCode;

use harnesskit_hook::{Hook, Reply, Tool};
use harnesskit_project::log::{self as session_log, Kind, Record};
use harnesskit_project::summary;

use crate::{briefing, record};

pub fn start() -> ExitCode {
    let hook = Hook::new(
        "session-start",
        "SessionStart",
        "Briefs a new session on the project's progress.",
    );
    super::run(hook, |event, project| {
        crate::checks::state::prune(project);
        let config = project.config();
        let (briefing, mut faults) = briefing::compose(project, config.briefing());
        if event.session_id().is_some() {
            faults.extend(
                session_log::append(project, &Record::new(record::session_id(event), Kind::Start))
                    .err(),
            );
        }
        let reply = if briefing.is_empty() {
            Reply::default()
        } else {
            Reply::default().tell_model(&briefing)
        };
        let faults = faults
            .iter()
            .map(|fault| format!("HarnessKit could not use {}", fault.relative_to(&project.root)));
        Ok(faults
            .chain(super::broken_config(project, &config))
            .fold(reply, |reply, notice| reply.tell_user(&notice)))
    })
}

pub fn log() -> ExitCode {
    let hook = Hook::new(
        "session-log",
        "PostToolUse",
        "Appends a finished or failed tool call to the session's log.",
    );
    super::run(hook, |event, project| {
        let error = event.error();
        let failed = match event.name().as_deref() {
            _ if event.tool_name().is_none() => return Ok(Reply::default()),
            None => error.is_some(),
            Some("PostToolUse") => false,
            Some("PostToolUseFailure") => true,
            Some(_) => return Ok(Reply::default()),
        };
        let mut record =
            record::of_call(event, project, Kind::Tool, &event.tool().unwrap_or(Tool::Other));
        record.ok = Some(!failed);
        record.duration_ms = event.duration_ms();
        (record.exit_code, record.error) =
            error.as_deref().map(record::failure).unwrap_or_default();
        session_log::append(project, &record)?;
        Ok(Reply::default())
    })
}

pub fn end() -> ExitCode {
    let hook = Hook::new("session-end", "Stop", "Writes the session's summary.");
    super::run(hook, |event, project| {
        summary::write(project, &record::session_id(event))?;
        Ok(Reply::default())
    })
}
