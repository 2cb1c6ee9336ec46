//! What the log keeps of how a run of tests has ended.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::effects::TestRun;
use crate::toolchains;

/// How one run of tests has ended.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestResult {
    /// Which runner it was, and where.
    #[serde(flatten)]
    pub run: TestRun,
    /// Tests have run, and none has failed. `None` if nothing shows whether.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<bool>,
    /// The names of those that have, as far as the output shows them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failing: Vec<String>,
    /// The file, module or package of each of those whose name does not say it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub homes: BTreeMap<String, String>,
    /// The runner's own sum, such as `2 failed, 7 passed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// `failing` may lack some: the run has stopped early, or there were too many.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
    /// The runner has counted more failures than the output names, as behind `tail`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_unnamed: bool,
    /// The project's own settings have deselected some tests.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deselects: bool,
    /// How many tests were skipped, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<u32>,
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

    /// Whether each of its tests that it does not name as failing has passed.
    pub(super) fn is_complete(&self) -> bool {
        self.passed == Some(true) || (!self.failing.is_empty() && !self.is_cut)
    }

    /// Whether it takes in a test that has failed in `other`. `None` stands for those without a name.
    pub fn includes(&self, test: Option<&str>, other: &Self) -> bool {
        if !toolchains::may_run_same_tests(&self.run.runner, &other.run.runner)
            || self.may_have_left_out_tests_of(other)
        {
            return false;
        }
        let own_folder = Path::new(&self.run.folder);
        let other_folder = Path::new(&other.run.folder);
        let is_above = other_folder.starts_with(own_folder);
        let is_as_wide = (self.only.is_empty()
            || (own_folder == other_folder && self.takes_in_all_of(other)))
            && (self.filters.is_empty() || self.filters == other.filters);
        let Some(test) = test else { return is_as_wide && is_above };
        let place = other.place_of(test);
        let is_chosen = (self.only.is_empty()
            || self.only.iter().any(|operand| self.operand_selects(operand, test, &place)))
            && (self.filters.iter().all(|filter| filter_selects(filter, &place))
                || self.filters == other.filters);
        if is_above {
            is_as_wide || is_chosen
        } else {
            is_chosen && is_part_of(&self.run.folder, &place)
        }
    }

    /// A test may be one that only the other's filters choose, or one that has been skipped since.
    fn may_have_left_out_tests_of(&self, other: &Self) -> bool {
        let has_deselected = self.deselects
            && self.filters.is_empty()
            && other.filters.iter().any(|filter| filter.starts_with('('));
        let has_skipped_more = self.only == other.only
            && self.filters == other.filters
            && self.passed == Some(true)
            && self.skipped > other.skipped;
        has_deselected || has_skipped_more
    }

    /// The test's name with its folder and its file before it.
    fn place_of(&self, test: &str) -> String {
        match self.homes.get(test) {
            Some(home) => format!("{}/{home}/{test}", self.run.folder),
            None => format!("{}/{test}", self.run.folder),
        }
    }

    fn operand_selects(&self, operand: &str, test: &str, place: &str) -> bool {
        if is_part_of(operand, place) {
            return true;
        }
        match self.run.runner.as_str() {
            // Cargo takes any part of a name.
            "cargo" => test.contains(operand),
            // unittest names a module from the folder in which its search has begun.
            "unittest" => operand.rsplit_once('/').is_some_and(|(_, file)| is_part_of(file, place)),
            _ => false,
        }
    }

    fn takes_in_all_of(&self, other: &Self) -> bool {
        let is_inside =
            |part: &String| self.only.iter().any(|own| parts(part).starts_with(&parts(own)));
        !other.only.is_empty() && other.only.iter().all(is_inside)
    }
}

fn filter_selects(filter: &str, place: &str) -> bool {
    place.contains(if filter == "--lib" { "src/lib.rs" } else { filter })
}

/// A path, a module or a test's id, as its names. A file is named like its module.
fn parts(text: &str) -> Vec<&str> {
    let all = text.split(['/', '\\', '.', ':', '[', ']', ' ']);
    all.filter(|part| !part.is_empty() && *part != "py").collect()
}

/// Whether a runner's operand is a part of a test's place, by whole names.
fn is_part_of(operand: &str, place: &str) -> bool {
    let wanted = parts(operand);
    !wanted.is_empty() && parts(place).windows(wanted.len()).any(|window| window == wanted)
}
