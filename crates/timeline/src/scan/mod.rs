//! Brings a worktree's checkpoint up to date with the disk, and says what has changed.
//!
//! A scan starts no process. `sweep` finds the folders in which a stamp differs, `walk` reads those,
//! `save` copies the files that have changed, and `finish` compares each folder with its last
//! listing. What does not fit the `budget` is listed all the same, so its loss is still seen.

mod budget;
pub(crate) mod disk;
mod finish;
mod loose;
mod rank;
mod save;
mod skipped;
mod sweep;
mod tree;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
pub(crate) use budget::{Budget, Pace, Room};
use harnesskit_base::files;
use harnesskit_base::git::Repo;
pub(crate) use loose::{Loose, read_entry, stat_entry};
pub(crate) use rank::is_document;
use save::{Candidate, Saver};
pub(crate) use skipped::is_unlisted;
use sweep::Skip;
pub(crate) use tree::{Listing, Root, Tree};
use tree::{Summary, child};
use walk::{Draft, Walk};

use crate::change::Change;
use crate::entry::{Entry, Rank, Unwatched, are_same};
use crate::error::Error;
use crate::git::Indexes;
use crate::store::Store;
use crate::time::Time;
use crate::{database, path_set};

/// How many waiting files the background takes on before it lets go of the lock.
const FILES_PER_SLICE: usize = 5000;
const RANKS: [Rank; Rank::COUNT] =
    [Rank::Source, Rank::Committed, Rank::Data, Rank::History, Rank::Output];

/// How much of a root a scan looks at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extent {
    Full,
    /// It misses an edit in place of a file that git has, unless the call names that.
    Quick,
    /// Only the folders of what the call names, since it can change nothing else.
    Named,
}

/// What a scan is to do.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) budget: Budget,
    /// What the call at hand names, or is predicted to destroy. It is saved first.
    pub(crate) named: &'a BTreeSet<PathBuf>,
    pub(crate) extent: Extent,
    /// Nothing shows yet that the call at hand has changed anything.
    pub(crate) is_call_idle: bool,
    /// Folders that are other roots, or our own state.
    pub(crate) foreign: &'a [PathBuf],
}

/// Takes the next checkpoint of `tree`, and returns how it differs from the last. What is seen for
/// the first time is no change.
pub(crate) fn scan(
    store: &mut Store,
    tree: &mut Tree,
    request: Request,
) -> Result<Vec<Change>, Error> {
    let started = Time::now();
    let old_root = tree.root.clone();
    let indexes = Indexes::default();
    let index_stamp = index_stamp(&tree.root.path);
    let is_index_new = request.extent != Extent::Named && index_stamp != tree.cache.index_stamp;
    let due = due_folders(tree, request, is_index_new, &indexes)?;
    if is_index_new {
        tree.cache.index_stamp = index_stamp;
        tree.is_cache_stale = true;
    }
    if due.is_empty() {
        return Ok(Vec::new());
    }

    let mut walk = Walk {
        store,
        tree,
        indexes: &indexes,
        foreign: request.foreign,
        deadline: request.budget.listing_deadline(),
        objects_deadline: request.budget.objects_deadline(),
        started,
        is_index_new,
        drafts: Vec::new(),
        deletions: Vec::new(),
        has_dropped_folders: false,
        has_lost_track: false,
    };
    for path in &due {
        walk.examine(path.as_bstr());
    }
    let Walk { mut drafts, deletions: mut changes, has_dropped_folders, has_lost_track, .. } = walk;

    let room = room_with(tree, &drafts, request.budget);
    let root = &old_root.path;
    let Request { budget, named, .. } = request;
    Saver { store, indexes: &indexes, budget, root: &old_root, named, room, asked: started }
        .save(candidates(root, &mut drafts));

    let failed = |error| Error::at(root, &error);
    let mut is_table_stale = has_dropped_folders;
    for draft in drafts {
        is_table_stale |= finish::folder(store, tree, draft, &mut changes).map_err(failed)?;
    }
    if is_table_stale {
        tree.write_table(store).map_err(failed)?;
    }
    // New stamps alone can wait: the scan before the next call reads these folders once more.
    tree.is_cache_stale |= is_table_stale || budget.pace != Pace::AfterCall;
    if due.contains(b"".as_bstr()) {
        changes.extend(note_root(tree, &old_root));
    }
    for change in &mut changes {
        change.is_metadata |= old_root.is_git_dir;
    }
    if has_lost_track {
        tree.root.watched_since = Some(store.next_time());
    }
    Ok(changes)
}

