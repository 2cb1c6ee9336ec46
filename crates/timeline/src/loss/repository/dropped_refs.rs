//! The branches, tags and stashes that a step has dropped from a repository that still works.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::cherry::{CherrySearch, Survival, with_stash_log};
use crate::change::Blame;
use crate::git::{Git, Head, reflog};
use crate::loss::context::OPERATIONS;
use crate::loss::diff_facts::RefsBeforeAndNow;
use crate::loss::{Audience, CallContext, LostRef, MANY_SCRATCH_LINES};

/// How many dropped refs of one kind are searched for.
const MAX_REFS: usize = 50;
/// In how many of the latest stashes their changes are searched for.
const MAX_STASHES: usize = 3;
/// The branch on which the commits of a detached HEAD come back.
const DETACHED: &str = "refs/heads/detached-HEAD";
/// Where a squash merge puts a branch's work.
const MAINLINES: &[&str] = &[
    "refs/heads/main",
    "refs/heads/master",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
];

/// Compares one repository's refs before and after a step.
struct Search<'a> {
    context: &'a CallContext<'a>,
    common_dir: &'a Path,
    git: &'a Git,
    refs: &'a RefsBeforeAndNow,
    /// The commits that a ref is known to keep.
    reachable: BTreeSet<&'a str>,
}

pub(super) fn find(context: &CallContext, common_dir: &Path, git: &Git) -> Vec<LostRef> {
    let refs = &*context.refs(common_dir);
    let pushed = refs.before.under("refs/remotes/").map(|(_, commit)| commit);
    let search = Search {
        context,
        common_dir,
        git,
        refs,
        reachable: refs.now.commits().chain(pushed).collect(),
    };
    let mut dropped = search.branches();
    let tags =
        refs.before.under("refs/tags/").filter(|(name, _)| !refs.now.tips.contains_key(*name));
    dropped.extend(tags.map(|(name, commit)| LostRef::branch(name, commit)));
    dropped.extend(search.left_behind());
    dropped.extend(search.stashes());
    // What another call may have tidied away is not for this one's undo to bring back.
    if context.facts.diff.within(common_dir).iter().any(|change| change.blame >= Blame::Likely) {
        dropped.retain(|lost| lost.is_news);
    }
    dropped
}

impl Search<'_> {
    /// Who has to hear of the loss of `commit`, if anyone. `log` has `git log` list the commits that went with it.
    fn audience(&self, commit: &str, log: &[&str], new_tip: Option<&String>) -> Option<Audience> {
        if self.reachable.contains(commit) {
            return None;
        }
        let now = &self.refs.now;
        let tips = MAINLINES.iter().filter_map(|name| now.tips.get(*name)).chain(new_tip);
        let stashes = now.stashes.iter().take(MAX_STASHES).map(|stash| &stash.commit);
        let changes = self.context.facts.diff.changes().iter();
        let written = changes.filter(|change| !change.is_metadata && change.new_file().is_some());
        let search = CherrySearch {
            git: self.git,
            worktrees: self.git.repo.worktrees().into_iter().map(|(top, _)| top).collect(),
            revisions: tips.chain(stashes).map(String::as_str).collect(),
            written: written.map(|change| change.path.as_path()).collect(),
            others: &["--all", "--not", commit],
        };
        match search.find(log) {
            Survival::Kept => None,
            // Either git has pruned the commit already, or a ref still leads to it.
            Survival::Untraceable => self.git.lacks(commit).then_some(Audience::Both),
            Survival::Lost { .. } if !self.context.owners.are_scratch(self.git, log) => {
                Some(Audience::Both)
            }
            Survival::Lost { lines } => {
                let step = &self.context.call.step;
                let is_named = new_tip.is_none() && step.says("git") && !step.says("clear");
                (!is_named || lines >= MANY_SCRATCH_LINES).then_some(Audience::Model)
            }
        }
    }

    fn audience_of_branch(&self, commit: &str, new_tip: Option<&String>) -> Option<Audience> {
        self.audience(commit, &[commit, "--not", "--all"], new_tip)
    }

    /// Those that are deleted, and those that have been moved away from their work.
    fn branches(&self) -> Vec<LostRef> {
        let RefsBeforeAndNow { before, now } = self.refs;
        let changed = before
            .under("refs/heads/")
            .filter(|(name, commit)| now.tips.get(*name).is_none_or(|tip| tip != commit));
        let mut dropped = Vec::new();
        for (at, (name, commit)) in changed.enumerate() {
            let new_tip = now.tips.get(name);
            let is_meant =
                new_tip.is_some() && self.is_rewritten(&self.common_dir.join("logs").join(name));
            let is_searched = at < MAX_REFS && !is_meant;
            let audience =
                if is_searched { self.audience_of_branch(commit, new_tip) } else { None };

            if audience.is_some() || (new_tip.is_none() && !self.is_on_new_branch(commit)) {
                dropped.push(LostRef::branch(name, commit).told_to(audience));
            }
        }
        dropped
    }

    /// Whether a branch that the step has made points at the commit, as after a rename.
    fn is_on_new_branch(&self, commit: &str) -> bool {
        let RefsBeforeAndNow { before, now } = self.refs;
        now.under("refs/heads/").any(|(name, tip)| tip == commit && !before.tips.contains_key(name))
    }

    fn stashes(&self) -> Vec<LostRef> {
        let gone =
            self.refs.before.stashes.iter().filter(|stash| !self.refs.now.has_stash(&stash.commit));
        let mut dropped = Vec::new();
        for (at, stash) in gone.enumerate() {
            let audience = if at < MAX_REFS {
                with_stash_log(&stash.commit, |log| self.audience(&stash.commit, log, None))
            } else {
                None
            };
            dropped.push(LostRef::stash(&stash.message, &stash.commit).told_to(audience));
        }
        dropped
    }

    /// Whether a commit, an amend or a rebase has moved the ref whose reflog this is, and so replaced
    /// commits on purpose.
    fn is_rewritten(&self, log: &Path) -> bool {
        let facts = &self.context.facts;
        reflog::gained(&facts.before, &facts.now, log)
            .is_some_and(|moves| moves.last().is_some_and(reflog::Move::makes_commit))
    }

    /// The commits that were made on a detached HEAD which has moved on since.
    fn left_behind(&self) -> Vec<LostRef> {
        let facts = &self.context.facts;
        let linked = facts.before.children(&self.common_dir.join("worktrees"));
        let mut dropped = Vec::new();
        for git_dir in linked.iter().map(PathBuf::as_path).chain([self.common_dir]) {
            let Some(Head::Detached(commit)) = self.refs.before.head_of(&facts.before, git_dir)
            else {
                continue;
            };
            let log = git_dir.join("logs/HEAD");
            // A commit that was only fetched and checked out is nobody's work here.
            let moves = reflog::parse(&facts.before.read_or_empty(&log));
            let is_made_here = moves.last().is_some_and(reflog::Move::is_plain_commit);
            let mut operations = OPERATIONS.iter().map(|name| git_dir.join(name));
            let is_mid_operation =
                operations.any(|path| facts.before.exists(&path) || path.exists());
            let new_head = self.refs.now.checked_out(&facts.now, git_dir);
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
