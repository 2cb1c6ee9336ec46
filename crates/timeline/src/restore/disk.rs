//! The disk, for a plan. The real one reads each file, and trusts no cache.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::database;
use crate::entry::{Content, Entry, File, are_same};
use crate::git::command::MAX_READ;
use crate::git::objects::ObjectFormat;
use crate::git::read_copy;
use crate::scan::disk::{self, FileKind};
use crate::scan::read_entry;
use crate::store::{Key, Store, key_of};

/// What a plan needs to know of the disk and the store.
pub(super) trait Disk {
    /// What is at the path, with a file's bytes read. Nothing is behind a symlink.
    fn entry_at(&self, path: &Path) -> Option<Entry>;
    /// Whether the path, which holds `now`, holds what is meant.
    fn has(&self, path: &Path, now: Option<&Entry>, meant: Option<&Entry>) -> bool;
    /// The bytes of a version that the path has or has had, if there are at most `most`.
    fn read(&self, path: &Path, file: &File, most: u64) -> Option<Vec<u8>>;
    fn is_empty_folder(&self, path: &Path) -> bool;
    /// Whether the store has this content.
    fn holds(&self, key: Key) -> bool;
    /// A process that has the database at `path` open.
    fn user_of(&self, path: &Path) -> Option<u32>;
}

pub(super) struct RealDisk<'a> {
    store: &'a Store,
    /// Whether each of these is a folder, with nothing but folders above it.
    real_folders: RefCell<BTreeMap<PathBuf, bool>>,
}

impl<'a> RealDisk<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store, real_folders: RefCell::default() }
    }

    fn is_real_folder(&self, folder: &Path) -> bool {
        let Some(parent) = folder.parent() else { return true };
        if let Some(known) = self.real_folders.borrow().get(folder) {
            return *known;
        }
        let is_real = self.is_real_folder(parent)
            && disk::find(folder).is_ok_and(|found| found.kind == FileKind::Folder);
        self.real_folders.borrow_mut().insert(folder.to_owned(), is_real);
        is_real
    }
}

/// Whether the file at `path` is the blob with this id, but for its line endings. `None` if it is too large to tell.
pub(super) fn is_blob(path: &Path, id: &str) -> Option<bool> {
    if disk::find(path).ok()?.stat.size > MAX_READ {
        return None;
    }
    Some(ObjectFormat::of_id(id).blob_ids(&disk::read_file(path)?).iter().any(|own| own == id))
}

impl Disk for RealDisk<'_> {
    fn entry_at(&self, path: &Path) -> Option<Entry> {
        if !path.parent().is_none_or(|folder| self.is_real_folder(folder)) {
            return None;
        }
        read_entry(path)
    }

    fn has(&self, path: &Path, now: Option<&Entry>, meant: Option<&Entry>) -> bool {
        if let Some((now, meant)) = now.and_then(Entry::file).zip(meant.and_then(Entry::file))
            && let Content::Committed(id) = &meant.content
        {
            return (now.stat.mode, now.stat.size) == (meant.stat.mode, meant.stat.size)
                && is_blob(path, id) == Some(true);
        }
        are_same(now, meant)
    }

    fn read(&self, path: &Path, file: &File, most: u64) -> Option<Vec<u8>> {
        if file.stat.size > most {
            return None;
        }
        read_copy(self.store, path, file, most).or_else(|| {
            // The store may lack the version that the disk has now.
            disk::read_file(path).filter(|bytes| key_of(&mut &bytes[..]).ok() == file.key())
        })
    }

    fn is_empty_folder(&self, path: &Path) -> bool {
        path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
    }

    fn holds(&self, key: Key) -> bool {
        self.store.holds(key)
    }

    fn user_of(&self, path: &Path) -> Option<u32> {
        database::user_of(path)
    }
}
