//! Listing a folder, for callers that can do without what cannot be read.

use std::fs::{self, DirEntry};
use std::path::Path;
use std::time::Duration;

/// The entries of `folder` that can be read. A missing folder has none.
pub fn entries_in(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Whether the entry's last change is known to lie further back than `age`.
pub fn is_older_than(entry: &DirEntry, age: Duration) -> bool {
    let Ok(changed) = entry.metadata().and_then(|found| found.modified()) else { return false };
    changed.elapsed().is_ok_and(|elapsed| elapsed > age)
}
