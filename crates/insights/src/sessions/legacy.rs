//! The session logs that the shell-script HarnessKit left in `.harnesskit/session-logs`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chrono::{DateTime, NaiveDateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::progress::text as field;
use serde_json::Value;

use super::summary::{Sequence, SessionError, Summary};
use crate::failures::fingerprint;
use crate::work::Work;

/// A session counts as having lasted at least this long.
const MIN_LENGTH_MS: i64 = 60_000;

/// A model wrote parts of these files, so a field of the wrong type counts as absent.
pub(crate) fn read(path: &Path) -> Result<Summary, FileError> {
    let json = files::read_json::<Value>(path)?.filter(Value::is_object);
    let json = json.ok_or_else(|| FileError::new(path, "it holds no session"))?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let ended_at = time(&json["endedAt"])
        .or(time(&json["startedAt"]))
        .or_else(|| time_in_name(&name))
        .or_else(|| files::modified(path))
        .unwrap_or(DateTime::UNIX_EPOCH);
    let started_at = time(&json["startedAt"]).unwrap_or(ended_at);
    let length_ms = (ended_at - started_at).num_milliseconds().max(MIN_LENGTH_MS);
    let plugins = json["pluginUsage"].as_object().into_iter().flatten();
    let errors: Vec<SessionError> = items(&json["errors"]).filter_map(error).collect();
    Ok(Summary {
        session_id: text::one_line(&name, 80),
        started_at,
        ended_at,
        imported: true,
        tool_calls: items(&json["rawToolSequence"]).count() as u64,
        failed_calls: errors.iter().map(|error| error.count).sum(),
        files_changed: names(&json["filesChanged"]),
        errors,
        current_feature: line(&json["currentFeature"]),
        features_completed: names(&json["featuresCompleted"]),
        features_failed: names(&json["featuresFailed"]),
        time_ms: time_by_work(&json["taskTimeDistribution"], length_ms),
        skills: plugins
            .map(|(name, plugin)| (text::one_line(name, 80), count(&plugin["invocations"])))
            .collect(),
        sequences: items(&json["toolCallSequences"]).filter_map(sequence).collect(),
        ..Summary::default()
    })
}

fn line(value: &Value) -> Option<String> {
    Some(text::one_line(&field(value), 200)).filter(|line| !line.is_empty())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn names(list: &Value) -> BTreeSet<String> {
    items(list).filter_map(line).collect()
}

fn time(value: &Value) -> Option<DateTime<Utc>> {
    field(value).parse().ok()
}

fn time_in_name(name: &str) -> Option<DateTime<Utc>> {
    Some(NaiveDateTime::parse_from_str(name, "%Y-%m-%d-%H%M").ok()?.and_utc())
}

/// What is listed without a count has happened once.
fn count(value: &Value) -> u64 {
    field(value).parse::<u32>().map_or(1, u64::from)
}

/// An error is an object with a `pattern`, or just that text.
fn error(json: &Value) -> Option<SessionError> {
    let pattern = line(json.get("pattern").unwrap_or(json))?;
    Some(SessionError {
        fingerprint: fingerprint::of(&pattern),
        pattern,
        count: count(&json["count"]),
        file: line(&json["file"]),
        ..SessionError::default()
    })
}

fn sequence(json: &Value) -> Option<Sequence> {
    let steps = json["sequence"].as_array()?.iter().filter_map(line);
    let steps = steps.map(|step| step.trim_start_matches("Bash:").to_owned()).collect();
    Some(Sequence { steps, count: count(&json["count"]) })
}

/// `shares` has each kind of work's part of the session, from 0 to 1.
fn time_by_work(shares: &Value, length_ms: i64) -> BTreeMap<Work, u64> {
    let mut time_ms = BTreeMap::new();
    for work in [Work::Coding, Work::Debugging, Work::Research, Work::Other] {
        if let Some(share) = shares[work.name()].as_f64() {
            time_ms.insert(work, (share.min(1.0) * length_ms as f64) as u64);
        }
    }
    time_ms
}
