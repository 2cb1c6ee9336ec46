//! Reads the folders that have changed, and all that is new below them.

use std::path::{Path, PathBuf};
use std::time::Instant;

use bstr::{BStr, BString, ByteSlice};
use harnesskit_base::git::Repo;

use super::disk::{self, FileKind, Found, NO_STAMP, OpenFolder, Stamp};
use super::skipped;
use super::tree::{Listing, Tree, child, parent_and_name};
use crate::change::Change;
use crate::entry::{Entry, File, Gap, Stat, Unwatched};
use crate::git::Indexes;
use crate::store::Store;
use crate::time::Time;

/// Each file costs every call two `stat` calls. So a folder with more than this, none of which git
/// tracks, is not watched.
pub(super) const MAX_UNTRACKED: usize = 25_000;

/// An excluded folder is listed up to this size, so that an undo can say what has gone from it.
const MAX_EXCLUDED: usize = 2000;

/// A folder as it is now. Its changed files have yet to be saved.
pub(super) struct Draft {
    pub(super) path: BString,
    pub(super) mode: u32,
    pub(super) stamp: Stamp,
    pub(super) is_tools: bool,
    pub(super) rows: Vec<Row>,
    /// What it held before. `None` if that is not known, so that nothing in it is a change.
    pub(super) old: Option<Listing>,
}

pub(super) struct Row {
    pub(super) name: BString,
    pub(super) entry: Entry,
    /// Of anything but a file, whose entry has its own.
    pub(super) stamp: Stamp,
    /// It is a file that this scan has found new or changed.
    pub(super) is_fresh: bool,
}

/// What became of a folder that was read.
enum FolderRead {
    /// With the number of entries that were read in and below it.
    Listed(usize),
    Skipped(Unwatched),
    Gone,
    /// It may not be read, so all in it is taken to be as it was.
    Unreadable,
}

/// Why a folder leaves the tree.
#[derive(Clone, Copy, PartialEq)]
enum Removal {
    /// It is gone, so all that it held is deleted.
    Deleted,
    /// Scans no longer enter it, so only what is missing from the disk is deleted.
    Unwatched,
}

/// What the entries of one folder need to know about it.
struct Parent<'a> {
    path: &'a BStr,
    absolute: &'a Path,
    open: &'a OpenFolder,
    /// What it held before, if that is known.
    old: Option<&'a Listing>,
    /// The store is known to have the copies that `old` names.
    are_copies_sure: bool,
    is_tools: bool,
    is_venv: bool,
}

/// What a folder takes from the one above it.
#[derive(Clone, Copy)]
struct Inherited {
    /// What was there before is known, so a folder that the tree lacks has been added.
    is_known: bool,
    is_tools: bool,
}

pub(super) struct Walk<'a> {
    pub(super) store: &'a Store,
    pub(super) tree: &'a mut Tree,
    pub(super) indexes: &'a Indexes,
    /// Folders that are other roots, or our own state.
    pub(super) foreign: &'a [PathBuf],
    /// After this, no further new folder is entered.
    pub(super) deadline: Instant,
    /// After this, none of git's loose objects is.
    pub(super) objects_deadline: Instant,
    pub(super) started: Time,
    /// Git may have begun to track a file in a tool's folder.
    pub(super) is_index_new: bool,
    pub(super) drafts: Vec<Draft>,
    /// What went with the folders that are gone.
    pub(super) deletions: Vec<Change>,
    pub(super) has_dropped_folders: bool,
    /// A listing was lost, so changes may have been missed.
    pub(super) has_lost_track: bool,
}

