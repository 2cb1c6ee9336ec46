//! Follows the processes that a call has left running. Only Linux shows them, in `/proc`. Elsewhere a job
//! lasts until the client says that none is left.

use std::fs;
use std::path::{Path, PathBuf};

use harnesskit_base::process;

use crate::time::Time;

/// In nanoseconds: the unit of the times in `/proc`.
const TICK: i64 = 10_000_000;

/// `None` once the process has exited.
fn working_folder(process: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/cwd")).ok()
}

/// The processes at work below `top` that are younger than `time`, without this hook's own.
pub(super) fn started_since(time: Time, top: &Path) -> Vec<u32> {
    let Some(hook) = process::stat(std::process::id()) else { return Vec::new() };
    // This hook has started a moment ago, so that errs on the early side.
    let earliest = hook.started - (Time::now().0 - time.0) / TICK - 1;
    let parent = |process: &u32| process::stat(*process).map(|stat| stat.parent);
    let own: Vec<u32> = std::iter::successors(Some(std::process::id()), parent).collect();
    process::ids()
        .filter(|process| working_folder(*process).is_some_and(|folder| folder.starts_with(top)))
        .filter(|process| {
            !own.contains(process)
                && process::stat(*process).is_some_and(|stat| stat.started >= earliest)
        })
        .collect()
}

/// Whether a job's processes are known, and all gone.
pub(super) fn have_ended(processes: &[u32]) -> bool {
    !processes.is_empty() && processes.iter().all(|process| working_folder(*process).is_none())
}
