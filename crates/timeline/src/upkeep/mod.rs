//! The work on a store that no call has to wait for: the first copy, checking, cleaning up and forgetting.

mod background;
mod clean_up;
mod forget;
#[cfg(test)]
mod tests;

pub use background::{remove_expired_stores, work_in_background};
pub use forget::{Forgotten, Remnant};
