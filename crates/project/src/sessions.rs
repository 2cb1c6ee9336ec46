//! The sessions that have worked on the project lately, and which of them are still at it.

use chrono::{DateTime, TimeDelta, Utc};
use harnesskit_base::process;

use crate::Project;
use crate::log::{self, Record, RecordKind};

/// More sessions than this are never at work in one project at once.
const MAX_SESSIONS: usize = 32;
/// The latest few count however old they are, since a test run stays evidence until the next edit.
const ALWAYS_KEPT: usize = 3;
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

    /// `None` for a log with no records.
    fn of(records: Vec<Record>, own: &str, now: DateTime<Utc>) -> Option<Self> {
        let last = records.last()?;
        let is_live = is_live(&records, now - last.time);
        Some(Self { id: last.session_id.clone(), is_own: last.session_id == own, is_live, records })
    }

    /// Whether the `/clear` that began this session is the one that ended `earlier`.
    fn continues(&self, earlier: &Self) -> bool {
        if let Some(first) = self.records.first()
            && let Some(last) = earlier.records.last()
        {
            self.id != earlier.id
                && is_clear(first, RecordKind::Start)
                && is_clear(last, RecordKind::End)
                && (first.time - last.time).abs() < HANDOVER
        } else {
            false
        }
    }
}

/// Whether every other session is surely over. It is far cheaper to tell than [`recent`].
pub fn is_alone(project: &Project, own: &str) -> bool {
    let now = Utc::now();
    let own = log::file(project, own);
    let logs = log::all(project).into_iter().rev().take(MAX_SESSIONS);
    logs.take_while(|(time, _)| now - time < LONGEST_SILENCE)
        .all(|(_, path)| path == own || log::has_ended(&path))
}

/// The latest first.
pub fn recent(project: &Project, own: &str) -> Vec<Session> {
    let now = Utc::now();
    let mut sessions = Vec::new();
    for (index, (time, path)) in log::all(project).iter().rev().take(MAX_SESSIONS).enumerate() {
        if index >= ALWAYS_KEPT && now - time >= LONGEST_SILENCE {
            break;
        }
        if let Some(session) = Session::of(log::records(path), own, now) {
            sessions.push(session);
        }
    }
    join_cleared(&mut sessions);
    sessions
}

/// Whether a session that has logged nothing for the time `silence` is still at work.
fn is_live(records: &[Record], silence: TimeDelta) -> bool {
    let start_or_end =
        records.iter().rfind(|record| matches!(record.kind, RecordKind::Start | RecordKind::End));
    if start_or_end.is_some_and(|record| record.kind == RecordKind::End) {
        return false;
    }
    match start_or_end.and_then(|start| process::is_running(start.pid?)) {
        Some(is_running) => is_running && silence < LONGEST_SILENCE,
        None => silence < SILENCE,
    }
}

fn is_clear(record: &Record, kind: RecordKind) -> bool {
    record.kind == kind && record.name.as_deref() == Some("clear")
}

/// `/clear` gives a session a new id, and it is still the same work. So the later one gets the
/// records of the earlier.
fn join_cleared(sessions: &mut Vec<Session>) {
    let mut at = 0;
    while at < sessions.len() {
        let Some(earlier) = sessions.iter().position(|other| sessions[at].continues(other)) else {
            at += 1;
            continue;
        };
        let records = sessions.remove(earlier).records;
        if earlier < at {
            at -= 1;
        }
        sessions[at].records.splice(..0, records);
    }
}
