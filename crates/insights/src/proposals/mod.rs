//! Changes to the set-up that the sessions speak for.
//!
//! Each source of proposals is a function from the evidence to a list: `instructions` for
//! `CLAUDE.md`, `tuning` for HarnessKit's config, `permissions` for allow rules, `habits` for hooks
//! and plugins, and `drafts` for skills and agents. [`propose`] ranks what they return, and leaves
//! out what the user's [`decisions`] have settled.
//!
//! A [`Proposal`] only describes its change; the command line applies it.

mod corrections;
pub mod decisions;
mod drafts;
mod evidence;
mod habits;
mod inert;
mod instructions;
mod measure;
mod permissions;
pub(crate) mod proposal;
mod ranking;
mod tuning;

pub use evidence::sessions_needed;
pub use permissions::from_audit;
pub use proposal::{Identity, Proposal, ProposedChange};
pub use ranking::{MAX_PROPOSALS, propose};
