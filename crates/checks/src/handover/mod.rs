//! The checks before work leaves the session: by a commit, a push, a pull request or a turn's end.
//!
//! `gates` runs the config's commands and `suites` the tests that cover the `tree`, unless `passes`
//! knows that they have passed on it. `needs` finds what a commit leaves out, and `breaches` what a
//! step or a commit has done against the project's own rules.

pub mod breaches;
pub mod gates;
pub mod needs;
pub mod passes;
pub mod suites;
pub mod tree;
