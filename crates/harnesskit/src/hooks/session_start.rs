//! Briefs a new session.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use harnesskit_audit::ledger;
use harnesskit_base::files;
use harnesskit_base::files::{FileError, links};
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_insights::briefing::{self, Resumed};
use harnesskit_insights::record;
use harnesskit_insights::sessions::history::HistoryWriter;
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, progress, state};

use super::Answer;
use crate::system::known_secrets;
use crate::timeline;

/// The time for summing up the sessions that were killed.
const CATCH_UP: Duration = Duration::from_millis(200);

/// The `main` of `session-start`.
pub fn main() -> ExitCode {
    let hook = Hook::on(
        Trigger::SessionStart,
        "session-start",
        "Briefs a new session on the project's progress.",
    );
    super::run(hook, answer)
}

fn answer(event: &HookEvent, project: &Project) -> Answer {
    let config = project.config();
    // This goes by when the log was last written, so it comes before `open` writes to it.
    let resumed = resumed(event, project);
    let opened = if project.is_set_up() { open(event, project) } else { Ok(()) };
    let (sections, mut faults) =
        briefing::compose(project, config.briefing(), event.session_id.as_deref(), resumed);
    if let Err(fault) = opened {
        faults.push(fault);
    }
    let briefing = briefing::join(&news(event, project, sections), config.briefing());
    let mut reply = Reply::default();
    if !briefing.is_empty() {
        reply = reply.tell_model(&briefing);
    }
    timeline::session::start(event, project, &config);
    known_secrets::scan(project);
    // Refused links get their own notice.
    project.check_links();
    let links = links::refused();
    for fault in &faults {
        if links.iter().all(|link| link.cause != fault.cause) {
            reply = reply.tell_user(&super::unusable(project, fault));
        }
    }
    Ok(super::with_config_faults(reply, event, project, &config))
}

/// Whether the session goes on with the context that it had.
fn is_resumed(event: &HookEvent) -> bool {
    event.subject.as_deref() == Some("resume")
}

/// `None` for a session that is new, or that has no log yet.
fn resumed<'a>(event: &'a HookEvent, project: &Project) -> Option<Resumed<'a>> {
    if !is_resumed(event) {
        return None;
    }
    let session_id = event.session_id.as_deref()?;
    Some(Resumed { session_id, last_active: files::modified(&log::file(project, session_id))? })
}

/// The sections that are not in the session's context already.
fn news(event: &HookEvent, project: &Project, mut sections: Vec<String>) -> Vec<String> {
    let session = match &event.session_id {
        Some(session) if project.is_set_up() => session,
        _ => return sections,
    };
    let digest = |section: &String| files::digest(section.as_bytes());
    let file = state::folder(project, session).join("briefing.json");
    let last = state::update(&file, |told: &mut BTreeSet<u64>| {
        std::mem::replace(told, sections.iter().map(digest).collect())
    });
    let told = match last {
        Ok(told) if is_resumed(event) => told,
        // Forgetting what was told costs one repeated briefing.
        _ => return sections,
    };
    let has_lost_title = sections.first().is_some_and(|first| told.contains(&digest(first)));
    sections.retain(|section| !told.contains(&digest(section)));
    if has_lost_title && !sections.is_empty() {
        sections.insert(0, "HarnessKit: this has changed since the last briefing.".into());
    }
    sections
}

/// Sums up the sessions that were killed, so that the briefing has their failures, and opens this one.
fn open(event: &HookEvent, project: &Project) -> Result<(), FileError> {
    if !log::unsummed(project).is_empty() {
        let mut writer = HistoryWriter::new(project)?;
        writer.catch_up(CATCH_UP);
        writer.finish()?;
    }
    if event.session_id.is_none() {
        return Ok(());
    }
    let mut start = Record::of_session(event, project, RecordKind::Start, event.subject.as_deref());
    start.pid = record::client_process(event, project);
    log::append(project, &start)?;
    progress::flipped_features(project, None);
    ledger::update(project, None)
}
