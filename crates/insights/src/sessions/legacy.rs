//! The session logs that the shell-script HarnessKit left in `.harnesskit/session-logs`.

use std::collections::BTreeSet;
use std::path::Path;

use chrono::{DateTime, NaiveDateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, text};
use harnesskit_project::progress::text as field;
use serde_json::Value;

use super::summary::{Sequence, SessionError, Summary};
use crate::failures::fingerprint;
use crate::work::Work;

/// A model wrote parts of these files, so a field of the wrong type counts as absent.
pub(crate) fn read(path: &Path) -> Result<Summary, FileError> {
    let json = files::read_json::<Value>(path)?.filter(Value::is_object);
    let json = json.ok_or_else(|| FileError::new(path, "it holds no session"))?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    let line =
        |value: &Value| Some(text::one_line(&field(value), 200)).filter(|line| !line.is_empty());
    let items = |key: &str| json[key].as_array().into_iter().flatten();
    let names = |key: &str| items(key).filter_map(line).collect::<BTreeSet<_>>();
    let time = |key: &str| field(&json[key]).parse::<DateTime<Utc>>().ok();
    let named = || Some(NaiveDateTime::parse_from_str(&name, "%Y-%m-%d-%H%M").ok()?.and_utc());
    let ended_at = time("endedAt")
        .or(time("startedAt"))
        .or_else(named)
        .or_else(|| files::modified(path))
        .unwrap_or_default();
    let started_at = time("startedAt").unwrap_or(ended_at);
    let count = |value: &Value| field(value).parse::<u32>().map_or(1, u64::from);
    let error = |json: &Value| {
        let pattern = line(json.get("pattern").unwrap_or(json))?;
        let (fingerprint, file) = (fingerprint::of(&pattern), line(&json["file"]));
        Some(SessionError {
            pattern,
            fingerprint,
            count: count(&json["count"]),
            file,
            ..SessionError::default()
        })
    };
    let sequence = |json: &Value| {
        let steps = json["sequence"].as_array()?.iter().filter_map(line);
        let steps = steps.map(|step| step.trim_start_matches("Bash:").to_owned()).collect();
        Some(Sequence { steps, count: count(&json["count"]) })
    };
    let length = (ended_at - started_at).num_milliseconds().max(60_000) as f64;
    let share = |work: Work| {
        Some((work, (json["taskTimeDistribution"][work.name()].as_f64()?.min(1.0) * length) as u64))
    };
    let plugins = json["pluginUsage"].as_object().into_iter().flatten();
    let errors: Vec<SessionError> = items("errors").filter_map(error).collect();
    Ok(Summary {
        session_id: text::one_line(&name, 80),
        started_at,
        ended_at,
        imported: true,
        tool_calls: items("rawToolSequence").count() as u64,
        failed_calls: errors.iter().map(|error| error.count).sum(),
        files_changed: names("filesChanged"),
        errors,
        current_feature: line(&json["currentFeature"]),
        features_completed: names("featuresCompleted"),
        features_failed: names("featuresFailed"),
        time_ms: [Work::Coding, Work::Debugging, Work::Research, Work::Other]
            .into_iter()
            .filter_map(share)
            .collect(),
        skills: plugins
            .map(|(name, plugin)| (text::one_line(name, 80), count(&plugin["invocations"])))
            .collect(),
        sequences: items("toolCallSequences").filter_map(sequence).collect(),
        ..Summary::default()
    })
}
