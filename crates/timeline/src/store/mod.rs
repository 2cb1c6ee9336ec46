//! Keeps values under keys, so that neither a kill nor damage costs more than it touches.
//!
//! ```text
//! identity.json   whose store it is; written once, and synced
//! packs/          the truth: checksummed frames, which are only ever added
//! cache/          `head`, `index` and the like, which can all be made again
//! lock            held by whoever has the store open
//! ```
//!
//! Contents and records share the packs, so one sync makes a whole checkpoint durable. Of two frames
//! with one key, the later counts. The head notes the size and time of each pack, so that opening
//! the store notices a pack that anything else has touched, and `repair` reads the packs again.

pub(crate) mod bisect_mark;
pub(crate) mod cache;
mod content;
pub(crate) mod frame;
mod index;
mod key;
pub(crate) mod location;
mod packs;
mod record;
mod repack;
mod repair;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub(crate) use content::key_of;
use frame::Frame;
use harnesskit_base::files;
use index::{Index, IndexHead};
pub use key::Key;
pub(crate) use key::Kind;
use packs::{Location, Pack, Packs};
pub(crate) use record::Record;
pub use repair::Damage;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::time::Time;

/// Frames are written in runs of this many bytes.
const FLUSH_BYTES: usize = 1 << 20;
/// What a store that cannot write keeps in memory, so that a scan can still be judged.
const MAX_UNWRITTEN: usize = 16 << 20;

/// Whether a store is opened to be changed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// All that is added stays in memory, and the disk is left as it is.
    Read,
    /// What is added is kept.
    Write,
}

#[derive(Default, Deserialize, Serialize)]
struct Head {
    packs: BTreeMap<u32, Pack>,
    index: IndexHead,
    /// The time of the latest record.
    clock: Time,
}

/// A store whose lock this process holds.
pub(crate) struct Store {
    folder: PathBuf,
    /// The main checkout.
    home: PathBuf,
    access: Access,
    _lock: File,
    packs: Packs,
    index: Index,
    clock: Time,
    /// Frames that are in no pack yet, and where each lies in there.
    unwritten: Vec<u8>,
    unwritten_places: BTreeMap<Key, Range<usize>>,
    /// Why they cannot be written.
    failure: Option<io::Error>,
    is_head_stale: bool,
    /// A frame has failed its checksum, in a pack that looked untouched.
    has_met_damage: Cell<bool>,
}

