//! Finds the files that have been renamed, copied, archived or built again.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesskit_base::files::identity;
use harnesskit_base::{Environment, files};
use harnesskit_guard::unsaved::WorkLikelihood;
use harnesskit_project::moves;

use super::moved_lines;
use crate::change::{Blame, Change};
use crate::entry::{Entry, File, Unwatched};
use crate::loss::diff_facts::on_disk;
use crate::loss::disposable::ends_in;
use crate::loss::{CallContext, Evidence, LossKind, PossibleLoss, WorkKind};
use crate::scan::Root;
use crate::scan::disk::{self, FileKind};
use crate::steps::call::Call;
use crate::store::Key;
use crate::time::{CLOCK_LAG, Time};

const ARCHIVES: &[&str] = &[".tar", ".tgz", ".gz", ".zip", ".bz2", ".xz", ".zst"];
/// How many entries of a folder around the project are looked at.
const MAX_NEARBY: usize = 500;
/// Of more files than this, only a plain rename is looked for once the time is up.
const MANY: usize = 1000;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::entries_in(folder).take(MAX_NEARBY).map(|entry| entry.path())
}

/// Where something may have been moved to: the folders beside `top` and in the home folder that have
/// changed since this time.
fn nearby_folders(top: &Path, since: Time) -> Vec<PathBuf> {
    let roots: BTreeSet<PathBuf> =
        top.parent().map(Path::to_owned).into_iter().chain(Environment::Process.home()).collect();
    let candidates = roots.into_iter().flat_map(|root| entries(&root).chain([root]));
    candidates.filter(|folder| folder != top && is_folder_changed_since(folder, since)).collect()
}

fn is_folder_changed_since(path: &Path, since: Time) -> bool {
    disk::find(path).is_ok_and(|found| {
        found.kind == FileKind::Folder && found.stat.modified >= since - CLOCK_LAG
    })
}

/// Whether a root that is no longer at its path has another name now. `calls` may have moved it.
pub(crate) fn is_moved<'a>(root: &Root, calls: impl Iterator<Item = &'a Call>) -> bool {
    if root.identity.is_none() || identity(&root.path) == root.identity {
        return false;
    }
    let mut targets = Vec::new();
    for (from, to) in calls.flat_map(|call| &call.copies) {
        targets.push(moves::rebased(&root.path, &from.0, &to.0));
        targets.push(to.0.join(root.path.file_name().unwrap_or_default()));
    }
    targets.extend(nearby_folders(&root.path, root.time).iter().flat_map(|folder| entries(folder)));
    targets.iter().any(|folder| identity(folder) == root.identity)
}

/// Keeps those of `gone` that are not under another name now, and that no build has made again.
/// Returns the files in which the user's work lives on, but for those that a plain move has made.
pub(super) fn drop_moved(gone: &mut Vec<PossibleLoss>, context: &CallContext) -> Vec<PathBuf> {
    let count = gone.len();
    let search = Search::new(context);
    let present = LazyCell::new(|| present_contents(context));
    let nearby = LazyCell::new(|| nearby_folders(context.facts.worktree, context.call.step.time));
    let mut heirs = BTreeSet::new();
    gone.retain(|gone| {
        let change = gone.change;
        let Some(file) = change.old_file() else { return !search.is_crowd_moved(gone) };
        // Its file may be as it was, with the rows gone in its log.
        if gone.kind == LossKind::Wiped && !change.is_real() {
            return true;
        }
        let is_renamed = search.is_renamed(file);
        if (is_renamed && change.after.is_none()) || (count > MANY && context.is_late()) {
            return !is_renamed;
        }
        let heir = search.copy_of(change).or_else(|| search.packed_or_unpacked(&change.path));
        let heir = heir.or_else(|| present.get(&file.key()?).cloned());
        let is_kept = is_renamed
            || heir.is_some()
            || search.is_rebuilt(gone)
            || (gone.kind == LossKind::Deleted
                && is_moved_out(change, context.facts.worktree, &nearby));
        // A copy that is made before an edit is only a way back.
        if gone.work == WorkKind::UsersWork && gone.kind != LossKind::Cut {
            heirs.extend(heir);
        }
        !is_kept
    });
    if !gone.is_empty() && count <= moved_lines::MAX_COMPARED {
        heirs.extend(moved_lines::drop_found(gone, context));
    }
    heirs.into_iter().take(MANY).collect()
}

/// The files in the worktrees that this process has scanned, by their keys.
fn present_contents(context: &CallContext) -> HashMap<Key, PathBuf> {
    let mut files = HashMap::new();
    for (root, tree) in context.timeline.trees.iter().filter(|(_, tree)| !tree.root.is_git_dir) {
        tree.for_each_entry(context.facts.store, root, &mut |path, entry| {
            if let Some(key) = entry.file().and_then(File::key) {
                files.insert(key, path);
            }
        });
    }
    files
}

