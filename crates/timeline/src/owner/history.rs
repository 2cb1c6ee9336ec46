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
    reading: RefCell<Reading>,
}

#[derive(Default)]
struct Reading {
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
        Self { store, reading: RefCell::new(Reading { reached: Time::END, ..Reading::default() }) }
    }

    /// The last change of `path` before this time.
    pub(super) fn last_before(&self, path: &Path, time: Time) -> Option<Rc<Edit>> {
        let mut reading = self.reading.borrow_mut();
        loop {
            let edits = reading.edits_of(path);
            if let Some(edit) = edits.get(edits.partition_point(|edit| edit.time >= time)) {
                return Some(edit.clone());
            }
            reading.go_on(self.store)?;
        }
    }

    /// The changes of `path` from this time on, the latest first.
    pub(super) fn since(&self, path: &Path, time: Time) -> Vec<Rc<Edit>> {
        let mut reading = self.reading.borrow_mut();
        while reading.reached >= time && reading.go_on(self.store).is_some() {}
        reading.edits_of(path).iter().take_while(|edit| edit.time >= time).cloned().collect()
    }
}

impl Reading {
    fn edits_of(&self, path: &Path) -> &[Rc<Edit>] {
        self.by_path.get(path).map_or(&[], Vec::as_slice)
    }

    /// Reads one more delta, if there is one.
    fn go_on(&mut self, store: &Store) -> Option<()> {
        if self.changes > MAX_CHANGES {
            return None;
        }
        let key =
            self.rest.get_or_insert_with(|| store.keys(Kind::Delta, Time::default())).pop()?;
        let delta = store.record(key).filter(|delta: &Delta| !delta.steps.is_empty());
        let Some(Delta { time, steps, mut changes, .. }) = delta else { return Some(()) };
        changes.retain(|change| !change.is_of_folder());
        self.reached = time;
        self.changes += changes.len();
        let departures = Departures::among(&changes);
        for change in changes {
            let moved_from = departures.origin_of(&change);
            let edits = self.by_path.entry(change.path.clone()).or_default();
            edits.push(Rc::new(Edit { time, step: steps[0], change, moved_from }));
        }
        Some(())
    }
}

/// The files that one delta has deleted, by what a move keeps.
#[derive(Default)]
struct Departures {
    by_stat: HashMap<(u64, u64, i64), PathBuf>,
    by_content: HashMap<Key, PathBuf>,
}

fn lasting_stat(file: &File) -> (u64, u64, i64) {
    (file.stat.inode, file.stat.size, file.stat.modified.0)
}

impl Departures {
    fn among(changes: &[Change]) -> Self {
        let mut departures = Self::default();
        for change in changes.iter().filter(|change| change.after.is_none()) {
            let Some(file) = change.old_file().filter(|file| file.stat.size > 0) else { continue };
            departures.by_stat.insert(lasting_stat(file), change.path.clone());
            departures.by_content.extend(file.key().map(|key| (key, change.path.clone())));
        }
        departures
    }

    fn origin_of(&self, change: &Change) -> Option<PathBuf> {
        let file = change.new_file().filter(|_| change.before.is_none())?;
        let by_content = || self.by_content.get(&file.key()?);
        self.by_stat.get(&lasting_stat(file)).or_else(by_content).cloned()
    }
}
