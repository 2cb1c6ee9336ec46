//! Reads how a run of tests has ended, and which tests it was about.

use std::path::Path;

use harnesskit_hook::HookEvent;
use harnesskit_project::files::spelling;
use harnesskit_project::log::{Effects, Record, TestResult, TestRun};
use harnesskit_project::{Project, text, toolchains};
use harnesskit_shell::{Command, Script};

use super::{test_line, test_output};

/// How many failed tests one record names, and how many of a command's words.
const MAX_FAILING: usize = 50;
const MAX_WORDS: usize = 20;

/// Options whose value is a part of the names of the tests to run.
const NAME_FILTERS: &str = "-k -t --testNamePattern --test-name-pattern -g --grep -run --filter \
    --example --tests";
/// Other options that leave tests out: those with a value, and those without.
const OTHER_FILTERS: &str = "-m --deselect --ignore --ignore-glob --skip --exclude --package \
    --bin --project --shard --testPathPattern --testPathPatterns --tag";
const NARROWING_FLAGS: &str = "--lf! --last-failed! --lib! --doc! --bins! --onlyChanged! --changed! \
    --only-failures! -short!";
/// Options with a value that leave no test out.
const OTHER_VALUED: &str = "-n -c -p -j -r -o -W --tb --cov --cov-report --maxfail --timeout \
    --reporter --config --features --color --durations --test-threads --settings --parallel -count -timeout";
const STOPS_EARLY: &str = "-x --exitfirst --maxfail --bail --failfast --fail-fast -failfast";
/// Operands that are a runner's verbs, or that name all tests.
const WHOLE: &[&str] = &["run", "discover", "nextest", "", "...", "test", "tests", "spec"];

/// A call that has run tests.
pub(crate) struct Run {
    /// `None` if nothing shows how they have ended.
    pub(crate) result: Option<TestResult>,
    /// Without colours.
    pub(crate) output: String,
}

/// `None` if the call has run no tests, or has failed before it came to them.
pub(crate) fn of_call(
    event: &HookEvent,
    project: &Project,
    record: &Record,
    effects: &Effects,
    script: &Script,
) -> Option<Run> {
    let typed = event.call.command()?;
    let may_test = effects.checks || test_line::may_test(typed);
    if !may_test || effects.looks || record.background || !project.is_set_up() {
        return None;
    }
    let working = test_line::working(script);
    let runner = working.iter().rfind(|command| test_line::runs_tests(command));
    if runner.is_none() && effects.tests.is_none() && !is_configured(project, typed) {
        return None;
    }
    // A run that the user has stopped has no output, and no result.
    let output = anstream::adapter::strip_str(event.outcome.output.as_deref()?).to_string();
    // In `ruff check && pytest`, and behind a pipe, only the output tells what became of the tests.
    let decides = matches!(working[..], [only] if only.decides_status);
    let has_failed = match (event.outcome.failed, effects.tests.is_some() || decides) {
        (false, true) => false,
        (true, _) if decides && test_output::lacks_only_tests(&output) => {
            return Some(Run { result: None, output });
        }
        (true, _) if decides => true,
        _ if test_output::counts_failures(&output) => true,
        _ if test_output::counts_passes(&output) => false,
        (true, _) => return None,
        (false, _) => return Some(Run { result: None, output }),
    };
    let mut result = runner.map(|command| selection(command)).unwrap_or_default();
    let command = runner.or(working.last())?;
    let folder =
        command.cwd.literal().and_then(|cwd| Path::new(cwd).strip_prefix(&project.root).ok());
    result.run = TestRun {
        runner: text::excerpt(&command.program, 80),
        folder: text::clip(&spelling::for_shell(folder?), 200),
    };
    Some(Run { result: Some(ended(result, has_failed, &output)), output })
}

/// Adds to a run how it has ended.
pub(crate) fn ended(mut result: TestResult, has_failed: bool, output: &str) -> TestResult {
    result.passed = !has_failed;
    if has_failed {
        result.failing = test_output::failed_tests(output);
    }
    result.is_cut = has_failed && (result.is_cut || result.failing.len() > MAX_FAILING);
    result.failing.truncate(MAX_FAILING);
    result
}

fn is_configured(project: &Project, typed: &str) -> bool {
    let config = project.config();
    let tests = config.commands().filter(|(_, job, _)| job.eq_ignore_ascii_case("test"));
    tests.filter_map(|(.., line)| line).any(|line| !line.trim().is_empty() && typed.contains(line))
}

/// Which tests a runner's words choose.
fn selection(command: &Command) -> TestResult {
    // What follows `--` is for the runner behind a script, and is read like the rest.
    let words: Vec<_> = command.args.iter().filter(|word| *word != "--").cloned().collect();
    let valued = [NAME_FILTERS, OTHER_FILTERS, NARROWING_FLAGS, OTHER_VALUED].join(" ");
    let args = harnesskit_shell::Args::parse(&words, &valued);
    let mut operands: Vec<&str> = args.operands.iter().map(|word| word.as_str()).collect();
    if !toolchains::is_test_runner(&command.program)
        && let Some(verb) = operands.iter().position(|word| matches!(*word, "test" | "t"))
    {
        operands.drain(..=verb);
    }
    let bare = |operand: &'_ str| operand.trim_start_matches("./").trim_end_matches('/').to_owned();
    let only =
        operands.into_iter().map(bare).filter(|it| it != "." && !WHOLE.contains(&it.as_str()));

    let mut filters: Vec<String> = args.values(NAME_FILTERS).map(ToString::to_string).collect();
    // No test has such a name, so these include only what the same command did.
    let other_filters =
        if command.program == "cargo" { &format!("{OTHER_FILTERS} -p") } else { OTHER_FILTERS };
    filters.extend(args.values(other_filters).map(|value| format!("({value})")));
    let flags = NARROWING_FLAGS.split_whitespace().map(|flag| flag.trim_end_matches('!'));
    filters.extend(flags.filter(|flag| args.has(flag)).map(str::to_owned));
    let short = |word: String| text::excerpt(&word, 200);
    TestResult {
        only: only.take(MAX_WORDS).map(short).collect(),
        filters: filters.into_iter().take(MAX_WORDS).map(short).collect(),
        is_cut: args.has(STOPS_EARLY),
        ..TestResult::default()
    }
}

#[cfg(test)]
mod tests {
    use harnesskit_shell::Start;

    use super::*;

    fn chosen(line: &str) -> String {
        let script = harnesskit_shell::read(line, &Start::new("/app".into(), None, |_| None));
        let result = selection(test_line::working(&script).last().unwrap());
        [result.only, result.filters].concat().join(" ")
    }

    #[test]
    fn a_whole_suite_is_told_from_a_part() {
        for line in [
            "pytest -q --tb short -n 4 tests/",
            "python -m pytest -xvs",
            "python3 -m unittest discover -v",
            "python manage.py test",
            "npm run test -- --reporter dot",
            "npx vitest run",
            "go test ./... -count 1",
            "cargo test --workspace -- --nocapture",
            "node --test",
            "make test",
        ] {
            assert_eq!(chosen(line), "", "{line}");
        }
        for (line, part) in [
            ("pytest ./tests/test_a.py -k adds", "tests/test_a.py adds"),
            ("pytest --lf", "--lf"),
            ("pytest --deselect t.py::a", "(t.py::a)"),
            ("npm test -- -t cart", "cart"),
            ("cargo test -p shop cart", "cart (shop)"),
            ("go test -run TestA ./cart", "cart TestA"),
        ] {
            assert_eq!(chosen(line), part, "{line}");
        }
    }
}
