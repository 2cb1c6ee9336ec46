//! Gathers what some steps have done to files, from among all that has happened since.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_base::git::Repo;

use super::disk::{Disk, RealDisk};
use super::renames;
use crate::change::{Blame, Change, Diff};
use crate::database;
use crate::entry::File;
use crate::git::reflog;
use crate::steps::step::{Delta, Step};
use crate::time::Time;
use crate::timeline::Timeline;

impl Timeline {
    /// The steps' changes to anything but a repository's own files, in order.
    ///
    /// If it `follows_moves`, an edit of a file that someone else has renamed since gets the new
    /// path. It then also returns the new paths of the files that the steps have added.
    pub(super) fn file_changes(
        &self,
        steps: &[Step],
        follows_moves: bool,
    ) -> (Vec<Change>, BTreeSet<PathBuf>) {
        let own_steps: BTreeSet<Time> = steps.iter().map(|step| step.time).collect();
        let own_deltas: BTreeSet<Time> =
            steps.iter().flat_map(|step| &step.deltas).copied().collect();
        let mut changes = Vec::new();
        let mut moved_away = BTreeMap::new();
        let first = own_deltas.first().copied().unwrap_or(Time::END);
        for delta in self.store.records::<Delta>(first) {
            if own_deltas.contains(&delta.time) {
                changes.append(&mut own_changes(delta, &own_steps));
            } else if follows_moves {
                follow_moves(&mut changes, &mut moved_away, &delta, &RealDisk::new(&self.store));
            }
        }
        // It may have been moved back.
        moved_away.retain(|from, to| !from.exists() && to.exists());
        (changes, moved_away.into_values().collect())
    }

    /// Whether the HEAD of the steps' worktree is at another commit than before the earliest.
    pub(super) fn has_moved_head(&self, steps: &[Step]) -> bool {
        let Some(earliest) = steps.last() else { return false };
        let Some(repo) = Repo::at(&earliest.worktree) else { return false };
        let log = repo.git_dir().join("logs/HEAD");
        let changes = self.deltas_since(earliest.time).flat_map(|delta| delta.changes);
        let moves = Diff::of(changes.filter(|change| change.path == log && change.moves_head()));
        let head = |file: Option<&File>| self.reflog_in(file).pop().map(|last| last.commit);
        moves.changes().iter().any(|change| head(change.old_file()) != head(change.new_file()))
    }

    fn reflog_in(&self, file: Option<&File>) -> Vec<reflog::Move> {
        reflog::parse(&file.and_then(|file| self.store.read(file.key()?)).unwrap_or_default())
    }

    /// The commits of the stashes that the steps have made.
    pub(super) fn stashes_made_in(&self, diffs: &[Diff]) -> Vec<String> {
        let changes = diffs.iter().flat_map(Diff::changes);
        let mut made = Vec::new();
        for change in
            changes.filter(|change| change.is_metadata && change.path.ends_with("logs/refs/stash"))
        {
            let old = self.reflog_in(change.old_file());
            let commits = self.reflog_in(change.new_file()).into_iter().map(|entry| entry.commit);
            made.extend(commits.filter(|commit| old.iter().all(|entry| entry.commit != *commit)));
        }
        made
    }

    /// The repositories and worktrees that the steps have made and removed again. They were not
    /// there before, so they do not come back.
    pub(super) fn passing_repositories(&self, diffs: &[Diff]) -> Vec<PathBuf> {
        let mut seen = BTreeSet::new();
        let mut made = Vec::new();
        for change in diffs.iter().rev().flat_map(Diff::changes) {
            let path = change.path.as_path();
            let is_link_to_worktree = change.is_metadata && path.ends_with("gitdir");
            let is_wanted = is_link_to_worktree || path.ends_with(".git");
            if !is_wanted || !seen.insert(path) || change.before.is_some() {
                continue;
            }
            if is_link_to_worktree {
                made.extend(path.parent().map(Path::to_owned));
                made.extend(change.new_file().and_then(|file| self.linked_worktree(file)));
            } else {
                made.push(path.to_owned());
            }
        }
        made.retain(|path| !path.exists());
        made
    }

    /// The top of the worktree that a `gitdir` file in `.git` names.
    fn linked_worktree(&self, gitdir: &File) -> Option<PathBuf> {
        let text = self.store.read(gitdir.key()?)?;
        let dot_git = text.trim_ascii().to_path().ok().filter(|path| path.is_absolute())?;
        Some(dot_git.parent()?.to_owned())
    }
}

/// A delta's changes to files, each with how sure it is that one of `steps` has made it.
fn own_changes(delta: Delta, steps: &BTreeSet<Time>) -> Vec<Change> {
    let is_among_them =
        delta.steps.len() > 1 && delta.steps.iter().all(|step| steps.contains(step));
    let is_anothers = delta.steps.first().is_some_and(|first| !steps.contains(first));
    let mut changes: Vec<Change> =
        delta.changes.into_iter().filter(|change| !change.is_metadata).collect();
    add_absent_journals(&mut changes);
    for change in &mut changes {
        if is_among_them {
            change.blame = change.blame.min(Blame::Sole);
        } else if is_anothers && change.blame != Blame::Sole {
            change.blame = Blame::Possible;
        }
    }
    changes
}

/// Notes which journals a database did not have, so that none of a later time is put beside it.
fn add_absent_journals(changes: &mut Vec<Change>) {
    let mut absent: BTreeMap<PathBuf, Blame> = BTreeMap::new();
    for change in changes.iter() {
        let journals = database::journals_of(&change.path);
        absent.extend(journals.into_iter().map(|journal| (journal, change.blame)));
    }
    for change in changes.iter() {
        absent.remove(&change.path);
    }
    for (path, blame) in absent {
        changes.push(Change { blame, ..Change::new(path, None, None) });
    }
}

/// Gives the edits among `changes` the paths to which a later delta has moved their files. A file
/// that the steps have made is theirs only under the name that they gave it, so that goes to `moved_away`.
fn follow_moves(
    changes: &mut [Change],
    moved_away: &mut BTreeMap<PathBuf, PathBuf>,
    later: &Delta,
    disk: &dyn Disk,
) {
    let mut gone: BTreeMap<&Path, &Change> = BTreeMap::new();
    for change in
        later.changes.iter().filter(|change| change.after.is_none() && !change.is_metadata)
    {
        gone.insert(&change.path, change);
    }
    if gone.is_empty() {
        return;
    }
    let new_path = |path: &Path| renames::new_path(gone.get(path)?, &later.changes, disk);
    for place in moved_away.values_mut() {
        *place = new_path(place).unwrap_or(place).to_owned();
    }
    let mut added: BTreeSet<PathBuf> = BTreeSet::new();
    for change in changes.iter_mut().filter(|change| change.after.is_some()) {
        let Some(to) = new_path(&change.path) else { continue };
        if change.before.is_none() {
            added.insert(change.path.clone());
            moved_away.insert(change.path.clone(), to.to_owned());
        } else if !added.contains(&change.path) {
            change.path = to.to_owned();
        }
    }
}
