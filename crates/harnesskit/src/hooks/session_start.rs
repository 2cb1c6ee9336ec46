//! Briefs a new session.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::Duration;

use harnesskit_audit::ledger;
use harnesskit_base::files;
use harnesskit_base::files::{FileError, links};
use harnesskit_hook::{Hook, HookEvent, Reply, Trigger};
use harnesskit_insights::sessions::history::HistoryWriter;
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};

use crate::briefing::{self, Resumed};
use crate::{record, timeline};

const CATCH_UP: Duration = Duration::from_millis(200);

/// The `main` of `session-start`.
pub fn main() -> ExitCode {
    let hook = Hook::on(
        Trigger::SessionStart,
        "session-start",
        "Briefs a new session on the project's progress.",
    );
    super::run(hook, |event, project| {
        let config = project.config();
        let resumed = resumed(event, project);
        let unwritten = project.is_set_up().then(|| open(event, project).err()).flatten();
        let (sections, unread) =
            briefing::compose(project, config.briefing(), event.session_id.as_deref(), resumed);
        let briefing = briefing::join(&news(event, project, sections), config.briefing());
        let reply = if briefing.is_empty() {
            Reply::default()
        } else {
            Reply::default().tell_model(&briefing)
        };
        timeline::session::start(event, project, &config);
        crate::known_secrets::survey(project);
        // Refused links get their own notice.
        project.look_for_links();
        let links = links::refused();
        let is_other = |fault: &&FileError| links.iter().all(|link| link.cause != fault.cause);
        let faults = unread
            .iter()
            .chain(&unwritten)
            .filter(is_other)
            .map(|fault| super::unusable(project, fault));
        let reply = faults.fold(reply, |reply, notice| reply.tell_user(&notice));
        Ok(super::with_config_faults(reply, event, project, &config))
    })
}

/// Whether the session goes on with the context that it had.
fn is_resumed(event: &HookEvent) -> bool {
    event.subject.as_deref() == Some("resume")
}

/// `None` for a session that is new, or that has no log yet.
fn resumed<'a>(event: &'a HookEvent, project: &Project) -> Option<Resumed<'a>> {
    let session_id = event.session_id.as_deref().filter(|_| is_resumed(event))?;
    Some(Resumed { session_id, last_active: files::modified(&log::file(project, session_id))? })
}

/// The sections that are not in the session's context already.
fn news(event: &HookEvent, project: &Project, mut sections: Vec<String>) -> Vec<String> {
    let Some(session) = event.session_id.as_deref().filter(|_| project.is_set_up()) else {
        return sections;
    };
    let digest = |section: &String| files::digest(section.as_bytes());
    let remember =
        |told: &mut BTreeSet<u64>| std::mem::replace(told, sections.iter().map(digest).collect());
    // Forgetting what was told costs one repeated briefing.
    let told = state::update(&state::folder(project, session).join("briefing.json"), remember);
    let told = told.ok().filter(|_| is_resumed(event)).unwrap_or_default();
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
    super::session_log::flipped_features(project, None);
    ledger::update(project, None)
}
