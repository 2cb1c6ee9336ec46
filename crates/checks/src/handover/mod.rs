//! The checks before work leaves the session: by a commit, a push, a pull request or a turn's end.
//!
//! - `find` sees that a call hands work over, and `refusal` decides whether it may.
//! - `gates` runs the config's commands. `commit` runs the `suites` that cover the `tree`, unless
//!   `passes` knows that they have passed on it. `replayed` counts gates in past sessions.
//! - With no run, `unfinished` and `reminder` tell of failing tests and missing notes, and of what
//!   `needs` finds that a commit leaves out.
//! - `breaches` finds what a step or a commit has done against the project's own rules, and
//!   `breach_notice` tells of it.

pub mod breach_notice;
pub mod breaches;
pub mod commit;
pub mod find;
pub mod gates;
mod needs;
pub mod passes;
pub mod refusal;
pub mod reminder;
pub mod replayed;
pub mod suites;
pub mod tree;
pub mod unfinished;
