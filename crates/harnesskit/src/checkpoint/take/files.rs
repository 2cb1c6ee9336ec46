//! Saves the files that have changed since the last look. An unchanged one costs one `stat`.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_guard::unsaved::{Standing, Value};
use harnesskit_project::snapshot::{self, exact_path::ExactPath};

use super::limits::{self, Limits, has_passed};
use crate::checkpoint::database::{database_of, journals_of};
use crate::checkpoint::store::{
    Author, Held, LeftOut, Listing, Reason, Saved, Stamp, Store, Stored, now,
};

/// How long a file that ran out of time is left alone.
pub(super) const RETRY_AFTER: Duration = Duration::from_secs(3600);
/// A large file that has changed this often, each time within the pause, is busy. Only its last two
/// contents are kept, and above the size it is saved once per pause.
const BUSY_CHANGES: u8 = 3;
const BUSY_PAUSE: Duration = Duration::from_secs(300);
const BUSY_BYTES: u64 = 8_000_000;
/// A checkpoint leaves at least this much of the disk to the user.
const DISK_RESERVE: u64 = 20_000_000;
/// How often a database is copied again because it changed during the copy.
const ATTEMPTS: usize = 3;

/// A path to look at.
#[derive(Clone)]
pub(crate) struct Wanted {
    pub(crate) path: PathBuf,
    pub(crate) standing: Standing,
    pub(crate) value: Value,
}

/// Says who made a file that is new or has changed, from its path, its last state and its stamp.
pub(crate) type Authorship<'a> = &'a dyn Fn(&Wanted, Option<&Saved>, Stamp) -> Option<Author>;

pub(crate) struct FileRecorder<'a> {
    store: &'a mut Store,
    limits: &'a Limits,
    author: Authorship<'a>,
    changes: BTreeMap<PathBuf, Option<Saved>>,
    /// The bytes that the checkpoint holds, and those that the disk has room for. Set on first use.
    room: Option<(u64, u64)>,
    /// The contents that the store has already, by hash.
    known: HashMap<String, Stored>,
}

impl<'a> FileRecorder<'a> {
    /// Looks at each of `wanted`, and returns those that differ from the store's state.
    pub(crate) fn record(
        store: &'a mut Store,
        limits: &'a Limits,
        author: Authorship<'a>,
        wanted: impl IntoIterator<Item = Wanted>,
    ) -> BTreeMap<PathBuf, Option<Saved>> {
        let mut recorder = Self {
            store,
            limits,
            author,
            changes: BTreeMap::new(),
            room: None,
            known: HashMap::new(),
        };
        let mut changed = Vec::new();
        for wanted in wanted.into_iter().filter(|wanted| database_of(&wanted.path).is_none()) {
            let journals =
                journals_of(&wanted.path).into_iter().map(|path| Wanted { path, ..wanted.clone() });
            let journal_changes = journals.filter_map(|journal| recorder.look(&journal)).count();
            match recorder.look(&wanted) {
                Some(size) => changed.push((wanted.value, size, wanted)),
                None if journal_changes > 0 => changed.push((wanted.value, 0, wanted)),
                None => {}
            }
        }
        // Within the limits, as many of the user's own files as possible.
        changed.sort_by_key(|(value, size, _)| (*value, *size));
        changed.into_iter().for_each(|(_, _, wanted)| recorder.save_with_journals(&wanted));
        recorder.changes
    }

    fn set(&mut self, path: &Path, saved: Option<Saved>) {
        match self.store.state.files.get(path) == saved.as_ref() {
            true => self.changes.remove(path),
            false => self.changes.insert(path.to_owned(), saved),
        };
    }

