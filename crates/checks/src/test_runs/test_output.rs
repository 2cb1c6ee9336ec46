//! Reads what a test runner has printed.

use harnesskit_base::text;

use crate::after_edit::problem::MAX_LINES;

/// How the common runners start or end the line that names a failed test.
const FAILURE_STARTS: &[&str] = &[
    "FAILED ",
    "FAIL ",
    "FAIL: ",
    "ERROR ",
    "ERROR: ",
    "--- FAIL: ",
    "● ",
    "✖ ",
    "× ",
    "not ok ",
    "(fail) ",
    "rspec ./",
];
const FAILURE_ENDS: &[&str] = &[" FAILED", "<<< FAILURE!", "<<< ERROR!"];
/// Lines that look like those, and are headings or sums.
const HEADINGS: &[&str] = &[
    "FAILED (",
    "ERROR: usage",
    "ERROR: not found",
    "● Console",
    "● Test suite",
    "✖ failing tests",
    "BUILD FAILED",
    "> Task ",
];
/// What runners print that fail for want of tests.
const NO_TESTS: &[&str] = &["no test files found", "no tests found", "no tests ran"];
/// What a workspace's runner prints when it stops at the first package that fails.
const STOPS_EARLY: &[&str] =
    &["ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL", "run failed: command", "Running target test"];
/// What runners say of a failed run without a count in front.
const SUMS: &[&str] = &[
    "FAILED (",
    "--- FAIL",
    "test result: FAILED",
    "BUILD FAILURE",
    "BUILD FAILED",
    "error: could not compile",
    "during collection",
    "[build failed]",
];

/// What follows the mark, or comes before it, in a line that names a failed test.
fn failure_in(line: &str) -> Option<&str> {
    let rest = FAILURE_STARTS
        .iter()
        .find_map(|start| line.strip_prefix(start))
        .or_else(|| FAILURE_ENDS.iter().find_map(|end| line.strip_suffix(end)))?;
    if HEADINGS.iter().any(|heading| line.starts_with(heading)) { None } else { Some(rest) }
}

/// A test that the output names as failed.
pub struct FailedTest {
    pub(crate) name: String,
    /// Its file, module or package, where the output has that apart.
    pub(crate) home: Option<String>,
}

/// The mark of the lines that only repeat a failure. Jest marks the file with `FAIL` and the test
/// with `●`. Vitest marks the test with both `×` and `FAIL`.
fn redundant_mark(output: &str) -> Option<&'static str> {
    let names_tests_with = |mark: &str| {
        output
            .lines()
            .map(str::trim)
            .any(|line| line.starts_with(mark) && failure_in(line).is_some())
    };
    if names_tests_with("● ") {
        Some("FAIL ")
    } else if names_tests_with("FAIL ") {
        Some("× ")
    } else {
        None
    }
}

/// unittest has the module in brackets. `rest` is what follows the line's mark.
fn unittest_module<'a>(line: &str, rest: &'a str) -> Option<&'a str> {
    if !line.starts_with("FAIL: ") && !line.starts_with("ERROR: ") {
        return None;
    }
    let (_name, bracketed) = rest.split_once(" (")?;
    bracketed.split(')').next()
}

/// The tests that have failed, each once.
pub fn failed_tests(output: &str) -> Vec<FailedTest> {
    const MAX_TESTS: usize = 1000;
    let redundant = redundant_mark(output);
    let mut failed: Vec<FailedTest> = Vec::new();
    let mut file = None;
    for line in output.lines().map(str::trim) {
        if let Some(package) = line.strip_prefix("FAIL\t").and_then(|rest| rest.split('\t').next())
        {
            // Go names the package after its tests.
            for test in failed.iter_mut().filter(|test| test.home.is_none()) {
                test.home = Some(text::one_line(package, 200));
            }
        } else if let Some(rest) = line.strip_prefix("Running ")
            && rest.contains(".rs (")
        {
            file = rest.split(" (").next();
        } else if redundant.is_some_and(|mark| line.starts_with(mark)) {
            file = line.strip_prefix("FAIL ").and_then(|rest| rest.split_whitespace().next());
        } else if let Some(rest) = failure_in(line) {
            let name = text::one_line(name_in(line, rest), 200);
            if !name.is_empty()
                && failed.len() < MAX_TESTS
                && failed.iter().all(|old| old.name != name)
            {
                let home =
                    unittest_module(line, rest).or(file).map(|home| text::one_line(home, 200));
                failed.push(FailedTest { name, home });
            }
        }
    }
    failed
}

