//! Remembers the errors that edits have brought, until a check no longer finds them.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_project::{Project, state};
use serde::{Deserialize, Serialize};

use super::problem::Problem;
use crate::running::result::CheckResult;

/// One broken import may bring hundreds.
const MAX_OPEN: usize = 200;

/// An error that a check has reported, and that no later run has found mended.
#[derive(Deserialize, Serialize)]
pub struct OpenError {
    /// The checker's name.
    pub tool: String,
    /// What it said.
    pub problem: Problem,
    /// When a check last found it.
    pub seen: DateTime<Utc>,
}

fn file(project: &Project) -> PathBuf {
    state::shared(project, "open-errors")
}

/// Adds errors that an edit has brought. Like all that the hooks remember, the list may be lost.
pub fn add(project: &Project, tool: &str, problems: &[Problem]) {
    let _ = state::update(&file(project), |open: &mut Vec<OpenError>| {
        open.retain(|old| old.tool != tool || !problems.contains(&old.problem));
        for problem in problems.iter().take(MAX_OPEN) {
            open.push(OpenError { tool: tool.into(), problem: problem.clone(), seen: Utc::now() });
        }
        open.drain(..open.len().saturating_sub(MAX_OPEN));
    });
}

/// Notes all that a tool has found in the files that `was_checked` accepts. The rest there is mended.
pub fn update(
    project: &Project,
    tool: &str,
    found: &CheckResult<Problem>,
    was_checked: impl Fn(&Path) -> bool,
) {
    if matches!(found, CheckResult::NotChecked(_)) || !file(project).exists() {
        return;
    }
    let mut unclaimed: Vec<&Problem> = found.problems().iter().collect();
    let _ = state::update(&file(project), |open: &mut Vec<OpenError>| {
        open.retain_mut(|old| {
            if old.tool != tool || !was_checked(&old.problem.file) {
                return true;
            }
            let is_same =
                |new: &&Problem| new.file == old.problem.file && new.message == old.problem.message;
            let Some(at) = unclaimed.iter().position(is_same) else { return false };
            old.problem.line = unclaimed.remove(at).line;
            old.seen = Utc::now();
            true
        });
    });
}

/// Those whose file has not changed since a check found them.
pub fn all(project: &Project) -> Vec<OpenError> {
    let mut open: Vec<OpenError> = state::read(&file(project));
    open.retain(|error| {
        files::modified(&error.problem.file).is_some_and(|changed| changed <= error.seen)
    });
    open
}

/// What the linters and type checkers still report, with the files named from `folder`.
pub fn describe_all(project: &Project, folder: &Path) -> Vec<String> {
    all(project)
        .iter()
        .map(|error| format!("{} reports {}", error.tool, error.problem.shown_from(folder)))
        .collect()
}
