//! One person's history, in the forms in which it leaves the machine.
//!
//! An [`Export`] holds figures, and the texts that explain them. A [`report`] is made from one or from a
//! team's. [`Export::for_sharing`] takes out the texts, and [`otlp::logs`] spells an export for an
//! OpenTelemetry collector.

mod charts;
mod figures;
pub mod otlp;
pub mod report;

pub use figures::{Export, Loss, Sharing};
