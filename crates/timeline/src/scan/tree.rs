//! The latest checkpoint of one worktree, and the cache with which a scan finds what differs from it.
//!
//! In the store, each folder's entries are a *listing*, and a *table* says which listing each folder
//! has. The worktree's [`Root`] record names the table. The cache adds one stamp for each name, so a
//! scan opens a listing only where a stamp differs.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};
use harnesskit_base::files;
use serde::{Deserialize, Serialize};

use super::disk::{self, NO_STAMP, Stamp};
use crate::entry::{Entry, Gap, Rank, Unwatched};
use crate::limits::Exclude;
use crate::store::{Access, Key, Kind, Record, Store, cache};
use crate::time::Time;
use crate::{exact_path, git};

/// A folder that has checkpoints: a worktree, a folder that was added to a session, or the `.git`
/// that the worktrees share.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Root {
    #[serde(with = "exact_path")]
    pub(crate) path: PathBuf,
    /// It is the `.git` that the worktrees share, whatever its name.
    pub(crate) is_git_dir: bool,
    /// `None` before the first scan, and while the folder is gone.
    pub(crate) table: Option<Key>,
    /// The folder's own.
    pub(crate) mode: u32,
    /// What a rename of the folder keeps.
    pub(crate) identity: Option<String>,
    /// When this record was written.
    pub(crate) time: Time,
    /// From this time on, each change below it is in a step. `None` before the first scan.
    pub(crate) watched_since: Option<Time>,
    /// One for each project in it.
    pub(crate) excludes: Vec<Exclude>,
    /// For a `.git` that is too large to save whole: a git pack of the commits that no remote has.
    pub(crate) unpushed: Option<Key>,
}

impl Record for Root {
    const KIND: Kind = Kind::Root;

    fn for_each_path(&mut self, visit: &mut dyn FnMut(&mut PathBuf)) {
        visit(&mut self.path);
        for exclude in &mut self.excludes {
            visit(&mut exclude.root);
        }
    }
}

impl Root {
    /// It stays the same when the project is renamed.
    pub(crate) fn key(store: &Store, path: &Path) -> Key {
        let name = path.strip_prefix(store.home()).unwrap_or(path);
        Key::of(Kind::Root, name.as_os_str().as_encoded_bytes())
    }

    pub(crate) fn read(store: &Store, path: &Path) -> Self {
        store
            .record(Self::key(store, path))
            .unwrap_or_else(|| Self { path: path.to_owned(), ..Self::default() })
    }

    /// Whether the file at `path` is a repository's own.
    pub(super) fn is_metadata_file(&self, path: &Path) -> bool {
        self.is_git_dir || git::is_metadata_file(path)
    }

    /// Whether all in the folder at `path` is a repository's own.
    pub(super) fn is_metadata_folder(&self, path: &Path) -> bool {
        self.is_git_dir || git::is_metadata_folder(path)
    }

    pub(super) fn holds_loose_objects(&self, folder: &Path) -> bool {
        git::holds_loose_objects(folder) && self.is_metadata_folder(folder)
    }

    pub(crate) fn write(&mut self, store: &mut Store) {
        self.time = Time::now();
        store.put_record(Self::key(store, &self.path), self);
    }
}

/// What one folder holds.
#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Listing {
    /// Sorted by name.
    pub(crate) entries: Vec<(BString, Entry)>,
    /// It is a tool's folder, of which only what git tracks is listed.
    pub(super) is_tools: bool,
}

impl Listing {
    pub(crate) fn read(store: &Store, key: Key) -> Option<Self> {
        postcard::from_bytes(&store.read(key)?).ok()
    }

    pub(crate) fn get(&self, name: &BStr) -> Option<&Entry> {
        let at = self.entries.binary_search_by(|(other, _)| other.as_bstr().cmp(name)).ok()?;
        Some(&self.entries[at].1)
    }
}

/// What a scan needs to know of a folder without opening its listing.
#[derive(Deserialize, Serialize)]
pub(crate) struct Folder {
    pub(crate) listing: Key,
    pub(super) summary: Summary,
}

/// All of it can be worked out again from the listing and the disk.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Summary {
    /// It has been worked out. If not, the store may also lack some of the folder's contents.
    pub(super) is_known: bool,
    pub(super) mode: u32,
    /// The folder's own.
    pub(super) stamp: Stamp,
    /// Those of the files that git has as they are, and those of all else.
    pub(super) committed: Stamps,
    pub(super) stamps: Stamps,
    /// For a folder of git's loose objects: the sum of their stamps. `stamps` then has only one.
    pub(super) objects: Option<Stamp>,
    pub(super) files: u32,
    /// By rank, the bytes of the files that are saved.
    pub(super) saved: [u64; Rank::COUNT],
    /// By rank, the size of the smallest file that waits for its copy.
    pub(super) waiting: [Option<u64>; Rank::COUNT],
    /// It holds something that the scan before each call has to try again.
    pub(super) is_unfinished: bool,
    pub(super) is_tools: bool,
    pub(super) unwatched: Vec<(BString, Unwatched)>,
    /// A few of the files of which the user should know that there is no copy.
    pub(super) gaps: Vec<(BString, Gap)>,
}

