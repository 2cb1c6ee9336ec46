//! Briefs a new session.

use std::process::ExitCode;
use std::time::Duration;

use harnesskit_hook::{Event, Hook, Reply};
use harnesskit_insights::audit::ledger;
use harnesskit_insights::history::Keeper;
use harnesskit_project::files::FileError;
use harnesskit_project::log::{self, Kind};
use harnesskit_project::{Project, process};

use crate::{briefing, record};

const CATCH_UP: Duration = Duration::from_millis(200);

pub fn main() -> ExitCode {
    let hook = Hook::new(
        "session-start",
        "SessionStart",
        "Briefs a new session on the project's progress.",
    );
    super::run(hook, |event, project| {
        let config = project.config();
        let unwritten = project.is_set_up().then(|| open(event, project).err()).flatten();
        let (briefing, unread) = briefing::compose(project, config.briefing());
        let reply = if briefing.is_empty() {
            Reply::default()
        } else {
            Reply::default().tell_model(&briefing)
        };
        let faults = unread.iter().chain(&unwritten).map(|fault| super::unusable(project, fault));
        Ok(faults
            .chain(super::broken_config(project, &config))
            .fold(reply, |reply, notice| reply.tell_user(&notice)))
    })
}

/// Sums up the sessions that were killed, so that the briefing has their failures, and opens this one.
fn open(event: &Event, project: &Project) -> Result<(), FileError> {
    if !log::unsummed(project).is_empty() {
        let mut keeper = Keeper::new(project)?;
        keeper.catch_up(CATCH_UP);
        keeper.finish()?;
    }
    if event.session_id().is_none() {
        return Ok(());
    }
    let mut start = record::of_session(event, project, Kind::Start, event.cause());
    // Only the client itself is known to last as long as the session.
    start.pid = process::parent()
        .filter(|_| std::env::var("CLAUDE_CODE_SESSION_ID").ok() == event.session_id());
    log::append(project, &start)?;
    super::session_log::flipped_features(project, None);
    ledger::keep_up(project, None)
}
