//! Runs the project's own linters, type checkers, tests and gates.
//!
//! Every check ends in an `outcome`: clean, problems, or not checked. `notices` sees to it that the
//! user hears of the last.
//!
//! After an edit, `checker` picks the tool from the toolchain's table, `tools` starts it, and
//! `problem` reads its output. `baseline` tells the new errors from the old, and `others` the turn's own
//! from someone else's. `debounce` holds slow checks back until the edits pause. `open_errors` remembers those that have not been mended.
//!
//! Before work leaves the session, `gates` runs the config's commands and `suites` the tests that cover
//! the `tree`, unless `passes` knows that they have passed on it. `needs` finds what a commit leaves out,
//! and `breaches` what a step or a commit has done against the project's own rules.
//!
//! `test_line` reads a line that runs tests, and `test_output` what they print. `test_result` is what the
//! log keeps of a run, and `history` sets those runs against the timeline.
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod baseline;
pub mod breaches;
pub mod checker;
pub mod debounce;
pub mod gates;
pub mod history;
pub mod needs;
pub mod notices;
pub mod open_errors;
mod others;
pub mod outcome;
pub mod passes;
pub mod problem;
pub mod suites;
pub mod test_line;
pub mod test_output;
pub mod test_result;
pub mod timing;
pub mod tools;
pub mod tree;
