//! Says so when a turn has changed code and ends on a test run that failed.

use std::path::PathBuf;

use harnesskit_project::log::Record;
use harnesskit_project::{Project, text};
use serde::{Deserialize, Serialize};

use crate::checks::test_output;
use crate::state;

/// How many of the failed tests are named.
const MAX_NAMED: usize = 5;

/// The session's last test run, while that is one that failed and the user has not been told.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct FailedRun {
    pub(super) time: chrono::DateTime<chrono::Utc>,
    /// The command, and the tests or else the error.
    pub(super) what: String,
}

pub(super) fn file(project: &Project, session: &str) -> PathBuf {
    state::folder(project, session).join("failed-tests.json")
}

/// Notes how a call's tests have ended, for the end of the turn.
pub(super) fn after_run(project: &Project, record: &Record, output: &str) {
    let has_failed = record.test_result.as_ref().is_some_and(|result| !result.passed);
    let file = file(project, &record.session_id);
    if has_failed || file.exists() {
        let run =
            has_failed.then(|| FailedRun { time: record.time, what: describe(record, output) });
        // Without a state folder, the end of the turn has nothing to go by.
        let _ = state::update(&file, |last: &mut Option<FailedRun>| *last = run);
    }
}

fn describe(record: &Record, output: &str) -> String {
    let (command, names) = (
        text::code(record.command.as_deref().unwrap_or_default(), 60),
        test_output::failed_tests(output),
    );
    // `tail` may have cut the names off.
    let cause = test_output::failure_sum(output).or(record.error.as_deref());
    match (names.len().checked_sub(MAX_NAMED), cause) {
        (Some(more @ 1..), _) => {
            format!("{} and {more} more (from {command})", names[..MAX_NAMED].join(", "))
        }
        _ if !names.is_empty() => format!("{} (from {command})", names.join(", ")),
        (_, Some(cause)) => format!("{} (from {command})", text::one_line(cause, 120)),
        (_, None) => command,
    }
}
