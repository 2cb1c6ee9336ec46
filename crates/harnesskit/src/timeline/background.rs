//! Starts the process that does a store's slow work, and is that process.
//!
//! It is `session-end` with a flag. It ends when the work is done, so nothing stays running.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use harnesskit_base::{debug, process};
use harnesskit_timeline::{Timeline, home_of, migrate, work_in_background};

const FLAG: &str = "--in-background";
/// How long a hook waits while a store that is past its limit is repacked.
const CLEANING: Duration = Duration::from_secs(2);

/// Lets go of a timeline that has been committed, and has its slow work done.
pub(super) fn release(mut timeline: Timeline) {
    if timeline.is_full()
        && let Err(error) = timeline.clean_up(Instant::now() + CLEANING)
    {
        debug!("the store is not cleaned up: {error}");
    }
    if timeline.needs_background() {
        start(timeline);
    }
}

/// If the process cannot be started, the next calls do the work bit by bit.
pub(super) fn start(timeline: Timeline) {
    let folder = timeline.folder().to_owned();
    drop(timeline);
    let started = process::own_program("session-end").and_then(|mut command| {
        process::detach(command.arg(FLAG).arg(&folder).current_dir(&folder))
    });
    if let Err(error) = started {
        debug!("the background is not started: {error}");
    }
}

/// The store for which this process has been started, if it has.
pub(crate) fn asked_for() -> Option<PathBuf> {
    let mut args = std::env::args_os().skip(1);
    if args.next()? != FLAG {
        return None;
    }
    args.next().map(PathBuf::from)
}

/// Nobody hears of a failure here. The hooks meet the same one, and tell.
pub(crate) fn work(folder: &Path) -> ExitCode {
    // It cannot tell which client it works for, and has no need of a repository's filters.
    harnesskit_base::sandbox::decide_by(|| true);
    let worked = work_in_background(folder);
    let is_migrated = home_of(folder).is_none_or(|home| migrate(&home).is_empty());
    if worked.is_ok() && is_migrated { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
