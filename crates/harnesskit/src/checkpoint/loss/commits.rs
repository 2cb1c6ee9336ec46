//! Whether a call has destroyed a repository, a stash, or commits that nothing else holds.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_project::files::identity;
use harnesskit_project::git::Repo;
use harnesskit_project::moves;

use super::elsewhere::Places;
use super::in_git::commits_made;
use crate::checkpoint::store::{OpenCall, RepoState, Saved, State, Store};
use crate::checkpoint::take::{Limits, Refs};

/// How many dropped refs are examined.
const MAX_REFS: usize = 50;
/// The branch on which the commits of a detached HEAD come back.
const DETACHED: &str = "refs/heads/detached-HEAD";

/// What a repository has lost.
#[derive(Default)]
pub(crate) struct LostHistory {
    /// Its `.git` is gone, or is another one now.
    pub(crate) is_gone: bool,
    /// That has cost commits, or it is the project's own repository.
    pub(crate) is_news: bool,
    /// The full name and the commit of each.
    pub(crate) branches: Vec<(String, String)>,
    /// The message and the commit of each.
    pub(crate) stashes: Vec<(String, String)>,
}

/// Compares the repository at `top` with what it was `before` these calls.
pub(crate) fn lost_history(
    top: &Path,
    before: &State,
    calls: &[&OpenCall],
    store: &Store,
    limits: &Limits,
) -> LostHistory {
    let old = &before.repos[top];
    let now = store.state.repos.get(top).filter(|now| now.identity == old.identity);
    match now.zip(Repo::at(top)) {
        Some((now, _)) if now.refs == old.refs => LostHistory::default(),
        Some((now, repo)) => {
            let mut lost = dropped_refs(&repo, old, now, before, store, limits);
            // A visitor's own store tells of the stashes and the other branches, which all worktrees share.
            if top == store.calls.top && calls.iter().all(|call| call.visits_from.is_some()) {
                let checked_out = repo.branch().map(|name| format!("refs/heads/{name}"));
                lost.branches
                    .retain(|(name, _)| name == DETACHED || Some(name) == checked_out.as_ref());
                (lost.stashes, lost.is_news) = (Vec::new(), !lost.branches.is_empty());
            }
            lost
        }
        None => {
            let is_still_there = identity(&old.common_dir) == old.identity;
            let is_renamed =
                || store.state.repos.values().any(|other| other.identity == old.identity);
            let copies = || calls.iter().flat_map(|call| &call.copies);
            let is_copied = || {
                copies().any(|(from, to)| {
                    old.common_dir.starts_with(&from.0)
                        && moves::rebased(&old.common_dir, &from.0, &to.0).exists()
                })
            };
            let is_scratch = || {
                let is_own = |call: &&OpenCall| {
                    old.author
                        .as_ref()
                        .is_some_and(|author| author.session == call.author(true).session)
                };
                calls.iter().any(|call| is_own(call) && call.sweep_of(&old.common_dir).is_some())
            };
            let has_commits = !old.packs.is_empty()
                || old.left_out.is_some()
                || (top == store.calls.top && old.head.is_some());
            let is_news =
                has_commits && !is_still_there && !is_renamed() && !is_copied() && !is_scratch();
            LostHistory { is_gone: true, is_news, ..LostHistory::default() }
        }
    }
}

fn dropped_refs(
    repo: &Repo,
    old: &RepoState,
    now: &RepoState,
    before: &State,
    store: &Store,
    limits: &Limits,
) -> LostHistory {
    let (old_refs, refs) =
        (Refs::read(&store.packs, old.refs.as_ref()), Refs::read(&store.packs, now.refs.as_ref()));
    let held: BTreeSet<&str> =
        refs.all().chain(old_refs.under("refs/remotes/")).map(|(_, commit)| commit).collect();
    let is_written = |(path, saved): &(&PathBuf, &Saved)| {
        !before.files.get(*path).is_some_and(|old| old.is_like(saved))
    };
    // Most changes to refs, such as a commit, drop nothing.
    let written = LazyCell::new(|| {
        store.state.files.iter().filter(is_written).map(|(path, _)| path).collect()
    });
    let worktrees = LazyCell::new(|| repo.worktrees());
    let is_lost = |log: &[&str], new_tip: Option<&str>| {
        let mainlines = ["refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD"]
            .map(|name| refs.tip(name));
        let stashes = refs.stashes().map(|(_, commit)| commit).take(3);
        let revisions: Vec<&str> =
            mainlines.into_iter().chain([new_tip]).flatten().chain(stashes).collect();
        Places { repo, worktrees: &worktrees, revisions: &revisions, written: &written, limits }
            .lack(log)
    };
    let mut lost = LostHistory::default();
    // An amend or a rebase replaces commits on purpose, as does the work in other worktrees.
    let is_rewriting =
        old.is_mid_operation || now.is_mid_operation || !commits_made(repo, old, now).is_empty();
    for (name, commit) in
        old_refs.under("refs/heads/").filter(|(_, commit)| !held.contains(commit)).take(MAX_REFS)
    {
        let new_tip = refs.tip(&format!("refs/heads/{name}"));
        let is_elsewhere = || {
            worktrees
                .iter()
                .any(|(top, branch)| *top != repo.top && branch.as_deref() == Some(name))
        };
        if !(new_tip.is_some() && (is_rewriting || is_elsewhere()))
            && is_lost(&[commit, "--not", "--all"], new_tip)
        {
            lost.branches.push((format!("refs/heads/{name}"), commit.to_owned()));
        }
    }
    let left_behind = old
        .head
        .as_deref()
        .filter(|head| old.has_detached_work && !is_rewriting && !held.contains(head));
    if let Some(commit) =
        left_behind.filter(|commit| is_lost(&[commit, "--not", "--all"], now.head.as_deref()))
    {
        lost.branches.push((DETACHED.to_owned(), commit.to_owned()));
    }
    for (message, commit) in
        old_refs.stashes().filter(|(_, commit)| !held.contains(commit)).take(MAX_REFS)
    {
        if is_lost(
            &[
                "--no-walk",
                "--first-parent",
                "-m",
                "--ignore-missing",
                commit,
                &format!("{commit}^3"),
            ],
            None,
        ) {
            lost.stashes.push((message.to_owned(), commit.to_owned()));
        }
    }
    lost.is_news = !lost.branches.is_empty() || !lost.stashes.is_empty();
    lost
}
