//! Looks at single paths that no worktree's checkpoint covers, such as one in the home folder.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::budget::{Budget, Room};
use super::disk::{self, FileKind};
use super::save::{Candidate, Saver};
use super::skipped;
use super::tree::Root;
use super::walk::MAX_UNTRACKED;
use crate::database;
use crate::entry::{Content, Entry, File, Gap, Unwatched};
use crate::git::Indexes;
use crate::limits::Exclude;
use crate::store::{self, Store};
use crate::time::Time;

/// What is at `path`, without reading a file.
pub(crate) fn stat_entry(path: &Path) -> io::Result<Option<Entry>> {
    let found = match disk::find(path) {
        Ok(found) => found,
        Err(error) if disk::is_absent(&error) => return Ok(None),
        Err(error) => return Err(error),
    };
    Ok(match found.kind {
        FileKind::File => Some(Entry::File(File::unread(found.stat))),
        FileKind::Link => Some(Entry::Link(path.read_link()?)),
        FileKind::Folder => Some(Entry::Folder { mode: found.stat.mode }),
        FileKind::Other => None,
    })
}

/// What is at `path`, with the key that a file's bytes have. Nothing is stored.
pub(crate) fn read_entry(path: &Path) -> Option<Entry> {
    let mut entry = stat_entry(path).ok()??;
    if let Entry::File(file) = &mut entry {
        match disk::open_file(path).and_then(|mut open| store::key_of(&mut open)) {
            Ok(key) => file.content = Content::Saved(key),
            Err(_) => file.leave_out(Gap::Unreadable),
        }
    }
    Some(entry)
}

/// Paths, each with what it holds.
#[derive(Default)]
pub(crate) struct Loose(pub(crate) BTreeMap<PathBuf, Option<Entry>>);

impl Loose {
    /// Adds one path, with its journals if it is a database.
    pub(crate) fn add(&mut self, path: &Path) {
        for path in database::journals_of(path).into_iter().chain([path.to_owned()]) {
            if let Ok(entry) = stat_entry(&path) {
                self.0.insert(path, entry);
            }
        }
    }

    /// Adds a path and all that lies below it, but for tools' folders.
    pub(crate) fn add_all_in(&mut self, path: &Path) {
        self.add(path);
        if !matches!(self.0.get(path), Some(Some(Entry::Folder { .. }))) {
            return;
        }
        // Of a folder that cannot be read, only the folder itself is added.
        let names = disk::names_in(path).unwrap_or_default();
        let name = disk::inside(path.parent().unwrap_or(path), path).unwrap_or_default();
        if skipped::is_tools_name(name.as_bstr()) || skipped::is_marked(path, &names) {
            self.0.insert(path.to_owned(), Some(Entry::Unwatched(Unwatched::Tool)));
        } else if self.0.len() + names.len() > MAX_UNTRACKED {
            let crowded = Unwatched::Crowded { entries: names.len() as u32 };
            self.0.insert(path.to_owned(), Some(Entry::Unwatched(crowded)));
        } else {
            for name in names {
                self.add_all_in(&disk::join(path, name.as_bstr()));
            }
        }
    }

    /// Copies the files into the store. Those that are as in `earlier` are not read again.
    pub(crate) fn save(
        &mut self,
        store: &mut Store,
        budget: Budget,
        earlier: &Self,
        named: &BTreeSet<PathBuf>,
        excludes: &[Exclude],
    ) {
        let mut candidates = Vec::new();
        for (path, entry) in &mut self.0 {
            let Some(Entry::File(file)) = entry else { continue };
            let old = earlier.0.get(path).and_then(|entry| entry.as_ref()?.file());
            match old {
                Some(old) if old.stat == file.stat && !old.is_racy => file.clone_from(old),
                _ if excludes.iter().any(|exclude| exclude.covers_file(path)) => {
                    file.leave_out(Gap::Excluded)
                }
                _ => candidates.push(Candidate { path: path.clone(), file, is_fresh: true }),
            }
        }
        let root = Root { path: store.home().to_owned(), ..Root::default() };
        Saver {
            store,
            indexes: &Indexes::default(),
            budget,
            root: &root,
            named,
            room: Room::new(budget.limits.checkpoint_bytes),
            // The disk was asked a moment ago, when the paths were added.
            asked: Time::now() - budget.started.elapsed(),
        }
        .save(candidates);
    }
}
