//! The checks. Each looks at one part of the set-up, and returns its findings.

pub(crate) mod config_findings;
mod front_matter;
pub(crate) mod instruction_files;
pub(crate) mod key_findings;
pub(crate) mod ledger_findings;
mod overlaps;
pub(crate) mod rule_findings;
mod sandbox;
mod shipping;
