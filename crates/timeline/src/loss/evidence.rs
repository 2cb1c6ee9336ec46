//! The facts that [`classify`](super::classify) needs, and what it keeps for each possible loss.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::diff_facts::PathStatus;
use super::lost::{Audience, LossKind, Lost};
use super::lost_lines::{LostLines, WorkKind};
use crate::change::Change;
use crate::entry::File;
use crate::owner::Provenance;
use crate::time::Time;

/// A change by which work has left its path. It is a loss unless a copy is found.
pub(crate) struct PossibleLoss<'a> {
    pub(super) change: &'a Change,
    pub(super) kind: LossKind,
    pub(super) work: WorkKind,
    /// The lines that are still missing. For a file that has gone whole, they are listed on first use.
    pub(super) lines: Option<LostLines>,
}

impl PossibleLoss<'_> {
    pub(super) fn as_lost(&self) -> Lost {
        let audience =
            if self.work == WorkKind::UsersWork { Audience::Both } else { Audience::Model };
        Lost { path: self.change.path.clone(), kind: self.kind, audience }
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
    /// The bytes of an earlier version, within the same limits.
    fn bytes_of(&self, version: &File) -> Option<Vec<u8>>;
    /// The bytes of the version that git has, if it tracks the file.
    fn bytes_in_git(&self, change: &Change) -> Option<Vec<u8>>;
    /// Whether a table has lost most of its rows. `None` unless both sides are SQLite databases.
    fn has_lost_rows(&self, change: &Change) -> Option<bool>;
    /// Whether the file was as git has it, and git still does.
    fn was_committed(&self, change: &Change) -> bool;
    /// Whether a tracked file now has a content that git has had before.
    fn is_reverted(&self, change: &Change) -> bool;
    /// What git and the names on its way say about a path.
    fn status(&self, path: &Path) -> PathStatus;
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
    fn drop_kept(&self, gone: &mut Vec<PossibleLoss>) -> Vec<PathBuf>;
}
