//! The project's progress: its features and its progress notes.
//!
//! People and models edit these files, so a field of the wrong type counts as absent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
pub use harnesskit_base::files::links::{FEATURES, PROGRESS};
use harnesskit_base::text::one_line;
use serde_json::Value;

use crate::{Project, state};

/// How many features one record of the log names.
const MAX_FLIPPED: usize = 20;
/// The text of an empty list.
pub const NO_FEATURES: &str = "{\n  \"version\": \"1.0.0\",\n  \"features\": []\n}\n";
/// The file that names the feature which a worktree has started.
pub const CURRENT_FEATURE: &str = ".harnesskit/current-feature.txt";

/// One entry of the list.
#[derive(Debug, serde::Serialize)]
pub struct Feature {
    /// Such as `feat-001`.
    pub id: String,
    /// What a user can do once it is done.
    pub description: String,
    /// Whether it is done.
    pub passes: bool,
    /// The steps that show it working.
    pub steps: Vec<String>,
    priority: Option<u64>,
}

/// A field as text, whatever type it was given.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

/// The list under `key`, or the whole of `json` if it is a bare list.
pub fn list(path: &Path, json: Option<Value>, key: &str) -> Result<Vec<Value>, FileError> {
    let mut json = json.unwrap_or(Value::Array(Vec::new()));
    match json.get_mut(key).map(Value::take).unwrap_or(json) {
        Value::Array(items) => Ok(items),
        _ => Err(FileError::new(path, format!("it has no {key:?} list; write {{{key:?}: []}}"))),
    }
}

impl Feature {
    fn of(json: &Value) -> Self {
        // `1.0` is how many programs write 1.
        let priority: Option<f64> = text(&json["priority"]).trim().parse().ok();
        Self {
            id: text(&json["id"]),
            description: text(json.get("description").unwrap_or(&json["name"])),
            passes: text(&json["passes"]).eq_ignore_ascii_case("true"),
            steps: json["steps"].as_array().into_iter().flatten().map(text).collect(),
            priority: priority.map(|number| number.round() as u64),
        }
    }
}

/// All features: the one that has been started, then the rest by priority.
pub fn features(project: &Project) -> Result<Vec<Feature>, FileError> {
    let path = project.root.join(FEATURES);
    let all = list(&path, files::read_jsonc(&path)?, "features")?;
    let mut features: Vec<Feature> = all.iter().map(Feature::of).collect();
    let current = current_feature(project);
    features.sort_by_key(|feature| {
        (current.as_ref() != Some(&feature.id), feature.priority.unwrap_or(u64::MAX))
    });
    Ok(features)
}

/// The feature that has been started in this worktree.
pub fn current_feature(project: &Project) -> Option<String> {
    let text = files::read(&project.root.join(CURRENT_FEATURE)).ok()??;
    Some(harnesskit_base::text::one_line(&text, 80)).filter(|id| !id.is_empty())
}

/// The features that pass by this text of the list, or `None` if it is no such list.
pub fn passing(json: &str) -> Option<BTreeSet<String>> {
    let json = harnesskit_base::json::parse(Path::new(""), json).ok()?;
    let all = list(Path::new(""), Some(json), "features").ok()?;
    let done = all.iter().map(Feature::of).filter(|feature| feature.passes);
    let names =
        done.map(|feature| if feature.id.is_empty() { feature.description } else { feature.id });
    Some(names.collect())
}

/// The features whose `passes` differs from `before`, or else from the last look at the list.
pub fn flipped_features(project: &Project, before: Option<String>) -> BTreeMap<String, bool> {
    let list = files::read(&project.root.join(FEATURES)).ok().flatten();
    let Some(now) = list.as_deref().and_then(passing) else { return BTreeMap::new() };
    let last_seen = state::update(
        &state::shared(project, "features"),
        |seen: &mut Option<BTreeSet<String>>| seen.replace(now.clone()),
    );
    let Some(were) = before.as_deref().and_then(passing).or(last_seen.ok().flatten()) else {
        // With nothing to compare with, no feature is known to have changed.
        return BTreeMap::new();
    };
    now.symmetric_difference(&were)
        .take(MAX_FLIPPED)
        .map(|id| (one_line(id, 80), now.contains(id)))
        .collect()
}

/// Whether a change to this file, named from the project's top, can change what tests find.
pub fn is_code(file: &Path) -> bool {
    const PROSE: &[&str] =
        &["md", "mdx", "rst", "adoc", "png", "jpg", "jpeg", "gif", "svg", "pyc", "log"];
    const TOOL_FOLDERS: &[&str] = &[
        ".claude",
        ".codex",
        ".cursor",
        ".gemini",
        ".opencode",
        ".harnesskit",
        ".pytest_cache",
        ".venv",
        "node_modules",
    ];
    let is_prose = file
        .extension()
        .is_some_and(|extension| PROSE.iter().any(|prose| extension.eq_ignore_ascii_case(prose)));
    file.is_relative()
        && !is_prose
        && !file.iter().any(|part| TOOL_FOLDERS.iter().any(|folder| part == *folder))
        && !file.ends_with(FEATURES)
        && !file.ends_with(PROGRESS)
}

/// The end of the progress file, and how many bytes before it were not read.
pub fn progress_tail(project: &Project) -> Result<(String, u64), FileError> {
    let path = project.root.join(PROGRESS);
    if !path.is_file() {
        return Ok((String::new(), 0));
    }
    read_tail(&path).map_err(|error| FileError::new(&path, error))
}

fn read_tail(path: &Path) -> std::io::Result<(String, u64)> {
    const TAIL: u64 = 64 << 10;
    /// The first bytes say how the text is encoded, so they are kept.
    const HEAD: u64 = 4;
    let mut file = files::open(path, File::options().read(true))?;
    let excess = file.metadata()?.len().saturating_sub(TAIL);
    // An even cut suits UTF-16.
    let skipped = excess - excess % 2;
    let mut bytes = Vec::new();
    (&file).take(HEAD).read_to_end(&mut bytes)?;
    file.seek(SeekFrom::Current(skipped.cast_signed()))?;
    file.read_to_end(&mut bytes)?;
    Ok((files::decode(&bytes), skipped))
}
