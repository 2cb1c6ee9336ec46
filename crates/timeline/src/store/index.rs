//! Where each key's frame lies. It is a cache, which can be made again from the packs.
//!
//! Most entries are in one sorted file, in which a look-up reads a few blocks. The latest are in a
//! small map, which is merged into the file now and then.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::key::{KEY_BYTES, Key, Kind};
use super::packs::{FileStamp, Location, read_at};
use crate::time::Time;

const ROW: usize = KEY_BYTES + 12;
/// Every call reads and writes the map, and every merge the whole file.
const MAX_RECENT: usize = 256;
/// A search reads this many rows at once.
const BLOCK: usize = 100;
/// Reading this many rows into memory costs about as much as one search on disk.
const ROWS_PER_SEARCH: usize = 500;

/// The part of the index that is kept in the store's head.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct IndexHead {
    /// The sorted file as it was written.
    stamp: Option<FileStamp>,
    recent: Vec<(Key, Location)>,
}

pub(super) struct Index {
    path: PathBuf,
    stamp: Option<FileStamp>,
    recent: BTreeMap<Key, Location>,
    file: OnceCell<Option<File>>,
    /// The whole file, once it has been searched often enough.
    rows: OnceCell<Vec<u8>>,
    searches: Cell<usize>,
}

fn decode(row: &[u8; ROW]) -> (Key, Location) {
    let mut key = [0; KEY_BYTES];
    key.copy_from_slice(&row[..KEY_BYTES]);
    let numbers = row[KEY_BYTES..].as_chunks().0;
    let [pack, offset, length] = [0, 1, 2].map(|at| u32::from_le_bytes(numbers[at]));
    (Key(key), Location { pack, offset, length })
}

fn encode(file: &mut impl Write, key: Key, location: Location) -> io::Result<()> {
    file.write_all(&key.0)?;
    for number in [location.pack, location.offset, location.length] {
        file.write_all(&number.to_le_bytes())?;
    }
    Ok(())
}

/// A row of the sorted file, with its number.
struct Found {
    row: usize,
    key: Key,
    location: Location,
}

/// The first of `rows` whose key is not below `key`.
fn search_rows(rows: &[u8], key: Key) -> Option<Found> {
    let rows = rows.as_chunks::<ROW>().0;
    let row = rows.partition_point(|row| row[..KEY_BYTES] < key.0[..]);
    let (key, location) = decode(rows.get(row)?);
    Some(Found { row, key, location })
}

impl Index {
    pub(super) fn new(path: PathBuf, head: IndexHead) -> Self {
        Self {
            path,
            stamp: head.stamp,
            recent: head.recent.into_iter().collect(),
            file: OnceCell::new(),
            rows: OnceCell::new(),
            searches: Cell::new(0),
        }
    }

    /// Whether the sorted file is still the one that was written.
    pub(super) fn is_intact(&self) -> bool {
        self.stamp.is_none() || self.stamp == FileStamp::of(&self.path)
    }

    pub(super) fn insert(&mut self, key: Key, location: Location) {
        self.recent.insert(key, location);
    }

    pub(super) fn get(&self, key: Key) -> Option<Location> {
        if let Some(location) = self.recent.get(&key) {
            return Some(*location);
        }
        let found = self.first_from(key)?;
        (found.key == key).then_some(found.location)
    }

    /// The keys of one kind from the time `since` on, in order.
    pub(super) fn keys(&self, kind: Kind, since: Time) -> Vec<Key> {
        let first = Key::at(kind, since);
        let is_of_kind = |key: &Key| key.is(kind);
        let recent = self.recent.range(first..).map(|(key, _)| *key);
        let mut keys: Vec<Key> = recent.take_while(is_of_kind).collect();
        // Records sort after all contents, and are far fewer.
        if let Some(Found { row: start, .. }) = self.first_from(first) {
            let rows = self.read_rows(start, self.row_count() - start);
            keys.extend(rows.as_chunks().0.iter().map(|row| decode(row).0).take_while(is_of_kind));
        }
        keys.sort();
        keys.dedup();
        keys
    }

