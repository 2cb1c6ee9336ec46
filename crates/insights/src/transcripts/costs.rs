//! Reads from a transcript what its session cost.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_hook::Trigger;
use harnesskit_hook::clients::claude::transcript::{self, Entry, Item, Permission};
use harnesskit_project::Project;
use harnesskit_project::log::{Record, RecordKind};

use super::claude;
use super::files::{find, worktree_tops};
use crate::cost::{Cost, CostMeter, FinishedCall};
use crate::record;
use crate::sessions::Summary;
use crate::sessions::history::HistoryWriter;

/// No session has more calls waiting for their results.
pub(super) const MAX_WAITING: usize = 1000;
/// What is left after this long waits for the next run, or for `replay --import`.
const CATCH_UP: Duration = Duration::from_millis(300);

pub(super) fn time_of(entry: &Entry) -> Option<DateTime<Utc>> {
    entry.time.as_deref()?.parse().ok()
}

/// Pairs one session's calls with their results for the meter.
#[derive(Default)]
pub(super) struct SessionCost {
    meter: CostMeter,
    /// The calls without a result yet, by their ids.
    waiting: BTreeMap<String, OpenCall>,
}

struct OpenCall {
    record: Record,
    /// When it began to run, which is after any question to the user.
    started_at: Option<DateTime<Utc>>,
}

impl SessionCost {
    pub(super) fn add(&mut self, project: &Project, entry: &Entry) {
        let time = time_of(entry).unwrap_or_default();
        if let Some(usage) = &entry.usage {
            self.meter.add_request(entry.agent_id.clone(), time, usage.clone());
        }
        if let Some(call) = entry.started.as_ref().and_then(|id| self.waiting.get_mut(id)) {
            call.started_at = Some(time);
        }
        for item in &entry.items {
            match item {
                Item::Call(call) if self.waiting.len() < MAX_WAITING => {
                    let event = call.to_hook_event(Trigger::BeforeCall);
                    let mut record = record::of_call(&event, project, RecordKind::Tool);
                    record.time = time;
                    record.agent_id = entry.agent_id.clone();
                    if let Some(id) = event.call.id {
                        self.waiting.insert(id, OpenCall { record, started_at: None });
                    }
                }
                Item::Result { id, ok, output } => {
                    let Some(call) = self.waiting.remove(id) else { continue };
                    let output = output.text();
                    let permission =
                        if *ok { entry.permission } else { permission_of_failed(entry, &output) };
                    self.meter.add_call(&FinishedCall {
                        record: &call.record,
                        started_at: call.started_at,
                        ended_at: time,
                        output_characters: output.chars().count(),
                        permission,
                    });
                }
                _ => {}
            }
        }
    }

    pub(super) fn finish(self, transcript_bytes: Option<u64>) -> Cost {
        let mut cost = self.meter.finish();
        cost.transcript_bytes = transcript_bytes;
        cost
    }
}

/// A failed call's output may tell who has refused it.
fn permission_of_failed(entry: &Entry, output: &str) -> Permission {
    match entry.permission {
        _ if transcript::is_users_refusal(output) => Permission::Refused,
        // The client has answered for the user, however late.
        Permission::Unknown if transcript::is_refusal(output) => Permission::Automatic,
        known => known,
    }
}

/// Gives the logged sessions their cost, the latest first. No hook is told about tokens, so each
/// transcript is read here, once, and again when it has grown.
pub fn catch_up(project: &Project, sessions: &mut [Summary]) -> Result<(), FileError> {
    let start = Instant::now();
    let folders = claude::folders(project, &worktree_tops(project));
    let mut changed = Vec::new();
    let mut seen = BTreeSet::new();
    let logged = sessions.iter_mut().rev().filter(|session| !session.imported);
    for session in logged.take_while(|_| start.elapsed() < CATCH_UP) {
        let name = files::safe_name(&session.session_id);
        // A session that was resumed after its log had gone has two summaries, and one transcript.
        if !seen.insert(name.clone()) {
            continue;
        }
        let known = session.cost.as_ref().and_then(|cost| cost.transcript_bytes);
        if let Some((file, bytes)) = find_transcript(&folders, &name)
            && known != Some(bytes)
        {
            let cost = read(project, &file)?.finish(Some(bytes));
            changed.push((session.session_id.clone(), cost.clone()));
            session.cost = Some(cost);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let mut writer = HistoryWriter::new(project)?;
    for (session_id, cost) in changed {
        writer.note_cost(&session_id, cost);
    }
    writer.finish()?;
    Ok(())
}

/// A session's transcript, and its size.
fn find_transcript(folders: &[PathBuf], session: &str) -> Option<(PathBuf, u64)> {
    folders.iter().find_map(|folder| {
        let file = transcript::file(folder, session);
        let metadata = file.metadata().ok()?;
        metadata.is_file().then_some((file, metadata.len()))
    })
}

/// Reads a session's transcript, and those of its subagents.
fn read(project: &Project, main: &Path) -> Result<SessionCost, FileError> {
    let mut cost = SessionCost::default();
    for file in find(&[main.to_owned()]) {
        let opened = File::open(&file).map_err(|error| FileError::new(&file, error))?;
        claude::read(opened, transcript::ENTRY_SIGNS, |entry| {
            cost.add(project, &entry);
            ControlFlow::Continue(())
        })
        .map_err(|error| FileError::new(&file, error))?;
    }
    Ok(cost)
}
