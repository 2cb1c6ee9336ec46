//! Runs child processes under a deadline, and asks the system about other processes.

mod detach;
mod group;
mod run;
mod table;
mod tool;

pub use detach::{detach, own_program};
pub use run::{run, stream};
pub use table::{Stat, arguments_of, ids, is_running, parent, stat};
pub use tool::{run_tool, run_tool_until};