    /// Every entry, in order.
    pub(super) fn entries(&self) -> impl Iterator<Item = (Key, Location)> {
        let mut older = self.all_rows().as_chunks().0.iter().map(decode).peekable();
        let mut recent = self.recent.iter().map(|(key, location)| (*key, *location)).peekable();
        std::iter::from_fn(move || match (older.peek(), recent.peek()) {
            (Some((old, _)), Some((new, _))) if old < new => older.next(),
            (_, Some(&(new, _))) => {
                older.next_if(|(old, _)| *old == new);
                recent.next()
            }
            (_, None) => older.next(),
        })
    }

    /// What the store's head has to hold, after a merge if one is due.
    pub(super) fn head(&mut self) -> IndexHead {
        if self.recent.len() > MAX_RECENT {
            // Without room for a new file, the map goes on growing.
            let _ = self.retain(|_| true);
        }
        let recent = self.recent.iter().map(|(key, location)| (*key, *location)).collect();
        IndexHead { stamp: self.stamp, recent }
    }

    /// Writes the sorted file again, with the entries that `is_kept` accepts.
    pub(super) fn retain(&mut self, is_kept: impl Fn(Key) -> bool) -> io::Result<()> {
        let draft = self.path.with_extension("new");
        let mut file = BufWriter::new(File::create(&draft)?);
        for (key, location) in self.entries().filter(|(key, _)| is_kept(*key)) {
            encode(&mut file, key, location)?;
        }
        file.flush()?;
        self.file = OnceCell::new();
        fs::rename(draft, &self.path)?;
        let head = IndexHead { stamp: FileStamp::of(&self.path), recent: Vec::new() };
        *self = Self::new(self.path.clone(), head);
        Ok(())
    }

    fn row_count(&self) -> usize {
        self.stamp.map_or(0, |stamp| stamp.length as usize / ROW)
    }

    fn all_rows(&self) -> &[u8] {
        self.rows.get_or_init(|| self.read_rows(0, self.row_count()))
    }

    /// Empty if the file cannot be read, so that its keys count as absent.
    fn read_rows(&self, first: usize, count: usize) -> Vec<u8> {
        let file = self.file.get_or_init(|| File::open(&self.path).ok()).as_ref();
        let rows = file.and_then(|file| read_at(file, (first * ROW) as u64, count * ROW).ok());
        rows.unwrap_or_default()
    }

    /// The first row of the sorted file whose key is not below `key`.
    fn first_from(&self, key: Key) -> Option<Found> {
        self.searches.set(self.searches.get() + 1);
        if self.searches.get() * ROWS_PER_SEARCH > self.row_count() {
            return search_rows(self.all_rows(), key);
        }
        let mut low = 0;
        let mut high = self.row_count();
        while high - low > BLOCK {
            let middle = low.midpoint(high);
            if self.read_rows(middle, 1).get(..KEY_BYTES)? < &key.0[..] {
                low = middle + 1;
            } else {
                high = middle + 1;
            }
        }
        let found = search_rows(&self.read_rows(low, high - low), key)?;
        Some(Found { row: low + found.row, ..found })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_on_disk_finds_every_key_and_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("index");
        let key = |number: u32| Key::of(Kind::Chunk, &number.to_le_bytes());
        let place = |offset| Location { pack: 1, offset, length: 1 };
        let mut index = Index::new(path.clone(), IndexHead::default());
        for number in 0..3000 {
            index.insert(key(number), place(number));
        }
        let stamp = index.head().stamp;
        for number in 0..3100 {
            let fresh = Index::new(path.clone(), IndexHead { stamp, recent: Vec::new() });
            assert_eq!(fresh.get(key(number)), (number < 3000).then(|| place(number)));
        }
    }
}
