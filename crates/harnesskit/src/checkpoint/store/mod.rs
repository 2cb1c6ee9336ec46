//! One worktree's checkpoints on disk.
//!
//! `journal.jsonl` says what was unsaved at each look, `packs/` holds the contents, and `calls.json`
//! is both the lock and the list of open calls.

mod calls;
mod folder;
pub(super) mod journal;
mod packs;
mod state;

pub(super) use calls::{Calls, IndexFacts, Notice, OpenCall, Phase, Window, Workplace};
pub(super) use folder::{Store, all_stores, peek, peek_state, stores_of};
pub(crate) use folder::{folder_of, written_by};
pub(super) use packs::{Packs, Stored};
pub(super) use state::{
    Author, CLOCK_LAG, Cause, Delta, GitFile, Held, LeftOut, Listing, Reason, RepoState, Saved,
    Stamp, State, now,
};
