//! What the runs on record say about a worktree's code as it is now.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use harnesskit_project::files::spelling;
use harnesskit_project::log::{Record, TestResult};
use harnesskit_project::{detect, progress};
use harnesskit_timeline::{Change, Step, Time, Timeline};
use serde::Serialize;

use crate::checks::test_record;

/// How many of the latest runs are compared with the present code.
const MAX_RUNS: usize = 20;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum State {
    /// Whole suites that cover the changed code have passed since the last edit.
    Passed,
    /// Only some tests have run since then, and those have passed.
    Partial,
    /// A test has failed, and no run that includes it has passed since.
    Failed,
    /// Code has changed since the last run.
    Stale,
    /// No test has run.
    None,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tests {
    pub(super) state: State,
    pub(super) failing: Vec<String>,
    /// The commands that have run tests since the last edit.
    pub(super) ran: Vec<String>,
    pub(super) last_run: Option<DateTime<Utc>>,
    /// The code that has changed since the last run.
    pub(super) changed_since: Vec<String>,
}

/// `steps` and `records` are the worktree's, the earliest first, and `changes` what is under review.
pub(super) fn of(
    timeline: &Timeline,
    top: &Path,
    root: &Path,
    steps: &[&Step],
    records: &[&Record],
    changes: &[Change],
) -> Tests {
    let failing = test_record::failing(records.iter().copied());
    let mut tests = Tests {
        state: State::None,
        failing: failing.iter().map(|failure| failure.name().to_owned()).collect(),
        ran: Vec::new(),
        last_run: None,
        changed_since: Vec::new(),
    };
    let mut fresh: BTreeMap<&str, &TestResult> = BTreeMap::new();
    let runs =
        records.iter().rev().filter_map(|record| Some((*record, record.test_result.as_ref()?)));
    for (record, result) in runs.take(MAX_RUNS) {
        let changed = code_changed_since(timeline, top, end_of(record, steps));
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

    let whole: Vec<&&TestResult> = fresh.values().filter(|result| result.is_whole()).collect();
    let is_covered = |change: &&Change| {
        whole.iter().any(|result| change.path.starts_with(root.join(&result.run.folder)))
    };
    let is_source =
        |change: &&Change| change.path.starts_with(root) && detect::is_source(&change.path);
    tests.state = if !tests.failing.is_empty() {
        State::Failed
    } else if tests.last_run.is_none() {
        State::None
    } else if fresh.is_empty() {
        State::Stale
    } else if !whole.is_empty() && changes.iter().filter(is_source).all(|it| is_covered(&it)) {
        State::Passed
    } else {
        State::Partial
    };
    tests
}

/// The place in the timeline after a run, and after all that its own call has written.
fn end_of(record: &Record, steps: &[&Step]) -> Time {
    // The log's times have no more than milliseconds.
    let logged = Time::from(record.time) + std::time::Duration::from_millis(1);
    let is_own = |step: &&&Step| {
        step.time <= logged
            && step.session.as_ref() == Some(&record.session_id)
            && Some(&step.command) == record.command.as_ref()
    };
    steps.iter().rfind(is_own).map_or(logged, |step| step.place().max(logged))
}

/// `None` if that is no longer known.
fn code_changed_since(timeline: &Timeline, top: &Path, place: Time) -> Option<Vec<String>> {
    let mut changes = timeline.changes_since(top, place)?;
    changes.retain(|change| change.path.strip_prefix(top).is_ok_and(progress::is_code));
    Some(changes.iter().map(|change| spelling::name_in(top, &change.path)).collect())
}
