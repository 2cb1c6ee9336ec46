//! Erases the saved versions that the user wants gone.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::time::Duration;

use harnesskit_project::files::FileError;
use harnesskit_project::{Project, snapshot};

use super::database::journals_of;
use super::store::{self, Saved, Store, Stored, journal};

/// Erases every saved version of the files at or below `path`, and returns their number.
pub(crate) fn forget(project: &Project, path: &Path) -> Result<usize, FileError> {
    let mut erased = 0;
    // A file tool also saves files outside its worktree, so any store may have the path.
    for folder in store::all_stores() {
        let store = Store::open(&folder, Duration::from_secs(20))?;
        erased += forget_in(&store, path).map_err(|error| FileError::new(&folder, error))?;
    }
    for file in journals_of(path).iter().map(AsRef::as_ref).chain([path]) {
        erased += snapshot::forget(project, file)?;
    }
    Ok(erased)
}

fn forget_in(store: &Store, path: &Path) -> io::Result<usize> {
    let journals = journals_of(path);
    let is_meant =
        |other: &Path| other.starts_with(path) || journals.iter().any(|journal| journal == other);
    let (mut doomed, mut kept, mut rewritten) = (BTreeMap::new(), BTreeSet::new(), Vec::new());
    let place = |stored: &Stored| (stored.pack.clone(), stored.offset, stored.size);
    for file in journal::files(&store.folder) {
        let (mut records, mut is_changed) = (Vec::new(), false);
        journal::read(&file, &store.calls.top, |mut record| {
            let files = record
                .delta
                .files
                .extract_if(.., |(other, _)| is_meant(&other.0))
                .filter_map(|(_, saved)| saved);
            let mut gone: Vec<Stored> =
                files.filter_map(|saved: Saved| saved.stored().cloned()).collect();
            for repo in record.delta.repos.iter_mut().filter_map(|(_, repo)| repo.as_mut()) {
                gone.extend(
                    repo.staged.extract_if(.., |file| is_meant(&file.path)).map(|file| file.stored),
                );
            }
            is_changed |= !gone.is_empty();
            doomed.extend(gone.into_iter().map(|stored| (place(&stored), stored)));
            kept.extend(record.delta.contents().map(place));
            records.push(record);
        });
        rewritten.extend(is_changed.then_some((file, records)));
    }
    // The contents go first: after a kill, the same command still finds what is left of them.
    doomed
        .iter()
        .filter(|(place, _)| !kept.contains(*place))
        .try_for_each(|(_, stored)| store.packs.erase(stored))?;
    rewritten.iter_mut().try_for_each(|(file, records)| {
        journal::rewrite(file, &store.calls.top, records).map(drop)
    })?;
    Ok(doomed.len())
}
