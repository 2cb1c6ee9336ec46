//! What is known about runs of tests, whoever has started them.
//!
//! `test_line` reads a line that runs tests, and `test_output` what they print. `test_result` is what
//! the log keeps of a run, and `history` sets those runs against the timeline.

pub mod history;
pub mod test_line;
pub mod test_output;
pub mod test_result;
