//! Decides whether a change has destroyed work, and keeps what is needed to take it back.
//!
//! Work is *lost* when unsaved content is gone (deleted, emptied, reverted or mostly replaced) and
//! is not under another name, in a commit or in a stash. A notice about anything else would cry wolf.

mod commits;
mod edited_copy;
mod elsewhere;
mod fate;
mod in_git;
mod likeness;
mod moved;
mod notice;
mod ordinary;
mod prediction;
mod record;

pub(super) use commits::{LostHistory, lost_history};
pub(super) use fate::{Changed, Fate, fates};
pub(super) use in_git::drop_those_in_git;
pub(super) use moved::{drop_moved, is_project_moved};
pub(super) use notice::{notice_of, tell};
pub(super) use ordinary::is_ordinary;
pub(super) use prediction::settle_prediction;
pub(super) use record::{Loss, entry_of};
