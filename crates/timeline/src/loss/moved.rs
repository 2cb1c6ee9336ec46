//! Finds content that has gone from its path, but lives on elsewhere.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use harnesskit_base::files::identity;
use harnesskit_guard::unsaved::Value;
use harnesskit_project::moves;

use super::ordinary::ends_in;
use super::surroundings::on_disk;
use super::{Evidence, Fate, Gone, Scene, Stake, edited_copy};
use crate::change::{Blame, Change};
use crate::entry::{Entry, File, Unwatched};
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
    folder.read_dir().into_iter().flatten().flatten().take(MAX_NEARBY).map(|entry| entry.path())
}

/// Where something may have been moved to: the folders beside `top` and in the home folder that have
/// changed since this time.
fn nearby_folders(top: &Path, since: Time) -> Vec<PathBuf> {
    let roots: BTreeSet<PathBuf> =
        top.parent().map(Path::to_owned).into_iter().chain(Environment::Process.home()).collect();
    let is_newer = |found: disk::Found| {
        found.kind == FileKind::Folder && found.stat.modified >= since - CLOCK_LAG
    };
    let has_changed = |folder: &PathBuf| folder != top && disk::find(folder).is_ok_and(is_newer);
    roots.into_iter().flat_map(|root| entries(&root).chain([root])).filter(has_changed).collect()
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
pub(super) fn drop_moved(gone: &mut Vec<Gone>, scene: &Scene) -> Vec<PathBuf> {
    let count = gone.len();
    let search = Search::new(scene);
    let present = LazyCell::new(|| present_contents(scene));
    let nearby = LazyCell::new(|| nearby_folders(scene.around.worktree, scene.call.step.time));
    let mut heirs = BTreeSet::new();
    gone.retain(|gone| {
        let change = gone.change;
        let Some(file) = change.old_file() else { return !search.is_crowd_moved(gone) };
        // Its file may be as it was, with the rows gone in its log.
        if gone.fate == Fate::Wiped && !change.is_real() {
            return true;
        }
        let is_renamed = search.is_renamed(file);
        if (is_renamed && change.after.is_none()) || (count > MANY && scene.is_late()) {
            return !is_renamed;
        }
        let heir = search.copy_of(change).or_else(|| search.packed_or_unpacked(&change.path));
        let heir = heir.or_else(|| present.get(&file.key()?).cloned());
        let is_kept = is_renamed
            || heir.is_some()
            || search.is_rebuilt(gone)
            || (gone.fate == Fate::Deleted && is_moved_out(change, scene.around.worktree, &nearby));
        // A copy that is made before an edit is only a way back.
        if gone.stake == Stake::UsersWork && gone.fate != Fate::Cut {
            heirs.extend(heir);
        }
        !is_kept
    });
    if !gone.is_empty() && count <= edited_copy::MAX_COMPARED {
        heirs.extend(edited_copy::drop_found(gone, scene));
    }
    heirs.into_iter().take(MANY).collect()
}

/// The files in the worktrees that this process has scanned, by their keys.
fn present_contents(scene: &Scene) -> HashMap<Key, PathBuf> {
    let mut files = HashMap::new();
    for (root, tree) in scene.timeline.trees.iter().filter(|(_, tree)| !tree.root.is_git_dir) {
        tree.for_each_entry(scene.around.store, root, &mut |path, entry| {
            files.extend(entry.file().and_then(File::key).map(|key| (key, path)));
        });
    }
    files
}

/// It may have moved alone, or with any of the folders above it.
fn is_moved_out(change: &Change, top: &Path, nearby: &[PathBuf]) -> bool {
    let Some(old) = change.old_file().map(|file| file.stat) else { return false };
    let is_it = |target: PathBuf| {
        disk::find(&target)
            .is_ok_and(|now| (now.stat.size, now.stat.modified) == (old.size, old.modified))
    };
    let mut folders = change.path.ancestors().skip(1).take_while(|above| above.starts_with(top));
    folders
        .any(|above| nearby.iter().any(|folder| is_it(moves::rebased(&change.path, above, folder))))
}

struct Search<'a> {
    scene: &'a Scene<'a>,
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
    fn new(scene: &'a Scene) -> Self {
        let changes = || scene.around.diff.changes().iter().filter(|change| !change.is_metadata);
        let mut copies = Vec::new();
        for (from, to) in &scene.call.copies {
            // A target that did not exist before the call may have become a folder to move into.
            copies.extend(from.0.file_name().map(|name| (from.0.clone(), to.0.join(name))));
            copies.push((from.0.clone(), to.0.clone()));
        }
        // A worktree often starts with copies of the main checkout's ignored files.
        let home = scene.timeline.home();
        copies.extend(scene.call.all_roots().map(|root| (root.clone(), home.to_owned())));
        let added: Vec<&Change> = changes().filter(|change| change.before.is_none()).collect();
        let files =
            || added.iter().filter_map(|change| Some((&change.path, change.new_file()?.stat)));
        Self {
            scene,
            written: added.iter().filter_map(|change| change.new_file()?.key()).collect(),
            added_times: files().map(|(_, stat)| (stat.size, stat.modified)).collect(),
            filled: files().flat_map(|(path, _)| path.ancestors().skip(1)).collect(),
            added,
            copies,
        }
    }

    fn is_renamed(&self, file: &File) -> bool {
        file.key().is_some_and(|key| self.written.contains(&key))
            || self.added_times.contains(&(file.stat.size, file.stat.modified))
    }

    /// Where the call has copied, moved or packed the file to.
    fn copy_of(&self, change: &Change) -> Option<PathBuf> {
        let old = LazyCell::new(|| self.scene.around.bytes_before(change));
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
        let diff = self.scene.around.diff;
        packed.chain(unpacked).find(|other| diff.get(other).is_some_and(|it| it.before.is_none()))
    }

    fn is_rebuilt(&self, gone: &Gone) -> bool {
        let worth = self.scene.around.worth(&gone.change.path);
        let is_spelt_out = gone.change.blame == Blame::Named;
        let is_rewritten = matches!(gone.fate, Fate::Replaced | Fate::Cut) && !is_spelt_out;
        worth.value == Some(Value::Doubtful)
            && (is_rewritten || self.filled.contains(worth.listed.as_path()))
    }

    /// What has left a crowded folder is not known, so anything new may be it.
    fn is_crowd_moved(&self, gone: &Gone) -> bool {
        let is_crowd = |change: &Change| {
            matches!(change.after, Some(Entry::Unwatched(Unwatched::Crowded { .. })))
        };
        self.scene.call.copies.iter().any(|(from, _)| from.0.starts_with(&gone.change.path))
            || self.added.iter().any(|change| gone.fate == Fate::Thinned || is_crowd(change))
    }
}
