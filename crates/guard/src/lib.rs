//! Judges a tool call by what would be lost.
//!
//! A call becomes a line of steps: one for each simple command, or one for a file tool. The
//! `effects` module works out once what each step does to which files. Every rule then looks at
//! each step and says what it saw, and the configuration turns that into a [`Verdict`].
//!
//! `follow` reads the scripts, recipes and SQL files that a step would run, and `mcp` turns the call
//! of an MCP tool into steps.
//!
//! `unsaved` is the one inventory of what git cannot restore. Rules ask it whether a deletion would
//! cost any work, and the [`Prediction`] asks it what to save first.
//!
//! Nothing here does I/O. What a rule needs to know comes through [`Facts`], on first use, so the
//! rules are tested on a fake of it and a harmless call asks nothing at all.
//!
//! ```
//! let rule = harnesskit_guard::RULES.iter().find(|rule| rule.id == "sudo").unwrap();
//! assert!(rule.catches.contains(&"sudo make install"));
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod command_pattern;
mod custom;
pub mod effects;
mod examples;
mod facts;
#[cfg(test)]
mod fake;
mod follow;
mod git;
mod guard;
mod line;
mod mcp;
mod paths;
mod resources;
mod rules;
mod secrets;
pub mod test_code;
pub mod unsaved;
mod verdict;

pub use facts::{Dropped, Facts, FileKind, Removal, UsersPart};
pub use git::handover;
pub use git::pull_request::is_opened_by_tool as opens_pull_request;
pub use guard::Guard;
pub use paths::names::{is_env_file, may_hold_secrets};
pub use rules::{Basis, RULES, Rule};
pub use unsaved::{Prediction, Worth};
pub use verdict::{Finding, Verdict};
