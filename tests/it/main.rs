//! Runs the real binaries in scratch repositories. It needs only Rust and git.

#[path = "../support/mod.rs"]
mod support;

mod briefing;
mod checks;
mod config;
mod detect;
mod doctor;
mod guard;
mod limits;
mod properties;
mod rules;
mod session_log;
mod setup;
