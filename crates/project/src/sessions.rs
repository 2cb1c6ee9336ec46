//! The sessions that have worked on the project lately, and which of them are still at it.

use chrono::{TimeDelta, Utc};

use crate::Project;
use crate::log::{self, Record, RecordKind};

/// More sessions than this are never at work in one project at once.
const MAX_SESSIONS: usize = 32;
/// The latest few count however old they are, since a test run stays evidence until the next edit.
const ALWAYS: usize = 3;
/// Where the client's process is unknown, a session that is silent for this long is taken to be gone.
const SILENCE: TimeDelta = TimeDelta::hours(1);
/// Even with its process there: the id may have passed to another program.
const LONGEST_SILENCE: TimeDelta = TimeDelta::hours(24);
/// `/clear` ends one session and starts the next at once.
const HANDOVER: TimeDelta = TimeDelta::seconds(10);

/// One session, with all that it has logged.
#[derive(Debug)]
pub struct Session {
    /// The client's id for it.
    pub id: String,
    /// It is the session that asks.
    pub is_own: bool,
    /// It has not ended, and its client still runs.
    pub is_live: bool,
    /// The oldest first.
    pub records: Vec<Record>,
}

impl Session {
    /// Another session that is still at work, for tests that have no disk.
    pub fn imagined(id: &str, records: Vec<Record>) -> Self {
        Self { id: id.into(), is_own: false, is_live: true, records }
    }
}

/// Whether every other session is surely over. It is far cheaper to tell than [`recent`].
pub fn is_alone(project: &Project, own: &str) -> bool {
    let (now, own) = (Utc::now(), log::file(project, own));
    let logs = log::all(project).into_iter().rev().take(MAX_SESSIONS);
    logs.take_while(|(time, _)| now - time < LONGEST_SILENCE)
        .all(|(_, path)| path == own || log::has_ended(&path))
}

/// The latest first.
pub fn recent(project: &Project, own: &str) -> Vec<Session> {
    let now = Utc::now();
    let logs = log::all(project).into_iter().rev().take(MAX_SESSIONS).enumerate();
    let lately = logs.take_while(|(at, (time, _))| *at < ALWAYS || now - time < LONGEST_SILENCE);
    let session = |records: Vec<Record>| {
        let last = records.last()?;
        let edge =
            records.iter().rfind(|it| matches!(it.kind, RecordKind::Start | RecordKind::End));
        let is_live = match edge
            .map(|edge| (edge.kind, edge.pid.and_then(harnesskit_base::process::is_running)))
        {
            Some((RecordKind::End, _)) => false,
            Some((_, Some(runs))) => runs && now - last.time < LONGEST_SILENCE,
            _ => now - last.time < SILENCE,
        };
        Some(Session {
            id: last.session_id.clone(),
            is_own: last.session_id == own,
            is_live,
            records,
        })
    };
    let mut sessions: Vec<Session> =
        lately.filter_map(|(_, (_, path))| session(log::records(&path))).collect();
    // `/clear` gives a session a new id, and it is still the same work.
    let cleared = |record: Option<&Record>, kind| {
        record.filter(|it| it.kind == kind && it.name.as_deref() == Some("clear")).map(|it| it.time)
    };
    let mut at = 0;
    while at < sessions.len() {
        let follows = |earlier: &Session| {
            let times = cleared(sessions[at].records.first(), RecordKind::Start)
                .zip(cleared(earlier.records.last(), RecordKind::End));
            earlier.id != sessions[at].id
                && times.is_some_and(|(start, end)| (start - end).abs() < HANDOVER)
        };
        match sessions.iter().position(follows) {
            Some(earlier) => {
                let records = sessions.remove(earlier).records;
                at -= usize::from(earlier < at);
                sessions[at].records.splice(..0, records);
            }
            None => at += 1,
        }
    }
    sessions
}
