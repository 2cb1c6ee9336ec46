//! The questions on which the judgement of a loss rests.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::lost::{Audience, Fate, Lost};
use super::shares::{LostLines, Stake};
use super::surroundings::Worth;
use crate::change::Change;
use crate::entry::File;
use crate::owner::Provenance;
use crate::time::Time;

/// A change by which work has left its path.
pub(crate) struct Gone<'a> {
    pub(super) change: &'a Change,
    pub(super) fate: Fate,
    pub(super) stake: Stake,
    /// The lines that are still missing. For a file that has gone whole, they are listed on first use.
    pub(super) lines: Option<LostLines>,
}

impl Gone<'_> {
    pub(super) fn as_lost(&self) -> Lost {
        let audience =
            if self.stake == Stake::UsersWork { Audience::Both } else { Audience::Model };
        Lost { path: self.change.path.clone(), fate: self.fate, audience }
    }
}

/// One side of a change.
#[derive(Clone, Copy)]
pub(crate) enum Side {
    Before,
    After,
}

/// What is known about a step beyond its diff.
pub(crate) trait Evidence {
    /// A file's bytes, unless they are not saved or too large to compare.
    fn bytes(&self, change: &Change, side: Side) -> Option<Vec<u8>>;
    /// The same for an earlier version.
    fn bytes_of(&self, version: &File) -> Option<Vec<u8>>;
    /// The same for the version that git has, if it tracks the file.
    fn bytes_in_git(&self, change: &Change) -> Option<Vec<u8>>;
    /// Whether a table has lost most of its rows. `None` unless both sides are SQLite databases.
    fn has_lost_rows(&self, change: &Change) -> Option<bool>;
    /// Whether the file was as git has it, and git still does.
    fn was_committed(&self, change: &Change) -> bool;
    /// Whether a tracked file now has a content that git has had before.
    fn is_reverted(&self, change: &Change) -> bool;
    /// What git and the names on its way say about a path.
    fn worth(&self, path: &Path) -> Worth;
    /// How the file had come about before the step.
    fn provenance(&self, change: &Change) -> Rc<Provenance>;
    /// What lay in the same folder as `path` before the step.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf>;
    /// When the merge or the like that was under way there wrote its files.
    fn merge_time(&self, path: &Path) -> Option<RangeInclusive<Time>>;
    /// Whether the time is up. A hook that is killed would leave the same work to the next.
    fn is_late(&self) -> bool;
    /// Takes out of `gone` what lives on in another file, in a commit or in a stash. Returns the
    /// files in which the user's work does.
    fn drop_kept(&self, gone: &mut Vec<Gone>) -> Vec<PathBuf>;
}
