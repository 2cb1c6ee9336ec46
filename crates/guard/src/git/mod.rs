//! Git commands: how they are read, and what they throw away.

mod command;
pub(crate) mod discard;
pub(crate) mod pull_request;
mod stash;

pub use command::handover;
pub(crate) use command::{Git, branch, commits, earlier, split, verb};
pub(crate) use stash::Stash;
