//! Which tests still fail, going by the runs on record. A test fails until a run that includes it passes.

use harnesskit_base::text;

use super::record::Record;
use super::test_result::TestResult;

/// The runs of tests in one worktree, the earliest first.
#[derive(Debug, Default)]
pub struct TestRecord(Vec<Record>);

/// A failure that no later run has cleared.
#[derive(Clone, Copy)]
pub struct Failing<'a> {
    /// `None` stands for those that the run has not named.
    pub test: Option<&'a str>,
    /// The latest call that has shown it.
    pub latest: &'a Record,
    /// The first that has, since it last passed.
    pub first: &'a Record,
    /// That of `latest`.
    pub result: &'a TestResult,
}

impl<'a> Failing<'a> {
    /// The test's name, or else the command.
    pub fn name(&self) -> &'a str {
        self.test.or(self.latest.command.as_deref()).unwrap_or(&self.result.run.runner)
    }

    /// Whether a run with this choice of tests tries it.
    pub fn is_in(&self, run: &TestResult) -> bool {
        run.includes(self.test, self.result)
    }

    /// Some failures in a few words, with the command that has shown the last of them.
    pub fn describe(all: &[Self]) -> Option<String> {
        /// How many of the tests are named.
        const MAX_NAMED: usize = 5;
        let Self { latest, result, .. } = all.last()?;
        let command = text::code(latest.command.as_deref().unwrap_or(""), 60);
        let names: Vec<&str> = all.iter().filter_map(|failing| failing.test).collect();
        let mut what = names.iter().take(MAX_NAMED).copied().collect::<Vec<_>>().join(", ");
        if names.len() > MAX_NAMED {
            what += &format!(" and {} more", names.len() - MAX_NAMED);
        } else if names.is_empty() {
            // `tail` may have cut the names off.
            let Some(cause) = result.summary.as_ref().or(latest.error.as_ref()) else {
                return Some(command);
            };
            what = text::clip(cause, 120);
        }
        Some(format!("{} (from {command})", text::one_line(&what, 600)))
    }
}

impl TestRecord {
    /// Of these records, in any order, those that have a result.
    pub fn of(mut records: Vec<Record>) -> Self {
        records.sort_by_key(|record| record.time);
        let mut runs = Vec::new();
        let mut stashed_at = None;
        for record in records {
            match stash_subcommand(&record) {
                // The runs in between have seen other code.
                Some("pop" | "apply") => runs.truncate(stashed_at.take().unwrap_or(runs.len())),
                Some("list" | "show" | "drop" | "clear") => {}
                Some(_) => stashed_at = Some(runs.len()),
                None if record.test_result.is_some() => runs.push(record),
                None => {}
            }
        }
        Self(runs)
    }

    /// Each run with its result.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = (&Record, &TestResult)> {
        self.0.iter().filter_map(|record| Some((record, record.test_result.as_ref()?)))
    }

    /// Those that were shown last come last.
    pub fn failing(&self) -> Vec<Failing<'_>> {
        let mut failing: Vec<Failing> = Vec::new();
        for (record, result) in self.runs().filter(|(_, result)| result.passed.is_some()) {
            let mut tests: Vec<Option<&str>> =
                result.failing.iter().map(|name| Some(name.as_str())).collect();
            if result.passed == Some(false) && (tests.is_empty() || result.has_unnamed) {
                tests.push(None);
            }
            let mut new = Vec::new();
            for test in tests {
                let is_same = |old: &Failing| old.test == test && old.is_in(result);
                let old = failing.iter().position(is_same).map(|at| failing.remove(at));
                new.push(Failing {
                    test,
                    latest: record,
                    first: old.map_or(record, |old| old.first),
                    result,
                });
            }
            if result.is_complete() {
                failing.retain(|old| !old.is_in(result));
            }
            failing.append(&mut new);
        }
        failing
    }

    /// The last run before a named test began to fail that would have shown it.
    pub fn last_pass(&self, failing: &Failing) -> Option<&Record> {
        let test = failing.test?;
        let mut earlier = self.runs().rev().filter(|(record, _)| record.time < failing.first.time);
        let (record, result) =
            earlier.find(|(_, result)| result.passed.is_some() && failing.is_in(result))?;
        (result.is_complete() && !result.failing.iter().any(|name| name == test)).then_some(record)
    }
}

/// The word after `git stash` in a command that has succeeded. It is empty if none follows.
fn stash_subcommand(record: &Record) -> Option<&str> {
    if record.ok != Some(true) {
        return None;
    }
    let (_, rest) = record.command.as_ref()?.rsplit_once("git stash")?;
    Some(rest.split_whitespace().next().unwrap_or(""))
}

#[cfg(test)]
mod tests {
    use super::super::effects::TestRun;
    use super::*;

    /// `line` is the folder, the runner and its operands.
    fn run(line: &str, failed: &[&str]) -> Record {
        let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
        let mut record = Record::default();
        record.test_result = Some(TestResult {
            run: TestRun { runner: words[1].clone(), folder: words[0].replace('.', "") },
            passed: Some(failed.is_empty()),
            failing: failed.iter().map(ToString::to_string).collect(),
            only: words[2..].to_vec(),
            ..TestResult::default()
        });
        record
    }

    #[test]
    fn only_a_run_that_includes_a_test_clears_it() {
        for (line, failed, left) in [
            (". pytest c.py", &[][..], "api/a.py::x b.py::y2"),
            (". pytest api/a.py", &[], "b.py::y2"),
            (". pytest b.py::y", &[], "api/a.py::x b.py::y2"),
            ("api pytest", &[], "b.py::y2"),
            ("web pytest", &[], "api/a.py::x b.py::y2"),
            (". npm", &[], "api/a.py::x b.py::y2"),
            (". pytest", &["b.py::y2"], "b.py::y2"),
            (". make", &[], ""),
        ] {
            let both = run(". pytest", &["api/a.py::x", "b.py::y2"]);
            let record = TestRecord::of(vec![both, run(line, failed)]);
            let names: Vec<&str> = record.failing().iter().map(Failing::name).collect();
            assert_eq!(names.join(" "), left, "{line}");
        }
    }
}
