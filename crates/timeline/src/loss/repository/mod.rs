//! Whether a step has destroyed a repository, a stash, or commits that nothing else holds.
//!
//! `damage` checks the repository's own files. Where those are sound, `dropped_refs` lists the refs
//! that are gone, and `cherry` says whether their changes have been applied somewhere else.

mod cherry;
mod damage;
mod dropped_refs;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use cherry::is_in_other_commits;
pub(crate) use cherry::with_stash_log;
use harnesskit_project::moves;

use super::{CallContext, Evidence, LostHistory, LostRef};
use crate::change::{Change, Diff};
use crate::entry::Entry;
use crate::git::{Git, Refs, View, reflog};
use crate::owner::Aim;
use crate::scan::{Budget, Root};
use crate::steps::step::Step;
use crate::store::Store;

/// What each repository whose files the step has changed, or whose refs it was to drop, has lost.
pub(crate) fn lost_histories(context: &CallContext) -> Vec<LostHistory> {
    let mut histories: Vec<LostHistory> = changed_repositories(context)
        .iter()
        .filter_map(|folder| lost_history(context, folder))
        .collect();
    for doomed in &context.call.doomed_refs {
        let LostRef { name, commit, .. } = &doomed.saved;
        let refs = &context.refs(&doomed.common_dir).now;
        if refs.tips.get(name) != Some(commit) && !refs.has_stash(commit) {
            let common_dir = doomed.common_dir.clone();
            histories.push(LostHistory {
                common_dir,
                refs: vec![doomed.saved.clone()],
                ..LostHistory::default()
            });
        }
    }
    histories
}

/// The folders that held a repository's objects and refs.
fn changed_repositories(context: &CallContext) -> BTreeSet<PathBuf> {
    let before = &context.facts.before;

    let changed = context
        .facts
        .diff
        .changes()
        .iter()
        .filter(|change| change.is_metadata && change.before.is_some());
    let folders: BTreeSet<&Path> = changed.filter_map(|change| change.path.parent()).collect();
    folders
        .into_iter()
        .filter_map(|folder| folder.ancestors().find(|above| is_repository(before, above)))
        .map(Path::to_owned)
        .collect()
}

fn is_repository(view: &View, folder: &Path) -> bool {
    matches!(view.entry(&folder.join("HEAD")), Some(Entry::File(_)))
        && view.entry(&folder.join("objects")).is_some_and(|entry| entry.is_folder())
}

fn lost_history(context: &CallContext, common_dir: &Path) -> Option<LostHistory> {
    let git = Git::of(common_dir, &[context.facts.worktree], context.facts.deadline);
    let mut lost = LostHistory { common_dir: common_dir.to_owned(), ..LostHistory::default() };
    if !common_dir.join("HEAD").exists() {
        lost.is_removed = true;
    } else if damage::is_damaged(context, common_dir, &git) {
        let refs = context.refs(common_dir);
        let old: BTreeSet<&str> = refs.before.commits().collect();
        lost.has_new_commits =
            refs.now.commits().any(|commit| !old.contains(commit) && !git.lacks(commit));
        lost.is_removed = lost.has_new_commits && damage::is_recreated(context, common_dir);
        lost.is_damaged = !lost.is_removed;
    }
    if lost.is_harmed() {
        let refs = &context.refs(common_dir).before;
        let local = refs.under("refs/").filter(|(name, _)| !name.starts_with("refs/remotes/"));
        lost.refs = local.map(|(name, commit)| LostRef::branch(name, commit)).collect();
        lost.refs
            .extend(refs.stashes.iter().map(|stash| LostRef::stash(&stash.message, &stash.commit)));
        lost.is_harm_news = is_harm_news(context, common_dir, refs);
        lost.packs.extend(Root::read(context.facts.store, common_dir).unpushed);
        return Some(lost);
    }
    // jj moves git's refs as it likes, and its own log can take that back.
    let is_jj_at_work = !context.facts.diff.within(&common_dir.with_file_name(".jj")).is_empty();
    if damage::changes_refs(context, common_dir) && !is_jj_at_work {
        lost.refs = dropped_refs::find(context, common_dir, &git);
    }
    (!lost.refs.is_empty()).then_some(lost)
}

/// Whether somebody has to hear that the repository is removed or damaged. It had these `refs`.
fn is_harm_news(context: &CallContext, common_dir: &Path, refs: &Refs) -> bool {
    let is_copied = context.call.copies.iter().any(|(from, to)| {
        common_dir.starts_with(&from.0) && moves::rebased(common_dir, &from.0, &to.0).exists()
    });
    let has_commits = refs.commits().next().is_some()
        && (common_dir == context.timeline.state.git_dir
            || has_unpushed(context, common_dir, refs));
    has_commits
        && !is_renamed(context.facts.diff, common_dir)
        && !is_copied
        && !is_scratch(context, common_dir)
}

/// Whether the repository's config file has turned up in another folder.
fn is_renamed(diff: &Diff, common_dir: &Path) -> bool {
    let Some(old) = diff.get(&common_dir.join("config")).and_then(Change::old_file) else {
        return false;
    };
    let added = diff
        .changes()
        .iter()
        .filter(|change| change.before.is_none() && change.path.ends_with("config"));
    added
        .filter_map(Change::new_file)
        .any(|new| new.stat.inode == old.stat.inode && new.stat.modified == old.stat.modified)
}

/// Whether the call deletes, on purpose, a repository that is not the user's work.
fn is_scratch(context: &CallContext, common_dir: &Path) -> bool {
    let config = context.facts.diff.get(&common_dir.join("config"));
    context.call.sweep_of(common_dir).is_some()
        && config.is_some_and(|change| !context.provenance(change).is_users(Aim::Deliberate))
}

/// Whether it looks as if no remote had some of the commits. Git cannot be asked any more.
fn has_unpushed(context: &CallContext, common_dir: &Path, refs: &Refs) -> bool {
    let pushed: BTreeSet<&str> = refs.under("refs/remotes/").map(|(_, commit)| commit).collect();
    let log = context.facts.before.read(&common_dir.join("logs/HEAD"));
    let has_committed =
        log.is_none_or(|log| reflog::parse(&log).iter().any(reflog::Move::makes_commit));
    !refs.stashes.is_empty()
        || (has_committed && refs.under("refs/heads/").any(|(_, commit)| !pushed.contains(commit)))
}

/// Stores the commits of the refs that are lost, since git will clear them away one day.
pub(crate) fn pack_lost_commits(step: &mut Step, store: &mut Store, budget: Budget) {
    let deadline = budget.listing_deadline();
    for history in step.histories.iter_mut().filter(|history| !history.is_harmed()) {
        // The objects of a repository outside all roots are not saved in any other way.
        let is_outside = !store.contains(Root::key(store, &history.common_dir));
        let lost: Vec<&str> = history
            .refs
            .iter()
            .filter(|dropped| dropped.is_news || is_outside)
            .map(|dropped| &*dropped.commit)
            .collect();
        if lost.is_empty() {
            continue;
        }
        let git = Git::of(&history.common_dir, &[&step.worktree], deadline);
        let kept = Refs::read(&View::now(store), &history.common_dir, deadline);
        let tips = kept.tips.values().map(String::as_str);
        // Without a pack, an undo still works until git prunes the commits.
        if let Ok(pack) = git.pack(lost.into_iter(), tips, store, budget.limits.checkpoint_bytes) {
            history.packs.push(pack);
        }
    }
}
