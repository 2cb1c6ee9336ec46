//! Reads how a run of tests has ended, and which tests it was about.

use harnesskit_base::text;
use harnesskit_effects::{self as effects, test_selection};
use harnesskit_hook::HookEvent;
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::log::{self, Record, RecordKind, TestResult};
use harnesskit_shell::Script;

use super::test_output::FailedTest;
use super::{test_line, test_output};

/// How many failed tests one record names.
const MAX_FAILING: usize = 50;

/// A line that has run.
pub struct FinishedLine<'a> {
    /// As it was typed.
    pub line: &'a str,
    /// As it was read.
    pub script: &'a Script,
    /// Its exit code was not 0.
    pub has_failed: bool,
    /// With or without colours.
    pub output: &'a str,
}

/// `None` if the line has run no tests, or has failed before it came to them.
pub fn of_line(project: &Project, config: &Config, ran: &FinishedLine) -> Option<TestResult> {
    let is_own = is_configured(config, ran.line);
    let effects = effects::summarize(ran.script, &project.root);
    if !is_own && !effects.checks && !test_line::may_test(ran.line) {
        return None;
    }
    let working = test_line::working(ran.script);
    let runners: Vec<_> = working.iter().filter(|command| test_line::runs_tests(command)).collect();
    // Between a stash and its pop, the tests have seen other code.
    if (runners.is_empty() && !is_own) || effects.stashes {
        return None;
    }
    let output = anstream::adapter::strip_str(ran.output).to_string();
    // In `ruff check && pytest`, and behind a pipe, only the output tells what became of the tests.
    let decides = matches!(working[..], [only] if only.decides_status);
    let passed = if test_output::has_run_none(&output) || (!ran.has_failed && only_skips(&output)) {
        None
    } else if decides {
        Some(!ran.has_failed)
    } else if !ran.has_failed && effects.tests.is_some() {
        Some(true)
    } else if test_output::counts_failures(&output) {
        Some(false)
    } else if test_output::counts_passes(&output) {
        Some(true)
    } else if ran.has_failed {
        return None;
    } else {
        None
    };
    let mut result = test_selection(runners.last().copied().or(working.last())?, &project.root)?;
    if runners.is_empty() {
        // The arguments of a configured command are not known to select tests.
        result.only.clear();
        result.filters.clear();
    }
    // An earlier runner of the line may have failed, and kept this one from starting.
    result.is_cut |= runners.len() > 1;
    Some(ended(result, passed, &output))
}

fn only_skips(output: &str) -> bool {
    test_output::count_of(output, &["skipped"]).is_some()
        && !test_output::counts_passes(output)
        && !test_output::counts_failures(output)
}

/// Adds to a run how it has ended.
pub(crate) fn ended(mut result: TestResult, passed: Option<bool>, output: &str) -> TestResult {
    result.passed = passed;
    result.deselects = test_output::count_of(output, &["deselected"]).is_some();
    result.skipped = test_output::count_of(output, &["skipped", "ignored", "pending"]);
    if passed != Some(false) {
        return TestResult { is_cut: false, ..result };
    }
    let failed = test_output::failed_tests(output);
    result.is_cut |= failed.len() > MAX_FAILING || test_output::is_interrupted(output);
    let counted = test_output::count_of(output, &["failed", "failures", "failing"]);
    result.has_unnamed =
        !failed.is_empty() && counted.is_some_and(|count| count as usize > failed.len());
    result.is_cut |= result.has_unnamed;
    for FailedTest { name, home } in failed.into_iter().take(MAX_FAILING) {
        if let Some(home) = home {
            result.homes.insert(name.clone(), home);
        }
        result.failing.push(name);
    }
    result.summary = test_output::failure_sum(output).map(|sum| text::one_line(sum, 120));
    result
}

/// Logs a run that HarnessKit has made itself.
pub(crate) fn add_to_log(event: &HookEvent, project: &Project, line: &str, result: TestResult) {
    let mut record = Record::of_session(event, project, RecordKind::Tests, None);
    record.command = Some(text::excerpt(line, 200));
    record.test_result = Some(result);
    // `session-log` tells the user about a log that cannot be written.
    let _ = log::append(project, &record);
}

pub(crate) fn is_configured(config: &Config, typed: &str) -> bool {
    let tests = config.commands().filter(|(_, job, _)| job.eq_ignore_ascii_case("test"));
    tests.filter_map(|(.., line)| line).any(|line| !line.trim().is_empty() && typed.contains(line))
}
