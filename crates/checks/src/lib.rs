//! Runs the project's own linters, type checkers, tests and gates.
//!
//! Every check ends as clean, with problems, or as not checked. Only the first is silent: a check
//! that could not be made leads to a notice for the user. Hooks are short-lived processes, so what
//! has to outlast a call is kept in state files.
//!
//! | Folder | What it holds |
//! |---|---|
//! | `running/` | What all checks share: starting a tool, its result, and the notice if there is none |
//! | `after_edit/` | Linters and type checkers, and telling an edit's errors from older ones |
//! | `handover/` | Gates, suites and reminders before work leaves the session, and the project's own rules |
//! | `test_runs/` | Reading a line that runs tests and its output, and setting runs against the timeline |
//! | [`review`] | What agents have done in each worktree, and what a reviewer should look at |
//!
//! The public modules of the first four folders are exported at the crate's root.
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod after_edit;
mod handover;
pub mod review;
mod running;
mod source;
mod test_runs;

pub use after_edit::{checker, debounce, formats, open_errors, problem, round};
pub use handover::{
    breach_notice, breaches, commit, find, gates, passes, refusal, reminder, replayed, suites,
    tree, unfinished,
};
pub use running::{notices, result, timing, tools};
pub use test_runs::{evidence, history, past, test_line, test_output, test_result};
