//! Reads the steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::begin::Place;
use super::record::ScanOptions;
use super::state::State;
use super::step::{Delta, Step};
use crate::change::{Blame, Change, Diff};
use crate::entry::File;
use crate::error::Error;
use crate::git::{Ignored, View, read_copy};
use crate::scan::{Pace, Root};
use crate::store::{Key, Kind, location};
use crate::time::Time;
use crate::timeline::Timeline;

impl Step {
    pub(crate) fn lost_paths(&self) -> BTreeSet<&Path> {
        self.lost.iter().map(|lost| lost.path.as_path()).collect()
    }
}

impl Timeline {
    /// Every step, the one with the latest change first.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps: Vec<Step> = self.store.records(Time::START).collect();
        steps.sort_by_key(|step| std::cmp::Reverse(step.place()));
        steps
    }

    /// All that a step has changed, or may have.
    pub fn diff_of(&self, step: &Step) -> Diff {
        let deltas = step.deltas.iter().filter_map(|time| self.store.record_at::<Delta>(*time));
        Diff::of(deltas.flat_map(|delta| {
            let is_anothers = step.session.is_some() && delta.steps.first() != Some(&step.time);
            delta.changes.into_iter().map(move |change| Change {
                blame: if is_anothers { Blame::Possible } else { change.blame },
                ..change
            })
        }))
    }

    /// Whether the store still has the record of each of the step's changes.
    pub(crate) fn is_whole(&self, step: &Step) -> bool {
        step.deltas.iter().all(|time| self.store.get(Key::at(Kind::Delta, *time)).is_some())
    }

    /// What the scans since `time` have found, in order.
    pub(crate) fn deltas_since(&self, time: Time) -> impl DoubleEndedIterator<Item = Delta> {
        self.store.records(time).filter(|delta: &Delta| !delta.steps.is_empty())
    }

    /// Every change that the store has a record of, in the order of their deltas.
    pub(crate) fn all_changes(&self) -> impl Iterator<Item = Change> {
        self.store.records::<Delta>(Time::START).flat_map(|delta| delta.changes)
    }

    /// For each worktree, the session that has made the latest call there.
    pub fn latest_sessions(&self) -> BTreeMap<PathBuf, String> {
        let mut sessions: Vec<_> = self.state.sessions.iter().collect();
        sessions.sort_by_key(|(_, session)| session.last_call);
        sessions.into_iter().map(|(id, session)| (session.worktree.clone(), id.clone())).collect()
    }

    /// The worktrees and added folders that have checkpoints.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        self.roots().into_iter().filter(|root| !root.is_git_dir).map(|root| root.path).collect()
    }

    /// Scans a worktree, and returns the present place in the timeline.
    pub fn mark_place(&mut self, place: &Place) -> Result<Option<Time>, Error> {
        let worktree = &place.top;
        self.watch(place);
        self.scan(worktree, ScanOptions::full(self.budget(Pace::AfterCall)))?;
        let is_watched = self.tree(worktree).root.table.is_some();
        Ok(is_watched.then(|| self.store.next_time()))
    }

    /// How a worktree's files differ from what they were at `place`, but for those that git ignores.
    /// `None` if the steps since are not all known. It goes by the last scan.
    pub fn changes_since(&self, worktree: &Path, place: Time) -> Option<Vec<Change>> {
        if place < self.complete_since(worktree)? {
            return None;
        }
        let changes = self.deltas_since(place).flat_map(|delta| delta.changes);
        let diff = Diff::of(
            changes.filter(|change| change.path.starts_with(worktree) && !change.is_metadata),
        );
        let ignored = self.ignored();
        let own = self.files_of_worktree(worktree);
        let of_files = diff.changes().iter().filter(|change| !change.is_of_folder());
        Some(of_files.filter(|change| own(change) && !ignored.has(change)).cloned().collect())
    }

    /// Since when each change in a worktree is on record.
    pub(crate) fn complete_since(&self, worktree: &Path) -> Option<Time> {
        Some(Root::read(&self.store, worktree).watched_since?.max(self.state.complete_since))
    }

    /// Tells a worktree's own files from its repository's, and from those of a worktree inside it.
    pub fn files_of_worktree(&self, worktree: &Path) -> impl Fn(&Change) -> bool + use<> {
        let mut nested = self.worktrees();
        nested.retain(|top| top != worktree && top.starts_with(worktree));
        let worktree = worktree.to_owned();
        move |change| {
            !change.is_metadata
                && change.path.starts_with(&worktree)
                && !nested.iter().any(|top| change.path.starts_with(top))
        }
    }

    /// What git ignores now.
    pub fn ignored(&self) -> Ignored<'_> {
        Ignored::in_view(View::now(&self.store))
    }

    /// The id that the repository would give a file with these bytes.
    pub fn blob_id(&self, bytes: &[u8]) -> String {
        View::now(&self.store).object_format(&self.state.git_dir).blob_id(bytes)
    }

    /// The bytes of one version of the file at `path`, if there is a copy and it has at most `most`.
    pub fn bytes_of(&self, path: &Path, file: &File, most: u64) -> Option<Vec<u8>> {
        let merged = file.key().and_then(|key| self.merged.borrow().get(&key).cloned());
        merged.or_else(|| read_copy(&self.store, path, file, most))
    }

    /// Whether the scans of a worktree see the changes of this file.
    pub fn watches(&mut self, worktree: &Path, path: &Path) -> bool {
        self.tree(worktree).unwatched(path).is_none()
    }
}

/// Whether the session has been given this id, in any store.
pub fn was_told_of(session: &str, id: &str) -> bool {
    let stores = location::all_stores();
    stores.iter().filter_map(|folder| State::read(folder)).any(|state| {
        state
            .sessions
            .get(session)
            .is_some_and(|session| session.told.iter().any(|told| told.as_str() == id))
    })
}
