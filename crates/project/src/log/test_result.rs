//! What the log keeps of how a run of tests has ended.

use serde::{Deserialize, Serialize};

use super::effects::TestRun;

/// How one run of tests has ended.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestResult {
    /// Which runner it was, and where.
    #[serde(flatten)]
    pub run: TestRun,
    /// No test has failed.
    pub passed: bool,
    /// The names of those that have, as far as the output shows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    /// `failing` may lack some: the run has stopped early, or there were too many.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
    /// The files or tests to which the command was limited.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
    /// The filters that each test had to match as well.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub filters: Vec<String>,
}

impl TestResult {
    /// Whether it has run all tests that the runner finds in its folder.
    pub fn is_whole(&self) -> bool {
        self.only.is_empty() && self.filters.is_empty()
    }
}
