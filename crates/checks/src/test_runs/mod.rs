//! What is known about runs of tests, whoever has started them.
//!
//! `test_line` reads a line that runs tests, and `test_output` what they print. `test_result` is what
//! the log keeps of a run, and `history` sets those runs against the timeline. From that, `past` tells
//! the model how a failing test has done before, and `evidence` is what a finished feature keeps.

pub mod evidence;
pub mod history;
pub mod past;
pub mod test_line;
pub mod test_output;
pub mod test_result;