/// Notes the root's own mode and identity, which are in no listing.
fn note_root(tree: &mut Tree, old: &Root) -> Option<Change> {
    let top = tree.cache.folders.get(b"".as_bstr());
    if let Some(top) = top {
        tree.root.mode = top.summary.mode;
        tree.root.identity = files::identity(&old.path);
    }
    let before = old.table.map(|_| Entry::Folder { mode: old.mode });
    let after = top.map(|_| Entry::Folder { mode: tree.root.mode });
    if old.watched_since.is_none() || are_same(before.as_ref(), after.as_ref()) {
        return None;
    }
    Some(Change::new(old.path.clone(), before, after))
}

fn index_stamp(root: &Path) -> disk::Stamp {
    let index = Repo::at(root).and_then(|repo| disk::find(&repo.git_dir().join("index")).ok());
    index.map_or(disk::NO_STAMP, |found| found.stat.stamp())
}

/// The folders that have to be read, each before those below it.
fn due_folders(
    tree: &Tree,
    request: Request,
    is_index_new: bool,
    indexes: &Indexes,
) -> Result<BTreeSet<BString>, Error> {
    if tree.cache.folders.is_empty() {
        let is_still_gone = tree.root.table.is_none() && disk::find(&tree.root.path).is_err();
        return Ok(if is_still_gone { BTreeSet::new() } else { [BString::default()].into() });
    }
    let named = request.named.iter().filter_map(|path| Some(tree.nearest_folder(path)?.0));
    let mut due = match request.extent {
        Extent::Named => return Ok(named.collect()),
        _ if tree.root.is_git_dir => due_in_git_dir(tree, request)?,
        Extent::Quick => changed_folders(tree, request, Skip::CommittedFiles)?,
        Extent::Full => changed_folders(tree, request, Skip::Nothing)?,
    };
    if request.extent == Extent::Quick {
        due.extend(named);
    }
    due.extend(waiting_folders(tree, request));
    if is_index_new {
        due.extend(folders_with_newly_tracked(tree, indexes));
    }
    Ok(due)
}

fn changed_folders(tree: &Tree, request: Request, skip: Skip) -> Result<BTreeSet<BString>, Error> {
    sweep::changed_folders(tree, skip, request.budget.listing_deadline())
        .ok_or_else(|| Error::TooSlow(tree.root.path.clone()))
}

/// A repository may have thousands of loose objects, so each is looked at only when there is cause.
fn due_in_git_dir(tree: &Tree, request: Request) -> Result<BTreeSet<BString>, Error> {
    if request.is_call_idle {
        // An object that matters comes with a change of a ref or of the index. Each `git status`
        // changes the top folder's stamp, with a lock file that comes and goes.
        let due = changed_folders(tree, request, Skip::LooseObjects)?;
        if due.iter().all(|folder| folder.is_empty() && sweep::are_top_files_same(tree)) {
            return Ok(due);
        }
    }
    let seeks_damage = matches!(request.budget.pace, Pace::AfterCall | Pace::Undo);
    let skip = if seeks_damage { Skip::Nothing } else { Skip::CommittedFiles };
    changed_folders(tree, request, skip)
}

