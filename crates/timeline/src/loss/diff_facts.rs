//! What git and the disk say about the files of one diff.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use harnesskit_guard::unsaved::{self, GitState, WorkLikelihood};

use crate::change::{Change, Diff};
use crate::entry::{Content, File};
use crate::git::command::MAX_READ;
use crate::git::objects::ObjectFormat;
use crate::git::{Checkout, Git, Ignores, Refs, View};
use crate::scan::disk;
use crate::store::Store;

/// What `git status` says about a path, and how likely it is to be someone's work.
#[derive(Clone, Debug)]
pub(crate) struct PathStatus {
    pub(crate) git_state: GitState,
    /// `None` for what is taken for a tool's output.
    pub(crate) value: Option<WorkLikelihood>,
    /// The path, or the folder above it that git would list in its place.
    pub(crate) listed: PathBuf,
}

/// A repository's refs before a step and after it.
pub(super) struct RefsBeforeAndNow {
    pub(super) before: Refs,
    pub(super) now: Refs,
}

/// Reads the files of one diff and git's state, before the diff and now. It remembers what git says.
pub(crate) struct DiffFacts<'a> {
    pub(crate) store: &'a Store,
    pub(crate) diff: &'a Diff,
    pub(crate) before: View<'a>,
    pub(crate) now: View<'a>,
    /// That of the step's session.
    pub(crate) worktree: &'a Path,
    /// Until when git is asked.
    pub(crate) deadline: Instant,
    ignores: Ignores,
    refs: RefCell<BTreeMap<PathBuf, Rc<RefsBeforeAndNow>>>,
    /// By worktree, the ids of the blobs in the commit that was checked out. `None` if git does not say.
    committed: RefCell<BTreeMap<PathBuf, Option<BTreeSet<String>>>>,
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

impl<'a> DiffFacts<'a> {
    pub(crate) fn new(
        store: &'a Store,
        diff: &'a Diff,
        worktree: &'a Path,
        deadline: Instant,
    ) -> Self {
        Self {
            store,
            diff,
            before: View::before(store, diff),
            now: View::now(store),
            worktree,
            deadline,
            ignores: Ignores::default(),
            refs: RefCell::default(),
            committed: RefCell::default(),
        }
    }

    pub(super) fn refs(&self, common_dir: &Path) -> Rc<RefsBeforeAndNow> {
        let mut known = self.refs.borrow_mut();
        let refs = known.entry(common_dir.to_owned()).or_insert_with(|| {
            Rc::new(RefsBeforeAndNow {
                before: Refs::read(&self.before, common_dir, self.deadline),
                now: Refs::read(&self.now, common_dir, self.deadline),
            })
        });
        refs.clone()
    }

    /// Whether git had this version of the file at `path` before the step, and still has.
    pub(super) fn is_saved(&self, path: &Path, file: &File) -> bool {
        let Some(checkout) = self.before.checkout_of(path) else { return false };
        let staged_id = self.staged_id_of(path, file);
        if self.diff.get(&checkout.git_dir.join("index")).is_none() {
            return staged_id.is_some();
        }
        let is_still_staged = staged_id
            .is_some_and(|id| self.now.staged(&checkout, path).is_some_and(|now| now.id == id));
        is_still_staged || self.is_in_old_commit(path, file)
    }

    /// Whether the commit that was checked out has this version of a tracked file. Where git does
    /// not say, what was staged is taken to be committed, as it mostly is.
    pub(crate) fn is_in_old_commit(&self, path: &Path, file: &File) -> bool {
        let Some(checkout) = self.before.checkout_of(path) else { return false };
        let Some(staged) = self.before.staged(&checkout, path) else {
            return false;
        };
        let mut committed = self.committed.borrow_mut();
        let committed = committed
            .entry(checkout.top.clone())
            .or_insert_with(|| self.blobs_in_old_commit(&checkout));
        if let Some(id) = self.staged_id_of(path, file) {
            return committed.as_ref().is_none_or(|ids| ids.contains(&id));
        }
        let ids = self.saved(file).map(|bytes| ObjectFormat::of_id(&staged.id).blob_ids(&bytes));
        committed.as_ref().is_some_and(|all| ids.iter().flatten().any(|id| all.contains(id)))
    }

    /// The ids of the blobs in the commit that was checked out. `None` if git does not say.
    fn blobs_in_old_commit(&self, checkout: &Checkout) -> Option<BTreeSet<String>> {
        let refs = self.refs(&checkout.common_dir);
        let Some(head) = refs.before.checked_out(&self.before, &checkout.git_dir) else {
            return Some(BTreeSet::new());
        };
        Some(self.git(checkout).tree(&head).ok()?.into_iter().map(|file| file.id).collect())
    }

    /// Git, for a worktree that need not exist any more.
    pub(crate) fn git(&self, checkout: &Checkout) -> Git {
        Git::of(&checkout.common_dir, &[&checkout.top, self.worktree], self.deadline)
    }

    pub(super) fn saved(&self, file: &File) -> Option<Vec<u8>> {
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

    /// The id of the blob that was staged for `path` before the step, if `file` has its content.
    pub(crate) fn staged_id_of(&self, path: &Path, file: &File) -> Option<String> {
        let checkout = self.before.checkout_of(path)?;
        let staged = self.before.staged(&checkout, path)?;
        let format = ObjectFormat::of_id(&staged.id);
        let is_as_staged = staged.matches(&file.stat)
            || matches!(&file.content, Content::Committed(id) if **id == staged.id)
            || self.saved(file).is_some_and(|bytes| format.blob_ids(&bytes).contains(&staged.id));
        is_as_staged.then_some(staged.id)
    }

    pub(crate) fn status(&self, path: &Path) -> PathStatus {
        let (git_state, listed) = self.git_state(path);
        let value = unsaved::value_of(&listed, git_state, &self.probe(path));
        PathStatus { git_state, value, listed }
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
    fn git_state(&self, path: &Path) -> (GitState, PathBuf) {
        let Some(checkout) = self.checkout_of(path) else {
            return (GitState::NoRepository, outermost(self.worktree, path, |_| true));
        };
        let was_tracked = |part: &Path| self.before.tracks(&checkout, part);
        let is_added = self.diff.get(path).is_some_and(|change| change.before.is_none());
        if was_tracked(path) || (is_added && self.now.tracks(&checkout, path)) {
            return (GitState::Edited, path.to_owned());
        }
        match self.ignores.ignored_part(&self.before, &checkout, &self.probe(path)) {
            Some(ignored) if path.starts_with(&ignored) => (GitState::Ignored, ignored),
            Some(_) => (GitState::Ignored, path.to_owned()),
            None => {
                (GitState::Untracked, outermost(&checkout.top, path, |part| !was_tracked(part)))
            }
        }
    }
}
