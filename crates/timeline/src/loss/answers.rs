//! The real answers to what [`classify`](super::classify) asks.

use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use super::surroundings::Worth;
use super::{Evidence, Gone, Scene, Side, in_git, moved};
use crate::change::Change;
use crate::database::{self, Rows};
use crate::entry::File;
use crate::git::objects::{self, ObjectFormat};
use crate::owner::Provenance;
use crate::scan::disk;
use crate::time::Time;

impl Evidence for Scene<'_> {
    fn bytes(&self, change: &Change, side: Side) -> Option<Vec<u8>> {
        match side {
            Side::Before => self.around.bytes_before(change),
            Side::After => self.around.bytes_after(change),
        }
    }

    fn bytes_of(&self, version: &File) -> Option<Vec<u8>> {
        self.around.saved(version)
    }

    fn bytes_in_git(&self, change: &Change) -> Option<Vec<u8>> {
        let checkout = self.around.before.checkout_of(&change.path)?;
        let staged = self.around.before.index(&checkout).get(&checkout.name_of(&change.path))?;
        let mut bytes = None;
        self.around.git(&checkout).read_blobs(&[staged.id.into()], |_, blob| {
            bytes = blob.content().map(<[u8]>::to_vec);
        });
        bytes
    }

    fn has_lost_rows(&self, change: &Change) -> Option<bool> {
        let start = self.around.store.read_start(change.old_file()?.key()?)?;
        if !database::is_sqlite(&start) {
            return None;
        }
        let log = database::log_of(&change.path);
        let count = |side: Side| {
            let mut log = self.open(&log, side).unwrap_or_else(|| Box::new(io::empty()));
            Rows::count(&mut self.open(&change.path, side)?, &mut log)
        };
        let after = count(Side::After)?;
        let lost = count(Side::Before)?.lost_in(&after);
        if lost.is_empty() {
            return Some(false);
        }
        // The rows that this turn has added may go again.
        let since = self.provenance(change).scratch_since;
        let users = since.and_then(|since| self.owners.rows_at(&change.path, since));
        Some(users.is_none_or(|users| !users.lost_in(&after).is_empty()))
    }

    fn was_committed(&self, change: &Change) -> bool {
        // Most files that go are as staged, so for the others git is not started yet.
        self.around.staged_id_before(change).is_some()
            && change.old_file().is_some_and(|file| self.around.is_saved(&change.path, file))
    }

    fn is_reverted(&self, change: &Change) -> bool {
        let Some(checkout) = self.around.before.checkout_of(&change.path) else { return false };
        let name = checkout.name_of(&change.path);
        let Some(staged) = self.around.before.index(&checkout).get(&name) else { return false };
        // Under a filter, only the index knows that the file is what git has.
        let is_checked_out = self.around.diff.get(&checkout.git_dir.join("index")).is_some()
            && self.around.now.index(&checkout).get(&name).is_some_and(|now| {
                now.id == staged.id && change.new_file().is_some_and(|file| now.matches(&file.stat))
            });
        let is_old_blob = |id: &String| {
            let is_new =
                self.around.diff.get(&objects::loose_path(&checkout.common_dir, id)).is_some();
            *id == staged.id || (!is_new && objects::exists(&checkout.common_dir, id))
        };
        let ids = |bytes: Vec<u8>| ObjectFormat::of_id(&staged.id).blob_ids(&bytes);
        is_checked_out
            || self
                .around
                .bytes_after(change)
                .map(ids)
                .is_some_and(|ids| ids.iter().any(is_old_blob))
    }

    fn worth(&self, path: &Path) -> Worth {
        self.around.worth(path)
    }

    fn provenance(&self, change: &Change) -> Rc<Provenance> {
        let Some(file) = change.old_file() else { return Rc::default() };
        let is_saved = |path: &Path, version: &File| {
            // In a conflict, the index has not the version that the merge has started from.
            self.around.is_saved(path, version)
                || (self.merge_time(path).is_some() && self.around.is_in_old_commit(path, version))
        };
        let follow =
            || Rc::new(self.owners.provenance(&change.path, file, self.start(), &is_saved));
        self.provenances.borrow_mut().entry(change.path.clone()).or_insert_with(follow).clone()
    }

    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        /// A folder of thousands is not copied for each of them.
        const MOST: usize = 1000;
        let folder = path.parent().unwrap_or(path);
        let mut last = self.neighbours.borrow_mut();
        if last.0 != folder {
            *last = (folder.to_owned(), self.around.before.children(folder).into_iter().collect());
        }
        let first = last.1.partition_point(|other| other.as_path() < path).saturating_sub(MOST / 2);
        last.1[first..].iter().take(MOST).cloned().collect()
    }

    fn merge_time(&self, path: &Path) -> Option<RangeInclusive<Time>> {
        let git_dir = &self.around.before.checkout_of(path)?.git_dir;
        let mut known = self.merge_times.borrow_mut();
        known.entry(git_dir.clone()).or_insert_with(|| self.merge_time_in(git_dir)).clone()
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.around.deadline
    }

    fn drop_kept(&self, gone: &mut Vec<Gone>) -> Vec<PathBuf> {
        let heirs = moved::drop_moved(gone, self);
        in_git::drop_those_in_git(gone, self);
        heirs
    }
}

impl Scene<'_> {
    /// The bytes that `path` has on one side of the step, whatever their number.
    fn open(&self, path: &Path, side: Side) -> Option<Box<dyn Read + '_>> {
        let key = match (self.around.diff.get(path), side) {
            (Some(change), Side::Before) => Some(change.old_file()?.key()?),
            (Some(change), Side::After) => change.new_file()?.key(),
            (None, _) => None,
        };
        Some(match key {
            Some(key) => Box::new(self.around.store.reader(key)?),
            None => Box::new(io::BufReader::new(disk::open_file(path).ok()?)),
        })
    }
}
