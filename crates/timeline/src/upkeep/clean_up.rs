//! Keeps a store within its limits on age and size.
//!
//! The latest checkpoints always stay. The losses get the room after them, and the other steps what
//! is left. Among each, small source files go before all else, and the newer before the older.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::time::Instant;

use harnesskit_base::files;

use crate::entry::{File, Rank};
use crate::error::Error;
use crate::scan::{Listing, Room, Root, Tree, disk};
use crate::steps::step::{Delta, Step, StepKind, Turn};
use crate::store::{Damage, Key, Kind, Store};
use crate::time::{DAY, Time};
use crate::timeline::Timeline;

/// Percent of the limit: past the first the background cleans up, and then losses may fill the
/// second and the other steps the third. So a clean-up is not due again at once.
const NEARLY_FULL: u64 = 90;
const FOR_LOSSES: u64 = 85;
const FOR_OTHERS: u64 = 70;
/// How much a store has to grow between two clean-ups, should one not get it below its limit.
const MIN_GROWTH: u64 = 5;
/// A larger file is kept only after all smaller ones.
const SMALL_BYTES: u64 = 256_000;
/// A smaller store is cleaned up in no time to speak of.
const SMALL_STORE_BYTES: u64 = 20_000_000;

fn percent(bytes: u64, share: u64) -> u64 {
    bytes / 100 * share
}

/// The copy of one file. The most valuable sorts first, and then the smallest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SavedCopy {
    rank: Rank,
    size: u64,
    key: Key,
}

/// Which versions of a changed file are kept.
#[derive(Clone, Copy, PartialEq)]
enum Sides {
    Before,
    Both,
}

/// The keys that stay, and the bytes that they take.
struct Needed<'a> {
    store: &'a Store,
    keys: HashSet<Key>,
    bytes: u64,
    /// Nothing further is taken past this.
    limit: u64,
}

impl<'a> Needed<'a> {
    fn new(store: &'a Store) -> Self {
        Self { store, keys: HashSet::new(), bytes: 0, limit: u64::MAX }
    }

    /// Keeps all of these frames, or none if they do not fit.
    fn keep(&mut self, keys: impl IntoIterator<Item = Key>) -> bool {
        let new: HashSet<Key> = keys.into_iter().filter(|key| !self.keys.contains(key)).collect();
        let bytes = self.bytes + new.iter().map(|key| self.store.frame_bytes(*key)).sum::<u64>();
        if bytes > self.limit && !new.is_empty() {
            return false;
        }
        self.bytes = bytes;
        self.keys.extend(new);
        true
    }

    fn keep_content(&mut self, key: Key) {
        if !self.keys.contains(&key) {
            self.keep(self.store.chunks(key).into_iter().flatten().chain([key]));
        }
    }

    /// Keeps a checkpoint, with as many of its files as its limit allows. Says whether that is all.
    fn keep_tree(&mut self, root: Root, limit: u64, is_wanted: &dyn Fn(&Path) -> bool) -> bool {
        self.keep([Root::key(self.store, &root.path)]);
        for key in root.table.into_iter().chain(root.unpushed) {
            self.keep_content(key);
        }
        let mut copies = Vec::new();
        for (folder, key) in Tree::load(self.store, root).listings() {
            self.keep_content(key);
            for (name, entry) in Listing::read(self.store, key).unwrap_or_default().entries {
                if let Some(file) = entry.file()
                    && let Some(copy) = file.last_copy()
                    && is_wanted(&disk::join(&folder, name.as_ref()))
                {
                    copies.push(SavedCopy { rank: file.rank, size: copy.size, key: copy.key });
                }
            }
        }
        copies.sort();
        let mut room = Room::new(limit);
        let mut is_whole = true;
        for SavedCopy { rank, size, key } in copies {
            if room.fits(Rank::Output, size) {
                room.add(rank, size);
                self.keep_content(key);
            } else {
                is_whole = false;
            }
        }
        is_whole
    }

