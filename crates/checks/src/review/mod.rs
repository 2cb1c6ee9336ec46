//! Sums up what agents have done in each worktree, for someone who is about to review it.
//!
//! All that it says is a fact from the timeline, the log or git. `gather` reads those, and
//! `test_state`, `concerns` and `weakened_checks` judge them.

mod concerns;
mod gather;
mod test_state;
mod weakened_checks;

pub use concerns::{Concern, ConcernKind};
pub use gather::{Recorded, Review, TurnHeading, all};
pub use test_state::{TestState, Tests};
