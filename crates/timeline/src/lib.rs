//! One record of what each call has changed, and the way back.
//!
//! # Design
//!
//! | Word | Meaning |
//! |---|---|
//! | Checkpoint | A worktree at one moment: each path with its bytes and mode. Its `.git` is saved the same way |
//! | [`Step`] | What happened between two checkpoints: a call, the time outside calls, or an undo |
//! | [`Turn`] | The steps from one prompt of the user's to the next |
//! | Loss | A step whose [`Diff`] has destroyed work that is nowhere else |
//!
//! ```text
//! disk ──scan──▶ changes ──steps──▶ step ──loss──▶ notice
//!                   │                 └──restore──▶ disk
//!                   └──▶ store
//! ```
//!
//! `scan` takes the next checkpoint and says how it differs from the last. `steps` gives each of those
//! changes to the calls that were open, so every scan ends in a step, whichever hook or command has
//! made it. A step holds each path as it was before and after. It therefore needs no other step, and
//! only the latest checkpoint of each worktree is kept whole.
//!
//! All else reads steps. `owner` says whose work a file or a commit is, `loss` decides which steps
//! have destroyed work, `restore` takes steps back and checks the result, and the checks learn from
//! them what a command has edited. Whether a file is saved never depends on what a command is
//! thought to do. [`patch`] shows the changes of steps, to people and to `git apply`.
//!
//! `store` keeps contents and records for all worktrees of a repository, behind one lock. `upkeep`
//! holds it to its limits, and `migrate` takes in what earlier releases have stored.
//!
//! `git` reads a repository as it is now or as it was at a checkpoint, and `database` keeps a SQLite
//! file together with its journals. The files at the top hold the types that all folders share, such
//! as [`Entry`] and [`Change`].
//!
//! Everything starts from a [`Timeline`]. The crate is internal, and its API may change in any release.

mod change;
mod database;
mod entry;
mod error;
mod exact_path;
#[cfg(test)]
mod fake;
#[cfg(fuzzing)]
pub mod fuzzing;
mod git;
mod id;
mod limits;
mod loss;
mod migrate;
mod owner;
pub mod patch;
mod path_set;
mod project_location;
mod restore;
mod scan;
mod steps;
mod store;
mod time;
mod timeline;
mod upkeep;

pub use change::{Blame, Change, Diff};
pub use entry::{Content, Entry, File, Gap, Older, Stat, Unwatched};
pub use error::Error;
pub use git::Ignored;
pub use id::Id;
pub use limits::{Exclude, Limits};
pub use loss::{Audience, LossKind, Lost, LostHistory, LostRef, is_in_other_commits};
pub use migrate::{has_earlier_stores, migrate};
pub use owner::{Asker, OthersEdit};
pub use project_location::{PATIENCE, ProjectLocation, is_on, main_checkout};
pub use restore::{
    Action, Bisection, Caveat, Choice, DefaultUndo, PathUndo, Plan, Problem, PutBack, Recoverable,
    Renamed, Selection, Sessions, Staying, StepRange, Suspect, UndoResult, Undoing, WriteWrapper,
    bisect_search, latest_of_each_path,
};
pub use steps::{
    AmbiguousId, CallEnd, CallRef, CallReply, CommandEdits, Commit, Coverage, Edited, Interrupt,
    NewCall, Notice, Place, Recipient, Step, StepKind, StepOrTurn, Turn, Version, VersionSource,
    WentBack, Work, Workplace, may_have_edits, start_of_latest_work, was_told_of,
};
pub use store::bisect_mark::Bisecting;
pub use store::location::{
    all_stores, await_end_of_call, folder_of, stores_waiting_for, undo_folder,
};
pub use store::{Access, Damage, Key};
pub use time::Time;
pub use timeline::{Timeline, home_of};
pub use upkeep::{Forgotten, Remnant, remove_expired_stores, work_in_background};
