//! Cuts text as it is typed: to show it, and to match it against the client's permission rules,
//! which compare plain text too.
//!
//! This is no model of what a command does. Nothing here expands a word, follows a `cd` or looks
//! inside a wrapper. To learn what a line runs, reads or writes, use [`read`](crate::read()).

mod outline;
mod split;

pub use outline::outline;
pub use split::{split, substitutions, without_redirects, words};