    /// Keeps the copies of those of the deltas' files that `is_wanted` accepts.
    fn keep_files(&mut self, deltas: &[Time], sides: Sides, is_wanted: fn(&File) -> bool) {
        for delta in deltas.iter().filter_map(|time| self.store.record_at::<Delta>(*time)) {
            for change in &delta.changes {
                let new = if sides == Sides::Both { change.new_file() } else { None };
                for file in [change.old_file(), new].into_iter().flatten() {
                    if is_wanted(file)
                        && let Some(copy) = file.last_copy()
                    {
                        self.keep_content(copy.key);
                    }
                }
            }
        }
    }
}

fn is_small_source(file: &File) -> bool {
    file.rank <= Rank::Committed && file.stat.size <= SMALL_BYTES
}

fn is_small(file: &File) -> bool {
    !file.is_output() && file.stat.size <= SMALL_BYTES
}

/// Deltas that stay or go together: a step's, or one that belongs to no step.
struct Group {
    step: Option<Time>,
    deltas: Vec<Time>,
    packs: Vec<Key>,
    is_loss: bool,
}

impl Timeline {
    /// The bytes that the store takes, with its caches.
    fn bytes_on_disk(&self) -> u64 {
        let folders =
            [self.folder().to_owned(), self.store.cache_file(""), self.store.cache_file("trees")];
        let entries = folders.iter().flat_map(|folder| files::entries_in(folder));
        let files = entries.filter_map(|entry| entry.metadata().ok());
        self.store.bytes()
            + files.filter(fs::Metadata::is_file).map(|found| found.len()).sum::<u64>()
    }

    fn is_past(&self, share: u64) -> bool {
        let limit = self.state.limits.store_bytes;
        // The caches are a small part, and take a look at each to count.
        self.store.bytes()
            > (self.state.bytes_after_cleaning + percent(limit, MIN_GROWTH)).max(limit / 2)
            && self.bytes_on_disk() > percent(limit, share)
    }

    pub(super) fn is_nearly_full(&self) -> bool {
        self.is_past(NEARLY_FULL)
    }

    /// Whether the store is past its limit, so that a clean-up cannot wait for the background.
    pub fn is_full(&self) -> bool {
        self.is_past(100)
    }

    /// Whether a clean-up is due.
    pub fn needs_cleaning(&self) -> bool {
        self.is_nearly_full() || self.has_expired_steps()
    }

    /// Whether it is time to look for steps that have outlived their days.
    fn has_expired_steps(&self) -> bool {
        let oldest = self.store.keys(Kind::Delta, Time::START).first().map(|key| key.time());
        let kept_for = self.state.limits.kept_for;
        self.state.cleaned.is_older_than(DAY.min(kept_for))
            && oldest.is_some_and(|time| time + kept_for / 2 <= Time::now())
    }

    /// Whether cleaning up takes no time to speak of.
    pub fn is_small(&self) -> bool {
        self.store.bytes() < SMALL_STORE_BYTES
    }

    /// Clears away what is too old or does not fit, and repacks until the deadline.
    pub fn clean_up(&mut self, deadline: Instant) -> Result<(), Error> {
        for number in self.drop_unneeded()? {
            self.store.repack(number)?;
            if Instant::now() > deadline {
                break;
            }
        }
        Ok(())
    }

    /// Forgets what is too old or does not fit. Returns the packs to repack, the most wasteful first.
    pub(super) fn drop_unneeded(&mut self) -> Result<Vec<u32>, Error> {
        self.retain(&|_| true)
    }

