//! Finds the clients' transcripts of a project's sessions, and reads them a line at a time.
//!
//! The `hook` crate knows what a line means. A transcript may have hundreds of megabytes, so none is
//! held whole.

pub mod claude;
pub mod codex;
pub mod costs;
mod files;
pub mod import;

pub use files::{find, worktree_tops};
