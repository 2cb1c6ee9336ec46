//! Runs the project's own linters, type checkers and tests.

pub(crate) mod burst;
pub(crate) mod checker;
pub(crate) mod novelty;
pub(crate) mod problem;
pub(crate) mod state;
pub(crate) mod suites;
pub(crate) mod tools;