    /// Like [`Timeline::drop_unneeded`], but the latest checkpoints also lose the files that
    /// `is_wanted` rejects.
    pub(super) fn retain(&mut self, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Vec<u32>, Error> {
        self.commit()?;
        let limits = self.state.limits;
        let mut needed = Needed::new(&self.store);
        let mut are_trees_whole = true;
        for root in self.roots() {
            let is_in_use =
                self.state.calls.iter().any(|call| call.all_roots().any(|own| *own == root.path));
            if is_in_use {
                needed.keep_tree(root, u64::MAX, is_wanted);
            } else if root.time + limits.kept_for > Time::now() {
                are_trees_whole &= needed.keep_tree(root, limits.checkpoint_bytes, is_wanted);
            } else {
                are_trees_whole = false;
            }
        }
        self.keep_steps(&mut needed);
        let dropped = self
            .store
            .keys(Kind::Delta, Time::START)
            .into_iter()
            .rfind(|key| !needed.keys.contains(key));
        let Needed { keys, bytes, .. } = needed;

        if !are_trees_whole {
            // First, so that after a kill no scan takes a copy for there that is not.
            self.store.drop_tree_caches();
            self.trees.clear();
        }
        self.store.retain(&keys)?;
        let latest_dropped = dropped.map_or(Time::START, Key::time);
        self.state.complete_since = self.state.complete_since.max(latest_dropped);
        self.state.cleaned = Time::now();
        self.state.bytes_after_cleaning = bytes;
        if Damage::of(self.folder())
            .is_some_and(|damage| damage.time + limits.kept_for / 2 < Time::now())
        {
            let _ = fs::remove_file(Damage::note(self.folder()));
        }
        self.commit()?;
        let mut packs = self.store.pack_uses();
        packs.retain(|pack| pack.dead_bytes > 0);
        packs.sort_by_key(|pack| pack.bytes - pack.dead_bytes);
        Ok(packs.iter().map(|pack| pack.number).collect())
    }

    fn keep_steps(&self, needed: &mut Needed) {
        let limit = self.state.limits.store_bytes;
        let open = self.state.calls.iter();
        for deltas in open.flat_map(|call| [&call.loose, &call.step.deltas]) {
            needed.keep(deltas.iter().map(|time| Key::at(Kind::Delta, *time)));
            needed.keep_files(deltas, Sides::Both, |_| true);
        }
        let (losses, others): (Vec<Group>, Vec<Group>) =
            self.unexpired_groups().into_iter().partition(|group| group.is_loss);

        needed.limit = percent(limit, FOR_LOSSES);
        let losses = keep_groups(needed, losses, Sides::Before);
        needed.limit = percent(limit, FOR_OTHERS);
        keep_groups(needed, others.into_iter().chain(losses).collect(), Sides::Both);

        needed.limit = u64::MAX;
        let kept_for = self.state.limits.kept_for;
        let turns = self.store.records::<Turn>(Time::now() - kept_for).map(|turn| turn.time);
        needed.keep(turns.map(|time| Key::at(Kind::Turn, time)));
    }

    /// The latest first.
    fn unexpired_groups(&self) -> Vec<Group> {
        let kept_for = self.state.limits.kept_for;
        let mut loose: BTreeSet<Time> =
            self.store.keys(Kind::Delta, Time::START).into_iter().map(Key::time).collect();
        let mut groups = Vec::new();
        for step in self.store.records::<Step>(Time::START) {
            for time in &step.deltas {
                loose.remove(time);
            }
            let is_loss = !step.lost.is_empty()
                || step.is_loss
                || (step.kind != StepKind::Call && step.has_destroyed);
            let lifetime = if is_loss || step.has_destroyed { kept_for } else { kept_for / 2 };
            if step.place() + lifetime > Time::now() {
                let packs =
                    step.histories.iter().flat_map(|history| history.packs.clone()).collect();
                groups.push(Group { step: Some(step.time), deltas: step.deltas, packs, is_loss });
            }
        }
        for time in loose.into_iter().filter(|time| *time + kept_for / 2 > Time::now()) {
            groups.push(Group {
                step: None,
                deltas: vec![time],
                packs: Vec::new(),
                is_loss: false,
            });
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.deltas.last().copied().or(group.step)));
        groups
    }
}

/// Keeps the records of as many groups as fit, and then their files. Returns the groups that stay.
fn keep_groups(needed: &mut Needed, groups: Vec<Group>, sides: Sides) -> Vec<Group> {
    let mut kept = Vec::new();
    for group in groups {
        let deltas = group.deltas.iter().map(|time| Key::at(Kind::Delta, *time));
        if needed.keep(deltas.chain(group.step.map(|time| Key::at(Kind::Step, time)))) {
            needed.keep_files(&group.deltas, sides, is_small_source);
            kept.push(group);
        }
    }
    for group in &kept {
        for pack in &group.packs {
            needed.keep_content(*pack);
        }
        needed.keep_files(&group.deltas, sides, is_small);
    }
    for group in &kept {
        needed.keep_files(&group.deltas, sides, |_| true);
    }
    kept
}
