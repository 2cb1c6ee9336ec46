//! Logs the checks that keep a session waiting.

use std::time::Instant;

use harnesskit_hook::HookEvent;
use harnesskit_project::Project;
use harnesskit_project::log::{self, Record, RecordKind};

/// A quicker check is not felt, and not worth a record.
const SLOW_MS: u64 = 2000;

/// Runs the check with this name under `devHooks`, and logs it if it was slow.
pub fn timed<T>(event: &HookEvent, project: &Project, check: &str, run: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = run();
    let took = start.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    if took >= SLOW_MS {
        let mut record = Record::of_session(event, project, RecordKind::Check, Some(check));
        record.duration_ms = Some(took);
        // `session-log` tells the user about a log that cannot be written.
        let _ = log::append(project, &record);
    }
    result
}
