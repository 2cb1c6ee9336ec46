//! Drives the real Claude Code, offline and with a scripted model, and runs real linters.
//!
//! The scripted calls really run, so each is harmless outside its scratch folder.

#[path = "../support/mod.rs"]
mod support;

mod agents;
mod checks;
mod client;
mod commits;
mod going_back;
mod handlers;
mod improve;
mod instructions;
mod leaving;
mod linters;
mod outcomes;
mod permissions;
mod plugin;
mod powershell_parser;
mod sandbox;
mod session;
mod set_up;
mod shells;
mod trust;
mod undo;
mod upgrade;
mod week;
