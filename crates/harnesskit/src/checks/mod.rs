//! Runs the project's own linters, type checkers and tests.
//!
//! Every check ends in an `outcome`: clean, problems, or not checked. `notices` sees to it that the
//! user hears of the last.
//!
//! After an edit, `checker` picks the tool from the toolchain's table, `tools` starts it, and
//! `problem` reads its output. `baseline` tells the new errors from the old, and `others` the turn's own
//! from someone else's. `debounce` holds slow checks back until the edits pause. `open_errors` remembers those that have not been mended.
//!
//! Before a commit, `suites` runs the tests that cover the `tree`, unless `passes` knows that they
//! have passed on it. `test_line` reads a line that runs tests, and `test_output` what they print.
//! `test_result` is what the log keeps of a run, and `test_record` says from those which tests still fail.

mod baseline;
pub(crate) mod checker;
pub(crate) mod debounce;
pub(crate) mod notices;
pub(crate) mod open_errors;
mod others;
pub(crate) mod outcome;
pub(crate) mod passes;
pub(crate) mod problem;
pub(crate) mod suites;
pub(crate) mod test_line;
pub(crate) mod test_output;
pub(crate) mod test_record;
pub(crate) mod test_result;
pub(crate) mod tools;
pub(crate) mod tree;
