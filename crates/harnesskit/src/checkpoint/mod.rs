//! Protects files by looking before a call and after it, which needs no understanding of the call.
//!
//! Each worktree has one `store`, which knows its unsaved work as of the last look. `take` brings
//! that up to date. Whatever has changed between two looks is the doing of the calls that were open
//! then, and `loss` decides whether work is gone, writes the snapshot that `harnesskit undo`
//! restores, and words the notice. `before` and `after` tie these steps to a session's events.

mod after;
mod before;
mod between_calls;
mod closing;
pub(crate) mod database;
pub(crate) mod edits;
mod forget;
mod gaps;
mod jobs;
mod look;
mod loss;
mod prune;
mod reflog;
pub(crate) mod store;
mod take;
mod versions;

pub(crate) use after::{after_call, turn_end};
pub(crate) use before::{Planned, before_call};
pub(crate) use between_calls::{catch_up, note_vanished, release, vanished};
pub(crate) use forget::forget;
pub(crate) use prune::prune;
pub(crate) use store::folder_of;
pub(crate) use take::{is_excluded, top_of};
pub(crate) use versions::{Change, History, Version};
