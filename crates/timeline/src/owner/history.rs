//! The changes of each path, read from the latest backwards and only as far as they are asked for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::change::Change;
use crate::entry::File;
use crate::steps::step::Delta;
use crate::store::{Key, Kind, Store};
use crate::time::Time;

/// Bounds the time and the memory. What lies further back counts as the user's.
const MAX_CHANGES: usize = 50_000;

/// One change of a file, with its place in the timeline.
pub(super) struct Edit {
    pub(super) time: Time,
    /// The time of the step that is likeliest to have made it.
    pub(super) step: Time,
    pub(super) change: Change,
    /// The path that the file had before, if the change adds it by a move.
    pub(super) moved_from: Option<PathBuf>,
}

pub(super) struct History<'a> {
    store: &'a Store,
    progress: RefCell<Progress>,
}

#[derive(Default)]
struct Progress {
    /// The keys of the deltas that have not been read, the earliest first. `None` until one is needed.
    rest: Option<Vec<Key>>,
    /// The time of the last one that has.
    reached: Time,
    changes: usize,
    /// The latest first.
    by_path: HashMap<PathBuf, Vec<Rc<Edit>>>,
}

impl<'a> History<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self {
            store,
            progress: RefCell::new(Progress { reached: Time::END, ..Progress::default() }),
        }
    }

    /// The last change of `path` before this time.
    pub(super) fn last_before(&self, path: &Path, time: Time) -> Option<Rc<Edit>> {
        let mut progress = self.progress.borrow_mut();
        loop {
            let edits = progress.edits_of(path);
            if let Some(edit) = edits.get(edits.partition_point(|edit| edit.time >= time)) {
                return Some(edit.clone());
            }
            if !progress.read_next(self.store) {
                return None;
            }
        }
    }

    /// The changes of `path` from this time on, the latest first.
    pub(super) fn since(&self, path: &Path, time: Time) -> Vec<Rc<Edit>> {
        let mut progress = self.progress.borrow_mut();
        while progress.reached >= time && progress.read_next(self.store) {}
        progress.edits_of(path).iter().take_while(|edit| edit.time >= time).cloned().collect()
    }
}

impl Progress {
    fn edits_of(&self, path: &Path) -> &[Rc<Edit>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }

    /// Reads one more delta, and says whether there was one.
    fn read_next(&mut self, store: &Store) -> bool {
        if self.changes > MAX_CHANGES {
            return false;
        }
        let rest = self.rest.get_or_insert_with(|| store.keys(Kind::Delta, Time::START));
        let Some(key) = rest.pop() else { return false };
        let delta = store.record(key).filter(|delta: &Delta| !delta.steps.is_empty());
        let Some(Delta { time, steps, mut changes, .. }) = delta else { return true };
        changes.retain(|change| !change.is_of_folder());
        self.reached = time;
        self.changes += changes.len();
        let deletions = Deletions::among(&changes);
        for change in changes {
            let moved_from = deletions.renamed_from(&change);
            let edits = self.by_path.entry(change.path.clone()).or_default();
            edits.push(Rc::new(Edit { time, step: steps[0], change, moved_from }));
        }
        true
    }
}

/// The files that one delta has deleted, by what a move keeps.
#[derive(Default)]
struct Deletions {
    by_stat: HashMap<LastingStat, PathBuf>,
    by_content: HashMap<Key, PathBuf>,
}

/// The part of a file's `stat` that a rename keeps.
#[derive(Hash, PartialEq, Eq)]
struct LastingStat {
    inode: u64,
    size: u64,
    modified: i64,
}

fn lasting_stat(file: &File) -> LastingStat {
    LastingStat { inode: file.stat.inode, size: file.stat.size, modified: file.stat.modified.0 }
}

impl Deletions {
    fn among(changes: &[Change]) -> Self {
        let mut deletions = Self::default();
        for change in changes.iter().filter(|change| change.after.is_none()) {
            let Some(file) = change.old_file().filter(|file| file.stat.size > 0) else { continue };
            deletions.by_stat.insert(lasting_stat(file), change.path.clone());
            if let Some(key) = file.key() {
                deletions.by_content.insert(key, change.path.clone());
            }
        }
        deletions
    }

    /// The path that a file had which the change adds by a rename.
    fn renamed_from(&self, change: &Change) -> Option<PathBuf> {
        if change.before.is_some() {
            return None;
        }
        let file = change.new_file()?;
        self.by_stat.get(&lasting_stat(file)).or_else(|| self.by_content.get(&file.key()?)).cloned()
    }
}
