//! Reads from a transcript what its session cost.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_hook::Trigger;
use harnesskit_hook::clients::claude::transcript::{self, Entry, Item, Permission};
use harnesskit_insights::cost::{Cost, CostMeter, FinishedCall};
use harnesskit_insights::sessions::Summary;
use harnesskit_insights::sessions::history::HistoryWriter;
use harnesskit_project::Project;
use harnesskit_project::log::{Record, RecordKind};

use super::reader;
use crate::record;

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
    /// By id: each call without a result yet, and when it began to run.
    waiting: BTreeMap<String, (Record, Option<DateTime<Utc>>)>,
}

impl SessionCost {
    pub(super) fn add(&mut self, project: &Project, entry: &Entry) {
        let time = time_of(entry).unwrap_or_default();
        if let Some(usage) = &entry.usage {
            self.meter.add_request(entry.agent_id.clone(), time, usage.clone());
        }
        if let Some((_, started_at)) =
            entry.started.as_ref().and_then(|id| self.waiting.get_mut(id))
        {
            *started_at = Some(time);
        }
        for item in &entry.items {
            match item {
                Item::Call(call) if self.waiting.len() < MAX_WAITING => {
                    let event = call.neutral(Trigger::BeforeCall);
                    let mut record = record::of_call(&event, project, RecordKind::Tool);
                    (record.time, record.agent_id) = (time, entry.agent_id.clone());
                    self.waiting.extend(event.call.id.map(|id| (id, (record, None))));
                }
                Item::Result { id, ok, output } => {
                    let Some((record, started_at)) = self.waiting.remove(id) else { continue };
                    let output = output.text();
                    let permission = match entry.permission {
                        _ if !ok && transcript::is_users_refusal(&output) => Permission::Refused,
                        // The client has answered for the user, however late.
                        Permission::Unknown if !ok && transcript::is_refusal(&output) => {
                            Permission::Automatic
                        }
                        known => known,
                    };
                    self.meter.add_call(&FinishedCall {
                        record: &record,
                        started_at,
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

/// Gives the logged sessions their cost, the latest first. No hook is told about tokens, so each
/// transcript is read here, once, and again when it has grown.
pub(in crate::cli) fn catch_up(
    project: &Project,
    sessions: &mut [Summary],
) -> Result<(), FileError> {
    let (start, tops) = (Instant::now(), reader::worktree_tops(project));
    let folders: Vec<PathBuf> =
        tops.iter().flat_map(|top| transcript::folders(project.environment(), top)).collect();
    let (mut changed, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
    let logged = sessions.iter_mut().rev().filter(|session| !session.imported);
    for session in logged.take_while(|_| start.elapsed() < CATCH_UP) {
        let name = files::safe_name(&session.session_id);
        // A session that was resumed after its log had gone has two summaries, and one transcript.
        if !seen.insert(name.clone()) {
            continue;
        }
        let with_size = |folder: &PathBuf| {
            let file = transcript::file(folder, &name);
            Some((file.metadata().ok().filter(std::fs::Metadata::is_file)?.len(), file))
        };
        let known = session.cost.as_ref().and_then(|cost| cost.transcript_bytes);
        let grown = folders.iter().find_map(with_size).filter(|(bytes, _)| known != Some(*bytes));
        if let Some((bytes, file)) = grown {
            let cost = read(project, &file)?.finish(Some(bytes));
            changed.push((session.session_id.clone(), cost.clone()));
            session.cost = Some(cost);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let mut writer = HistoryWriter::new(project)?;
    changed.into_iter().for_each(|(session_id, cost)| writer.note_cost(&session_id, cost));
    writer.finish().map(drop)
}

fn read(project: &Project, main: &Path) -> Result<SessionCost, FileError> {
    let mut cost = SessionCost::default();
    for file in reader::transcripts(vec![main.to_owned()]) {
        let read = |opened| {
            reader::read(opened, transcript::ENTRY_SIGNS, |entry| {
                cost.add(project, &entry);
                true
            })
        };
        File::open(&file).and_then(read).map_err(|error| FileError::new(&file, error))?;
    }
    Ok(cost)
}
