//! Which tests still fail, going by the runs on record. A test fails until a run that includes it passes.

use std::path::Path;

use harnesskit_guard::effects;
use harnesskit_project::log::{Record, TestResult};

/// A failure that no later run has cleared.
pub(crate) struct Failing<'a> {
    /// `None` stands for those that the run has not named.
    pub(crate) test: Option<&'a str>,
    /// The call that has shown it.
    pub(crate) record: &'a Record,
    result: &'a TestResult,
}

impl Failing<'_> {
    /// The test's name, or else the command.
    pub(crate) fn name(&self) -> &str {
        self.test.or(self.record.command.as_deref()).unwrap_or(&self.result.run.runner)
    }

    /// Whether a later run has tried this test again.
    fn is_in(&self, later: &TestResult) -> bool {
        let earlier = self.result;
        let is_same_suite = Path::new(&earlier.run.folder).starts_with(&later.run.folder)
            && effects::may_overlap(&earlier.run.runner, &later.run.runner);
        let is_chosen = |test: &str| {
            let is_part = |word: &String| test.contains(word.as_str());
            (later.only.is_empty() || later.only.iter().any(is_part))
                && later.filters.iter().all(is_part)
        };
        let is_as_wide = (later.only.is_empty() || later.only == earlier.only)
            && (later.filters.is_empty() || later.filters == earlier.filters);
        is_same_suite && (is_as_wide || self.test.is_some_and(is_chosen))
    }
}

/// `records` are one worktree's, the earliest first.
pub(crate) fn failing<'a>(records: impl Iterator<Item = &'a Record>) -> Vec<Failing<'a>> {
    let mut failing: Vec<Failing> = Vec::new();
    for record in records {
        let Some(result) = &record.test_result else { continue };
        let is_complete = result.passed || (!result.failing.is_empty() && !result.is_cut);
        failing.retain(|old| {
            let is_named_again = match old.test {
                Some(test) => result.failing.iter().any(|name| name == test),
                None => old.is_in(result),
            };
            !(is_named_again || (is_complete && old.is_in(result)))
        });
        let named = result.failing.iter().map(|name| Some(name.as_str()));
        let unnamed = (!result.passed && result.failing.is_empty()).then_some(None);
        failing.extend(named.chain(unnamed).map(|test| Failing { test, record, result }));
    }
    failing
}

#[cfg(test)]
mod tests {
    use harnesskit_project::log::TestRun;

    use super::*;

    fn run(only: &[&str], failed: &[&str]) -> Record {
        let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
        let mut record = Record::default();
        record.test_result = Some(TestResult {
            run: TestRun { runner: "pytest".into(), folder: String::new() },
            passed: failed.is_empty(),
            failing: owned(failed),
            only: owned(only),
            ..TestResult::default()
        });
        record
    }

    fn left(records: &[Record]) -> Vec<String> {
        failing(records.iter()).iter().map(|it| it.name().to_owned()).collect()
    }

    #[test]
    fn only_a_run_that_includes_a_test_clears_it() {
        let both = || run(&[], &["a.py::x", "b.py::y"]);
        assert_eq!(left(&[both(), run(&["c.py"], &[])]), ["a.py::x", "b.py::y"]);
        assert_eq!(left(&[both(), run(&["a.py"], &[])]), ["b.py::y"]);
        assert_eq!(left(&[both(), run(&[], &["b.py::y"])]), ["b.py::y"]);
        assert_eq!(left(&[both(), run(&[], &[])]), [""; 0]);
    }
}
