//! Finds the folders in which something has changed, with one `stat` for each known name.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use bstr::{BStr, BString, ByteSlice};

use super::disk::{self, FileKind, OpenFolder, Stamp};
use super::tree::{Summary, Tree, parent_and_name};

/// Starting a thread costs about as much as this many `stat` calls.
const NAMES_PER_THREAD: usize = 1000;
/// More threads only wait for the kernel's locks.
const MAX_THREADS: usize = 8;
/// One in this many folders of loose objects is always looked at.
const SAMPLE: usize = 16;

/// What a sweep passes over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Skip {
    Nothing,
    /// The files that git has as they are, and its loose objects. That one has gone still shows in its folder's stamp.
    CommittedFiles,
    /// All but a sample of git's loose objects. What sweeps through them shows there too.
    LooseObjects,
}

/// The paths of those folders. `None` if the disk has not answered by the deadline.
pub(super) fn changed_folders(
    tree: &Tree,
    skip: Skip,
    deadline: Instant,
) -> Option<BTreeSet<BString>> {
    let Ok(root) = OpenFolder::open(&tree.root.path) else {
        return Some(BTreeSet::from([BString::default()]));
    };
    let all = tree.cache.folders.iter().map(|(path, folder)| (path, &folder.summary));
    let (objects, mut folders): (Vec<_>, Vec<_>) =
        all.partition(|(_, summary)| summary.objects.is_some());
    let every = if skip == Skip::LooseObjects { SAMPLE } else { 1 };
    // Submodules and LFS have objects of their own, and each set needs its sample.
    for set in objects.chunk_by(|one, other| parent_of(one.0) == parent_of(other.0)) {
        folders.extend(set.iter().step_by(every));
    }
    let next = AtomicUsize::new(0);
    let work = || {
        let mut changed = Vec::new();
        while let Some((path, summary)) = folders.get(next.fetch_add(1, Ordering::Relaxed)) {
            if Instant::now() > deadline {
                return None;
            }
            check(tree, &root, path, summary, skip, &mut changed);
        }
        Some(changed)
    };
    thread::scope(|scope| {
        // This thread works too, so a helper that cannot be started only costs time.
        let helpers: Vec<_> = (1..thread_count(&folders, skip))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
            .collect();
        let mut changed = BTreeSet::from_iter(work()?);
        for helper in helpers {
            changed.extend(helper.join().ok()??);
        }
        Some(changed)
    })
}

fn parent_of(path: &BString) -> Option<&BStr> {
    parent_and_name(path.as_bstr()).map(|(parent, _)| parent)
}

/// Whether the files that the root is known to hold directly are as they were.
pub(super) fn are_top_files_same(tree: &Tree) -> bool {
    let Some((path, top)) = tree.cache.folders.get_key_value(b"".as_bstr()) else { return false };
    OpenFolder::open(&tree.root.path)
        .is_ok_and(|root| are_files_same(&root, path, &top.summary, Skip::Nothing))
}

fn thread_count(folders: &[(&BString, &Summary)], skip: Skip) -> usize {
    let mut names = folders.len();
    for (_, summary) in folders {
        names += summary.stamps.len();
        if skip != Skip::CommittedFiles {
            names += summary.committed.len();
        }
        if skip == Skip::Nothing && summary.objects.is_some() {
            names += summary.files as usize;
        }
    }
    let useful = names / NAMES_PER_THREAD;
    if useful < 2 {
        return 1;
    }
    thread::available_parallelism().map_or(1, usize::from).min(useful).min(MAX_THREADS)
}

/// Adds the folder at `path` to `changed` if any of its stamps differs.
fn check(
    tree: &Tree,
    root: &OpenFolder,
    path: &BString,
    summary: &Summary,
    skip: Skip,
    changed: &mut Vec<BString>,
) {
    let now = root.find(path).ok().filter(|found| found.kind == FileKind::Folder);
    if now.is_some_and(|now| now.stat.stamp() == summary.stamp)
        && are_files_same(root, path, summary, skip)
        && summary.objects.is_none_or(|sum| {
            skip != Skip::Nothing || sum_of_stamps(&tree.absolute(path)) == Some(sum)
        })
    {
        return;
    }
    changed.push(path.clone());
    // A folder's mode is in its parent's listing.
    if now.is_none_or(|now| now.stat.mode != summary.mode) {
        changed.extend(parent_of(path).map(BString::from));
    }
}

fn are_files_same(root: &OpenFolder, path: &BString, summary: &Summary, skip: Skip) -> bool {
    let committed = summary.committed.iter().take_while(|_| skip != Skip::CommittedFiles);
    let mut stamps = summary.stamps.iter().chain(committed).peekable();
    if stamps.peek().is_none() {
        return true;
    }
    let Ok(open) = root.enter(path) else { return false };
    stamps.all(|(name, stamp)| open.find(name).is_ok_and(|now| now.stat.stamp() == stamp))
}

fn sum_of_stamps(folder: &Path) -> Option<Stamp> {
    let open = OpenFolder::open(folder).ok()?;
    let mut sum: Stamp = 0;
    for name in disk::names_in(folder).ok()? {
        sum = sum.wrapping_add(open.find(&name).ok()?.stat.stamp());
    }
    Some(sum)
}
