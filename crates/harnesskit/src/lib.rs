//! The code behind HarnessKit's binaries. Each export is one binary's `main`.

mod briefing;
mod checks;
mod cli;
mod disk;
mod hooks;
mod record;
mod setup;

pub use cli::main as command_line;
pub use hooks::guardrails::main as guardrails;
pub use hooks::post_edit::{lint as post_edit_lint, typecheck as post_edit_typecheck};
pub use hooks::pre_commit::main as pre_commit_test;
pub use hooks::session_end::main as session_end;
pub use hooks::session_log::main as session_log;
pub use hooks::session_start::main as session_start;
