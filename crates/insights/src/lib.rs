//! Learns from what HarnessKit's hooks have logged: sums sessions up, tracks failures, and
//! proposes changes.
//!
//! # Design
//!
//! ```text
//! session log or transcript → summary → failure ledger, lessons, cost → proposals → decisions
//! settings + session logs → audit findings ───────────────────────────↗
//! ```
//!
//! A session's log is large, and is deleted after a while. So [`sessions`] folds it into a small
//! summary that is kept for good, and the analysis and the proposals read summaries, not logs.
//! [`failures`] reduces a failed command's output to one error line, and counts how often that
//! comes back. `lessons` pairs failures with what repaired them, and `cost` says where tokens and
//! time went. [`proposals`] turns recurring lessons and the `audit` crate's serious findings
//! into changes, and later says whether they helped.
//!
//! Hooks run this code at the end of each turn, so the work there is bounded: a summary's tables
//! have a size limit, and summing a log up twice counts nothing twice. It is all counting and
//! matching, with no model and no network.
//!
//! The crate writes only HarnessKit's own records: the summaries, two ledgers and the lessons. A
//! change to one of the user's files is returned as a value, for the command line to apply.
//!
//! # Layout
//!
//! | Where | What |
//! |---|---|
//! | [`record`] | What the log keeps of a hook's event |
//! | [`sessions`] | Summaries, their storage, and the analysis of the latest ones |
//! | [`failures`] | Error lines, causes, fingerprints and the failure ledger |
//! | [`lessons`] | Repairs, how they are recognised, and which are safe to recommend |
//! | [`cost`] | Tokens and time |
//! | [`proposals`] | Changes to the set-up, and the user's decisions about them |
//! | [`transcripts`] | Where the clients' transcripts are, how they are read, and their import into the history |
//! | [`briefing`] | What a session is told at its start |
//! | [`export`] | A history as figures, the data of a report, and logs for an OpenTelemetry collector |
//! | `attempt.rs`, `words.rs` | A logged shell line in the form in which two tries are compared |
//! | `work.rs` | The kind of work that a call counts as |
//!
//! # Example
//!
//! Two runs fail for the same reason at different lines, and count as one error:
//!
//! ```
//! use harnesskit_insights::sessions::{Analysis, SummaryBuilder};
//! use harnesskit_project::config::Preset;
//! use harnesskit_project::log::{RecordKind, Record};
//!
//! let mut builder = SummaryBuilder::default();
//! for line in [5, 12] {
//!     let mut record = Record::new("session-1".into(), RecordKind::Tool);
//!     record.ok = Some(false);
//!     record.error = Some(format!("main.go:{line}:2: undefined: total"));
//!     builder.add(record);
//! }
//!
//! let analysis = Analysis::of(&[builder.finish()], &[], &[], Preset::Intermediate);
//! let error = &analysis.repeated_errors[0];
//! assert_eq!(error.pattern, "main.go:12:2: undefined: total");
//! assert_eq!(error.occurrences, 2);
//! ```
//!
//! # Stability
//!
//! This crate is internal to HarnessKit, and its Rust API may change in any release.

mod attempt;
pub mod briefing;
pub mod cost;
pub mod export;
pub mod failures;
pub mod lessons;
pub mod proposals;
pub mod record;
pub mod sessions;
pub mod transcripts;
mod words;
mod work;