    /// Notes all that needs no copy. For a file that needs one, it returns the size.
    fn look(&mut self, wanted: &Wanted) -> Option<u64> {
        let old = self.store.state.files.get(&wanted.path);
        let found = fs::symlink_metadata(&wanted.path)
            .ok()
            .filter(|it| it.is_file() || it.is_dir() || it.is_symlink());
        let Some(found) = found else {
            self.set(&wanted.path, None);
            return None;
        };
        let is_unchanged = |old: &&Saved| match (&old.held, old.left_out) {
            (Held::Folder, _) => found.is_dir() && old.mode == snapshot::mode_of(&found),
            (_, Some(left_out)) if left_out.reason == Reason::TooManyFiles => found.is_dir(),
            (_, Some(left_out)) if self.limits.may_retry(left_out, RETRY_AFTER) => false,
            _ => old.stamp == Some(Stamp::of(&found)),
        };
        match old.filter(is_unchanged) {
            Some(old) if old.is_crowded() => {
                if old.listing.and_then(|listing| listing.stamp) != Some(Stamp::of(&found)) {
                    let saved = Saved { listing: Listing::of(&wanted.path), ..old.clone() };
                    self.set(&wanted.path, Some(saved));
                }
            }
            Some(old) if (old.standing, old.value) == (wanted.standing, wanted.value) => {}
            Some(old) => self.set(
                &wanted.path,
                Some(Saved { standing: wanted.standing, value: wanted.value, ..old.clone() }),
            ),
            None => return Some(if found.is_file() { found.len() } else { 0 }),
        }
        None
    }

    fn save_with_journals(&mut self, wanted: &Wanted) {
        let journals = journals_of(&wanted.path);
        let stamp = |path: &PathBuf| fs::symlink_metadata(path).ok().map(|found| Stamp::of(&found));
        let stamps = || {
            journals
                .iter()
                .chain(journals.first().map(|_| &wanted.path))
                .map(stamp)
                .collect::<Vec<_>>()
        };
        for _ in 0..ATTEMPTS {
            let before = stamps();
            self.save(wanted);
            let now = self
                .changes
                .get(&wanted.path)
                .map_or(self.store.state.files.get(&wanted.path), Option::as_ref);
            // An older copy of the database keeps the journal that goes with it.
            if now.is_some_and(|saved| saved.left_out.is_some()) {
                let older = |path: &PathBuf| self.store.state.files.get(path).cloned();
                let older: Vec<_> = journals.iter().map(older).collect();
                return journals.iter().zip(older).for_each(|(path, saved)| self.set(path, saved));
            }
            journals
                .iter()
                .for_each(|path| self.save(&Wanted { path: path.clone(), ..wanted.clone() }));
            if stamps() == before {
                return;
            }
        }
    }

    fn save(&mut self, wanted: &Wanted) {
        let Ok(found) = fs::symlink_metadata(&wanted.path) else {
            return self.set(&wanted.path, None);
        };
        let (old, stamp) = (self.store.state.files.get(&wanted.path).cloned(), Stamp::of(&found));
        let mut saved = Saved {
            mode: snapshot::mode_of(&found),
            // Taken before the copy, so that a change during it shows at the next look.
            stamp: stamp.settled(),
            shared_inode: snapshot::shared_inode(&found),
            ..Saved::new(Held::Nothing, wanted.standing, wanted.value)
        };
        match self.read(wanted, &found, old.as_ref()) {
            Ok(held) => saved.held = held,
            Err(left_out) => (saved.left_out, saved.stamp) = (Some(left_out), Some(stamp)),
        }
        let is_same = old.as_ref().is_some_and(|old| old.is_like(&saved));
        saved.author = if is_same {
            old.as_ref().and_then(|old| old.author.clone())
        } else {
            (self.author)(wanted, old.as_ref(), stamp)
        };
        if let Some(old) = old.filter(|old| old.stored().is_some() || is_same) {
            if let Some(left_out) = &mut saved.left_out {
                // An older content is better than none.
                let first = old.left_out.filter(|first| {
                    first.reason == left_out.reason && first.reason != Reason::TooSlow
                });
                *left_out = first.unwrap_or(*left_out);
                (saved.held, saved.time, saved.churn) = (old.held, old.time, old.churn);
            } else if is_same && old.left_out.is_none() {
                (saved.time, saved.churn) = (old.time, old.churn);
            } else {
                saved.churn = self.churn(wanted, old);
            }
        }
        self.set(&wanted.path, Some(saved));
    }

