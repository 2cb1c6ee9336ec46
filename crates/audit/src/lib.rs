//! Finds what is unsafe, broken or stale in a Claude Code set-up, and grades it on five axes.
//!
//! # Design
//!
//! ```text
//! settings files → permission rules → matcher ← session logs
//!        ↓                ↓              ↓
//!        └─────────── checks ────────────┘ → findings → ledger → grades
//! ```
//!
//! [`Settings`] holds the permission rules of every settings file, and a [`Matcher`] decides a
//! [`PermissionRequest`] by them. Both copy the client, quirks included, since the question is what
//! the client will do with a rule. So their lists of programs are the client's, and differ from
//! those of HarnessKit's guard.
//!
//! [`Audit::run`] calls each check, and each problem becomes a [`Finding`]. A finding's id comes
//! from its kind, its file and its masked entry, so it stays the same from run to run and gives no
//! secret away. By those ids the [`ledger`] remembers how long a finding has been open and who has
//! accepted it. It also notes where each rule came from.
//!
//! The crate writes nothing but the private ledger. A fix is returned as a value, for the command
//! line to apply. The guard is not a dependency: the caller passes it in as a [`Conflict`].
//!
//! # Layout
//!
//! | Where | What |
//! |---|---|
//! | `settings.rs` | Loads the settings files and their rules |
//! | `permissions/` | What a rule means: parsing, matching, breadth and use |
//! | `checks/`, `hooks.rs` | The checks, which turn what they see into findings |
//! | `run.rs` | Runs the checks, and grades the result |
//! | `prune.rs` | Which rules may be removed or narrowed |
//! | `finding.rs`, `id.rs` | Findings and their ids |
//! | `ledger.rs`, `reason.rs` | What is remembered between runs |
//! | `known_keys.rs`, `private_data.rs` | The client's keys; secrets and personal paths |
//!
//! # Stability
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod checks;
mod finding;
mod hooks;
mod id;
mod known_keys;
pub mod ledger;
mod permissions;
mod private_data;
mod prune;
mod reason;
mod run;
mod settings;

pub use checks::rule_findings::Conflict;
pub use finding::{Axis, Finding, FindingKind, Severity};
pub use hooks::{HookFault, HookFile, hook_fault, hook_file};
pub use permissions::matcher::{Evaluation, Matcher, Part, Verdict, absolute};
pub use permissions::new_rule;
pub use permissions::request::PermissionRequest;
pub use prune::Narrowing;
pub use run::{Audit, RuleFix};
pub use settings::{Entry, List, Scope, Settings, SettingsSource};
