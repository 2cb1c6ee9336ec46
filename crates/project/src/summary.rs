//! One summary per session, in `.harnesskit/summaries/<session id>.json`.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::Project;
use crate::config::Action;
use crate::files::{self, FileError};
use crate::log::{self, Kind, Record};

const VERSION: u32 = 1;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    v: u32,
    session_id: String,
    started_at: Option<DateTime<Utc>>,
    ended_at: Option<DateTime<Utc>>,
    tool_calls: u64,
    failed_calls: u64,
    tools: BTreeMap<String, u64>,
    files_changed: BTreeSet<String>,
    errors: Vec<Error>,
    verdicts: Vec<Verdict>,
    damaged_lines: usize,
}

#[derive(Serialize)]
struct Error {
    pattern: String,
    count: u64,
}

#[derive(Serialize)]
struct Verdict {
    rule: String,
    action: Action,
    count: u64,
}

/// Sums up the session's log. The result depends on the log alone, so repeating it is harmless.
pub fn write(project: &Project, session_id: &str) -> Result<(), FileError> {
    let log = log::file(project, session_id);
    if !log.is_file() {
        return Ok(());
    }
    let mut summary = Summary { v: VERSION, ..Summary::default() };
    let mut errors: BTreeMap<String, u64> = BTreeMap::new();
    let mut verdicts: BTreeMap<(String, Action), u64> = BTreeMap::new();
    summary.damaged_lines = log::read(&log, |record: Record, _| {
        summary.started_at.get_or_insert(record.time);
        summary.ended_at = summary.ended_at.max(Some(record.time));
        summary.session_id = record.session_id;
        if let Some((rule, action)) = record.rules.into_iter().next().zip(record.action) {
            *verdicts.entry((rule, action)).or_default() += 1;
        }
        let (Kind::Tool, Some(tool)) = (record.kind, record.tool) else { return };
        summary.tool_calls += 1;
        if record.ok == Some(false) {
            summary.failed_calls += 1;
            *errors.entry(record.error.unwrap_or_else(|| format!("{tool} failed"))).or_default() +=
                1;
        } else if matches!(tool.as_str(), "Write" | "Edit" | "NotebookEdit") {
            summary.files_changed.extend(record.path);
        }
        *summary.tools.entry(tool).or_default() += 1;
    })?;
    summary.errors = errors.into_iter().map(|(pattern, count)| Error { pattern, count }).collect();
    summary.verdicts = verdicts
        .into_iter()
        .map(|((rule, action), count)| Verdict { rule, action, count })
        .collect();
    let name = files::safe_name(session_id) + ".json";
    files::write_json(&project.private_folder("summaries")?.join(name), &summary)
}
