//! Works out what a call does: to files, to git and to other machines. It is the one place that knows programs.
//!
//! A call becomes a [`line`] of steps: one for each simple command, or one for a file tool. [`mcp`] turns
//! the call of an MCP tool into steps too, and [`follow`] reads the scripts, recipes and SQL files that a
//! step would run.
//!
//! The rules, the checkpoints and the log all use these answers. Nothing here does I/O: what has to be
//! known comes through [`facts`], on first use, so a harmless call asks nothing at all.
//!
//! | Module | What it tells |
//! |---|---|
//! | `files` | What a step does to which files, as [`FileEffect`]s |
//! | `read_only` | Whether a command only reads |
//! | [`git`] | What a git command does, and what it throws away |
//! | [`database`] | Which statements throw data away |
//! | [`test_run`] | Whether a command runs tests, and which |
//! | [`programs`] | With which subcommands a program ships or destroys, as [`command_pattern`]s |
//! | [`destination`] | Where on another machine a change would land |
//! | [`paths`], [`resources`] | What the name of a file, or of an API's resource, says about it |
//! | [`alternatives`] | Which plain patterns a pattern with choices stands for |
//! | `footprint` | What a whole call may change, for its checkpoint |
//! | `summary` | What a whole line does, for the log |
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

pub mod alternatives;
pub mod command_pattern;
pub mod database;
pub mod destination;
pub mod facts;
mod files;
pub mod follow;
mod footprint;
pub mod git;
pub mod line;
pub mod mcp;
pub mod paths;
pub mod programs;
mod read_only;
pub mod resources;
mod summary;
pub mod test_run;

pub use files::{Access, FileEffect, IN_PLACE_EDITORS, Site, Template};
pub use footprint::{Footprint, Intent, Purpose, Reach};
pub use read_only::only_reads;
pub use summary::{of_record, of_text, summarize, written_files};
pub use test_run::test_selection;
