//! Git commands: how they are read, and what they throw away.

mod command;
pub mod discard;
pub mod pull_request;
mod stash;

pub use command::{Git, Parsed, branch, commits, earlier, handover, parse, verb};
pub use stash::Stash;