/// Names, each with its stamp, in one allocation: a length of two bytes, the name, and the stamp.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Stamps {
    count: usize,
    bytes: BString,
}

impl Stamps {
    pub(super) fn push(&mut self, name: &[u8], stamp: Stamp) {
        self.count += 1;
        self.bytes.extend((name.len() as u16).to_le_bytes());
        self.bytes.extend(name);
        self.bytes.extend(stamp.to_le_bytes());
    }

    pub(super) fn len(&self) -> usize {
        self.count
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&[u8], Stamp)> {
        let mut rest = &self.bytes[..];
        std::iter::from_fn(move || {
            let (length, after) = rest.split_first_chunk()?;
            let (name, after) = after.split_at_checked(u16::from_le_bytes(*length).into())?;
            let (stamp, after) = after.split_first_chunk()?;
            rest = after;
            Some((name, Stamp::from_le_bytes(*stamp)))
        })
    }
}

#[derive(Default, Deserialize, Serialize)]
pub(super) struct TreeCache {
    /// The table that it goes with.
    table: Option<Key>,
    /// A digest of the excluded paths that it goes with.
    excludes: u64,
    /// That of git's index, when the tools' folders were last searched for tracked files.
    pub(super) index_stamp: Stamp,
    /// By their path from the root, with `/` between its parts.
    pub(super) folders: BTreeMap<BString, Folder>,
}

/// A root with its latest checkpoint.
pub(crate) struct Tree {
    pub(crate) root: Root,
    pub(super) cache: TreeCache,
    pub(super) is_cache_stale: bool,
}

/// More than a name and its stamp usually take in the cache.
const BYTES_PER_FILE: usize = 48;

fn cache_file(store: &Store, root: &Path) -> PathBuf {
    store.cache_file("trees").join(files::safe_name(&root.to_string_lossy()))
}

fn digest_of(excludes: &[Exclude]) -> u64 {
    files::digest(format!("{excludes:?}").as_bytes())
}

impl Tree {
    pub(crate) fn load(store: &Store, root: Root) -> Self {
        // A cache that is missing or damaged is made again from the table.
        let cached = cache::read(&cache_file(store, &root.path));
        let mut cache: TreeCache =
            cached.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default();
        let excludes = digest_of(&root.excludes);
        let is_cache_stale = cache.table != root.table || cache.excludes != excludes;
        if is_cache_stale {
            // If the table is lost, the tree is empty, and the next scan starts over.
            let table = root.table.and_then(|key| store.read(key)).unwrap_or_default();
            let table: Vec<(BString, Key)> = postcard::from_bytes(&table).unwrap_or_default();
            let mut folders = BTreeMap::new();
            for (path, listing) in table {
                let still_fits =
                    |cached: &Folder| cached.listing == listing && cache.excludes == excludes;
                let cached = cache.folders.remove(&path).filter(still_fits);
                folders.insert(
                    path,
                    cached.unwrap_or(Folder { listing, summary: Summary::default() }),
                );
            }
            cache = TreeCache { table: root.table, excludes, index_stamp: NO_STAMP, folders };
        }
        Self { root, cache, is_cache_stale }
    }

    /// Stores which listing each folder has now.
    pub(super) fn write_table(&mut self, store: &mut Store) -> io::Result<()> {
        let table: Vec<(&BString, Key)> =
            self.cache.folders.iter().map(|(path, folder)| (path, folder.listing)).collect();
        self.root.table = if table.is_empty() {
            None
        } else {
            Some(store.add_list(&postcard::to_stdvec(&table).map_err(io::Error::other)?)?)
        };
        self.cache.table = self.root.table;
        Ok(())
    }

    /// Call this only once the store has the tree. A failure merely slows the next scan down.
    pub(crate) fn save_cache(&mut self, store: &Store) {
        if store.access() == Access::Read || !std::mem::take(&mut self.is_cache_stale) {
            return;
        }
        let room = Vec::with_capacity(BYTES_PER_FILE * self.file_count());
        let Ok(bytes) = postcard::to_io(&self.cache, room) else { return };
        let path = cache_file(store, &self.root.path);
        if cache::write(&path, &bytes).is_err() {
            let _ = std::fs::create_dir(store.cache_file("trees"));
            let _ = cache::write(&path, &bytes);
        }
    }

