//! Whether a commit or a stash holds content that has gone from its path.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_project::git::Repo;

use super::fate::{Changed, Fate};
use super::likeness;
use crate::checkpoint::reflog;
use crate::checkpoint::store::{RepoState, State, Store};
use crate::checkpoint::take::{Limits, Refs, blobs};

/// How many files of how many revisions are looked up in all.
const MAX_LOOKUPS: usize = 20_000;
/// With how many files of its name one that was committed is compared.
const MAX_NAMESAKES: usize = 100;

/// The commits that have been made in this worktree since it was in the state `before`.
pub(super) fn commits_made(repo: &Repo, before: &RepoState, now: &RepoState) -> Vec<String> {
    let Some(entries) = reflog::since(repo, before) else {
        return Vec::from_iter(now.head.clone().filter(|_| now.head != before.head));
    };
    let makes_commit = |reflog::Entry { action, .. }: &reflog::Entry| {
        action.starts_with("commit")
            || (action.contains("rebase")
                && !action.contains("(start)")
                && !action.contains("(abort)"))
    };
    entries.into_iter().filter(makes_commit).map(|entry| entry.commit).collect()
}

/// Keeps those of `gone` that git has not got.
pub(crate) fn drop_those_in_git(
    gone: &mut Vec<(&Changed, Fate)>,
    before: &State,
    store: &Store,
    limits: &Limits,
) {
    let top_of = |path: &Path| {
        before
            .repo_of(path)
            .map(|(top, _)| top.clone())
            .or_else(|| Some(Repo::containing(path.parent()?)?.top))
    };
    let tops: BTreeSet<PathBuf> =
        gone.iter().filter_map(|(change, _)| top_of(&change.path)).collect();
    let unknown = RepoState::default();
    for top in &tops {
        let (old, now) = (before.repos.get(top), store.state.repos.get(top));
        // The commits of a removed worktree are still in the repository that it belonged to.
        let Some(repo) = Repo::at(top).or_else(|| Repo::at(old?.common_dir.parent()?)) else {
            continue;
        };
        let (old, now) = (old.unwrap_or(&unknown), now.unwrap_or(&unknown));
        let (old_refs, refs) = (
            Refs::read(&store.packs, old.refs.as_ref()),
            Refs::read(&store.packs, now.refs.as_ref()),
        );
        let with_untracked = |(_, stash): (&str, &str)| [stash.to_owned(), format!("{stash}^3")];

        let mut made = if old.refs.is_some() && repo.top == *top {
            commits_made(&repo, old, now)
        } else {
            Vec::new()
        };
        drop_unreachable(&mut made, &repo, limits);
        let is_new =
            |(_, stash): &(&str, &str)| !old_refs.stashes().any(|(_, known)| known == *stash);
        made.extend(refs.stashes().filter(is_new).flat_map(with_untracked));
        // A rebase that has stopped keeps the edits in a stash of its own.
        let autostashes = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];
        made.extend(autostashes.iter().filter_map(|name| {
            Some(std::fs::read_to_string(repo.git_dir().join(name)).ok()?.trim().to_owned())
        }));
        drop_committed(gone, &repo, top, &made, old, store, limits);

        let revisions = ["HEAD".to_owned()]
            .into_iter()
            .chain(old.head.clone())
            .chain(refs.stashes().flat_map(with_untracked));
        let branches = refs
            .under("refs/heads/")
            .chain(refs.under("refs/remotes/"))
            .map(|(_, commit)| commit.to_owned());
        drop_known(gone, &repo, top, revisions.chain(branches), store, limits);
    }
}

/// A commit that the call has made and then reset away keeps nothing.
fn drop_unreachable(commits: &mut Vec<String>, repo: &Repo, limits: &Limits) {
    if commits.is_empty() {
        return;
    }
    let args = ["rev-list", "--ignore-missing", "--stdin", "--not", "--all"];
    let input = commits.join("\n") + "\n";
    let unreachable = limits.git(repo, &args, Some(input.as_bytes())).unwrap_or_default();
    let unreachable: BTreeSet<&[u8]> = unreachable.lines().collect();
    commits.retain(|commit| !unreachable.contains(commit.as_bytes()));
}