/// Whether the runner has found no test to run, whatever its exit code.
pub(crate) fn has_run_none(output: &str) -> bool {
    const SIGNS: &[&str] = &[
        "Ran 0 tests",
        "running 0 tests",
        "[no test files]",
        "[no tests to run]",
        "# tests 0",
        "ℹ tests 0",
        "0 examples,",
    ];
    /// What runners say when they are started in the wrong folder, or with wrong words.
    const MISUSE: &[&str] = &[
        "could not find `Cargo.toml`",
        "go.mod file not found",
        "does not contain main module",
        "Could not read package.json",
        "ERR_PNPM_NO_IMPORTER_MANIFEST_FOUND",
        "ERROR: file or directory not found",
        "error: unrecognized arguments",
        "No rule to make target 'test'",
    ];
    let is_sign = |line: &str| {
        SIGNS
            .iter()
            .any(|sign| line.starts_with(sign) || (sign.starts_with('[') && line.ends_with(sign)))
    };
    // After `Ran 0 tests`, unittest says `OK`.
    let others: Vec<&str> = output.lines().filter(|line| !is_sign(line) && *line != "OK").collect();
    let others = others.join("\n");
    let is_misused = MISUSE.iter().any(|sign| output.contains(sign));
    (lacks_only_tests(output) || is_misused || output.lines().any(is_sign))
        && !counts_passes(&others)
        && !counts_failures(&others)
}

/// Whether some tests were never started, since others could not be loaded or built.
pub(crate) fn is_interrupted(output: &str) -> bool {
    const SIGNS: &[&str] = &[
        "during collection",
        "stopping after",
        "KeyboardInterrupt",
        "[build failed]",
        "Test suite failed to run",
        "could not compile",
        "panic: ",
    ];
    stopped_early(output) || SIGNS.iter().any(|sign| output.contains(sign))
}

/// The name without the cause, the time or the number that stands beside it.
fn name_in<'a>(line: &str, rest: &'a str) -> &'a str {
    // A case of a table may have a dash in its name.
    if line.starts_with("FAILED ")
        && let Some(end) = rest.find("] - ")
    {
        return &rest[..=end];
    }
    let mut name = match rest.split_once(" - ") {
        Some((_, name)) if line.starts_with("not ok ") => name,
        Some((name, _)) if line.starts_with(['F', 'E']) && !name.contains(" > ") => name,
        _ => rest.strip_prefix("test ").and_then(|name| name.strip_suffix(" ...")).unwrap_or(rest),
    };
    for end in [" (", " [ ", "  Time elapsed"] {
        name = name.split(end).next().unwrap_or(name);
    }
    name.trim()
}

/// The runner's own sum, if that says that something has failed, as `2 failed` and `# fail 1` do.
pub fn failure_sum(output: &str) -> Option<&str> {
    output.lines().rfind(|line| is_failure_sum(line)).map(|line| line.trim_matches([' ', '=']))
}

fn is_failure_sum(line: &str) -> bool {
    let words: Vec<&str> = words_of(line, &[' ', ',', '|']).take(40).collect();
    SUMS.iter().any(|sum| line.contains(sum))
        || (0..words.len()).any(|at| starts_with_failure_count(&words[at..]))
}

fn starts_with_failure_count(words: &[&str]) -> bool {
    const FAILED: &[&str] = &["failed", "failing", "fail", "failure", "failures"];
    match words {
        // For pytest, a test whose fixture fails is an error.
        [count, "error" | "errors", "in", time, ..] => {
            is_positive(count) && time.ends_with('s') && time.contains('.')
        }
        ["#" | "ℹ", "fail", count] => is_positive(count),
        [count, word, ..] => is_positive(count) && FAILED.contains(word),
        _ => false,
    }
}

fn is_positive(word: &str) -> bool {
    word.parse::<u32>().is_ok_and(|count| count > 0)
}

fn words_of<'a>(line: &'a str, separators: &[char]) -> impl Iterator<Item = &'a str> {
    line.split(separators).filter(|word| !word.is_empty())
}

/// The number in front of one of these words, as in `2 skipped`, or behind it, as in `skipped=2`, in the
/// last line that has one.
pub(crate) fn count_of(output: &str, nouns: &[&str]) -> Option<u32> {
    let count = output.lines().rev().take(MAX_LINES).find_map(|line| count_in_line(line, nouns))?;
    (count > 0).then_some(count)
}

fn count_in_line(line: &str, nouns: &[&str]) -> Option<u32> {
    let words: Vec<&str> = words_of(line, &[' ', ',', ';', '|', '(', ')']).collect();
    let count_first = words.windows(2).map(|pair| (pair[1], pair[0]));
    let noun_first = words.iter().filter_map(|word| word.split_once('='));
    count_first
        .chain(noun_first)
        .filter(|(noun, _)| nouns.contains(noun))
        .filter_map(|(_, count)| count.parse().ok())
        .reduce(u32::saturating_add)
}

/// Whether the runner's own sum says that tests have failed.
pub fn counts_failures(output: &str) -> bool {
    failure_sum(output).is_some()
}

/// Whether the runner's own sum says that tests have passed, as `3 passed` and `# pass 3` do.
pub fn counts_passes(output: &str) -> bool {
    output.lines().any(is_pass_sum) && output.lines().all(|line| failure_in(line.trim()).is_none())
}