    fn read(
        &mut self,
        wanted: &Wanted,
        found: &Metadata,
        old: Option<&Saved>,
    ) -> Result<Held, LeftOut> {
        let skipped = |reason| LeftOut { reason, since: now() };
        if found.is_dir() {
            return Ok(Held::Folder);
        }
        if found.is_symlink() {
            let target = fs::read_link(&wanted.path).map_err(|error| limits::left_out(&error))?;
            return Ok(Held::Link(ExactPath(target)));
        }
        let is_busy = |old: &Saved| {
            old.churn.as_ref().is_some_and(|(changes, _)| *changes >= BUSY_CHANGES)
                && (found.len() > BUSY_BYTES || wanted.value == Value::Doubtful)
                && !has_passed(old.time, BUSY_PAUSE)
        };
        if old.is_some_and(is_busy) {
            return Err(skipped(Reason::Busy));
        }
        let is_known_slow =
            |slow: &LeftOut| found.len() > BUSY_BYTES && !self.limits.may_retry(*slow, RETRY_AFTER);
        if let Some(slow) = old.and_then(|old| old.left_out).filter(is_known_slow) {
            return Err(slow);
        }
        let (used, free) = self.room();
        let used = used.saturating_sub(old.and_then(Saved::stored).map_or(0, |stored| stored.size));
        // What may be a tool's output, and what is large, never takes the room of the rest.
        let share = match wanted.value {
            Value::Doubtful => self.limits.bytes / 2,
            _ if found.len() > BUSY_BYTES => self.limits.bytes / 20 * 19,
            _ => self.limits.bytes,
        };
        let most = share.saturating_sub(used);
        if found.len() > most {
            return Err(skipped(Reason::TooLarge));
        }
        if found.len() > free {
            return Err(skipped(Reason::DiskFull));
        }
        if self.limits.time_left().is_zero() {
            return Err(skipped(Reason::TooSlow));
        }
        let stored = self.copy(&wanted.path, most).map_err(|error| limits::left_out(&error))?;
        self.room = Some((used + stored.size, free.saturating_sub(stored.size)));
        self.known.insert(stored.sha256.clone(), stored.clone());
        Ok(Held::File(stored))
    }

    fn copy(&mut self, path: &Path, most: u64) -> io::Result<Stored> {
        let known = |hash: &str| self.known.get(hash).cloned();
        self.store.writer.add(&mut File::open(path)?, most, self.limits.deadline, known)
    }

    fn room(&mut self) -> (u64, u64) {
        *self.room.get_or_insert_with(|| {
            let files = self.store.state.files.iter();
            let held = files.filter_map(|(path, saved)| Some((path, saved.stored()?)));
            self.known
                .extend(held.clone().map(|(_, stored)| (stored.sha256.clone(), stored.clone())));
            let stays = |path: &Path| !matches!(self.changes.get(path), Some(None));
            let used = held.filter(|(path, _)| stays(path)).map(|(_, stored)| stored.size).sum();
            let free = fs2::available_space(&self.store.folder).unwrap_or(u64::MAX);
            (used, free.saturating_sub(DISK_RESERVE))
        })
    }

    /// Counts one more change of a large file, and lets the content before the last go once it is busy.
    fn churn(&mut self, wanted: &Wanted, old: Saved) -> Option<(u8, Stored)> {
        let last = old
            .stored()
            .filter(|last| last.has_own_pack() && wanted.standing != Standing::Edited)?
            .clone();
        let is_quick = old.left_out.is_some() || !has_passed(old.time, BUSY_PAUSE);
        let Some((changes, before_last)) = old.churn.filter(|_| is_quick) else {
            return Some((1, last));
        };
        if changes >= BUSY_CHANGES && before_last.pack != last.pack {
            self.store.superseded.push(before_last.pack);
        }
        Some((changes.saturating_add(1), last))
    }
}
