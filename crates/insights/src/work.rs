//! What kind of work a call is.

use harnesskit_effects as effects;
use harnesskit_hook::ToolKind;
use harnesskit_project::log::{Effects, Record};
use serde::{Deserialize, Serialize};

/// The kind of work that a call's time is counted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Work {
    /// Editing files.
    Coding,
    /// Running tests, checkers and debuggers, and any call that failed.
    Debugging,
    /// Reading and searching.
    Research,
    /// Anything else.
    #[serde(other)]
    Other,
}

impl Work {
    /// The name in JSON and in messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Coding => "coding",
            Self::Debugging => "debugging",
            Self::Research => "research",
            Self::Other => "other",
        }
    }

    pub(crate) fn of(record: &Record) -> Self {
        Self::with_effects(record, &effects::of_record(record))
    }

    pub(crate) fn with_effects(record: &Record, effects: &Effects) -> Self {
        if record.command.is_some() {
            return Self::of_effects(effects);
        }
        match record.tool_kind() {
            ToolKind::Edit => Self::Coding,
            ToolKind::Read => Self::Research,
            _ => Self::Other,
        }
    }

    pub(crate) fn of_command(command: &str) -> Self {
        Self::of_effects(&effects::of_text(command))
    }

    fn of_effects(effects: &Effects) -> Self {
        match effects {
            Effects { checks: true, .. } => Self::Debugging,
            Effects { looks: true, .. } => Self::Research,
            _ => Self::Other,
        }
    }
}