    /// Each folder's absolute path, and the key of its listing.
    pub(crate) fn listings(&self) -> impl Iterator<Item = (PathBuf, Key)> {
        self.cache.folders.iter().map(|(path, folder)| (self.absolute(path), folder.listing))
    }

    /// What the folder at the absolute `path` holds.
    pub(crate) fn listing(&self, store: &Store, path: &Path) -> Option<Listing> {
        Listing::read(store, self.cache.folders.get(&disk::inside(&self.root.path, path)?)?.listing)
    }

    /// Calls `visit` with all that lies at or below `path`.
    pub(crate) fn for_each_entry(
        &self,
        store: &Store,
        path: &Path,
        visit: &mut dyn FnMut(PathBuf, Entry),
    ) {
        for (folder, key) in self.listings() {
            if !folder.starts_with(path) && Some(folder.as_path()) != path.parent() {
                continue;
            }
            for (name, entry) in Listing::read(store, key).unwrap_or_default().entries {
                let full = disk::join(&folder, name.as_bstr());
                if full.starts_with(path) {
                    visit(full, entry);
                }
            }
        }
    }

    pub(super) fn absolute(&self, inside: &[u8]) -> PathBuf {
        disk::join(&self.root.path, inside.as_bstr())
    }

    /// The paths of a folder and of all folders below it.
    pub(super) fn subtree(&self, folder: &BStr) -> Vec<BString> {
        let prefix = child(folder, b"");
        let from = (Bound::Excluded(&prefix), Bound::Unbounded);
        let below = self.cache.folders.range::<BString, _>(from).map(|(path, _)| path);
        let own = self.cache.folders.get_key_value(folder).map(|(path, _)| path);
        own.into_iter().chain(below.take_while(|path| path.starts_with(&prefix))).cloned().collect()
    }

    /// The innermost known folder above `path`, and the name in it that leads on.
    pub(super) fn nearest_folder(&self, path: &Path) -> Option<(BString, BString)> {
        let inside = disk::inside(&self.root.path, path)?;
        let mut rest = inside.as_bstr();
        loop {
            let (folder, name) = parent_and_name(rest)?;
            if self.cache.folders.contains_key(folder) {
                return Some((folder.into(), name.into()));
            }
            rest = folder;
        }
    }

    /// Why scans do not see `path`, which is or lies in such a folder.
    pub(crate) fn unwatched(&self, path: &Path) -> Option<Unwatched> {
        let (folder, name) = self.nearest_folder(path)?;
        let summary = &self.cache.folders.get(&folder)?.summary;
        let mut stamps = summary.stamps.iter().chain(summary.committed.iter());
        if summary.is_tools && !stamps.any(|(listed, _)| listed == name) {
            return Some(Unwatched::Tool);
        }
        summary.unwatched.iter().find(|(other, _)| *other == name).map(|(_, why)| *why)
    }

    pub(crate) fn file_count(&self) -> usize {
        self.cache.folders.values().map(|folder| folder.summary.files as usize).sum()
    }

    /// How many of its files git had as they are when they were saved.
    pub(crate) fn committed_count(&self) -> usize {
        self.cache.folders.values().map(|folder| folder.summary.committed.len()).sum()
    }

    /// The folders that scans do not enter for this reason.
    pub(crate) fn unwatched_folders(&self, reason: Unwatched) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for (path, folder) in &self.cache.folders {
            for (name, _) in folder.summary.unwatched.iter().filter(|(_, why)| *why == reason) {
                found.push(self.absolute(&child(path.as_bstr(), name)));
            }
        }
        found
    }

    /// The other worktrees that lie inside this one.
    pub(crate) fn worktrees(&self) -> Vec<PathBuf> {
        self.unwatched_folders(Unwatched::Worktree)
    }

    /// What the user should know that the checkpoint lacks, a few paths for each folder.
    pub(crate) fn gaps(&self) -> Vec<(PathBuf, Gap)> {
        let mut gaps = Vec::new();
        for (path, folder) in &self.cache.folders {
            for (name, gap) in &folder.summary.gaps {
                gaps.push((self.absolute(&child(path.as_bstr(), name)), *gap));
            }
        }
        gaps
    }
}

pub(super) fn child(folder: &BStr, name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder.as_bytes(), b"/", name].concat().into() }
}

/// `None` for the root itself.
pub(super) fn parent_and_name(path: &BStr) -> Option<(&BStr, &BStr)> {
    if path.is_empty() {
        return None;
    }
    let (parent, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
    Some((parent.as_bstr(), name.as_bstr()))
}
