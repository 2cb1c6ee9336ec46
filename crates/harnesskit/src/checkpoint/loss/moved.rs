//! Finds content that has gone from its path, but lives on elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::Value;
use harnesskit_hook::Environment;
use harnesskit_project::files::identity;
use harnesskit_project::moves;
use harnesskit_project::snapshot::exact_path::ExactPath;

use super::edited_copy;
use super::fate::{self, Changed, Fate};
use super::ordinary::ends_in;
use crate::checkpoint::store::{CLOCK_LAG, Calls, OpenCall, Saved, Stamp, State, Store};

const ARCHIVES: &[&str] = &[".tar", ".tgz", ".gz", ".zip", ".bz2", ".xz", ".zst"];
/// How many entries of a folder around the project are looked at.
const MAX_NEARBY: usize = 500;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().take(MAX_NEARBY).map(|entry| entry.path())
}

/// Where something may have been moved to: the folders beside `top` and in the home folder that have
/// changed since the first of these calls began.
fn nearby_folders<'a>(top: &Path, calls: impl Iterator<Item = &'a OpenCall>) -> Vec<PathBuf> {
    let since = calls.map(|call| call.started).min().unwrap_or_default() - CLOCK_LAG;
    let roots: BTreeSet<PathBuf> =
        top.parent().map(Path::to_owned).into_iter().chain(Environment::Process.home()).collect();
    let has_changed = |folder: &PathBuf| {
        folder != top
            && folder
                .symlink_metadata()
                .is_ok_and(|found| found.is_dir() && Stamp::of(&found).modified >= since)
    };
    roots.into_iter().flat_map(|root| entries(&root).chain([root])).filter(has_changed).collect()
}

/// Whether the folder that the checkpoints cover has another name now.
pub(crate) fn is_project_moved(calls: &Calls) -> bool {
    let is_project = |folder: &Path| identity(folder) == calls.identity;
    if calls.identity.is_none() || is_project(&calls.top) {
        return false;
    }
    let copies = calls.open.iter().flat_map(|call| &call.copies);
    let named = copies.flat_map(|(from, to)| {
        [
            moves::rebased(&calls.top, &from.0, &to.0),
            to.0.join(calls.top.file_name().unwrap_or_default()),
        ]
    });
    let nearby = nearby_folders(&calls.top, calls.open.iter().filter(|call| call.is_active()));
    named.chain(nearby.iter().flat_map(|folder| entries(folder))).any(|folder| is_project(&folder))
}

/// Keeps those of `gone` that are not under another name now, and that no build has made again.
/// `store` has had a full look since, and `before` is its state before the calls.
pub(crate) fn drop_moved(
    gone: &mut Vec<(&Changed, Fate)>,
    calls: &[&OpenCall],
    before: &State,
    store: &Store,
) {
    let now = &store.state.files;
    let hashes: BTreeSet<&str> = now
        .values()
        .filter(|saved| saved.left_out.is_none())
        .filter_map(Saved::stored)
        .map(|stored| &*stored.sha256)
        .collect();
    let new: BTreeMap<&PathBuf, &Saved> =
        now.iter().filter(|(path, _)| !before.files.contains_key(*path)).collect();
    let new_files =
        || new.iter().filter(|(_, saved)| saved.stored().is_some()).map(|(path, _)| *path);
    let new_stamps: BTreeSet<(u64, i64)> = new
        .values()
        .filter_map(|saved| saved.stamp)
        .map(|stamp| (stamp.size, stamp.modified))
        .collect();
    let copies: Vec<(PathBuf, PathBuf)> = calls
        .iter()
        .flat_map(|call| &call.copies)
        // A target that did not exist before the call may have become a folder to move into.
        .flat_map(|(ExactPath(from), ExactPath(to))| {
            let inside = from.file_name().map(|name| to.join(name));
            inside.into_iter().chain([to.clone()]).map(|to| (from.clone(), to))
        })
        .collect();
    // A worktree often starts with copies of the main checkout's ignored files.
    let twins = before.repos.iter().filter_map(|(top, repo)| {
        Some((top.clone(), repo.common_dir.parent().filter(|main| main != top)?.to_owned()))
    });
    let copies: Vec<(PathBuf, PathBuf)> = copies.into_iter().chain(twins).collect();
    let nearby = nearby_folders(&store.calls.top, calls.iter().copied());
    let all_gone: BTreeSet<&Path> = gone.iter().map(|(change, _)| &*change.path).collect();

    gone.retain(|(change, fate)| {
        let Changed { path, before: saved, .. } = change;
        if *fate == Fate::Thinned {
            // What has left the folder is not known, so anything new may be it.
            return new.is_empty() && !copies.iter().any(|(from, _)| from.starts_with(path));
        }
        let old = || change.old_content(&store.packs);
        // It may have moved alone, or with any of the folders above it.
        let is_moved_out = || {
            let above =
                path.ancestors().skip(1).take_while(|above| above.starts_with(&store.calls.top));
            let mut targets = above.flat_map(|above| {
                nearby.iter().map(move |folder| moves::rebased(path, above, folder))
            });
            let is_same = |target: PathBuf| {
                target.symlink_metadata().is_ok_and(|found| {
                    let now = Stamp::of(&found);
                    match saved.stamp {
                        Some(stamp) => (stamp.size, stamp.modified) == (now.size, now.modified),
                        None => old().is_some_and(|old| fate::on_disk(&target) == Some(old)),
                    }
                })
            };
            *fate == Fate::Deleted && targets.any(is_same)
        };
        let is_copy_at = |(from, to): &(PathBuf, PathBuf)| {
            let target = moves::rebased(path, from, to);
            path.starts_with(from)
                && target != *path
                && match old() {
                    _ if ends_in(to, ARCHIVES) && !ends_in(from, ARCHIVES) => to.is_file(),
                    Some(old) => fate::on_disk(&target).is_some_and(|new| new == old),
                    None => target.exists(),
                }
        };
        let is_compressed = || {
            ARCHIVES.iter().any(|ending| new.contains_key(&path.with_added_extension(&ending[1..])))
        };
        // `gunzip` and its kin replace an archive with what it held.
        let is_unpacked = || ends_in(path, ARCHIVES) && new.contains_key(&path.with_extension(""));
        let is_rebuilt = || {
            let is_doubtful = |folder: &&Path| {
                before.files.get(*folder).is_some_and(|saved| saved.value == Value::Doubtful)
            };
            let folder = path.ancestors().skip(1).take_while(is_doubtful).last();
            saved.value == Value::Doubtful
                && (*fate == Fate::Replaced
                    || folder
                        .is_some_and(|folder| new_files().any(|other| other.starts_with(folder))))
        };
        let is_renamed = match (saved.stored().filter(|_| saved.left_out.is_none()), saved.stamp) {
            (Some(stored), _) => hashes.contains(&*stored.sha256),
            (None, Some(stamp)) => new_stamps.contains(&(stamp.size, stamp.modified)),
            // A crowded folder: another has appeared.
            (None, None) => {
                new.values().any(|other| other.stamp.is_none() && other.left_out.is_some())
            }
        };
        !(is_renamed
            || copies.iter().any(is_copy_at)
            || is_compressed()
            || is_unpacked()
            || is_rebuilt()
            || is_moved_out())
    });
    if !gone.is_empty() && all_gone.len() <= edited_copy::MAX_COMPARED {
        let parts = edited_copy::recent_work(calls, before, store, &all_gone);
        edited_copy::drop_found(gone, new_files(), &parts, &store.packs);
    }
}
