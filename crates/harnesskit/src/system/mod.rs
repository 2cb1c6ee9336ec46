//! Connects the guard, which does no I/O, to the real system.
//!
//! `facts` answers its questions from the disk, git and the timeline, with the help of `for_rules`,
//! `known_secrets` and `undo_preview`. `recommend` asks it about a command that no call has made.

pub(crate) mod facts;
mod for_rules;
pub(crate) mod known_secrets;
pub(crate) mod recommend;
mod undo_preview;

use std::time::Duration;

/// Git and the timeline get until here, counted from the start of the verdict.
const GIT_DEADLINE: Duration = Duration::from_millis(2200);
