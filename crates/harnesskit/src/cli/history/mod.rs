//! Shows the timeline: its turns, and what each has changed.
//!
//! `timeline` and `diff` are the commands. `files` names a change, `lines` compares two texts, and
//! `patch` writes that as git does.

pub(super) mod diff;
pub(super) mod files;
mod lines;
pub(super) mod patch;
pub(super) mod timeline;
mod turns;

pub(super) use turns::{Found, History, PATIENCE, find, prompt_of, title_of};
