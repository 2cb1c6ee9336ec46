//! What git cannot restore: one inventory, for verdicts and predictions.
//!
//! `inventory` finds the files, by the `status` that the line would leave and by the `value` that
//! their names suggest. `at_risk` words them for a verdict, and `prediction` lists them for a checkpoint.

mod at_risk;
mod gap;
mod inventory;
mod prediction;
mod status;
mod value;
mod venv;

pub(crate) use at_risk::{AtRisk, among, deletion, describe, is_scratch, under};
pub use gap::InventoryGap;
pub(crate) use inventory::is_submodule;
pub use prediction::{DoomedRef, Prediction, RefKind, Worth};
pub(crate) use status::by_then;
pub use value::{GitState, WorkLikelihood, is_ours, is_surely_generated, value_of};