impl Store {
    /// Takes the lock, and checks that the packs are as they were left.
    pub(crate) fn open(
        folder: &Path,
        home: &Path,
        access: Access,
        patience: Duration,
    ) -> Result<Self, Error> {
        let lock = lock(folder, access, patience)?;
        // Without a head, the packs look touched, and are read again.
        let head = cache::read(&folder.join("cache/head"));
        let head: Head =
            head.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        let mut store = Self {
            folder: folder.to_owned(),
            home: home.to_owned(),
            access,
            _lock: lock,
            packs: Packs::new(folder.join("packs"), head.packs),
            index: Index::new(folder.join("cache/index"), head.index),
            clock: head.clock,
            unwritten: Vec::new(),
            unwritten_places: BTreeMap::new(),
            failure: None,
            is_head_stale: false,
            has_met_damage: Cell::new(false),
        };
        store.repair_if_touched()?;
        Ok(store)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn home(&self) -> &Path {
        &self.home
    }

    pub(crate) fn access(&self) -> Access {
        self.access
    }

    pub(crate) fn cache_file(&self, name: &str) -> PathBuf {
        self.folder.join("cache").join(name)
    }

    /// The bytes of all packs.
    pub(crate) fn bytes(&self) -> u64 {
        self.packs.bytes()
    }

    /// The time for the next record, which no other has.
    pub(crate) fn next_time(&mut self) -> Time {
        self.clock = Time::now().max(self.clock + Duration::from_nanos(1));
        self.is_head_stale = true;
        self.clock
    }

    pub(crate) fn contains(&self, key: Key) -> bool {
        self.unwritten_places.contains_key(&key) || self.index.get(key).is_some()
    }

    /// Whether the value is in a pack, and not merely in memory.
    pub(crate) fn has_written(&self, key: Key) -> bool {
        self.index.get(key).is_some()
    }

    /// `None` if there is no such value, or its frame is damaged.
    pub(crate) fn get(&self, key: Key) -> Option<Vec<u8>> {
        if let Some(place) = self.unwritten_places.get(&key) {
            return Frame::read(&self.unwritten[place.clone()])?.value();
        }
        // A pack that cannot be read counts as damage.
        let bytes = self.packs.read(self.index.get(key)?).unwrap_or_default();
        let value =
            Frame::read(&bytes).filter(|frame| frame.key == key).and_then(|frame| frame.value());
        if value.is_none() {
            self.has_met_damage.set(true);
        }
        value
    }

    /// Adds a value. Whether that has worked shows at [`Store::commit`].
    pub(crate) fn put(&mut self, key: Key, value: &[u8]) {
        self.put_frame(key, &frame::encode(key, value));
    }

    fn put_frame(&mut self, key: Key, frame: &[u8]) {
        let start = self.unwritten.len();
        self.unwritten.extend(frame);
        self.unwritten_places.insert(key, start..self.unwritten.len());
        if self.unwritten.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    /// The keys of one kind from the time `since` on, in order.
    pub(crate) fn keys(&self, kind: Kind, since: Time) -> Vec<Key> {
        let mut keys = self.index.keys(kind, since);
        let unwritten = self.unwritten_places.range(Key::at(kind, since)..).map(|(key, _)| *key);
        keys.extend(unwritten.take_while(|key| key.is(kind)));
        keys.sort();
        keys.dedup();
        keys
    }

    /// Whether there is room for further contents, on the disk or in memory.
    fn has_room(&self) -> bool {
        self.unwritten.len() < MAX_UNWRITTEN
    }

    fn flush(&mut self) {
        if self.access == Access::Read || self.failure.is_some() || self.unwritten.is_empty() {
            return;
        }
        self.is_head_stale = true;
        match self.packs.append(&self.unwritten) {
            Ok(start) => {
                for (key, place) in std::mem::take(&mut self.unwritten_places) {
                    let offset = start.offset + place.start as u32;
                    self.index
                        .insert(key, Location { offset, length: place.len() as u32, ..start });
                }
                self.unwritten.clear();
            }
            Err(error) => self.failure = Some(error),
        }
    }

    /// Writes all that has been added, so that a kill cannot lose it.
    pub(crate) fn commit(&mut self) -> Result<(), Error> {
        self.flush();
        self.finish()
    }

    /// Like [`Store::commit`], but all that the store has also survives a power cut.
    pub(crate) fn commit_and_sync(&mut self) -> Result<(), Error> {
        self.flush();
        if self.access == Access::Write && self.packs.known.values().any(|pack| !pack.is_synced) {
            self.is_head_stale = true;
            if let Err(error) = self.packs.sync() {
                self.failure.get_or_insert(error);
            }
        }
        self.finish()
    }

    fn finish(&mut self) -> Result<(), Error> {
        if self.has_met_damage.take() {
            self.repair()?;
        }
        self.save_head();
        match &self.failure {
            Some(error) => Err(Error::at(&self.folder, error)),
            None => Ok(()),
        }
    }

    /// If this fails, the next process finds the packs touched, and reads them again.
    fn save_head(&mut self) {
        if self.access == Access::Read || !std::mem::take(&mut self.is_head_stale) {
            return;
        }
        let path = self.cache_file("head");
        if !path.exists() {
            let _ = fs::create_dir(self.folder.join("cache"));
        }
        let head =
            Head { packs: self.packs.known.clone(), index: self.index.head(), clock: self.clock };
        if let Ok(bytes) = postcard::to_stdvec(&head) {
            let _ = cache::write(&path, &bytes);
        }
    }
}

fn lock(folder: &Path, access: Access, patience: Duration) -> Result<File, Error> {
    let path = folder.join("lock");
    // A sandbox may allow reading alone, and that is enough for a lock.
    let opened = File::open(&path).or_else(|_| File::create(&path));
    let file = opened.map_err(|error| Error::at(&path, &error))?;
    // On a file system without locks there is nothing to wait for.
    if files::try_lock(&file, patience).is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
    {
        return Err(Error::Busy(folder.to_owned()));
    }
    if access == Access::Write {
        // Not `create_dir_all`: the store's own folder may just have been erased on purpose.
        let _ = fs::create_dir(folder.join("packs"));
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_stay_in_order_when_the_clock_goes_back_even_without_the_caches() {
        let folder = tempfile::tempdir().unwrap();
        let open =
            || Store::open(folder.path(), folder.path(), Access::Write, Duration::ZERO).unwrap();
        let ahead = Time::now() + Duration::from_secs(3600);
        let mut store = open();
        store.put(Key::at(Kind::Step, ahead), b"{}");
        store.commit().unwrap();
        drop(store);
        fs::remove_dir_all(folder.path().join("cache")).unwrap();
        assert!(open().next_time() > ahead);
    }
}
