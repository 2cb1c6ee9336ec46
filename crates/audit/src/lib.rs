//! Finds what is unsafe, broken or stale in a Claude Code set-up, and grades it on five axes.
//!
//! [`Settings`] holds the permission rules of every settings file, and a [`Matcher`] decides a
//! [`PermissionRequest`] by them as the client would. [`Audit::run`] examines the rules, the other
//! keys, the hooks and the instruction files, and each problem becomes a [`Finding`]. The
//! [`ledger`] remembers between runs where each rule came from, and what people have accepted.
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod allowed;
mod broad_rules;
mod finding;
mod hooks;
mod id;
mod index;
mod instruction_files;
mod key_findings;
mod known_keys;
pub mod ledger;
mod ledger_findings;
mod matcher;
pub mod new_rule;
mod private_data;
mod reason;
mod request;
mod rule;
mod rule_findings;
mod rule_lints;
mod run;
mod sandbox;
mod settings;
mod shipping;
mod usage;

pub use finding::{Axis, Finding, FindingKind, Severity};
pub use hooks::{hook_fault, hook_file};
pub use matcher::{Matcher, Part, absolute};
pub use request::PermissionRequest;
pub use rule_findings::Conflict;
pub use run::{Audit, RuleFix};
pub use settings::{Entry, List, Scope, Settings, Source};
