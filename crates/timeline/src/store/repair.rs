//! Brings the index back in line with the packs, after a kill or after damage.

use std::fs;
use std::path::{Path, PathBuf};

use harnesskit_base::files;
use serde::{Deserialize, Serialize};

use super::index::{Index, IndexHead};
use super::key::{Key, Kind};
use super::packs::{FileStamp, Location, Pack};
use super::{Access, Store, frame};
use crate::error::Error;
use crate::time::Time;

const NOTE: &str = "damage.json";

/// The latest damage that a store has noticed in itself.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Damage {
    /// When it was noticed.
    pub time: Time,
    /// The names of the files that were cut short, changed or missing.
    pub files: Vec<String>,
}

impl Damage {
    /// The file in which the store at `folder` notes its damage.
    pub fn note(folder: &Path) -> PathBuf {
        folder.join(NOTE)
    }

    /// What that file says.
    pub fn of(folder: &Path) -> Option<Self> {
        files::read_json(&Self::note(folder)).ok()?
    }
}

impl Store {
    pub(super) fn repair_if_touched(&mut self) -> Result<(), Error> {
        let on_disk = self.packs.on_disk();
        let last_known = self.packs.known.keys().next_back().copied().unwrap_or(0);
        // Only the last pack may have grown.
        let are_untouched = self.packs.known.iter().all(|(number, pack)| {
            on_disk.get(number).is_some_and(|now| {
                *now == pack.stamp || (*number == last_known && now.length > pack.stamp.length)
            })
        });
        if !self.index.is_intact()
            || !are_untouched
            || on_disk.range(..=last_known).count() != self.packs.known.len()
        {
            return self.repair();
        }
        // A process was killed after it had added frames, and before it could note that.
        for (number, stamp) in on_disk.range(last_known..) {
            if self.packs.known.get(number).is_none_or(|pack| pack.stamp != *stamp) {
                if !self.read_pack(*number, *stamp)? {
                    return self.repair();
                }
                self.is_head_stale = true;
            }
        }
        Ok(())
    }

    /// Reads every pack, checks each frame, and makes the index again.
    pub(crate) fn repair(&mut self) -> Result<(), Error> {
        let on_disk = self.packs.on_disk();
        let missing = self.packs.known.keys().filter(|number| !on_disk.contains_key(number));
        let mut damaged: Vec<u32> = missing.copied().collect();
        self.packs.known.retain(|number, _| on_disk.contains_key(number));
        self.index = Index::new(self.cache_file("index"), IndexHead::default());
        for (number, stamp) in on_disk {
            if !self.read_pack(number, stamp)? {
                damaged.push(number);
            }
        }
        self.is_head_stale = true;
        if self.access == Access::Write {
            // They may stand for contents that are no longer there.
            self.drop_tree_caches();
            self.note_damage(
                damaged.iter().map(|number| format!("packs/{number:08}.pack")).collect(),
            );
            self.clear_out(&damaged);
        }
        Ok(())
    }

    /// Whether every frame of one pack still has its checksum.
    pub(crate) fn is_pack_whole(&self, number: u32) -> Result<bool, Error> {
        let path = self.packs.path(number);
        let bytes = match fs::read(&path) {
            Ok(bytes) => bytes,
            // A clean-up has repacked it since it was listed.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(true),
            Err(error) => return Err(Error::at(&path, &error)),
        };
        let framed: usize = frame::all(&bytes).iter().map(|(_, place)| place.len()).sum();
        Ok(framed == bytes.len())
    }

    /// Notes for `doctor` that these files of the store were damaged.
    pub(crate) fn note_damage(&self, files: Vec<String>) {
        if !files.is_empty() && self.access == Access::Write {
            let damage = Damage { time: Time::now(), files };
            let _ = files::write_json(&Damage::note(&self.folder), &damage);
        }
    }

    /// Makes the next scans check that the store holds each file, and save it again if not.
    pub(crate) fn drop_tree_caches(&self) {
        let _ = fs::remove_dir_all(self.cache_file("trees"));
    }

    /// Indexes the frames of one pack, and says whether it is undamaged.
    fn read_pack(&mut self, number: u32, stamp: FileStamp) -> Result<bool, Error> {
        let path = self.packs.path(number);
        let bytes = fs::read(&path).map_err(|error| Error::at(&path, &error))?;
        let mut end = 0;
        let mut has_hole = false;
        for (key, place) in frame::all(&bytes) {
            has_hole |= place.start != end;
            end = place.end;
            let location =
                Location { pack: number, offset: place.start as u32, length: place.len() as u32 };
            self.index.insert(key, location);
            self.advance_clock(key);
        }
        let known = self.packs.known.insert(number, Pack { stamp, is_synced: false });
        // Half a frame past all that was noted is no damage: a kill has left it.
        let is_cut_short = known.is_some_and(|pack| (end as u64) < pack.stamp.length);
        if end < bytes.len() && self.access == Access::Write && !is_cut_short {
            self.packs.cut(number, end as u64).map_err(|error| Error::at(&path, &error))?;
        }
        if is_cut_short && let Some(pack) = known {
            // A second reading must come to the same result.
            self.packs.known.insert(number, pack);
        }
        Ok(!has_hole && !is_cut_short)
    }

    fn advance_clock(&mut self, key: Key) {
        if [Kind::Delta, Kind::Step, Kind::Turn].into_iter().any(|kind| key.is(kind)) {
            self.clock = self.clock.max(key.time());
        }
    }

    /// Moves what is left in these packs to a new one, so that their damage is noticed only once.
    fn clear_out(&mut self, damaged: &[u32]) {
        for (number, stamp) in self.packs.on_disk() {
            self.packs.known.entry(number).and_modify(|pack| pack.stamp = stamp);
        }
        for number in damaged {
            // On a full disk they stay, and their whole frames can still be read.
            let _ = self.repack(*number);
        }
    }
}
