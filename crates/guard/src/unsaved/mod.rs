//! What git cannot restore: one inventory, for verdicts, snapshots and checkpoints.

mod at_risk;
mod inventory;
mod prediction;
mod status;
mod survey;
mod value;
mod venv;

pub(crate) use at_risk::{AtRisk, among, describe, under};
pub use inventory::Item;
pub(crate) use inventory::is_submodule;
pub use prediction::{Prediction, Worth};
pub(crate) use status::by_then;
pub use survey::{Survey, survey};
pub use value::{Standing, Value};

pub use crate::paths::location::can_be_project;
pub use crate::paths::names::{is_database, is_scratch};
