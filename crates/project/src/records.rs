//! The project's own records: its features, its known failures and its progress notes.
//!
//! People and models edit these files, so a field of the wrong type counts as absent.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use serde_json::Value;

use crate::Project;
use crate::files::{self, FileError};

pub const FEATURES: &str = "docs/feature_list.json";
pub const PROGRESS: &str = "progress/claude-progress.txt";

#[derive(Debug)]
#[non_exhaustive]
pub struct Feature {
    pub id: String,
    pub description: String,
    pub passes: bool,
    pub steps: Vec<String>,
    priority: Option<u64>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Failure {
    pub pattern: String,
    pub occurrences: u64,
    pub prevention: String,
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

/// The list under `key`, or the whole file if it is a bare list.
fn list(path: &Path, key: &str) -> Result<Vec<Value>, FileError> {
    let mut json = files::read_json(path)?.unwrap_or(Value::Array(Vec::new()));
    match json.get_mut(key).map(Value::take).unwrap_or(json) {
        Value::Array(items) => Ok(items),
        _ => Err(FileError::new(path, format!("it has no {key:?} list; write {{{key:?}: []}}"))),
    }
}

/// All features, the most urgent first.
pub fn features(project: &Project) -> Result<Vec<Feature>, FileError> {
    let feature = |json: &Value| Feature {
        id: text(&json["id"]),
        description: text(json.get("description").unwrap_or(&json["name"])),
        passes: text(&json["passes"]).eq_ignore_ascii_case("true"),
        steps: json["steps"].as_array().into_iter().flatten().map(text).collect(),
        priority: text(&json["priority"]).parse().ok(),
    };
    let mut features: Vec<Feature> =
        list(&project.root.join(FEATURES), "features")?.iter().map(feature).collect();
    features.sort_by_key(|feature| feature.priority.unwrap_or(u64::MAX));
    Ok(features)
}

/// The failures that are not resolved, the most frequent first.
pub fn open_failures(project: &Project) -> Result<Vec<Failure>, FileError> {
    let all = list(&project.data("failures.json"), "failures")?;
    let failure = |json: &Value| Failure {
        pattern: text(&json["pattern"]),
        occurrences: text(&json["occurrences"]).parse().unwrap_or(1),
        prevention: text(&json["prevention"]),
    };
    let open = all.iter().filter(|json| !text(&json["status"]).eq_ignore_ascii_case("resolved"));
    let mut failures: Vec<Failure> = open.map(failure).collect();
    failures.sort_by_key(|failure| std::cmp::Reverse(failure.occurrences));
    Ok(failures)
}

/// The end of the progress file, and how many bytes before it were not read.
pub fn progress_tail(project: &Project) -> Result<(String, u64), FileError> {
    const TAIL: u64 = 64 << 10;
    let path = project.root.join(PROGRESS);
    if !path.is_file() {
        return Ok((String::new(), 0));
    }
    let read = || -> std::io::Result<(String, u64)> {
        let mut file = File::open(&path)?;
        // The first bytes say how the text is encoded, so they are kept; an even cut suits UTF-16.
        let skipped = file.metadata()?.len().saturating_sub(TAIL) & !1;
        let mut bytes = Vec::new();
        (&file).take(4).read_to_end(&mut bytes)?;
        file.seek(SeekFrom::Current(skipped.cast_signed()))?;
        file.read_to_end(&mut bytes)?;
        Ok((files::decode(&bytes), skipped))
    };
    read().map_err(|error| FileError::new(&path, error))
}
