//! The ledger of failures, `.harnesskit/failures.json`.
//!
//! People and models have written to it too, so it is edited as plain JSON: their fields stay.

use std::cmp::Reverse;
use std::path::PathBuf;

use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::Project;
use harnesskit_project::progress::{self, text as field};
use serde::Serialize;
use serde_json::{Value, json};

use super::fingerprint;
use super::recount::{self, Total};
use crate::sessions::summary::{SessionError, Summary};

const VERSION: u64 = 1;
/// A failure is resolved once this many sessions have gone by without it.
const QUIET_SESSIONS: u64 = 3;
/// With these bounds, a Stop costs the same however long the history is. The summaries keep the rest.
const MAX_RESOLVED: usize = 30;
const MAX_SESSIONS: usize = 10;

/// One failure, counted over all sessions.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    /// Such as `fail-001`.
    pub id: String,
    /// Its error line, or the command and its exit code.
    pub pattern: String,
    /// What recognises it when it happens again.
    pub fingerprint: String,
    /// How often it has happened.
    pub occurrences: u64,
    pub(crate) is_open: bool,
    pub(crate) first_seen: String,
    pub(crate) last_seen: String,
    /// A note on how to avoid it; empty until somebody writes one.
    pub prevention: String,
    /// The commands and edits after which the failing command last passed.
    pub fix: Vec<String>,
    #[serde(skip)]
    pub(crate) command: Option<String>,
}

impl Failure {
    /// In how many sessions it must have occurred, where only its dates tell.
    pub(crate) fn least_sessions(&self) -> usize {
        1 + usize::from(self.first_seen != self.last_seen)
    }

    /// Whether a run of tests has shown it. Only the record of those runs knows if it still fails.
    pub fn is_of_tests(&self) -> bool {
        self.command
            .as_deref()
            .is_some_and(|line| harnesskit_effects::of_text(line).tests.is_some())
    }

    fn of(json: &Value) -> Self {
        let line = |value: &Value| text::one_line(&field(value), 200);
        Self {
            id: line(&json["id"]),
            pattern: line(&json["pattern"]),
            fingerprint: fingerprint_of(json),
            occurrences: number(&json["occurrences"]).max(1),
            is_open: is_open(json),
            first_seen: line(&json["firstSeen"]),
            last_seen: line(&json["lastSeen"]),
            prevention: line(&json["prevention"]),
            fix: json["fix"].as_array().into_iter().flatten().map(line).collect(),
            command: json["command"].as_str().map(|command| text::one_line(command, 500)),
        }
    }
}

/// A count, which may be written as text. Anything else is 0.
fn number(json: &Value) -> u64 {
    u64::from(field(json).parse::<f64>().unwrap_or(0.0) as u32)
}

fn is_open(json: &Value) -> bool {
    !field(&json["status"]).eq_ignore_ascii_case("resolved")
}

/// Only what a hook added and nobody has explained is ever dropped.
fn is_droppable(entry: &Value) -> bool {
    !is_open(entry)
        && entry["addedBy"] == "hook"
        && entry["rootCause"].is_null()
        && entry["prevention"].is_null()
}

fn fingerprint_of(json: &Value) -> String {
    json["fingerprint"]
        .as_str()
        .map_or_else(|| fingerprint::of(&field(&json["pattern"])), str::to_owned)
}

/// The day on which a session ended, in a form that sorts as text.
fn day_of(session: &Summary) -> String {
    session.ended_at.format("%Y-%m-%d").to_string()
}

/// Whether the entry was last seen on `day` or before. One with no date was.
fn was_last_seen_by(entry: &Value, day: &str) -> bool {
    field(&entry["lastSeen"]).get(..10).is_none_or(|last_seen| last_seen <= day)
}

/// Orders entries from the oldest to the latest.
fn recency(entry: &Value) -> (String, String) {
    (field(&entry["lastSeen"]), fingerprint_of(entry))
}