impl Walk<'_> {
    /// Reads a folder of the tree again, or the root for the first time.
    pub(super) fn examine(&mut self, path: &BStr) {
        let is_new_root = path.is_empty() && self.tree.cache.folders.is_empty();
        // A folder above it may have gone just now.
        if !is_new_root && !self.tree.cache.folders.contains_key(path) {
            return;
        }
        // A root that was gone has come back. One whose table is lost is as if never seen.
        let is_known = self.tree.root.watched_since.is_some() && self.tree.root.table.is_none();
        self.has_lost_track |= is_new_root && !is_known;
        match self.read(path, Inherited { is_known, is_tools: false }) {
            FolderRead::Listed(_) | FolderRead::Unreadable => {}
            FolderRead::Gone => self.drop_subtree(path, Removal::Deleted),
            FolderRead::Skipped(_) => self.read_again_from_above(path),
        }
    }

    /// A folder has become a tool's, or crowded. That is for its parent's listing to say.
    fn read_again_from_above(&mut self, path: &BStr) {
        self.drop_subtree(path, Removal::Unwatched);
        let Some((parent, name)) = parent_and_name(path) else { return };
        let Some(at) = self.drafts.iter().rposition(|draft| draft.path == parent) else {
            self.examine(parent);
            return;
        };
        let inherited = Inherited { is_known: false, is_tools: self.drafts[at].is_tools };
        if let Some((entry, _)) = self.new_folder(path, 0, inherited)
            && let Some(row) = self.drafts[at].rows.iter_mut().find(|row| row.name == name)
        {
            row.entry = entry;
            row.stamp = NO_STAMP;
        }
    }

    fn read(&mut self, path: &BStr, inherited: Inherited) -> FolderRead {
        let absolute = self.tree.absolute(path);
        let opened = OpenFolder::open(&absolute)
            .and_then(|open| Ok((open.find(b"")?, disk::names_in(&absolute)?, open)));
        let (own, mut names, open) = match opened {
            Ok(opened) => opened,
            Err(error) if disk::is_absent(&error) => return FolderRead::Gone,
            Err(_) => return FolderRead::Unreadable,
        };
        let known = self.tree.cache.folders.get(path);
        let is_new = known.is_none();
        let are_copies_sure = known.is_none_or(|folder| folder.summary.is_known);
        let old = match known {
            Some(folder) => Listing::read(self.store, folder.listing),
            None => inherited.is_known.then(Listing::default),
        };
        self.has_lost_track |= !is_new && old.is_none();

        let is_root = path.is_empty();
        let is_tools = inherited.is_tools
            || old.as_ref().is_some_and(|old| old.is_tools)
            || (!is_root && skipped::is_marked(&absolute, &names));
        if is_tools {
            names.retain(|name| self.indexes.tracks(&disk::join(&absolute, name.as_bstr())));
            if names.is_empty() {
                return FolderRead::Skipped(Unwatched::Tool);
            }
        }
        let is_excluded = self.is_excluded(&absolute);
        let entries = names.len() as u32;
        let crowded = FolderRead::Skipped(if is_excluded {
            Unwatched::Excluded
        } else {
            Unwatched::Crowded { entries }
        });
        if !is_root && self.is_crowd(&absolute, names.len(), is_excluded) {
            return crowded;
        }

        let first_draft = self.drafts.len();
        let mut count = names.len();
        let parent = Parent {
            path,
            absolute: &absolute,
            open: &open,
            old: old.as_ref(),
            are_copies_sure,
            is_tools,
            is_venv: skipped::is_venv(&names),
        };
        let mut rows = Vec::with_capacity(names.len());
        for name in names {
            let Some((row, entries_below)) = self.row(&parent, name) else { continue };
            count += entries_below;
            rows.push(row);
            if is_new && !is_root && self.is_crowd(&absolute, count, is_excluded) {
                self.drafts.truncate(first_draft);
                return crowded;
            }
        }
        self.drop_former_folders(path, old.as_ref(), &rows);
        let stamp = own.stat.settled_stamp(self.started);
        self.drafts.push(Draft {
            path: path.into(),
            mode: own.stat.mode,
            stamp,
            is_tools,
            rows,
            old,
        });
        FolderRead::Listed(count)
    }

    /// The row for one name, and how many entries were read below it. `None` if no listing has it.
    fn row(&mut self, parent: &Parent, name: BString) -> Option<(Row, usize)> {
        let full = disk::join(parent.absolute, name.as_bstr());
        if skipped::is_unlisted(&full) {
            return None;
        }
        let was = parent.old.and_then(|old| old.get(name.as_bstr()));
        let Found { kind, stat } = match parent.open.find(&name) {
            Ok(found) => found,
            Err(error) if disk::is_absent(&error) => return None,
            // The disk will not say, which is no deletion.
            Err(_) => {
                return Some((
                    Row { name, entry: was?.clone(), stamp: NO_STAMP, is_fresh: false },
                    0,
                ));
            }
        };
        let (entry, entries_below) = match kind {
            FileKind::File => {
                let (file, is_fresh) = self.file(&full, stat, was, parent.are_copies_sure);
                return Some((
                    Row { name, entry: Entry::File(file), stamp: NO_STAMP, is_fresh },
                    0,
                ));
            }
            FileKind::Link => (Entry::Link(full.read_link().ok()?), 0),
            FileKind::Folder if self.foreign.contains(&full) => return None,
            FileKind::Folder => {
                let has_tools_name = skipped::is_tools_name(name.as_bstr())
                    || (parent.is_venv && skipped::is_venv_part(name.as_bstr()));
                let is_tools = parent.is_tools
                    || (has_tools_name && !self.tree.root.is_metadata_folder(&full));
                let inherited = Inherited { is_known: parent.old.is_some(), is_tools };
                self.folder(child(parent.path, &name).as_bstr(), stat.mode, was, inherited)?
            }
            FileKind::Other => return None,
        };
        let stamp = stat.settled_stamp(self.started);
        Some((Row { name, entry, stamp, is_fresh: false }, entries_below))
    }

    fn is_excluded(&self, folder: &Path) -> bool {
        self.tree.root.excludes.iter().any(|exclude| exclude.covers_folder(folder))
    }

    fn is_crowd(&self, folder: &Path, entries: usize, is_excluded: bool) -> bool {
        if is_excluded {
            return entries > MAX_EXCLUDED;
        }
        entries > MAX_UNTRACKED
            && !self.tree.root.is_metadata_folder(folder)
            && !self.indexes.tracks(folder)
    }

    /// A file's entry, and whether it has to be read.
    fn file(
        &self,
        path: &Path,
        stat: Stat,
        was: Option<&Entry>,
        are_copies_sure: bool,
    ) -> (File, bool) {
        let old = was.and_then(Entry::file);
        let mut file = old.cloned().unwrap_or_else(|| File::unread(stat));
        if self.tree.root.excludes.iter().any(|exclude| exclude.covers_file(path)) {
            file = File::unread(stat);
            file.leave_out(Gap::Excluded);
            return (file, false);
        }
        let is_lost = |key| !are_copies_sure && !self.store.holds(key);
        if file.key().is_some_and(is_lost) || file.gap() == Some(Gap::Excluded) {
            return (File::unread(stat), true);
        }
        if old.is_some_and(|old| old.stat == stat && !old.is_racy) {
            return (file, false);
        }
        file.leave_out(Gap::TooSlow);
        (File { stat, is_racy: false, ..file }, true)
    }

    /// A subfolder's entry, and how many entries were read in it. `None` if it has just gone.
    fn folder(
        &mut self,
        path: &BStr,
        mode: u32,
        was: Option<&Entry>,
        mut inherited: Inherited,
    ) -> Option<(Entry, usize)> {
        let absolute = self.tree.absolute(path);
        if let Some(why) = self.reason_to_skip(&absolute, was, inherited) {
            self.drop_subtree(path, Removal::Unwatched);
            return Some((Entry::Unwatched(why), 0));
        }
        if self.tree.cache.folders.contains_key(path) {
            return Some((Entry::Folder { mode }, 0));
        }
        // It was there before, but what it held is not known.
        inherited.is_known &= !was.is_some_and(Entry::is_folder);
        self.new_folder(path, mode, inherited)
    }

    fn new_folder(
        &mut self,
        path: &BStr,
        mode: u32,
        inherited: Inherited,
    ) -> Option<(Entry, usize)> {
        let is_of_objects = || self.tree.root.holds_loose_objects(&self.tree.absolute(path));
        let now = Instant::now();
        if now > self.deadline || (now > self.objects_deadline && is_of_objects()) {
            return Some((Entry::Unwatched(Unwatched::Unlisted), 0));
        }
        match self.read(path, inherited) {
            FolderRead::Listed(entries) => Some((Entry::Folder { mode }, entries)),
            FolderRead::Unreadable => Some((Entry::Folder { mode }, 0)),
            FolderRead::Skipped(why) => Some((Entry::Unwatched(why), 0)),
            FolderRead::Gone => None,
        }
    }

    /// What can be told of a folder without reading it.
    fn reason_to_skip(
        &self,
        path: &Path,
        was: Option<&Entry>,
        inherited: Inherited,
    ) -> Option<Unwatched> {
        if was == Some(&Entry::Unwatched(Unwatched::Excluded)) && self.is_excluded(path) {
            return Some(Unwatched::Excluded);
        }
        let was_tools = was == Some(&Entry::Unwatched(Unwatched::Tool));
        if inherited.is_tools && ((was_tools && !self.is_index_new) || !self.indexes.tracks(path)) {
            return Some(Unwatched::Tool);
        }
        if let Some(Entry::Unwatched(Unwatched::Crowded { entries })) = was {
            // While nothing has gone from it, it is as crowded as it was.
            let now = path.read_dir().map_or(0, Iterator::count) as u32;
            if now >= *entries {
                return Some(Unwatched::Crowded { entries: now });
            }
        }
        let is_watched = matches!(was, Some(Entry::Folder { .. }));
        let is_linked =
            |repo: Repo| repo.main_checkout() == self.store.home() && repo.top != self.store.home();
        if !is_watched && Repo::at(path).is_some_and(is_linked) {
            return Some(Unwatched::Worktree);
        }
        None
    }

    fn drop_former_folders(&mut self, path: &BStr, old: Option<&Listing>, rows: &[Row]) {
        for (name, entry) in old.iter().flat_map(|old| &old.entries) {
            let now = rows.binary_search_by(|row| row.name.cmp(name)).map(|at| &rows[at].entry);
            if entry.is_folder() && !now.is_ok_and(Entry::is_folder) {
                self.drop_subtree(child(path, name).as_bstr(), Removal::Deleted);
            }
        }
    }

    /// Takes a folder out of the tree, with all folders below it.
    fn drop_subtree(&mut self, path: &BStr, removal: Removal) {
        for inner in self.tree.subtree(path) {
            let Some(folder) = self.tree.cache.folders.remove(&inner) else { continue };
            self.has_dropped_folders = true;
            let absolute = self.tree.absolute(&inner);
            let listing = Listing::read(self.store, folder.listing);
            self.has_lost_track |= listing.is_none();
            for (name, entry) in listing.unwrap_or_default().entries {
                let full = disk::join(&absolute, name.as_bstr());
                if removal == Removal::Deleted || disk::find(&full).is_err() {
                    self.deletions.push(Change::new(full, Some(entry), None));
                }
            }
        }
    }
}
