//! The code behind HarnessKit's binaries. Each export is one binary's `main`.
//!
//! This is where the other crates meet the world. `hooks` has one module for each hook: it gets a
//! neutral event, asks the guard, the checks or the history, and returns a reply. `system_facts`
//! answers the guard's questions from the real disk, and `record` turns an event into a line of the
//! log. `timeline` opens a step before a call and closes it after. `cli` is the `harnesskit`
//! command, and `setup` plans and makes its changes to the user's files.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     harnesskit::guardrails()
//! }
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod aliases;
mod briefing;
mod cli;
mod hooks;
mod known_secrets;
mod recommend;
mod record;
mod runs;
mod setup;
mod system_facts;
mod timeline;
mod undo_preview;

pub use cli::main as command_line;
pub use hooks::guardrails::main as guardrails;
pub use hooks::post_edit::{lint as post_edit_lint, typecheck as post_edit_typecheck};
pub use hooks::pre_commit::main as pre_commit_test;
pub use hooks::session_end::main as session_end;
pub use hooks::session_log::main as session_log;
pub use hooks::session_start::main as session_start;
