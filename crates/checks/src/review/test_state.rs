//! What the runs on record say about a worktree's code as it is now.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_base::files::spelling;
use harnesskit_project::detect;
use harnesskit_project::log::{TestRecord, TestResult};
use harnesskit_timeline::Change;
use serde::Serialize;

use crate::history::History;

/// How many of the latest runs are compared with the present code.
const MAX_RUNS: usize = 20;

/// How far the tests vouch for the present code.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum TestState {
    /// Whole suites that cover the changed code have passed since the last edit.
    Passed,
    /// Only some tests have run since then, and those have passed.
    Partial,
    /// A test has failed, and no run that includes it has passed since.
    Failed,
    /// Code has changed since the last run.
    Stale,
    /// No run has shown a result.
    None,
}

/// What is known of a worktree's tests.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tests {
    /// The verdict.
    pub state: TestState,
    /// The names of the tests that still fail.
    pub failing: Vec<String>,
    /// The commands that have run tests since the last edit.
    pub ran: Vec<String>,
    /// When tests last ran.
    pub last_run: Option<DateTime<Utc>>,
    /// The code that has changed since the last run.
    pub changed_since: Vec<String>,
}

/// `changes` are those under review.
pub(super) fn of(
    history: &History,
    record: &TestRecord,
    top: &Path,
    root: &Path,
    changes: &[Change],
) -> Tests {
    let failing = record.failing();
    let mut tests = Tests {
        state: TestState::None,
        failing: failing.iter().map(|failure| failure.name().to_owned()).collect(),
        ran: Vec::new(),
        last_run: None,
        changed_since: Vec::new(),
    };
    // By command: the latest result that the present code has given.
    let mut fresh: BTreeMap<&str, &TestResult> = BTreeMap::new();
    for (record, result) in record.runs().rev().take(MAX_RUNS) {
        // `None` if that is not known.
        let changed: Option<Vec<String>> = history.code_changed_since(record).map(|changes| {
            changes.iter().map(|change| spelling::name_in(top, &change.path)).collect()
        });
        if tests.last_run.is_none() {
            tests.last_run = Some(record.time);
            tests.changed_since = changed.clone().unwrap_or_default();
        }
        if changed.is_none_or(|changed| !changed.is_empty()) {
            break;
        }
        fresh.entry(record.command.as_deref().unwrap_or_default()).or_insert(result);
    }
    tests.ran = fresh.keys().map(ToString::to_string).collect();
    fresh.retain(|_, result| result.passed.is_some());

    tests.state = if !tests.failing.is_empty() {
        TestState::Failed
    } else if record.runs().all(|(_, result)| result.passed.is_none()) {
        TestState::None
    } else if fresh.is_empty() {
        TestState::Stale
    } else if covers_changes(&fresh, root, changes) {
        TestState::Passed
    } else {
        TestState::Partial
    };
    tests
}

/// Whether whole suites have run, and each changed source file of the project lies in one's folder.
fn covers_changes(results: &BTreeMap<&str, &TestResult>, root: &Path, changes: &[Change]) -> bool {
    let whole = results.values().filter(|result| result.is_whole());
    let folders: Vec<PathBuf> = whole.map(|result| root.join(&result.run.folder)).collect();
    let paths = changes.iter().map(|change| &change.path);
    let mut sources = paths.filter(|path| path.starts_with(root) && detect::is_source(path));
    !folders.is_empty() && sources.all(|path| folders.iter().any(|folder| path.starts_with(folder)))
}
