//! The files as they are now, or as they were before a step.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use harnesskit_base::files;
use harnesskit_base::files::spelling;

use super::index::{Index, IndexEntry};
use super::objects::ObjectFormat;
use crate::change::Diff;
use crate::entry::Entry;
use crate::scan::{disk, stat_entry};
use crate::store::Store;

/// A worktree and its repository's folders, none of which need exist any more.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Checkout {
    pub(crate) top: PathBuf,
    /// Holds its HEAD and its index.
    pub(crate) git_dir: PathBuf,
    /// Holds the objects and the branches.
    pub(crate) common_dir: PathBuf,
}

/// The disk, with the changes of one diff taken back.
pub(crate) struct View<'a> {
    store: &'a Store,
    undone: Option<&'a Diff>,
    checkouts: RefCell<BTreeMap<PathBuf, Option<Rc<Checkout>>>>,
    indexes: RefCell<BTreeMap<PathBuf, Rc<Index>>>,
}

impl<'a> View<'a> {
    pub(crate) fn now(store: &'a Store) -> Self {
        Self { store, undone: None, checkouts: RefCell::default(), indexes: RefCell::default() }
    }

    pub(crate) fn before(store: &'a Store, diff: &'a Diff) -> Self {
        Self { undone: Some(diff), ..Self::now(store) }
    }

    pub(crate) fn entry(&self, path: &Path) -> Option<Entry> {
        match self.undone.and_then(|diff| diff.get(path)) {
            Some(change) => change.before.clone(),
            None => stat_entry(path).ok()?,
        }
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.entry(path).is_some()
    }

    pub(crate) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        match self.undone.and_then(|diff| diff.get(path)) {
            Some(change) => self.store.read(change.old_file()?.key()?),
            None => disk::read_file(path),
        }
    }

    /// For git's own files, of which a missing one means the same as an empty one.
    pub(crate) fn read_or_empty(&self, path: &Path) -> Vec<u8> {
        self.read(path).unwrap_or_default()
    }

    pub(crate) fn first_line(&self, path: &Path) -> Option<String> {
        Some(self.read(path)?.lines().next()?.trim_ascii().to_str_lossy().into_owned())
    }

    /// What lies directly in a folder.
    pub(crate) fn children(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let mut children: BTreeSet<PathBuf> =
            files::entries_in(folder).map(|entry| entry.path()).collect();
        let changes = self.undone.map_or(&[][..], |diff| diff.within(folder));
        for change in changes.iter().filter(|change| change.path.parent() == Some(folder)) {
            if change.before.is_some() {
                children.insert(change.path.clone());
            } else {
                children.remove(&change.path);
            }
        }
        children
    }

    /// The files below a folder, at any depth.
    pub(crate) fn files_below(&self, folder: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for child in self.children(folder) {
            match self.entry(&child) {
                Some(Entry::File(_)) => files.push(child),
                Some(Entry::Folder { .. }) => files.append(&mut self.files_below(&child)),
                _ => {}
            }
        }
        files
    }

    /// The innermost worktree that holds the file at `path`.
    pub(crate) fn checkout_of(&self, path: &Path) -> Option<Rc<Checkout>> {
        let folder = path.parent()?;
        if let Some(known) = self.checkouts.borrow().get(folder) {
            return known.clone();
        }
        let found = self.checkout_at(folder).map(Rc::new).or_else(|| self.checkout_of(folder));
        self.checkouts.borrow_mut().insert(folder.to_owned(), found.clone());
        found
    }

    fn checkout_at(&self, top: &Path) -> Option<Checkout> {
        let dot_git = top.join(".git");
        let git_dir = match self.entry(&dot_git)? {
            Entry::File(_) => spelling::without_dots(
                &top.join(self.first_line(&dot_git)?.strip_prefix("gitdir: ")?),
            ),
            Entry::Link(_) => spelling::real(&dot_git).ok()?,
            _ => dot_git,
        };
        // Only a linked worktree has this file.
        let common = self.first_line(&git_dir.join("commondir")).unwrap_or_default();
        let common_dir = spelling::without_dots(&git_dir.join(common));
        Some(Checkout { top: top.to_owned(), git_dir, common_dir })
    }

    pub(crate) fn object_format(&self, common_dir: &Path) -> ObjectFormat {
        ObjectFormat::of(&self.read_or_empty(&common_dir.join("config")))
    }

    /// Empty if there is none, or it cannot be read.
    pub(crate) fn index(&self, checkout: &Checkout) -> Rc<Index> {
        let mut indexes = self.indexes.borrow_mut();
        indexes
            .entry(checkout.git_dir.clone())
            .or_insert_with(|| Rc::new(self.read_index(checkout)))
            .clone()
    }

    fn read_index(&self, checkout: &Checkout) -> Index {
        let bytes = self.read_or_empty(&checkout.git_dir.join("index"));
        Index::parse(bytes, self.object_format(&checkout.common_dir)).unwrap_or_default()
    }

    /// What the checkout's index has for the file at `path`.
    pub(crate) fn staged(&self, checkout: &Checkout, path: &Path) -> Option<IndexEntry> {
        self.index(checkout).get(&checkout.name_of(path))
    }

    /// Whether that index has the file at `path`, or anything below it.
    pub(crate) fn tracks(&self, checkout: &Checkout, path: &Path) -> bool {
        self.index(checkout).tracks(&checkout.name_of(path))
    }
}

impl Checkout {
    /// How the index names `path`.
    pub(crate) fn name_of(&self, path: &Path) -> bstr::BString {
        disk::inside(&self.top, path).unwrap_or_default()
    }
}
