//! Judges a tool call by what would be lost.
//!
//! A rule says what it saw, and the configuration decides what happens. Nothing here does I/O:
//! what a rule needs to know comes through [`Facts`], on first use.

mod custom;
mod discard;
mod facts;
mod git;
mod judge;
mod names;
mod rescue;
mod rules;
mod sql;
mod step;
mod test_run;
mod touch;
mod unsaved;
mod verbs;
mod verdict;
mod zone;

pub use facts::{Facts, FileKind};
pub use git::commits;
pub use judge::Guard;
pub use names::may_hold_secrets;
pub use rescue::{Rescue, Worth};
pub use rules::{RULES, Rule};
pub use verdict::{Finding, Verdict};
