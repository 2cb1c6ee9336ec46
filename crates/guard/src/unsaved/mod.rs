//! What git cannot restore: one inventory, for verdicts and predictions.
//!
//! `inventory` finds the files, by the `status` that the line would leave and by the `value` that
//! their names suggest. `at_risk` words them for a verdict, and `prediction` lists them for a checkpoint.

mod at_risk;
mod inventory;
mod prediction;
mod status;
mod value;
mod venv;

pub(crate) use at_risk::{AtRisk, among, deletion, describe, is_scratch, under};
pub use harnesskit_effects::paths::location::can_be_project;
pub use harnesskit_effects::paths::names::{is_build_output, is_database, is_litter, is_temporary};
pub(crate) use inventory::is_submodule;
pub use prediction::{DoomedRef, Prediction, Worth};
pub(crate) use status::by_then;
pub use value::{Standing, Value, is_ours, is_surely_generated, value_of};
