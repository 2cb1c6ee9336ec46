//! What all of HarnessKit stands on: files, locks, processes, text, git and secrets.
//!
//! Nothing here knows a client, a config or a rule. Each piece of plumbing exists once, so that
//! every caller gets the same care:
//!
//! - [`files`] reads a file as people save it, and writes it so that a kill loses nothing.
//! - [`process`] runs a program under a deadline, and [`git`] runs git without anything that an
//!   untrusted repository names. [`opened`] says which repository the user trusts.
//! - Other people's text passes through [`text`] before it is shown or logged, which also has
//!   [`redact`] mask the secrets in it.
//! - Variables are read through an [`Environment`], which a test can fill in.
//! - [`json`], [`env_file`], [`patterns`] and [`host`] parse JSON with comments, `.env` files, globs
//!   and addresses.
//! - [`debug_log`] says why a hook did what it did, and [`sandbox`] whether it may run the
//!   project's programs.
//!
//! Every hook call passes through this crate, so nothing in it compiles a regex.
//!
//! ```
//! let line = harnesskit_base::text::one_line("curl -u admin:hunter2hunter2\n  example.com", 80);
//! assert!(!line.contains("hunter2") && !line.contains('\n'));
//! ```
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

pub mod debug_log;
pub mod env_file;
mod environment;
pub mod files;
pub mod git;
pub mod host;
pub mod json;
pub mod opened;
pub mod patterns;
pub mod process;
pub mod sandbox;
mod secrets;
pub mod text;

pub use environment::Environment;
pub use secrets::{
    Credential, KnownSecrets, MASK, mask_for, masked_names, may_hold_secret, redact,
    secret_in_command, secrets, secrets_in_file,
};
