//! Takes into the timelines what releases up to 0.5 have stored, under the same ids.
//!
//! Those kept `snapshots` of losses, with their contents in `objects/`, and a `journal` of the unsaved
//! files for each worktree. Each old file becomes records whose keys follow from it alone. It is
//! removed only once those are synced, so after a kill the work is simply done again.

mod convert;
mod journal;
mod snapshot;

use std::fs::{self, File};
use std::io;
use std::path::Path;

use convert::{OBJECTS, PATIENCE, REMOVED, home_of, paths_in};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_project::moves;

use crate::error::Error;
use crate::store::location::undo_folder;
use crate::timeline::Timeline;

const SNAPSHOTS: &str = "snapshots";
const JOURNALS: &str = "checkpoints-1";
/// All that is left once everything is imported. The folders that show there is work to do come last.
const REMAINS: [&str; 7] = [OBJECTS, REMOVED, "open-1", "order", "lock", JOURNALS, SNAPSHOTS];

/// Whether an earlier release has left anything.
pub fn has_earlier_stores() -> bool {
    [SNAPSHOTS, JOURNALS].iter().any(|name| undo_folder().join(name).exists())
}

/// Migrates all of it, and returns what had to be left as it is. `here` is the present project's
/// root, which may have had another name then.
pub fn migrate(here: &Path) -> Vec<Error> {
    if !has_earlier_stores() {
        return Vec::new();
    }
    let undo = undo_folder();
    // The earlier releases' own lock, in case one of their hooks is still at work.
    let lock = File::create(undo.join("lock")).ok();
    if let Some(lock) = &lock
        && files::try_lock(lock, PATIENCE)
            .is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
    {
        return vec![Error::Busy(undo)];
    }
    moves::note(here);
    let mut errors = Vec::new();
    for file in paths_in(&undo.join(SNAPSHOTS)) {
        if file.extension().is_some_and(|extension| extension == "json")
            && let Err(error) = import_snapshot(&file, here)
        {
            errors.push(error);
        }
    }
    for folder in paths_in(&undo.join(JOURNALS)) {
        if let Err(error) = journal::import(&folder, here) {
            errors.push(error);
        }
    }
    if errors.is_empty() {
        for path in REMAINS.map(|name| undo.join(name)) {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
    }
    errors
}

fn import_snapshot(file: &Path, here: &Path) -> Result<(), Error> {
    match snapshot::read(file, here) {
        Ok(snapshot) => {
            let mut timeline = Timeline::create(&home_of(&snapshot.main_root), PATIENCE)?;
            snapshot.import(&mut timeline);
            timeline.commit_and_sync()?;
        }
        // It restores nothing, and would keep all old contents on the disk for ever.
        Err(error) if error.is_damaged() => {
            let _ = fs::remove_file(file);
            return Err(error.into());
        }
        Err(error) => return Err(error.into()),
    }
    Ok(fs::remove_file(file).map_err(|error| FileError::new(file, error))?)
}