/// It may have moved alone, or with any of the folders above it.
fn is_moved_out(change: &Change, top: &Path, nearby: &[PathBuf]) -> bool {
    let Some(old) = change.old_file().map(|file| file.stat) else { return false };
    for above in change.path.ancestors().skip(1).take_while(|above| above.starts_with(top)) {
        for folder in nearby {
            if let Ok(now) = disk::find(&moves::rebased(&change.path, above, folder))
                && now.stat.size == old.size
                && now.stat.modified == old.modified
            {
                return true;
            }
        }
    }
    false
}

struct Search<'a> {
    context: &'a CallContext<'a>,
    added: Vec<&'a Change>,
    /// The contents of the files that the step has added.
    written: HashSet<Key>,
    /// The size and the time of each file that it has added, which a move keeps.
    added_times: BTreeSet<(u64, Time)>,
    /// The folders in or below which it has added a file.
    filled: BTreeSet<&'a Path>,
    /// From where to where the call has copied or moved something.
    copies: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Search<'a> {
    fn new(context: &'a CallContext) -> Self {
        let mut copies = Vec::new();
        for (from, to) in &context.call.copies {
            // A target that did not exist before the call may have become a folder to move into.
            if let Some(name) = from.0.file_name() {
                copies.push((from.0.clone(), to.0.join(name)));
            }
            copies.push((from.0.clone(), to.0.clone()));
        }
        // A worktree often starts with copies of the main checkout's ignored files.
        let home = context.timeline.home();
        copies.extend(context.call.all_roots().map(|root| (root.clone(), home.to_owned())));
        let changes = context.facts.diff.changes().iter();
        let added: Vec<&Change> =
            changes.filter(|change| !change.is_metadata && change.before.is_none()).collect();
        let mut written = HashSet::new();
        let mut added_times = BTreeSet::new();
        let mut filled = BTreeSet::new();
        for change in &added {
            let Some(file) = change.new_file() else { continue };
            written.extend(file.key());
            added_times.insert((file.stat.size, file.stat.modified));
            filled.extend(change.path.ancestors().skip(1));
        }
        Self { context, added, written, added_times, filled, copies }
    }

    fn is_renamed(&self, file: &File) -> bool {
        file.key().is_some_and(|key| self.written.contains(&key))
            || self.added_times.contains(&(file.stat.size, file.stat.modified))
    }

    /// Where the call has copied, moved or packed the file to.
    fn copy_of(&self, change: &Change) -> Option<PathBuf> {
        let old = LazyCell::new(|| self.context.facts.bytes_before(change));
        for (from, to) in &self.copies {
            let target = moves::rebased(&change.path, from, to);
            if target == change.path {
                continue;
            }
            if ends_in(to, ARCHIVES) && !ends_in(from, ARCHIVES) {
                if to.is_file() {
                    return Some(to.clone());
                }
            } else if target.exists() && (old.is_none() || on_disk(&target) == *old) {
                return Some(target);
            }
        }
        None
    }

    /// `gzip` and its kin replace a file with an archive of it, and the other way round.
    fn packed_or_unpacked(&self, path: &Path) -> Option<PathBuf> {
        if self.added.is_empty() {
            return None;
        }
        let packed = ARCHIVES.iter().map(|ending| path.with_added_extension(&ending[1..]));
        let unpacked = ends_in(path, ARCHIVES).then(|| path.with_extension(""));
        let diff = self.context.facts.diff;
        packed
            .chain(unpacked)
            .find(|other| diff.get(other).is_some_and(|change| change.before.is_none()))
    }

    fn is_rebuilt(&self, gone: &PossibleLoss) -> bool {
        let status = self.context.facts.status(&gone.change.path);
        let is_spelt_out = gone.change.blame == Blame::Named;
        let is_rewritten = matches!(gone.kind, LossKind::Replaced | LossKind::Cut) && !is_spelt_out;
        status.value == Some(WorkLikelihood::Doubtful)
            && (is_rewritten || self.filled.contains(status.listed.as_path()))
    }

    /// What has left a crowded folder is not known, so anything new may be it.
    fn is_crowd_moved(&self, gone: &PossibleLoss) -> bool {
        self.context.call.copies.iter().any(|(from, _)| from.0.starts_with(&gone.change.path))
            || self.added.iter().any(|change| {
                gone.kind == LossKind::Thinned
                    || matches!(change.after, Some(Entry::Unwatched(Unwatched::Crowded { .. })))
            })
    }
}