/// What the call itself has committed or stashed may have been renamed or formatted on the way.
fn drop_committed(
    gone: &mut Vec<(&Changed, Fate)>,
    repo: &Repo,
    top: &Path,
    made: &[String],
    before: &RepoState,
    store: &Store,
    limits: &Limits,
) {
    if made.is_empty() {
        return;
    }
    let log = ["--no-walk", "--ignore-missing", "-m", "--diff-filter=d"];
    let files = blobs::changed_by(repo, &log, &(made.join("\n") + "\n"), limits);
    let files: BTreeSet<_> = files.into_iter().map(|(path, id)| (top.join(path), id)).collect();
    let (paths, ids): (Vec<PathBuf>, Vec<Vec<u8>>) = files.into_iter().unzip();
    let (mut hashes, mut held) = (BTreeSet::new(), BTreeSet::new());
    let mut by_name: BTreeMap<_, Vec<&Changed>> = BTreeMap::new();
    for (change, _) in gone.iter() {
        by_name.entry(change.path.file_name()).or_default().push(change);
    }
    let staged: BTreeSet<_> =
        before.staged.iter().map(|file| (&file.path, &file.stored.sha256)).collect();
    blobs::read(repo, &ids, limits, |at, blob| {
        let sha256 = blob.sha256();
        // That is the file without the changes that had not been staged.
        let is_only_staged_part = staged.contains(&(&paths[at], &sha256));
        hashes.insert(sha256);
        let namesakes = by_name.get(&paths[at].file_name()).filter(|_| !is_only_staged_part);
        for change in namesakes.into_iter().flatten().take(MAX_NAMESAKES) {
            let is_held = match change.old_content(&store.packs).zip(blob.content()) {
                // Git LFS commits a pointer in place of the content.
                Some((old, new)) if change.path == paths[at] => {
                    !likeness::is_replaced(&old, new) || new.starts_with(b"version https://git-lfs")
                }
                Some((old, new)) => likeness::is_mostly_in(&old, new),
                None => change.path == paths[at],
            };
            held.extend(is_held.then_some(&change.path));
        }
    });
    let is_held = |change: &Changed| {
        held.contains(&change.path)
            || change.before.stored().is_some_and(|stored| hashes.contains(&stored.sha256))
    };
    gone.retain(|(change, _)| !is_held(change));
}

/// Drops what one of these revisions has at the same path.
fn drop_known(
    gone: &mut Vec<(&Changed, Fate)>,
    repo: &Repo,
    top: &Path,
    revisions: impl Iterator<Item = String>,
    store: &Store,
    limits: &Limits,
) {
    let inside: Vec<(&Changed, &Path)> = gone
        .iter()
        .filter_map(|(change, _)| Some((*change, change.path.strip_prefix(top).ok()?)))
        .collect();
    let mut seen = BTreeSet::new();
    let revisions = revisions.filter(|revision| seen.insert(revision.clone()));
    let names = revisions
        .flat_map(|revision| inside.iter().map(move |(_, path)| blobs::name(&revision, path)));
    let mut held = BTreeSet::new();
    blobs::read(repo, &names.take(MAX_LOOKUPS).collect::<Vec<_>>(), limits, |at, blob| {
        let change = inside[at % inside.len()].0;
        let is_held = match (blob.content(), change.before.stored()) {
            (Some(content), _) => {
                change.old_content(&store.packs).is_some_and(|old| !likeness::differ(&old, content))
            }
            (None, stored) => stored.is_some_and(|stored| stored.sha256 == blob.sha256()),
        };
        held.extend(is_held.then_some(&change.path));
    });
    gone.retain(|(change, _)| !held.contains(&change.path));
}
