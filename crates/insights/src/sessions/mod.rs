//! What happened in each session, and what the latest ones show together.
//!
//! A [`SummaryBuilder`] folds a session's log into a [`Summary`], which outlives the log. The
//! [`history`] stores one for each session, and an [`Analysis`] adds up the last ten.

pub(crate) mod analysis;
mod command_results;
pub mod history;
mod legacy;
pub(crate) mod summary;
mod summary_builder;
mod unfinished;

pub use analysis::{Analysis, FeatureProgress, PresetFit, RepeatedError, ToolkitUse};
pub use summary::{RecentVerdict, Summary, VerdictCount};
pub use summary_builder::SummaryBuilder;
pub use unfinished::{LastTests, OpenFailure, Unfinished};

pub use crate::work::Work;
