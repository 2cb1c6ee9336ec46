//! Looks up the [`Evidence`] for a call in git, in the store and on the disk.

use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use super::diff_facts::PathStatus;
use super::{CallContext, Evidence, PossibleLoss, Side, copies};
use crate::change::Change;
use crate::database::{self, Rows};
use crate::entry::File;
use crate::git::objects::{self, ObjectFormat};
use crate::owner::Provenance;
use crate::scan::disk;
use crate::time::Time;

impl Evidence for CallContext<'_> {
    fn bytes(&self, change: &Change, side: Side) -> Option<Vec<u8>> {
        match side {
            Side::Before => self.facts.bytes_before(change),
            Side::After => self.facts.bytes_after(change),
        }
    }

    fn bytes_of(&self, version: &File) -> Option<Vec<u8>> {
        self.facts.saved(version)
    }

    fn bytes_in_git(&self, change: &Change) -> Option<Vec<u8>> {
        let checkout = self.facts.before.checkout_of(&change.path)?;
        let staged = self.facts.before.staged(&checkout, &change.path)?;
        let mut bytes = None;
        self.facts.git(&checkout).read_blobs(&[staged.id.into()], |_, blob| {
            bytes = blob.content().map(<[u8]>::to_vec);
        });
        bytes
    }

    fn has_lost_rows(&self, change: &Change) -> Option<bool> {
        let start = self.facts.store.read_start(change.old_file()?.key()?)?;
        if !database::is_sqlite(&start) {
            return None;
        }

        let after = self.count_rows(&change.path, Side::After)?;
        let lost = self.count_rows(&change.path, Side::Before)?.lost_in(&after);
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
        self.facts.staged_id_before(change).is_some()
            && change.old_file().is_some_and(|file| self.facts.is_saved(&change.path, file))
    }

    fn is_reverted(&self, change: &Change) -> bool {
        let Some(checkout) = self.facts.before.checkout_of(&change.path) else { return false };
        let name = checkout.name_of(&change.path);
        let Some(staged) = self.facts.before.index(&checkout).get(&name) else { return false };
        // Under a filter, only the index knows that the file is what git has.
        let is_checked_out = self.facts.diff.get(&checkout.git_dir.join("index")).is_some()
            && self.facts.now.index(&checkout).get(&name).is_some_and(|now| {
                now.id == staged.id && change.new_file().is_some_and(|file| now.matches(&file.stat))
            });
        if is_checked_out {
            return true;
        }
        let Some(bytes) = self.facts.bytes_after(change) else { return false };
        let ids = ObjectFormat::of_id(&staged.id).blob_ids(&bytes);
        ids.iter().any(|id| *id == staged.id || self.had_object(&checkout.common_dir, id))
    }

    fn status(&self, path: &Path) -> PathStatus {
        self.facts.status(path)
    }

    fn provenance(&self, change: &Change) -> Rc<Provenance> {
        let Some(file) = change.old_file() else { return Rc::default() };
        let is_saved = |path: &Path, version: &File| self.is_saved(path, version);
        let mut known = self.provenances.borrow_mut();
        let provenance = known.entry(change.path.clone()).or_insert_with(|| {
            Rc::new(self.owners.provenance(&change.path, file, self.start(), &is_saved))
        });
        provenance.clone()
    }

    fn neighbours(&self, path: &Path) -> Vec<PathBuf> {
        /// A folder of thousands is not copied for each of them.
        const MOST: usize = 1000;
        let folder = path.parent().unwrap_or(path);
        let (listed, children) = &mut *self.neighbours.borrow_mut();
        if listed != folder {
            *listed = folder.to_owned();
            *children = self.facts.before.children(folder).into_iter().collect();
        }
        let first =
            children.partition_point(|other| other.as_path() < path).saturating_sub(MOST / 2);
        children[first..].iter().take(MOST).cloned().collect()
    }

    fn merge_time(&self, path: &Path) -> Option<RangeInclusive<Time>> {
        let git_dir = &self.facts.before.checkout_of(path)?.git_dir;
        let mut known = self.merge_times.borrow_mut();
        known.entry(git_dir.clone()).or_insert_with(|| self.merge_time_in(git_dir)).clone()
    }

    fn is_late(&self) -> bool {
        Instant::now() > self.facts.deadline
    }

    fn drop_kept(&self, gone: &mut Vec<PossibleLoss>) -> Vec<PathBuf> {
        copies::drop_kept(gone, self)
    }
}

impl CallContext<'_> {
    /// The rows of the database at `path`, with those in its log.
    fn count_rows(&self, path: &Path, side: Side) -> Option<Rows> {
        let mut log =
            self.open(&database::log_of(path), side).unwrap_or_else(|| Box::new(io::empty()));
        Rows::count(&mut self.open(path, side)?, &mut log)
    }

    /// Whether git keeps this version of the file at `path`.
    fn is_saved(&self, path: &Path, version: &File) -> bool {
        // In a conflict, the index lacks the version that the merge has started from.
        self.facts.is_saved(path, version)
            || (self.merge_time(path).is_some() && self.facts.is_in_old_commit(path, version))
    }

    /// Whether the repository had this object before the step, and still has it.
    fn had_object(&self, common_dir: &Path, id: &str) -> bool {
        let is_new = self.facts.diff.get(&objects::loose_path(common_dir, id)).is_some();
        !is_new && objects::exists(common_dir, id)
    }

    /// The bytes that `path` has on one side of the step, whatever their number.
    fn open(&self, path: &Path, side: Side) -> Option<Box<dyn Read + '_>> {
        let key = match (self.facts.diff.get(path), side) {
            (Some(change), Side::Before) => Some(change.old_file()?.key()?),
            (Some(change), Side::After) => change.new_file()?.key(),
            (None, _) => None,
        };
        Some(match key {
            Some(key) => Box::new(self.facts.store.reader(key)?),
            None => Box::new(io::BufReader::new(disk::open_file(path).ok()?)),
        })
    }
}
