//! Failures together with what repaired them.
//!
//! While a session is summed up, the `tracker` follows each failed command until a similar one
//! works. The `rewrite` of its words, or the set-up step in between, is the `repair`, unless
//! `safety` objects. [`learn`] groups the repairs of all sessions into [`Lesson`]s, and the
//! [`store`] keeps those in one small file for the hook that gives them to the model.

mod backtest;
pub(crate) mod lesson;
pub(crate) mod repair;
mod rewrite;
pub(crate) mod safety;
mod set_up;
pub mod store;
pub(crate) mod tracker;

pub use backtest::Backtest;
pub use lesson::{Lesson, learn};
