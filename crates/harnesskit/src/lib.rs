//! The code behind HarnessKit's binaries. Each export is one binary's `main`.
//!
//! This is where the other crates meet the world. A hook gets a neutral event, asks the guard, the
//! checks or the timeline, and returns a reply. Each hook is a binary of its own that starts for
//! every call, so it should link little: where one needs the command line's work, it starts that.
//!
//! | Path | What it holds |
//! |---|---|
//! | `bin/` | Each binary, which only calls its export |
//! | `hooks/` | One module for each hook, and their parts |
//! | `timeline/` | Opens a step before a call, closes it after, and words what was lost |
//! | `cli/` | The `harnesskit` command |
//! | `setup/` | Plans and makes that command's changes to the user's files |
//! | `system/` | Answers the guard's questions from the real system, and finds the secrets to mask |
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     harnesskit::guardrails()
//! }
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod cli;
mod hooks;
mod setup;
mod system;
mod timeline;

pub use cli::main as command_line;
pub use hooks::guardrails::main as guardrails;
pub use hooks::post_edit::{lint as post_edit_lint, typecheck as post_edit_typecheck};
pub use hooks::pre_commit::main as pre_commit_test;
pub use hooks::session_end::main as session_end;
pub use hooks::session_log::main as session_log;
pub use hooks::session_start::main as session_start;
