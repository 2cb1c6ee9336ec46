//! What is known of the way that a script's run takes.

use crate::Word;
use crate::bash::condition::Outcome;

/// A command that skips what comes after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Jump {
    Exit,
    Return,
    Break,
    Continue,
}

/// Only a reading with a caller picks branches by it. Any reading keeps the locals here.
#[derive(Default)]
pub(crate) struct Course {
    /// Of the last command.
    pub(crate) outcome: Outcome,
    /// While it is set, nothing runs.
    pub(crate) jump: Option<Jump>,
    /// The current function has passed a `return` that may have run.
    pub(crate) may_have_returned: bool,
    /// The current function's local variables, with the values that they hide.
    pub(crate) locals: Vec<(String, Option<Vec<Word>>)>,
    /// How many options `getopts` has handed out.
    pub(crate) options_taken: usize,
    /// Each `trap` and its code, which runs at the end.
    pub(crate) traps: Vec<(usize, Word)>,
}
