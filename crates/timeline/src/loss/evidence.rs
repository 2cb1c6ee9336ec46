//! The questions on which the judgement of a loss rests.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::lost::Fate;
use super::surroundings::Worth;
use crate::change::Change;
use crate::steps::authors::Author;
use crate::time::Time;

/// A change by which content has left its path.
#[derive(Clone, Copy)]
pub(crate) struct Gone<'a> {
    pub(super) change: &'a Change,
    pub(super) fate: Fate,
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
    /// Its first bytes, whatever its size.
    fn start(&self, change: &Change, side: Side) -> Option<Vec<u8>>;
    /// Whether the file was as git has it, and git still does.
    fn was_committed(&self, change: &Change) -> bool;
    /// Whether a tracked file now has a content that git has had before.
    fn is_reverted(&self, change: &Change) -> bool;
    /// What git and the names on its way say about a path.
    fn worth(&self, path: &Path) -> Worth;
    /// The session whose work is all that was unsaved in the file.
    fn author(&self, change: &Change) -> Option<Author>;
    /// What lay in the same folder as `path` before the step.
    fn neighbours(&self, path: &Path) -> Vec<PathBuf>;
    /// When the merge or the like that was under way there wrote its files.
    fn merge_time(&self, path: &Path) -> Option<RangeInclusive<Time>>;
    /// Whether the time is up. A hook that is killed would leave the same work to the next.
    fn is_late(&self) -> bool;
    /// Takes out of `gone` what lives on in another file, in a commit or in a stash.
    fn drop_kept(&self, gone: &mut Vec<Gone>);
}
