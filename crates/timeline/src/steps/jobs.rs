//! Follows the processes that a call has left running. Only Linux shows them, in `/proc`. Elsewhere a job
//! lasts until the client says that none is left.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scan::disk;
use crate::time::Time;

/// In nanoseconds: the unit of the times in `/proc`.
const TICK: i64 = 10_000_000;

/// `None` once the process has exited.
fn working_folder(process: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{process}/cwd")).ok()
}

/// What `/proc/ID/stat` says about a process.
struct ProcessStat {
    parent: u32,
    /// In ticks since the machine's start.
    started: i64,
}

fn stat_of(process: u32) -> Option<ProcessStat> {
    // Counted from the field after the name, which may hold anything.
    const PARENT: usize = 1;
    const STARTED: usize = 19;
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    Some(ProcessStat {
        parent: fields.get(PARENT)?.parse().ok()?,
        started: fields.get(STARTED)?.parse().ok()?,
    })
}

/// The processes at work below `top` that are younger than `time`, without this hook's own.
pub(super) fn started_since(time: Time, top: &Path) -> Vec<u32> {
    let Some(hook) = stat_of(std::process::id()) else { return Vec::new() };
    // This hook has started a moment ago, so that errs on the early side.
    let earliest = hook.started - (Time::now().0 - time.0) / TICK - 1;
    let parent = |process: &u32| stat_of(*process).map(|stat| stat.parent);
    let own: Vec<u32> = std::iter::successors(Some(std::process::id()), parent).collect();
    disk::entries_in(Path::new("/proc"))
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|process| working_folder(*process).is_some_and(|folder| folder.starts_with(top)))
        .filter(|process| {
            !own.contains(process) && stat_of(*process).is_some_and(|stat| stat.started >= earliest)
        })
        .collect()
}

/// Whether a job's processes are known, and all gone.
pub(super) fn have_ended(processes: &[u32]) -> bool {
    !processes.is_empty() && processes.iter().all(|process| working_folder(*process).is_none())
}
