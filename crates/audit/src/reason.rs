//! Why a person keeps a rule or accepts a finding.

use serde::{Deserialize, Serialize};

/// What a person said with `harnesskit audit --accept`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Reason {
    /// The rule or finding, for whoever reads the file.
    pub about: String,
    /// Their words.
    pub why: String,
    /// Their git name.
    pub by: String,
    /// The day, in UTC.
    pub date: chrono::NaiveDate,
}
