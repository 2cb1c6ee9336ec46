//! The numbered files that hold the frames. Only the last one is ever added to.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use harnesskit_base::files;
use serde::{Deserialize, Serialize};

use crate::time::Time;

/// A pack of this size is closed as soon as it is synced, so that the next sync is of one file.
const USUAL_BYTES: u64 = 8 << 20;
/// One of this size is closed anyway. A repair and a repacking hold a whole pack in memory.
const MAX_BYTES: u64 = 16 << 20;
/// macOS allows a process 256 open files.
const MAX_OPEN: usize = 32;

/// The place of one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) struct Location {
    pub(super) pack: u32,
    pub(super) offset: u32,
    pub(crate) length: u32,
}

/// Shows whether anything has written to one of our files.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(super) struct FileStamp {
    pub(super) length: u64,
    modified: Time,
}

impl FileStamp {
    pub(super) fn of(path: &Path) -> Option<Self> {
        let found = fs::metadata(path).ok()?;
        Some(Self { length: found.len(), modified: found.modified().ok()?.into() })
    }
}

/// A pack as this store has left it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) struct Pack {
    pub(super) stamp: FileStamp,
    pub(super) is_synced: bool,
}

pub(super) struct Packs {
    folder: PathBuf,
    /// By number.
    pub(super) known: BTreeMap<u32, Pack>,
    open: RefCell<BTreeMap<u32, File>>,
    /// The next frames start a new pack.
    is_last_closed: bool,
}

pub(super) fn read_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    #[cfg(unix)]
    std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, offset)?;
    #[cfg(not(unix))]
    {
        let mut file = file;
        io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut file, &mut bytes)?;
    }
    Ok(bytes)
}

fn number_of(pack: &fs::DirEntry) -> Option<u32> {
    pack.file_name().to_str()?.strip_suffix(".pack")?.parse().ok()
}

impl Pack {
    fn has_room(&self) -> bool {
        let limit = if self.is_synced { USUAL_BYTES } else { MAX_BYTES };
        self.stamp.length < limit
    }
}

impl Packs {
    pub(super) fn new(folder: PathBuf, known: BTreeMap<u32, Pack>) -> Self {
        Self { folder, known, open: RefCell::default(), is_last_closed: false }
    }

    pub(super) fn path(&self, number: u32) -> PathBuf {
        self.folder.join(format!("{number:08}.pack"))
    }

    /// The packs that are there now.
    pub(super) fn on_disk(&self) -> BTreeMap<u32, FileStamp> {
        let entries = files::entries_in(&self.folder);
        entries
            .filter_map(|entry| Some((number_of(&entry)?, FileStamp::of(&entry.path())?)))
            .collect()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.known.values().map(|pack| pack.stamp.length).sum()
    }

    pub(super) fn read(&self, location: Location) -> io::Result<Vec<u8>> {
        let mut open = self.open.borrow_mut();
        if open.len() >= MAX_OPEN {
            open.clear();
        }
        let file = match open.entry(location.pack) {
            Entry::Occupied(file) => file.into_mut(),
            Entry::Vacant(free) => free.insert(File::open(self.path(location.pack))?),
        };
        read_at(file, location.offset.into(), location.length as usize)
    }

    /// Starts a new, empty pack, so that every other can be removed.
    pub(super) fn close_last(&mut self) -> io::Result<()> {
        self.is_last_closed = true;
        self.append(&[])?;
        Ok(())
    }

    /// Adds whole frames, and says where they begin. After a failure, none of them is there.
    pub(super) fn append(&mut self, frames: &[u8]) -> io::Result<Location> {
        let (number, offset) = match self.known.last_key_value() {
            Some((last, pack)) if pack.has_room() && !self.is_last_closed => {
                (*last, pack.stamp.length)
            }
            Some((last, _)) => (last + 1, 0),
            None => (1, 0),
        };
        let mut file = File::options().append(true).create(true).open(self.path(number))?;
        self.is_last_closed = false;
        if let Err(error) = file.write_all(frames) {
            let _ = self.cut(number, offset);
            return Err(error);
        }
        self.note(number)?;
        Ok(Location { pack: number, offset: offset as u32, length: frames.len() as u32 })
    }

    /// Removes half a frame from a pack's end.
    pub(super) fn cut(&mut self, number: u32, length: u64) -> io::Result<()> {
        File::options().write(true).open(self.path(number))?.set_len(length)?;
        self.note(number)
    }

    fn note(&mut self, number: u32) -> io::Result<()> {
        let stamp = FileStamp::of(&self.path(number)).ok_or(io::ErrorKind::NotFound)?;
        self.known.insert(number, Pack { stamp, is_synced: false });
        Ok(())
    }

    /// Waits until all that has been added is on the disk.
    pub(super) fn sync(&mut self) -> io::Result<()> {
        let unsynced = self.known.iter().filter(|(_, pack)| !pack.is_synced);
        for number in unsynced.map(|(number, _)| *number).collect::<Vec<u32>>() {
            File::options().append(true).open(self.path(number))?.sync_data()?;
            self.known.entry(number).and_modify(|pack| pack.is_synced = true);
        }
        Ok(())
    }

    /// Forgets a pack, and returns the file to remove once the head no longer names it.
    pub(super) fn release(&mut self, number: u32) -> PathBuf {
        self.known.remove(&number);
        self.open.borrow_mut().remove(&number);
        self.path(number)
    }
}
