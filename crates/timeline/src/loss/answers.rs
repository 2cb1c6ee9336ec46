//! The real answers to what [`classify`](super::classify) asks.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Instant;

use harnesskit_guard::unsaved::Standing;

use super::surroundings::Worth;
use super::{Evidence, Gone, Scene, Side, in_git, moved};
use crate::change::Change;
use crate::entry::File;
use crate::git::objects::{self, ObjectFormat};
use crate::scan::disk;
use crate::steps::authors::Author;
use crate::time::Time;

const START_BYTES: u64 = 100;

impl Evidence for Scene<'_> {
    fn bytes(&self, change: &Change, side: Side) -> Option<Vec<u8>> {
        match side {
            Side::Before => self.around.bytes_before(change),
            Side::After => self.around.bytes_after(change),
        }
    }

    fn start(&self, change: &Change, side: Side) -> Option<Vec<u8>> {
        let saved = |file: Option<&File>| self.around.store.read_start(file?.key()?);
        let on_disk = || {
            let mut bytes = Vec::new();
            disk::open_file(&change.path).ok()?.take(START_BYTES).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        };
        match side {
            Side::Before => saved(change.old_file()),
            Side::After => saved(change.new_file()).or_else(on_disk),
        }
    }

    fn was_committed(&self, change: &Change) -> bool {
        let Some(id) = self.around.staged_id_before(change) else { return false };
        let Some(checkout) = self.around.before.checkout_of(&change.path) else { return false };
        let is_index_same = self.around.diff.get(&checkout.git_dir.join("index")).is_none();
        let is_still_staged = || {
            let staged = self.around.now.index(&checkout).get(&checkout.name_of(&change.path));
            staged.is_some_and(|staged| staged.id == id)
        };
        is_index_same || is_still_staged() || self.is_in_old_commit(&checkout, &id)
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

    fn author(&self, change: &Change) -> Option<Author> {
        let author = self.authors().of(&change.path)?;
        let is_from_git = |base: &File| self.around.staged_id_of(&change.path, base).is_some();
        let is_tracked = || self.worth(&change.path).standing == Standing::Edited;
        let is_all_own =
            author.is_creator || (is_tracked() && author.bases.iter().any(is_from_git));
        is_all_own.then(|| author.clone())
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

    fn drop_kept(&self, gone: &mut Vec<Gone>) {
        moved::drop_moved(gone, self);
        in_git::drop_those_in_git(gone, self);
    }
}
