//! Takes steps back, or puts an earlier version of a file in its place.
//!
//! A [`Selection`] has the changes to reverse, which `gather` takes from the record. `plan` compares
//! those with the disk, and has `reverse` merge in what others have done since. `apply` carries the
//! plan out as a step of its own, after what it overwrites is synced. Then `Plan::differences`
//! compares the disk once more, and only that can make an [`UndoResult`] complete.
//!
//! `choose` says which steps the user means. `bisect` uses the means of an undo to show a worktree
//! as it was, at the points that `bisect_search` picks.

mod apply;
mod bisect;
pub mod bisect_search;
mod choose;
mod committed;
mod disk;
mod gather;
mod net;
mod plan;
mod refs;
mod renames;
mod reverse;
mod select;
#[cfg(test)]
mod tests;
mod write;

use std::path::PathBuf;

pub use apply::Undoing;
pub use bisect::{Bisection, PutBack, Suspect};
pub use choose::{DefaultUndo, PathUndo, Sessions, StepRange, latest_of_each_path};
pub(crate) use committed::unknown;
pub use plan::{Action, Plan};
pub(crate) use select::taken_back;
pub use select::{Choice, Recoverable, Selection};
pub use write::WriteWrapper;

use crate::change::Change;
use crate::entry::{Content, Entry, Gap};
use crate::id::Id;
use crate::store::Key;
use crate::time::Time;

/// Something that an undo cannot bring back.
#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// The store has no copy of it.
    NoCopy {
        /// The file or folder.
        path: PathBuf,
        /// Why not.
        gap: Gap,
        /// An older copy takes its place.
        has_older: bool,
    },
    /// It has changed after the step, in a way that cannot be merged.
    WorkedOn(PathBuf),
    /// A program has the database open.
    InUse {
        /// The database.
        path: PathBuf,
        /// The program's id.
        process: u32,
    },
    /// Something else is where a folder above it has to be.
    InTheWay {
        /// What cannot be restored.
        path: PathBuf,
        /// What is in its way.
        obstacle: PathBuf,
        /// That is a symlink, and not a file.
        is_link: bool,
    },
    /// What is there now could not be saved, so it is not overwritten.
    NotSaved(PathBuf),
    /// Writing it has failed.
    Failed {
        /// The path.
        path: PathBuf,
        /// In the system's words.
        cause: String,
    },
    /// It was written without an error, and still is not what was meant.
    Differs(PathBuf),
    /// It was held only by its commit, and git has given other bytes back.
    Filtered(PathBuf),
    /// The commits of these refs, or else the committed files, need objects that only a remote has.
    OnlyOnRemote {
        /// Where to fetch.
        top: PathBuf,
        /// Their short names.
        refs: Vec<String>,
    },
    /// Part of the step's own record is damaged or cleared away.
    RecordGone,
    /// As an earlier release has put it.
    Noted(String),
}

impl Problem {
    /// Whether no later undo could do better.
    fn is_final(&self) -> bool {
        matches!(self, Self::NoCopy { .. } | Self::Noted(_) | Self::Filtered(_))
    }
}

/// Something that an undo leaves as it is on purpose, or cannot know of.
#[derive(Clone, Debug, PartialEq)]
pub enum Caveat {
    /// `checkpointExclude` lists it, or it is output for which there was no room.
    NotSaved(PathBuf, Gap),
    /// A change in this folder would not have been seen.
    Unwatched(PathBuf),
    /// Another call or the user may have made this change.
    Unsure(PathBuf),
    /// The step has added or rebuilt it, and it stays.
    Stays(PathBuf, Staying),
    /// The step has changed it, and someone else has deleted it since.
    Deleted(PathBuf),
    /// The step has dropped what was staged for this file, and was in no file or commit.
    Unstaged(PathBuf),
    /// The project went while no hook was watching, so its last changes were never seen.
    AfterLastCall,
    /// As an earlier release has put it.
    Noted(String),
}

/// Why something stays that a step has added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Staying {
    /// Someone has worked on it since.
    Changed,
    /// Someone has given it this name since.
    Moved,
    /// It could not be brought back.
    NoCopy,
    /// It may hold commits.
    Repository,
}

/// A ref that has come back under another name, since its own is taken.
#[derive(Clone, Debug, PartialEq)]
pub struct Renamed {
    /// Its short name.
    pub name: String,
    /// The one that it has now.
    pub spare_name: String,
}

/// What came of an undo.
#[derive(Debug, Default)]
pub struct UndoResult {
    /// The undo's own step, if it has overwritten or removed a file.
    pub saved_as: Option<Id>,
    /// What is not back.
    pub problems: Vec<Problem>,
    /// What was left on purpose.
    pub caveats: Vec<Caveat>,
    /// The refs that have another name now.
    pub renamed: Vec<Renamed>,
    /// The time of the undo's own step.
    pub(crate) step: Time,
}

impl UndoResult {
    /// Whether the disk has been found to hold all that the step had changed, as it was before.
    pub fn is_complete(&self) -> bool {
        self.problems.is_empty() && self.caveats.is_empty()
    }
}

/// Why what a path held before a change cannot be brought back, if it cannot.
fn lack_of_copy(change: &Change, holds: &dyn Fn(Key) -> bool) -> Option<Problem> {
    let (gap, has_older) = match change.before.as_ref()? {
        Entry::File(file) => match &file.content {
            Content::Saved(key) if !holds(*key) => (Gap::Gone, false),
            Content::Missing { gap, older } => {
                (*gap, older.as_ref().is_some_and(|older| holds(older.key)))
            }
            Content::Saved(_) | Content::Committed(_) => return None,
        },
        Entry::Unwatched(why) => (why.gap()?, false),
        Entry::Link(_) | Entry::Folder { .. } => return None,
    };
    Some(Problem::NoCopy { path: change.path.clone(), gap, has_older })
}
