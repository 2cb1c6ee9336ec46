//! Reads git's index, which says what git tracks and which files it has as they are.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use harnesskit_base::git::Repo;

use super::objects::ObjectFormat;
use crate::entry::Stat;
use crate::scan::disk;
use crate::time::Time;

const HEADER: usize = 12;
const VERSION_AT: usize = 4;
const COUNT_AT: usize = 8;
/// An entry starts with ten numbers, among them these.
const CHANGED_AT: usize = 0;
const MODIFIED_AT: usize = 8;
const SIZE_AT: usize = 36;
const ID_AT: usize = 40;
/// In an entry's flags: two more bytes of flags follow.
const EXTENDED: u16 = 0x4000;
/// In those: the file was added with `--intent-to-add`, so git has none of it.
const INTENT_TO_ADD: u16 = 0x2000;

/// Versions 2 to 4. Of a split index it sees only a part, and the rest looks untracked.
#[derive(Default)]
pub(crate) struct Index {
    bytes: Vec<u8>,
    id_length: usize,
    names: Vec<u8>,
    /// Each entry's place in `names` and in `bytes`, sorted by name.
    rows: Vec<(Range<usize>, usize)>,
}

/// One tracked file.
pub(crate) struct IndexEntry {
    /// That of its staged blob.
    pub(crate) id: String,
    changed: Time,
    modified: Time,
    size: u32,
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn flags(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// Seconds, and then nanoseconds.
fn time(bytes: &[u8], at: usize) -> Option<Time> {
    let seconds = i64::from(number(bytes, at)?);
    let nanoseconds = i64::from(number(bytes, at + 4)?);
    Some(Time(seconds * 1_000_000_000 + nanoseconds))
}

/// Git's own encoding of a number, in which each byte but the last has its top bit set.
fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value: usize = 0;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value |= usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}

impl Index {
    /// `None` if these bytes are no index.
    pub(crate) fn parse(bytes: Vec<u8>, format: ObjectFormat) -> Option<Self> {
        /// Names that share their starts could otherwise fill the memory from a small file.
        const MAX_GROWTH: usize = 16;
        let version = number(&bytes, VERSION_AT).filter(|version| (2..=4).contains(version))?;
        if !bytes.starts_with(b"DIRC") {
            return None;
        }
        let mut index = Self { id_length: format.id_bytes(), ..Self::default() };
        let mut at = HEADER;
        let mut last_name = 0..0;
        for _ in 0..number(&bytes, COUNT_AT)? {
            let start = at;
            at += ID_AT + index.id_length + 2;
            let mut more_flags = 0;
            if flags(&bytes, at - 2)? & EXTENDED != 0 {
                more_flags = flags(&bytes, at)?;
                at += 2;
            }
            let name_start = index.names.len();
            if version == 4 {
                let kept = last_name.len().checked_sub(varint(&bytes, &mut at)?)?;
                index.names.extend_from_within(last_name.start..last_name.start + kept);
            }
            let length = bytes.get(at..)?.find_byte(0)?;
            index.names.extend(&bytes[at..at + length]);
            at += length + 1;
            if version < 4 {
                at = start + (at - start).next_multiple_of(8);
            }
            last_name = name_start..index.names.len();
            if more_flags & INTENT_TO_ADD == 0 {
                index.rows.push((last_name.clone(), start));
            }
            if index.names.len() > MAX_GROWTH * bytes.len() {
                return None;
            }
        }
        index.bytes = bytes;
        Some(index)
    }

    /// The first row whose name is not below `name`.
    fn first_from(&self, name: &[u8]) -> Option<(&[u8], usize)> {
        let at = self.rows.partition_point(|(place, _)| &self.names[place.clone()] < name);
        self.rows.get(at).map(|(place, start)| (&self.names[place.clone()], *start))
    }

    /// `name` is a path from the worktree's top.
    pub(crate) fn get(&self, name: &[u8]) -> Option<IndexEntry> {
        let (_, start) = self.first_from(name).filter(|(found, _)| *found == name)?;
        let row = &self.bytes[start..];

        Some(IndexEntry {
            id: hex::encode(&row[ID_AT..ID_AT + self.id_length]),
            changed: time(row, CHANGED_AT)?,
            modified: time(row, MODIFIED_AT)?,
            size: number(row, SIZE_AT)?,
        })
    }

    /// The name and the blob's id of the file of this name, or of each in the folder of this name.
    pub(crate) fn blobs_within(&self, name: &[u8]) -> Vec<(BString, String)> {
        let first = self.rows.partition_point(|(place, _)| &self.names[place.clone()] < name);
        let mut blobs = Vec::new();
        for (place, start) in &self.rows[first..] {
            let found = &self.names[place.clone()];
            let Some(rest) = found.strip_prefix(name) else { break };
            if name.is_empty() || rest.is_empty() || rest.starts_with(b"/") {
                blobs.push((
                    found.into(),
                    hex::encode(&self.bytes[start + ID_AT..][..self.id_length]),
                ));
            }
        }
        blobs
    }

    /// Whether git tracks the file of this name, or anything in the folder of this name.
    pub(crate) fn tracks(&self, name: &[u8]) -> bool {
        let folder = [name, b"/"].concat();
        self.first_from(name).is_some_and(|(found, _)| found == name)
            || self.first_from(&folder).is_some_and(|(found, _)| found.starts_with(&folder))
    }
}

impl IndexEntry {
    /// Whether git has seen the file just so, and so has it, but for what a filter takes out.
    pub(crate) fn matches(&self, stat: &Stat) -> bool {
        // Git for Windows notes the time of creation in place of that of the last change.
        self.size == stat.size as u32
            && self.modified == stat.modified
            && (cfg!(windows) || self.changed == stat.changed)
    }
}

type TopAndIndex = Rc<(PathBuf, Index)>;

/// The indexes of the repositories on disk, each read when it is first asked about.
#[derive(Default)]
pub(crate) struct Indexes(RefCell<BTreeMap<PathBuf, Option<TopAndIndex>>>);

impl Indexes {
    /// The top and the index of the innermost repository around the contents of `folder`.
    fn around(&self, folder: &Path) -> Option<TopAndIndex> {
        if let Some(known) = self.0.borrow().get(folder) {
            return known.clone();
        }
        let found = match Repo::at(folder) {
            Some(repo) => {
                // Without an index that can be read, nothing counts as tracked.
                let config = disk::read_file(&repo.common_dir.join("config")).unwrap_or_default();
                let bytes = disk::read_file(&repo.git_dir().join("index")).unwrap_or_default();
                let index = Index::parse(bytes, ObjectFormat::of(&config));
                Some(Rc::new((repo.top, index.unwrap_or_default())))
            }
            None => folder.parent().and_then(|parent| self.around(parent)),
        };
        self.0.borrow_mut().insert(folder.to_owned(), found.clone());
        found
    }

    pub(crate) fn entry(&self, path: &Path) -> Option<IndexEntry> {
        let (top, index) = &*self.around(path.parent()?)?;
        index.get(&disk::inside(top, path)?)
    }

    /// Whether git tracks the file at `path`, or anything below it.
    pub(crate) fn tracks(&self, path: &Path) -> bool {
        let Some(found) = path.parent().and_then(|folder| self.around(folder)) else {
            return false;
        };
        let (top, index) = &*found;
        disk::inside(top, path).is_some_and(|name| index.tracks(&name))
    }
}
