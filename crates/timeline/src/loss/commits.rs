//! Whether a step has destroyed a repository, a stash, or commits that nothing else holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_project::moves;

use super::{Evidence, LostHistory, LostRef, Scene, damage, dropped};
use crate::change::Change;
use crate::entry::Entry;
use crate::git::{Git, Refs, View, reflog};
use crate::scan::{Budget, Root};
use crate::steps::step::Step;
use crate::store::Store;

/// What each repository whose files the step has changed, or whose refs it was to drop, has lost.
pub(crate) fn lost_histories(scene: &Scene) -> Vec<LostHistory> {
    let mut histories: Vec<LostHistory> =
        changed_repositories(scene).iter().filter_map(|it| lost_history(scene, it)).collect();
    for doomed in &scene.call.doomed_refs {
        let LostRef { name, commit, .. } = &doomed.saved;
        let refs = &scene.refs(&doomed.common_dir).now;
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
fn changed_repositories(scene: &Scene) -> BTreeSet<PathBuf> {
    let before = &scene.around.before;
    let is_repository = |folder: &&Path| {
        matches!(before.entry(&folder.join("HEAD")), Some(Entry::File(_)))
            && before.entry(&folder.join("objects")).is_some_and(|entry| entry.is_folder())
    };
    let changed =
        scene.around.diff.changes().iter().filter(|it| it.is_metadata && it.before.is_some());
    let folders: BTreeSet<&Path> = changed.filter_map(|change| change.path.parent()).collect();
    folders
        .into_iter()
        .filter_map(|folder| folder.ancestors().find(is_repository))
        .map(Path::to_owned)
        .collect()
}

fn lost_history(scene: &Scene, common_dir: &Path) -> Option<LostHistory> {
    let git = Git::of(common_dir, &[scene.around.worktree], scene.around.deadline);
    let mut lost = LostHistory { common_dir: common_dir.to_owned(), ..LostHistory::default() };
    if !common_dir.join("HEAD").exists() {
        lost.is_removed = true;
    } else if damage::is_damaged(scene, common_dir, &git) {
        let refs = scene.refs(common_dir);
        let old: BTreeSet<&str> = refs.before.commits().collect();
        lost.has_new_commits = refs.now.commits().any(|it| !old.contains(it) && !git.lacks(it));
        lost.is_removed = lost.has_new_commits && damage::is_recreated(scene, common_dir);
        lost.is_damaged = !lost.is_removed;
    }
    if lost.is_harmed() {
        let refs = &scene.refs(common_dir).before;
        let local = refs.under("refs/").filter(|(name, _)| !name.starts_with("refs/remotes/"));
        lost.refs = local.map(|(name, commit)| LostRef::branch(name, commit)).collect();
        lost.refs.extend(refs.stashes.iter().map(|it| LostRef::stash(&it.message, &it.commit)));
        lost.is_harm_news = is_harm_news(scene, common_dir, refs);
        lost.packs.extend(Root::read(scene.around.store, common_dir).unpushed);
        return Some(lost);
    }
    // jj moves git's refs as it likes, and its own log can take that back.
    let is_jj_at_work = !scene.around.diff.within(&common_dir.with_file_name(".jj")).is_empty();
    if damage::changes_refs(scene, common_dir) && !is_jj_at_work {
        lost.refs = dropped::refs(scene, common_dir, &git);
    }
    (!lost.refs.is_empty()).then_some(lost)
}

fn is_harm_news(scene: &Scene, common_dir: &Path, refs: &Refs) -> bool {
    let (diff, call) = (scene.around.diff, scene.call);
    let config = common_dir.join("config");
    let is_renamed = diff.get(&config).and_then(Change::old_file).is_some_and(|old| {
        let added =
            diff.changes().iter().filter(|it| it.before.is_none() && it.path.ends_with("config"));
        let mut configs = added.filter_map(Change::new_file);
        configs
            .any(|new| new.stat.inode == old.stat.inode && new.stat.modified == old.stat.modified)
    });
    let is_copied = call.copies.iter().any(|(from, to)| {
        common_dir.starts_with(&from.0) && moves::rebased(common_dir, &from.0, &to.0).exists()
    });
    let is_scratch = || {
        call.sweep_of(common_dir).is_some()
            && diff.get(&config).is_some_and(|change| !scene.provenance(change).is_users(false))
    };
    let has_commits = refs.commits().next().is_some()
        && (common_dir == scene.timeline.state.git_dir || has_unpushed(scene, common_dir, refs));
    has_commits && !is_renamed && !is_copied && !is_scratch()
}

/// Whether it looks as if no remote had some of the commits. Git cannot be asked any more.
fn has_unpushed(scene: &Scene, common_dir: &Path, refs: &Refs) -> bool {
    let pushed: BTreeSet<&str> = refs.under("refs/remotes/").map(|(_, commit)| commit).collect();
    let log = scene.around.before.read(&common_dir.join("logs/HEAD"));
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
            .filter(|it| it.is_news || is_outside)
            .map(|it| &*it.commit)
            .collect();
        if lost.is_empty() {
            continue;
        }
        let git = Git::of(&history.common_dir, &[&step.worktree], deadline);
        let kept = Refs::read(&View::now(store), &history.common_dir, deadline);
        let tips = kept.tips.values().map(String::as_str);
        history
            .packs
            .extend(git.pack(lost.into_iter(), tips, store, budget.limits.checkpoint_bytes).ok());
    }
}
