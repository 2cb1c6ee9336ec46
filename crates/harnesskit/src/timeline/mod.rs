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

use std::time::Duration;

pub(crate) use after::{after_call, close_if_open};
pub(crate) use before::{Checkpoint, Saved, before_call};
pub(crate) use places::{Whereabouts, is_on};

/// How long a hook waits for another's scan. The client kills most hooks after 10 s.
pub(crate) const PATIENCE: Duration = Duration::from_secs(5);
