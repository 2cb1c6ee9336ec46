//! What is known of a script's control flow: how the last command ended, and what is skipped.

use crate::Word;

/// How a command ended, as far as its words tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ExitStatus {
    pub(crate) succeeded: Option<bool>,
    /// It rests on a variable being unset, which the user's shell may have set after all.
    pub(crate) is_assumed: bool,
}

impl From<Option<bool>> for ExitStatus {
    fn from(succeeded: Option<bool>) -> Self {
        Self { succeeded, is_assumed: false }
    }
}

impl ExitStatus {
    pub(crate) const SUCCESS: Self = Self { succeeded: Some(true), is_assumed: false };
    pub(crate) const FAILURE: Self = Self { succeeded: Some(false), is_assumed: false };
    pub(crate) const UNKNOWN: Self = Self { succeeded: None, is_assumed: false };

    pub(crate) fn negated(self) -> Self {
        Self { succeeded: self.succeeded.map(|succeeded| !succeeded), ..self }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        match (self.succeeded, other.succeeded) {
            (Some(false), _) => self,
            (_, Some(false)) => other,
            (Some(true), _) => Self { is_assumed: self.is_assumed || other.is_assumed, ..other },
            (None, _) => self,
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }
}

/// A command that skips what comes after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Jump {
    Exit,
    Return,
    Break,
    Continue,
}

/// Branches are only picked by it when there is a caller, but the locals are always kept here.
#[derive(Default)]
pub(crate) struct FlowState {
    /// Of the last command.
    pub(crate) status: ExitStatus,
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
