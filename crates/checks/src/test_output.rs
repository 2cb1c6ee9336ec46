//! Reads what a test runner has printed.

use harnesskit_base::text;

use crate::problem::MAX_LINES;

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
    let by_start = || FAILURE_STARTS.iter().find_map(|start| line.strip_prefix(start));
    let by_end = || FAILURE_ENDS.iter().find_map(|end| line.strip_suffix(end));
    by_start().or_else(by_end).filter(|_| !HEADINGS.iter().any(|heading| line.starts_with(heading)))
}

/// The names of the tests that have failed, each once, and each with its file, module or package
/// where the output has that apart.
pub(crate) fn failed_tests(output: &str) -> Vec<(String, Option<String>)> {
    let lines = || output.lines().map(str::trim);
    // Jest marks the file with `FAIL` and the test with `●`. Vitest marks the test with both `×` and `FAIL`.
    let only = ["● ", "FAIL "]
        .into_iter()
        .find(|mark| lines().any(|line| line.starts_with(mark) && failure_in(line).is_some()));
    let is_superseded = |line: &str| match only {
        Some("● ") => line.starts_with("FAIL "),
        Some(_) => line.starts_with("× "),
        None => false,
    };
    let mut failed: Vec<(String, Option<String>)> = Vec::new();
    let mut file = None;
    for line in lines() {
        if let Some(package) = line.strip_prefix("FAIL\t").and_then(|it| it.split('\t').next()) {
            // Go names the package after its tests.
            for (_, home) in failed.iter_mut().filter(|(_, home)| home.is_none()) {
                *home = Some(text::one_line(package, 200));
            }
        } else if let Some(rest) = line.strip_prefix("Running ").filter(|it| it.contains(".rs (")) {
            file = rest.split(" (").next();
        } else if is_superseded(line) {
            file = line.strip_prefix("FAIL ").and_then(|rest| rest.split_whitespace().next());
        } else if let Some(rest) = failure_in(line) {
            let name = text::one_line(name_in(line, rest), 200);
            // unittest has the module in brackets.
            let module = rest.split_once(" (").and_then(|(_, it)| it.split(')').next());
            let home = module
                .filter(|_| line.starts_with("FAIL: ") || line.starts_with("ERROR: "))
                .or(file);
            if !name.is_empty() && failed.len() < 1000 && failed.iter().all(|(old, _)| *old != name)
            {
                failed.push((name, home.map(|home| text::one_line(home, 200))));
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
    const LOST: &[&str] = &[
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
    let is_lost = LOST.iter().any(|sign| output.contains(sign));
    (lacks_only_tests(output) || is_lost || output.lines().any(is_sign))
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
    if let Some(end) = rest.find("] - ").filter(|_| line.starts_with("FAILED ")) {
        return &rest[..=end];
    }
    let rest = match rest.split_once(" - ") {
        Some((_, name)) if line.starts_with("not ok ") => name,
        Some((name, _)) if line.starts_with(['F', 'E']) && !name.contains(" > ") => name,
        _ => rest.strip_prefix("test ").and_then(|name| name.strip_suffix(" ...")).unwrap_or(rest),
    };
    [" (", " [ ", "  Time elapsed"]
        .iter()
        .fold(rest, |name, end| name.split(end).next().unwrap_or(name))
        .trim()
}

/// The runner's own sum, if that says that something has failed, as `2 failed` and `# fail 1` do.
pub fn failure_sum(output: &str) -> Option<&str> {
    const FAILED: &[&str] = &["failed", "failing", "fail", "failure", "failures"];
    let is_count = |word: &str| word.parse::<u32>().is_ok_and(|count| count > 0);
    let is_sum = |line: &&str| {
        let words: Vec<&str> =
            line.split([' ', ',', '|']).filter(|word| !word.is_empty()).take(40).collect();
        let counts = |at: usize| match words[at..] {
            // For pytest, a test whose fixture fails is an error.
            [count, "error" | "errors", "in", time, ..] => {
                is_count(count) && time.ends_with('s') && time.contains('.')
            }
            ["#" | "ℹ", "fail", count] => is_count(count),
            [count, word, ..] => is_count(count) && FAILED.contains(&word),
            _ => false,
        };
        SUMS.iter().any(|sum| line.contains(sum)) || (0..words.len()).any(counts)
    };
    output.lines().rfind(is_sum).map(|line| line.trim_matches([' ', '=']))
}

/// The number in front of one of these words, as in `2 skipped`, or behind it, as in `skipped=2`, in the
/// last line that has one.
pub(crate) fn count_of(output: &str, nouns: &[&str]) -> Option<u32> {
    let in_line = |line: &str| {
        let words: Vec<&str> =
            line.split([' ', ',', ';', '|', '(', ')']).filter(|it| !it.is_empty()).collect();
        let before = words.windows(2).filter(|it| nouns.contains(&it[1])).map(|it| it[0]);
        let behind =
            words.iter().filter_map(|it| it.split_once('=')).filter(|it| nouns.contains(&it.0));
        let counts =
            before.chain(behind.map(|it| it.1)).filter_map(|count| count.parse::<u32>().ok());
        counts.reduce(u32::saturating_add)
    };
    output.lines().rev().take(MAX_LINES).find_map(in_line).filter(|count| *count > 0)
}

/// Whether the runner's own sum says that tests have failed.
pub fn counts_failures(output: &str) -> bool {
    failure_sum(output).is_some()
}

/// Whether the runner's own sum says that tests have passed, as `3 passed` and `# pass 3` do.
pub fn counts_passes(output: &str) -> bool {
    let is_sum = |line: &str| {
        let words: Vec<&str> =
            line.split([' ', ',', '|', '\t']).filter(|it| !it.is_empty()).collect();
        let counts = |pair: &[&str]| match pair {
            [count, "passed" | "passed;" | "passing" | "pass"] | ["pass", count] => {
                count.parse::<u32>().is_ok_and(|count| count > 0)
            }
            _ => false,
        };
        matches!(words[..], ["OK" | "PASS"] | ["ok", _, _] | ["BUILD", "SUCCESSFUL", ..])
            || line.starts_with("OK (")
            || words.windows(2).any(counts)
    };
    output.lines().any(is_sum) && output.lines().all(|line| failure_in(line.trim()).is_none())
}

/// Whether a run has failed for no other reason than that a package has no tests yet.
pub fn lacks_only_tests(output: &str) -> bool {
    let lines = |is_wanted: &dyn Fn(&str) -> bool| {
        output.lines().map(str::trim).filter(|line| is_wanted(line)).count()
    };
    let empty = lines(&|line| NO_TESTS.iter().any(|sign| line.to_lowercase().contains(sign)));
    // npm goes on after a package has failed, and names each that has.
    let failed_packages = lines(&|line| {
        line.starts_with("npm error workspace") || line.starts_with("npm ERR!   in workspace")
    });
    let is_own_failure = |line: &str| {
        failure_in(line).is_some() && !STOPS_EARLY.iter().any(|sign| line.contains(sign))
    };
    empty > 0 && failed_packages <= empty && !counts_failures(output) && lines(&is_own_failure) == 0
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
    let is_cause = |line: &&&str| {
        line.split_once(": ")
            .is_some_and(|(name, _)| name.ends_with("Error") && !name.contains(' '))
    };
    let causes = others[..others.len() - tail.len()]
        .iter()
        .filter(is_cause)
        .take(if named.is_empty() { 0 } else { 2 });
    named.iter().chain(causes).chain(tail).map(|line| text::one_line(line, 200)).collect()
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
            let found: Vec<String> = failed_tests(output).into_iter().map(|it| it.0).collect();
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
