//! Brings branches, tags and stashes back, without moving any ref that exists.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{Problem, Renamed};
use crate::git::{Git, Refs, View};
use crate::loss::{LostHistory, LostRef};
use crate::store::Store;

/// A user is waiting for an undo, and it must leave nothing out.
pub(super) const LIMIT: Duration = Duration::from_secs(600);

fn git_in(common_dir: &Path, tops: &[&Path]) -> Git {
    Git::of(common_dir, tops, Instant::now() + LIMIT)
}

/// The ref under which one comes back if its own name has been taken since.
fn spare(lost: &LostRef) -> LostRef {
    let name = format!("{}-{}", lost.name, lost.commit.get(..7).unwrap_or_default());
    LostRef::branch(&name, &lost.commit)
}

fn refs_now(store: &Store, common_dir: &Path) -> Refs {
    Refs::read(&View::now(store), common_dir, Instant::now() + LIMIT)
}

/// Those of the history's refs that the repository has not got, and has not moved on from.
pub(super) fn absent(store: &Store, history: &LostHistory) -> Vec<LostRef> {
    let git = git_in(&history.common_dir, &[]);
    let now = refs_now(store, &history.common_dir);
    let absent =
        history.refs.iter().filter(|lost| !is_there(&git, &now, lost) || git.lacks(&lost.commit));
    absent.cloned().collect()
}

/// Whether the ref is back, under its own name or its spare one, or has moved on from its commit.
fn is_there(git: &Git, now: &Refs, lost: &LostRef) -> bool {
    if lost.is_stash {
        return now.has_stash(&lost.commit);
    }
    let tip = now.tips.get(&lost.name);
    tip == Some(&lost.commit)
        || now.tips.get(&spare(lost).name) == Some(&lost.commit)
        || tip
            .is_some_and(|tip| git.run(&["merge-base", "--is-ancestor", &lost.commit, tip]).is_ok())
}

/// Brings the absent refs back, and then looks whether they are.
pub(super) fn restore(
    store: &Store,
    history: &LostHistory,
    renamed: &mut Vec<Renamed>,
) -> Option<Problem> {
    let git = git_in(&history.common_dir, &[]);
    let due = absent(store, history);
    if !due.is_empty() {
        for pack in history.packs.iter().filter_map(|key| store.read(*key)) {
            let _ = git.exchange(&["index-pack", "--stdin"], Some(&pack));
        }
    }
    let now = refs_now(store, &history.common_dir);
    // The oldest stash goes first, so that they end up in their order.
    for lost in due.iter().rev() {
        // A ref to a commit whose past is missing would make `git fetch` fail.
        if git.run(&["rev-list", "--quiet", "--objects", &lost.commit, "--not", "--all"]).is_ok() {
            renamed.extend(set(&git, &now, lost));
        }
    }
    if history.is_harmed() {
        fill_missing_indexes(&git);
    }
    let still_absent = absent(store, history);
    if still_absent.is_empty() {
        return None;
    }
    let refs = still_absent.iter().map(|lost| lost.short_name().to_owned()).collect();
    Some(Problem::OnlyOnRemote { top: git.repo.top, refs })
}

/// Whether that has worked shows when the refs are read again.
fn set(git: &Git, now: &Refs, lost: &LostRef) -> Option<Renamed> {
    let create = |name: &str| git.run(&["update-ref", name, &lost.commit, ""]);
    if lost.is_stash {
        if !now.has_stash(&lost.commit) {
            let _ = git.run(&[
                "update-ref",
                "--create-reflog",
                "-m",
                &lost.name,
                "refs/stash",
                &lost.commit,
            ]);
        }
        return None;
    }
    match now.tips.get(&lost.name) {
        Some(tip) if *tip == lost.commit => None,
        Some(_) => {
            let spare = spare(lost);
            create(&spare.name).ok()?;
            Some(Renamed { name: lost.short_name().into(), spare_name: spare.short_name().into() })
        }
        None => {
            let _ = create(&lost.name);
            None
        }
    }
}

/// Without an index, git would take every committed file for deleted.
fn fill_missing_indexes(git: &Git) {
    for (top, _) in git.repo.worktrees() {
        let worktree = git_in(&git.repo.common_dir, &[&top]);
        if !worktree.repo.git_dir().join("index").exists() {
            let _ = worktree.run(&["read-tree", "HEAD"]);
        }
    }
}
