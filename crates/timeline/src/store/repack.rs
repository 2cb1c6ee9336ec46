//! Gives back the room of what is no longer needed.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use super::Store;
use super::frame::Frame;
use super::key::Key;
use super::packs::Location;
use crate::error::Error;

/// How much of one pack is still needed.
pub(crate) struct PackUse {
    pub(crate) number: u32,
    pub(crate) bytes: u64,
    pub(crate) dead_bytes: u64,
}

impl Store {
    /// The bytes that the frame of `key` takes.
    pub(crate) fn frame_bytes(&self, key: Key) -> u64 {
        self.index.get(key).map_or(0, |location| location.length.into())
    }

    /// Forgets every key but these. Their frames stay until their pack is repacked.
    pub(crate) fn retain(&mut self, needed: &HashSet<Key>) -> Result<(), Error> {
        self.commit()?;
        let kept = self.index.retain(|key| needed.contains(&key));
        kept.map_err(|error| Error::at(&self.folder, &error))?;
        self.is_head_stale = true;
        self.commit()
    }

    pub(crate) fn pack_uses(&self) -> Vec<PackUse> {
        let mut live: BTreeMap<u32, u64> = BTreeMap::new();
        for (_, location) in self.index.entries() {
            *live.entry(location.pack).or_default() += u64::from(location.length);
        }
        let mut uses = Vec::new();
        for (number, pack) in &self.packs.known {
            let bytes = pack.stamp.length;
            let dead_bytes = bytes.saturating_sub(live.get(number).copied().unwrap_or(0));
            uses.push(PackUse { number: *number, bytes, dead_bytes });
        }
        uses
    }

    /// Copies the frames that are needed out of one pack, and removes it once the copies are synced.
    pub(crate) fn repack(&mut self, number: u32) -> Result<(), Error> {
        if !self.packs.known.contains_key(&number) {
            return Ok(());
        }
        let folder = self.folder.clone();
        let failed = |error| Error::at(&folder, &error);
        // A number is never used twice, so the last pack needs a successor.
        if self.packs.known.keys().next_back() == Some(&number) {
            self.packs.close_last().map_err(failed)?;
        }
        let old = fs::read(self.packs.path(number)).map_err(failed)?;
        let mut needed: Vec<(Key, Location)> =
            self.index.entries().filter(|(_, location)| location.pack == number).collect();
        needed.sort_by_key(|(_, location)| *location);
        for (key, location) in needed {
            let Some(frame) = old.get(location.offset as usize..).and_then(Frame::read) else {
                // The repair does this work over again, with an index that is right.
                return self.repair();
            };
            if !self.unwritten_places.contains_key(&key) {
                self.put_frame(key, frame.bytes);
            }
        }
        self.commit_and_sync()?;
        let file = self.packs.release(number);
        self.is_head_stale = true;
        self.save_head();
        fs::remove_file(file).map_err(failed)
    }
}
