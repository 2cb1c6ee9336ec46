//! The branches, tags and stashes that a step has dropped from a repository that still works.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::elsewhere::{Places, Whereabouts, with_stash_log};
use super::scene::OPERATIONS;
use super::surroundings::RefsAround;
use super::{A_GREAT_DEAL, Audience, LostRef, Scene};
use crate::change::Blame;
use crate::git::{Git, Head, reflog};

/// How many dropped refs of one kind are searched for.
const MAX_REFS: usize = 50;
/// The branch on which the commits of a detached HEAD come back.
const DETACHED: &str = "refs/heads/detached-HEAD";
/// Where a squash merge puts a branch's work.
const MAINLINES: &[&str] = &[
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
];

struct Search<'a> {
    scene: &'a Scene<'a>,
    common_dir: &'a Path,
    git: &'a Git,
    refs: &'a RefsAround,
    /// The commits that a ref is known to keep.
    held: BTreeSet<&'a str>,
}

pub(super) fn refs(scene: &Scene, common_dir: &Path, git: &Git) -> Vec<LostRef> {
    let refs = &*scene.refs(common_dir);
    let pushed = refs.before.under("refs/remotes/").map(|(_, commit)| commit);
    let search =
        Search { scene, common_dir, git, refs, held: refs.now.commits().chain(pushed).collect() };
    let mut dropped = search.branches();
    let tags =
        refs.before.under("refs/tags/").filter(|(name, _)| !refs.now.tips.contains_key(*name));
    dropped.extend(tags.map(|(name, commit)| LostRef::branch(name, commit)));
    dropped.extend(search.left_behind());
    dropped.extend(search.stashes());
    // What another call may have tidied away is not for this one's undo to bring back.
    if scene.around.diff.within(common_dir).iter().any(|change| change.blame >= Blame::Likely) {
        dropped.retain(|lost| lost.is_news);
    }
    dropped
}

impl Search<'_> {
    /// Who has to hear that the commits are gone which `git log` lists from `commit` on, if anyone.
    fn audience(&self, commit: &str, log: &[&str], new_tip: Option<&String>) -> Option<Audience> {
        if self.held.contains(commit) {
            return None;
        }
        let now = &self.refs.now;
        let tips = MAINLINES.iter().filter_map(|name| now.tips.get(*name)).chain(new_tip);
        let stashes = now.stashes.iter().take(3).map(|stash| &stash.commit);
        let changes = self.scene.around.diff.changes().iter();
        let written = changes.filter(|it| !it.is_metadata && it.new_file().is_some());
        let places = Places {
            git: self.git,
            worktrees: self.git.repo.worktrees().into_iter().map(|(top, _)| top).collect(),
            revisions: tips.chain(stashes).map(String::as_str).collect(),
            written: written.map(|change| change.path.as_path()).collect(),
            others: &["--all", "--not", commit],
        };
        match places.find(log) {
            Whereabouts::Kept => None,
            // Either git has pruned the commit already, or a ref still leads to it.
            Whereabouts::Untraceable => self.git.lacks(commit).then_some(Audience::Both),
            Whereabouts::Lost { .. } if !self.scene.owners.are_scratch(self.git, log) => {
                Some(Audience::Both)
            }
            Whereabouts::Lost { lines } => {
                let step = &self.scene.call.step;
                let is_named = new_tip.is_none() && step.says("git") && !step.says("clear");
                (!is_named || lines >= A_GREAT_DEAL).then_some(Audience::Model)
            }
        }
    }

    fn audience_of_branch(&self, commit: &str, new_tip: Option<&String>) -> Option<Audience> {
        self.audience(commit, &[commit, "--not", "--all"], new_tip)
    }

    /// Those that are deleted, and those that have been moved away from their work.
    fn branches(&self) -> Vec<LostRef> {
        let RefsAround { before, now } = self.refs;
        let has_changed =
            |(name, commit): &(&str, &str)| now.tips.get(*name).is_none_or(|it| it != commit);
        let mut dropped = Vec::new();
        for (at, (name, commit)) in before.under("refs/heads/").filter(has_changed).enumerate() {
            let new_tip = now.tips.get(name);
            let is_meant =
                new_tip.is_some() && self.is_rewritten(&self.common_dir.join("logs").join(name));
            let is_searched = at < MAX_REFS && !is_meant;
            let audience =
                if is_searched { self.audience_of_branch(commit, new_tip) } else { None };
            let is_renamed = || {
                now.under("refs/heads/")
                    .any(|(other, its)| its == commit && !before.tips.contains_key(other))
            };
            if audience.is_some() || (new_tip.is_none() && !is_renamed()) {
                dropped.push(LostRef::branch(name, commit).told_to(audience));
            }
        }
        dropped
    }

    fn stashes(&self) -> Vec<LostRef> {
        let gone =
            self.refs.before.stashes.iter().filter(|stash| !self.refs.now.has_stash(&stash.commit));
        let mut dropped = Vec::new();
        for (at, stash) in gone.enumerate() {
            let search = |log: &[&str]| self.audience(&stash.commit, log, None);
            let audience = if at < MAX_REFS { with_stash_log(&stash.commit, search) } else { None };
            dropped.push(LostRef::stash(&stash.message, &stash.commit).told_to(audience));
        }
        dropped
    }

    /// Whether a commit, an amend or a rebase has moved the ref whose reflog this is, and so replaced
    /// commits on purpose.
    fn is_rewritten(&self, log: &Path) -> bool {
        let around = &self.scene.around;
        let moves = reflog::gained(&around.before, &around.now, log).unwrap_or_default();
        moves.last().is_some_and(reflog::Move::makes_commit)
    }

    /// The commits that were made on a detached HEAD which has moved on since.
    fn left_behind(&self) -> Vec<LostRef> {
        let around = &self.scene.around;
        let linked = around.before.children(&self.common_dir.join("worktrees"));
        let mut dropped = Vec::new();
        for git_dir in linked.iter().map(PathBuf::as_path).chain([self.common_dir]) {
            let Some(Head::Detached(commit)) = self.refs.before.head_of(&around.before, git_dir)
            else {
                continue;
            };
            let log = git_dir.join("logs/HEAD");
            // A commit that was only fetched and checked out is nobody's work here.
            let moves = reflog::parse(&around.before.read(&log).unwrap_or_default());
            let is_made_here = moves.last().is_some_and(reflog::Move::is_plain_commit);
            let mut operations = OPERATIONS.iter().map(|name| git_dir.join(name));
            let is_mid_operation =
                operations.any(|path| around.before.exists(&path) || path.exists());
            let new_head = self.refs.now.checked_out(&around.now, git_dir);
            if is_made_here
                && !is_mid_operation
                && new_head.as_ref() != Some(&commit)
                && !self.is_rewritten(&log)
                && let Some(audience) = self.audience_of_branch(&commit, new_head.as_ref())
            {
                dropped.push(LostRef::branch(DETACHED, &commit).told_to(Some(audience)));
            }
        }
        dropped
    }
}