/// Brings an entry in line with what the whole history says about it.
fn apply_total(entry: &mut Value, total: &Total) {
    let is_behind = number(&entry["occurrences"]) < total.occurrences;
    // One that somebody has resolved by hand stays so, until it comes back.
    let was_quiet = number(&entry["quietSessions"]) >= QUIET_SESSIONS;
    if was_last_seen_by(entry, &day_of(total.last)) {
        entry["quietSessions"] = total.quiet_sessions.min(QUIET_SESSIONS).into();
        if total.quiet_sessions >= QUIET_SESSIONS {
            entry["status"] = "resolved".into();
        } else if is_behind || was_quiet {
            entry["status"] = "open".into();
        }
    }
    if entry["addedBy"] == "hook" && number(&entry["occurrences"]) <= total.occurrences {
        entry["occurrences"] = total.occurrences.into();
        entry["firstSeen"] = day_of(total.first).into();
        entry["lastSeen"] = day_of(total.last).into();
        entry["pattern"] = json!(total.error.pattern);
        entry["command"] = json!(total.error.command);
    }
}

/// Every known failure of a project, open or resolved.
pub struct FailureLedger {
    path: PathBuf,
    /// The file as it was read, without its list.
    head: Value,
    entries: Vec<Value>,
    has_changed: bool,
}

impl FailureLedger {
    /// Reads the project's ledger. A missing file counts as empty.
    pub fn read(project: &Project) -> Result<Self, FileError> {
        let path = project.data("failures.json");
        let mut json: Option<Value> = files::read_json(&path)?;
        if json.as_ref().is_some_and(|json| number(&json["v"]) > VERSION) {
            return Err(FileError::too_new(&path));
        }
        let list = json.as_mut().and_then(|json| json.as_object_mut()?.shift_remove("failures"));
        let entries = progress::list(&path, list.or_else(|| json.take()), "failures")?;
        Ok(Self { path, head: json.unwrap_or_else(|| json!({})), entries, has_changed: false })
    }

    fn failures(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().filter(|entry| !field(&entry["pattern"]).is_empty())
    }

    /// The open and the resolved failures, in the file's order.
    pub fn all(&self) -> Vec<Failure> {
        self.failures().map(Failure::of).collect()
    }

    /// The failures that are not resolved, the most frequent first.
    pub fn open(&self) -> Vec<Failure> {
        let mut open: Vec<Failure> =
            self.failures().filter(|entry| is_open(entry)).map(Failure::of).collect();
        open.sort_by_key(|failure| Reverse(failure.occurrences));
        open
    }

    /// The ids of the sessions that were counted last.
    pub(crate) fn latest_sessions(&self) -> impl Iterator<Item = &str> {
        let ids = self.head["sessions"].as_array().into_iter().flatten();
        ids.rev().take(MAX_SESSIONS).filter_map(Value::as_str)
    }

    /// Brings the ledger in line with the whole history, which has the latest session last.
    /// Counting one session at a time is exact only while they come in order, and imports do not.
    pub(crate) fn recount(&mut self, sessions: &[&Summary]) {
        let mut totals = recount::totals(sessions);
        for entry in self.entries.iter_mut().filter(|entry| entry.is_object()) {
            if let Some(total) = totals.remove(fingerprint_of(entry).as_str()) {
                apply_total(entry, &total);
            }
        }
        // These were dropped as resolved. Only the latest have a chance to stay.
        let mut dropped = Vec::from_iter(totals.into_values());
        dropped.sort_by_key(|total| Reverse((day_of(total.last), &total.error.fingerprint)));
        let (open, resolved): (Vec<_>, Vec<_>) =
            dropped.into_iter().partition(|total| total.quiet_sessions < QUIET_SESSIONS);
        for total in open.into_iter().chain(resolved.into_iter().take(MAX_RESOLVED)) {
            let at = self.add(total.error, total.last, &day_of(total.last));
            apply_total(&mut self.entries[at], &total);
        }
        let latest = &sessions[sessions.len().saturating_sub(MAX_SESSIONS)..];
        self.head["sessions"] = latest.iter().map(|session| session.session_id.as_str()).collect();
        self.has_changed = true;
    }

    /// Counts a session's errors. `before` is its summary as it was last counted; counting the
    /// same errors again changes nothing.
    pub(crate) fn count(&mut self, session: &Summary, before: Option<&Summary>) {
        let day = day_of(session);
        let mut counted = self.head["sessions"].as_array().cloned().unwrap_or_default();
        if before.is_none() && !counted.contains(&json!(session.session_id)) {
            counted.push(json!(session.session_id));
            self.head["sessions"] = counted[counted.len().saturating_sub(MAX_SESSIONS)..].into();
            self.count_quiet_session(&day);
            self.has_changed = true;
        }
        for error in &session.errors {
            let before = before.map_or(0, |summary| summary.occurrences(&error.fingerprint));
            self.count_error(error, session, before, &day);
        }
    }

