//! What went wrong in a call, and whether it has gone wrong before.
//!
//! Of a failed command's output only one line is kept, its [`error_line`]. That line's
//! *fingerprint* leaves out what differs from run to run, such as line numbers and times, so that
//! the [`FailureLedger`] can count the same failure across sessions.

pub(crate) mod cause;
pub mod error_line;
pub(crate) mod fingerprint;
pub(crate) mod ledger;
mod line_rank;
pub(crate) mod pattern;
mod recount;
pub(crate) mod refused_option;
mod shell_error;

pub use ledger::{Failure, FailureLedger};
pub use pattern::fingerprint_of;