/// The folders with files that an earlier scan has left out, and that this one may be able to save.
fn waiting_folders(tree: &Tree, request: Request) -> Vec<BString> {
    let budget = request.budget;
    let room = room_with(tree, &[], budget);
    let mut folders = Vec::new();
    let mut files = 0;
    for (path, folder) in &tree.cache.folders {
        let summary = &folder.summary;
        if !summary.is_unfinished && summary.waiting.iter().all(Option::is_none) {
            continue;
        }
        if RANKS
            .into_iter()
            .any(|rank| budget.retries(rank) && has_file_that_fits(summary, rank, &room))
            || (summary.is_unfinished && budget.retries(Rank::Source))
            || (budget.pace != Pace::AfterCall && is_near(request.named, &tree.absolute(path)))
        {
            folders.push(path.clone());
            files += summary.files as usize;
        }
        if budget.pace == Pace::Background && files > FILES_PER_SLICE {
            break;
        }
    }
    folders
}

/// Whether a file of this rank waits for its copy in the folder, and there is room for it.
fn has_file_that_fits(summary: &Summary, rank: Rank, room: &Room) -> bool {
    summary.waiting[rank as usize].is_some_and(|size| room.fits(rank, size))
}

/// Whether one of `paths` lies in `folder`, or above it.
fn is_near(paths: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    path_set::has_any_within(paths, folder) || path_set::enclosing(paths, folder).is_some()
}

/// The folders in which a tool's folder may now hold a file that git tracks.
fn folders_with_newly_tracked(tree: &Tree, indexes: &Indexes) -> Vec<BString> {
    let mut folders = Vec::new();
    for (path, folder) in &tree.cache.folders {
        let mut tools_folders =
            folder.summary.unwatched.iter().filter(|(_, why)| *why == Unwatched::Tool);
        if folder.summary.is_tools
            || tools_folders
                .any(|(name, _)| indexes.tracks(&tree.absolute(&child(path.as_bstr(), name))))
        {
            folders.push(path.clone());
        }
    }
    folders
}

/// The room that the tree takes, with `drafts` in the place of their folders.
fn room_with(tree: &Tree, drafts: &[Draft], budget: Budget) -> Room {
    let mut room = Room::new(budget.limits.checkpoint_bytes);
    let drafted: BTreeSet<&BString> = drafts.iter().map(|draft| &draft.path).collect();
    for (_, folder) in tree.cache.folders.iter().filter(|(path, _)| !drafted.contains(path)) {
        for rank in RANKS {
            room.add(rank, folder.summary.saved[rank as usize]);
        }
    }
    for file in drafts.iter().flat_map(|draft| &draft.rows).filter_map(|row| row.entry.file()) {
        if file.key().is_some() {
            room.add(file.rank, file.stat.size);
        }
    }
    room
}

fn candidates<'a>(root: &Path, drafts: &'a mut [Draft]) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    for draft in drafts {
        let folder = disk::join(root, draft.path.as_bstr());
        for row in &mut draft.rows {
            let Entry::File(file) = &mut row.entry else { continue };
            // A database's copy has to fit its journal's, whichever of them has changed.
            let is_of_database =
                file.key().is_some() && database::set_of(&row.name.to_path_lossy()).is_some();
            if row.is_fresh || save::is_waiting(file) || is_of_database {
                let path = disk::join(&folder, row.name.as_bstr());
                candidates.push(Candidate { path, file, is_fresh: row.is_fresh });
            }
        }
    }
    candidates
}

impl Tree {
    /// Whether the background could save files that are waiting for it.
    pub(crate) fn has_backlog(&self, budget: Budget) -> bool {
        let room = room_with(self, &[], budget);
        self.cache.folders.values().any(|folder| {
            RANKS.into_iter().any(|rank| has_file_that_fits(&folder.summary, rank, &room))
                || folder.summary.unwatched.iter().any(|(_, why)| *why == Unwatched::Unlisted)
        })
    }

    /// Whether some of git's objects have no copy.
    pub(crate) fn lacks_history(&self) -> bool {
        self.cache
            .folders
            .values()
            .any(|folder| folder.summary.waiting[Rank::History as usize].is_some())
    }
}
