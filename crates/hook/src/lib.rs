//! The border between a coding agent's client and HarnessKit.
//!
//! A client starts a hook, writes an event to its standard input and reads an answer from its
//! standard output. Each client has its own words for that. This crate turns the event into a
//! neutral `HookEvent`, which may hold a `Call`, and turns the hook's [`Reply`] into the client's
//! answer. Only the modules under `clients` know a client's event names, tool names and files.
//!
//! [`Hook`] does what all hooks do alike: flags, the limit on input, crashes and exit codes.
//!
//! | Where | What |
//! |---|---|
//! | `call/` | The neutral event, call and reply |
//! | `clients/` | One module for each client, the formats that they share, and how hooks are registered |
//! | `notes/` | What one hook leaves on disk for a later one, to make up for a client's gaps |
//! | `run.rs` | [`Hook`], from standard input to the exit code |
//!
//! ```
//! use harnesskit_hook::{Operation, Trigger, clients};
//!
//! let json = r#"{"tool_name": "Bash", "tool_input": {"command": "ls"}}"#;
//! let event = clients::DEFAULT.decode(json, Trigger::BeforeCall)?;
//! assert!(matches!(&event.call.operations[..], [Operation::Run { command, .. }] if command == "ls"));
//! # Ok::<(), harnesskit_hook::EventError>(())
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod call;
pub mod clients;
mod error;
mod notes;
mod run;

pub use call::{Call, CallResult, Edit, HookEvent, Operation, Reply, ToolKind, Trigger};
pub use error::EventError;
pub use run::Hook;
