//! Ties the timeline to a session's events, and puts what it finds into words.
//!
//! `before` opens a call, and `after` closes it. `session` has the events around calls, and
//! `background` the process that takes the first copy. `words` is all that people read.

mod after;
pub(crate) mod background;
mod before;
pub(crate) mod killed_bisect;
mod places;
pub(crate) mod session;
pub(crate) mod words;

pub(crate) use after::{after_call, close_if_open};
pub(crate) use before::{Checkpoint, Saved, before_call};
