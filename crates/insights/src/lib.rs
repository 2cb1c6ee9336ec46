//! Learns from what the hooks logged: sums sessions up, tracks failures, audits the settings, and
//! proposes changes. It changes none of the user's files itself.

pub mod analysis;
pub mod audit;
pub mod decisions;
pub mod failures;
mod fingerprint;
pub mod history;
mod legacy;
pub mod proposals;
pub mod summary;
mod tally;
mod telling;
mod work;

pub use tally::{Tally, fingerprint_of};
pub use telling::{failure, hidden_failure, hides_status};
