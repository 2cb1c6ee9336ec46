//! Works out what a call does: to files, to git and to other machines. It is the one place that knows programs.
//!
//! A call becomes a [`line`] of steps: one for each simple command, or one for a file tool. [`mcp`] turns
//! the call of an MCP tool into steps too, and [`follow`] reads the scripts, recipes and SQL files that a
//! step would run.
//!
//! [`programs`] has one row for each program with subcommands: with which it ships, destroys or reaches
//! a [`destination`]. `file_effects` says what a step does to which files, `read_only` whether it only
//! reads, and [`git`] what a git command does.
//!
//! The rules, the checkpoints and the log all use these answers. Nothing here does I/O: what has to be
//! known comes through [`facts`], on first use, so a harmless call asks nothing at all.
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

pub mod bounds;
pub mod command_pattern;
pub mod database;
pub mod destination;
pub mod facts;
mod file;
mod file_effects;
mod find;
pub mod follow;
mod footprint;
pub mod git;
mod intent;
pub mod line;
mod listing;
pub mod mcp;
pub mod paths;
pub mod programs;
mod read_only;
mod resolve;
pub mod resources;
mod sql;
mod summary;
pub mod test_run;
mod test_selection;

pub use file::{Access, FileEffect, Site};
pub use file_effects::IN_PLACE_EDITORS;
pub use footprint::{Footprint, Reach};
pub use intent::{Intent, Purpose};
pub use read_only::only_reads;
pub use resolve::Template;
pub use summary::{of_record, of_text, summarize, written_files};
pub use test_selection::test_selection;