fn is_pass_sum(line: &str) -> bool {
    let words: Vec<&str> = words_of(line, &[' ', ',', '|', '\t']).collect();
    matches!(words[..], ["OK" | "PASS"] | ["ok", _, _] | ["BUILD", "SUCCESSFUL", ..])
        || line.starts_with("OK (")
        || words.windows(2).any(|pair| match pair {
            [count, "passed" | "passed;" | "passing" | "pass"] | ["pass", count] => {
                is_positive(count)
            }
            _ => false,
        })
}

/// Whether a run has failed for no other reason than that a package has no tests yet.
pub fn lacks_only_tests(output: &str) -> bool {
    let lines = || output.lines().map(str::trim);
    let empty_packages = lines()
        .filter(|line| NO_TESTS.iter().any(|sign| line.to_lowercase().contains(sign)))
        .count();
    // npm goes on after a package has failed, and names each that has.
    let failed_packages = lines()
        .filter(|line| {
            line.starts_with("npm error workspace") || line.starts_with("npm ERR!   in workspace")
        })
        .count();
    empty_packages > 0
        && failed_packages <= empty_packages
        && !counts_failures(output)
        && !lines().any(|line| failure_in(line).is_some() && !stopped_early(line))
}

/// Whether the runner of a workspace has left packages out after one failed.
pub fn stopped_early(output: &str) -> bool {
    STOPS_EARLY.iter().any(|sign| output.contains(sign))
}

/// The lines that name failed tests and their causes, and then the last few, which usually sum the run up.
pub fn excerpt(output: &str) -> Vec<String> {
    let lines = output.lines().map(str::trim).filter(|line| !line.is_empty());
    let (mut named, mut others): (Vec<&str>, Vec<&str>) =
        lines.partition(|line| failure_in(line).is_some());
    // npm's account of the script that failed would crowd out the script's own.
    if others.iter().any(|line| !line.starts_with('>') && !line.starts_with("npm ")) {
        others.retain(|line| !line.starts_with("npm error") && !line.starts_with("npm ERR!"));
    }
    named.truncate(MAX_LINES / 2);
    let room = if named.is_empty() { MAX_LINES - 2 } else { 6 };
    let tail = &others[others.len().saturating_sub(room)..];
    // The end of some runners' output is a quote of the code, and the cause stands above it.
    let max_causes = if named.is_empty() { 0 } else { 2 };
    let above = &others[..others.len() - tail.len()];
    let causes = above.iter().filter(|line| is_exception(line)).take(max_causes);
    named.iter().chain(causes).chain(tail).map(|line| text::one_line(line, 200)).collect()
}

/// Whether the line reads like `TypeError: …`.
fn is_exception(line: &str) -> bool {
    line.split_once(": ").is_some_and(|(name, _)| name.ends_with("Error") && !name.contains(' '))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runners_failures_are_named_and_counted() {
        for (output, names) in [
            (
                "FAILED t.py::test_a - assert 1 == 2\nERROR u.py::test_b\n== 1 failed, 1 error in 0.1s ==",
                "t.py::test_a|u.py::test_b",
            ),
            (
                "FAIL: test_a (shop.tests.Cart.test_a)\nERROR: test_b (shop.tests.Cart.test_b)\nFAILED (failures=1, errors=1)",
                "test_a|test_b",
            ),
            (
                "   × adds 3ms\n FAIL  a.test.ts > cart > adds\n Tests  1 failed | 2 passed (3)",
                "a.test.ts > cart > adds",
            ),
            (
                "FAIL src/a.test.js\n  ● cart › adds\n  ● Console\n  ● cart › adds\nTests: 1 failed, 1 total",
                "cart › adds",
            ),
            ("test cart::adds ... FAILED\ntest result: FAILED. 0 passed; 1 failed", "cart::adds"),
            ("--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s", "TestA"),
            ("not ok 1 - adds\n# pass 0\n# fail 1", "adds"),
        ] {
            let found: Vec<String> =
                failed_tests(output).into_iter().map(|test| test.name).collect();
            assert_eq!(found.join("|"), names);
            assert!(counts_failures(output), "{output}");
        }
        for output in [
            "test result: ok. 3 passed; 0 failed",
            "# pass 2\n# fail 0",
            "3 passed, 1 xfailed",
            "Found 2 errors in 1 file",
            "OK",
        ] {
            assert!(!counts_failures(output), "{output}");
        }
    }

    #[test]
    fn a_package_without_tests_excuses_no_other() {
        let none = "No test files found, exiting with code 1\nnpm error workspace a\n";
        assert!(lacks_only_tests(none) && lacks_only_tests(&none.repeat(2)));
        assert!(!lacks_only_tests(&format!("{none}boom\nnpm error workspace b")));
        assert!(!lacks_only_tests(&format!("{none} FAIL  b.test.js > adds")));
        assert!(!lacks_only_tests("boom"));
    }
}
