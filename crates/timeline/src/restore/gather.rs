//! Gathers what some steps have done to files, from among all that has happened since.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_project::git::Repo;

use crate::change::{Blame, Change, Diff};
use crate::database;
use crate::entry::File;
use crate::steps::step::{Delta, Step};
use crate::store::Key;
use crate::time::Time;
use crate::timeline::Timeline;

impl Timeline {
    /// The steps' changes to anything but a repository's own files, in order. If it `follows_moves`,
    /// an edit of a file that someone else has moved since has the new path.
    pub(super) fn file_changes(&self, steps: &[Step], follows_moves: bool) -> Vec<Change> {
        let own_steps: BTreeSet<Time> = steps.iter().map(|step| step.time).collect();
        let own_deltas: BTreeSet<Time> = steps.iter().flat_map(|it| &it.deltas).copied().collect();
        let Some(first) = own_deltas.first() else { return Vec::new() };
        let mut changes = Vec::new();
        for delta in self.store.records::<Delta>(*first) {
            if own_deltas.contains(&delta.time) {
                changes.append(&mut own_changes(delta, &own_steps));
            } else if follows_moves {
                follow_moves(&mut changes, &delta);
            }
        }
        changes
    }

    /// Whether the HEAD of the steps' worktree has moved since the earliest began.
    pub(super) fn has_moved_head(&self, steps: &[Step]) -> bool {
        let Some(earliest) = steps.last() else { return false };
        let Some(repo) = Repo::at(&earliest.worktree) else { return false };
        let log = repo.git_dir().join("logs/HEAD");
        let mut changes = self.deltas_since(earliest.time).flat_map(|delta| delta.changes);
        changes.any(|change| change.path == log && change.moves_head())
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
    let is_among_them = delta.steps.len() > 1 && delta.steps.iter().all(|it| steps.contains(it));
    let is_anothers = delta.steps.first().is_some_and(|first| !steps.contains(first));
    let mut changes: Vec<Change> = delta.changes.into_iter().filter(|it| !it.is_metadata).collect();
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

/// Gives the edits among `changes` the paths to which a later delta has moved their files.
fn follow_moves(changes: &mut [Change], later: &Delta) {
    let key = |file: Option<&File>| file.filter(|file| file.stat.size > 0)?.key();
    let mut arrivals: BTreeMap<Key, Vec<&Path>> = BTreeMap::new();
    for added in later.changes.iter().filter(|it| it.before.is_none() && !it.is_metadata) {
        if let Some(key) = key(added.new_file()) {
            arrivals.entry(key).or_default().push(&added.path);
        }
    }
    let mut moves: BTreeMap<&Path, &Path> = BTreeMap::new();
    for gone in later.changes.iter().filter(|change| change.after.is_none()) {
        // Of several copies, none is known to be the file itself.
        if let Some([to]) = key(gone.old_file()).and_then(|it| arrivals.get(&it)).map(|it| &it[..])
        {
            moves.insert(&gone.path, to);
        }
    }
    if moves.is_empty() {
        return;
    }
    // A file that the steps have made is theirs only under the name that they gave it.
    for added in changes.iter().filter(|change| change.before.is_none()) {
        moves.remove(added.path.as_path());
    }
    for change in changes.iter_mut().filter(|change| change.after.is_some()) {
        if let Some(to) = moves.get(change.path.as_path()) {
            change.path = to.to_path_buf();
        }
    }
}