    /// Counts a new session as one without any of the open failures. Each that it did have is set
    /// back when its errors are counted.
    fn count_quiet_session(&mut self, day: &str) {
        for entry in &mut self.entries {
            // An imported session from before a failure says nothing about its end.
            if entry.is_object() && is_open(entry) && was_last_seen_by(entry, day) {
                let quiet = number(&entry["quietSessions"]) + 1;
                entry["quietSessions"] = quiet.into();
                if quiet >= QUIET_SESSIONS {
                    entry["status"] = "resolved".into();
                }
            }
        }
    }

    fn count_error(&mut self, error: &SessionError, session: &Summary, before: u64, day: &str) {
        let known = self
            .entries
            .iter()
            .position(|entry| entry.is_object() && fingerprint_of(entry) == error.fingerprint);
        let counted =
            known.and_then(|at| self.entries[at]["sessions"][&session.session_id].as_u64());
        let more = error.count.saturating_sub(counted.unwrap_or(before));
        let at = match known {
            Some(at) => at,
            None if more > 0 => self.add(error, session, day),
            None => return,
        };
        let entry = &mut self.entries[at];
        if !error.fix.is_empty() && entry["fix"] != json!(error.fix) {
            entry["fix"] = json!(error.fix);
            self.has_changed = true;
        }
        if more == 0 {
            return;
        }
        entry["occurrences"] = (number(&entry["occurrences"]) + more).into();
        entry["fingerprint"] = json!(error.fingerprint);
        if was_last_seen_by(entry, day) {
            entry["lastSeen"] = day.into();
            entry["status"] = "open".into();
            entry["quietSessions"] = 0.into();
        } else if field(&entry["firstSeen"]).as_str() > day {
            entry["firstSeen"] = day.into();
        }
        let mut sessions = entry["sessions"].as_object().cloned().unwrap_or_default();
        sessions.insert(session.session_id.clone(), error.count.into());
        let surplus = sessions.len().saturating_sub(MAX_SESSIONS);
        entry["sessions"] = Value::Object(sessions.into_iter().skip(surplus).collect());
        self.has_changed = true;
    }

    /// Appends an entry with no occurrences yet, and returns its index.
    fn add(&mut self, error: &SessionError, session: &Summary, day: &str) -> usize {
        let taken = self
            .entries
            .iter()
            .filter_map(|entry| entry["id"].as_str()?.strip_prefix("fail-")?.parse::<u32>().ok());
        let id = format!("fail-{:03}", u64::from(taken.max().unwrap_or(0)) + 1);
        self.entries.push(json!({
            "id": id, "pattern": error.pattern, "firstSeen": day, "lastSeen": day, "occurrences": 0,
            "feature": session.current_feature, "files": Vec::from_iter(&error.file), "rootCause": null,
            "prevention": null, "status": "open", "fingerprint": error.fingerprint,
            "command": error.command, "addedBy": "hook",
        }));
        self.entries.len() - 1
    }

    /// The most frequent open failure that has reached `threshold` and has had no nudge. All such
    /// count as nudged from here on.
    pub(crate) fn take_nudge(&mut self, threshold: u64) -> Option<Failure> {
        let mut nudged = Vec::new();
        for entry in &mut self.entries {
            let is_due = entry.is_object()
                && is_open(entry)
                && entry["nudged"] != true
                && number(&entry["occurrences"]) >= threshold.max(1);
            if is_due {
                entry["nudged"] = true.into();
                self.has_changed = true;
                nudged.push(Failure::of(entry));
            }
        }
        nudged.into_iter().max_by_key(|failure| failure.occurrences)
    }

    pub(crate) fn write(mut self, project: &Project) -> Result<(), FileError> {
        if !self.has_changed {
            return Ok(());
        }
        let mut droppable: Vec<_> =
            self.entries.iter().filter(|entry| is_droppable(entry)).map(recency).collect();
        droppable.sort();
        if let Some(oldest_kept) = droppable.iter().rev().nth(MAX_RESOLVED - 1) {
            self.entries.retain(|entry| !is_droppable(entry) || recency(entry) >= *oldest_kept);
        }
        self.head["v"] = VERSION.into();
        self.head["failures"] = self.entries.into();
        project.ignore_own_files();
        files::write_json(&self.path, &self.head)
    }
}
