//! What git and the disk say about the files of one diff.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use harnesskit_guard::unsaved::{self, Standing, Value};

use crate::change::{Change, Diff};
use crate::entry::{Content, File};
use crate::git::ask::MAX_READ;
use crate::git::objects::ObjectFormat;
use crate::git::{Checkout, Git, Ignores, View};
use crate::scan::disk;
use crate::store::Store;

/// How likely a path is to be someone's work.
#[derive(Clone, Debug)]
pub(crate) struct Worth {
    pub(crate) standing: Standing,
    /// `None` for what is taken for a tool's output.
    pub(crate) value: Option<Value>,
    /// The path, or the folder above it that git would list in its place.
    pub(crate) listed: PathBuf,
}

pub(crate) struct Surroundings<'a> {
    pub(crate) store: &'a Store,
    pub(crate) diff: &'a Diff,
    pub(crate) before: View<'a>,
    pub(crate) now: View<'a>,
    /// That of the step's session.
    pub(crate) worktree: &'a Path,
    /// Until when git is asked.
    pub(crate) deadline: Instant,
    ignores: Ignores,
}

/// A file's content on disk, unless that is too large to compare.
pub(super) fn on_disk(path: &Path) -> Option<Vec<u8>> {
    if disk::find(path).ok()?.stat.size > MAX_READ {
        return None;
    }
    disk::read_file(path)
}

/// The outermost of `path` and its folders below `top` that `is_it` accepts, or else `path`.
fn outermost(top: &Path, path: &Path, is_it: impl Fn(&Path) -> bool) -> PathBuf {
    let parts = path.ancestors().take_while(|part| *part != top && part.starts_with(top));
    parts.filter(|part| is_it(part)).last().unwrap_or(path).to_owned()
}

impl<'a> Surroundings<'a> {
    pub(crate) fn new(
        store: &'a Store,
        diff: &'a Diff,
        worktree: &'a Path,
        deadline: Instant,
    ) -> Self {
        let (before, now) = (View::before(store, diff), View::now(store));
        Self { store, diff, before, now, worktree, deadline, ignores: Ignores::default() }
    }

    /// Git, for a worktree that need not exist any more.
    pub(crate) fn git(&self, checkout: &Checkout) -> Git {
        Git::of(&checkout.common_dir, &[&checkout.top, self.worktree], self.deadline)
    }

    fn saved(&self, file: &File) -> Option<Vec<u8>> {
        if file.stat.size > MAX_READ {
            return None;
        }
        self.store.read(file.key()?)
    }

    pub(crate) fn bytes_before(&self, change: &Change) -> Option<Vec<u8>> {
        self.saved(change.old_file()?)
    }

    pub(crate) fn bytes_after(&self, change: &Change) -> Option<Vec<u8>> {
        self.saved(change.new_file()?).or_else(|| on_disk(&change.path))
    }

    /// The worktree that held the path, or else the one that does now.
    pub(crate) fn checkout_of(&self, path: &Path) -> Option<Rc<Checkout>> {
        self.before.checkout_of(path).or_else(|| self.now.checkout_of(path))
    }

    /// The id of the blob that was staged for the path, if the file was as git had it.
    pub(crate) fn staged_id_before(&self, change: &Change) -> Option<String> {
        self.staged_id_of(&change.path, change.old_file()?)
    }

    /// The same for any version of the file at `path`.
    pub(crate) fn staged_id_of(&self, path: &Path, file: &File) -> Option<String> {
        let checkout = self.before.checkout_of(path)?;
        let staged = self.before.index(&checkout).get(&checkout.name_of(path))?;
        let has_its_bytes = || {
            let format = ObjectFormat::of_id(&staged.id);
            self.saved(file).is_some_and(|bytes| format.blob_ids(&bytes).contains(&staged.id))
        };
        let is_as_staged = staged.matches(&file.stat)
            || matches!(&file.content, Content::Committed(id) if **id == staged.id)
            || has_its_bytes();
        is_as_staged.then_some(staged.id)
    }

    pub(crate) fn worth(&self, path: &Path) -> Worth {
        let (standing, listed) = self.standing(path);
        let value = unsaved::value_of(&listed, standing, &self.probe(path));
        Worth { standing, value, listed }
    }

    /// A file that stands for the path. A folder is worth what a file in it would be.
    fn probe(&self, path: &Path) -> PathBuf {
        if self.diff.get(path).is_some_and(Change::is_of_folder) {
            path.join("\0")
        } else {
            path.to_owned()
        }
    }

    /// What `git status` would say about the path, and under which path it would.
    fn standing(&self, path: &Path) -> (Standing, PathBuf) {
        let Some(checkout) = self.checkout_of(path) else {
            return (Standing::NoRepository, outermost(self.worktree, path, |_| true));
        };
        let was_tracked =
            |part: &Path| self.before.index(&checkout).tracks(&checkout.name_of(part));
        let is_added = self.diff.get(path).is_some_and(|change| change.before.is_none());
        if was_tracked(path)
            || (is_added && self.now.index(&checkout).tracks(&checkout.name_of(path)))
        {
            return (Standing::Edited, path.to_owned());
        }
        match self.ignores.ignored_part(&self.before, &checkout, &self.probe(path)) {
            Some(ignored) if path.starts_with(&ignored) => (Standing::Ignored, ignored),
            Some(_) => (Standing::Ignored, path.to_owned()),
            None => {
                (Standing::Untracked, outermost(&checkout.top, path, |part| !was_tracked(part)))
            }
        }
    }
}
