//! The [`Walker`], which every dialect drives to record its commands.
//!
//! | Files | Job |
//! |---|---|
//! | `state` | The walker itself, its budget, and how a command is recorded |
//! | `scope` | The folder, variables and functions of the current shell |
//! | `control`, `flow_state` | Branches and pipes, and what is known of the way that a script takes |
//! | `status` | Whose exit status decides the line's |
//! | `files`, `lines` | What the line has written, and where in a file a command stands |

mod control;
mod files;
mod flow_state;
mod lines;
mod scope;
mod state;
mod status;

pub(crate) use flow_state::{ExitStatus, Jump};
pub(crate) use lines::Lines;
pub(crate) use scope::{Function, Scope, Zsh, without_dots};
pub(crate) use state::{Streams, Walker};
pub(crate) use status::Position;
