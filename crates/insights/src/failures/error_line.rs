//! Picks the one line of a failed command's output that says what went wrong.

use harnesskit_base::text;
use harnesskit_project::log::Effects;

use super::line_rank::{MAX_LINE, Rank, rank};
use super::{refused_option, shell_error};

/// Output with one of these is of a check that failed, whatever the exit code says.
const FAILURE_SIGNS: &[&str] = &[
    "--- FAIL",
    "FAILED (",
    "error: could not compile",
    "): error TS",
    "): error CS",
    "error[E",
    "ERR_PNPM_",
    "Missing script: ",
    "error: Script not found",
    "Could not locate executable",
    "No module named ",
    "rror: Cannot find module ",
];
/// Errors that read the same whatever the cause: how each ends, and how its cause starts below.
const VAGUE_ERRORS: &[(&str, &str)] =
    &[("mismatched types", "expected "), ("cannot find symbol", "symbol:")];
/// How far below such an error its cause is looked for.
const MAX_LINES_TO_CAUSE: usize = 12;
const ASSERTION_SIGNS: &[&str] = &["assert", "Assertion", "expect(", "_test.go:", "error: '"];
/// What test runners put before the name of a test that failed.
const FAILED_TEST_PREFIXES: &[&str] = &["FAILED ", "FAIL ", "FAIL: ", "--- FAIL: ", "● "];

/// A call that has ended.
pub struct EndedCall<'a> {
    /// Its shell line, if it has one.
    pub command: Option<&'a str>,
    /// What that line does.
    pub effects: &'a Effects,
    /// Whether the client counts it as failed.
    pub failed: bool,
    /// All that it has printed.
    pub output: &'a str,
}

/// What a call's output says went wrong.
#[derive(Debug, Default, PartialEq)]
pub struct CallError {
    /// The exit code, if the output names it.
    pub exit_code: Option<i32>,
    /// The error line.
    pub line: Option<String>,
}

/// The error of a call, whether it has failed or not. `root` is taken out of paths.
pub fn from_call(call: &EndedCall, root: &str) -> CallError {
    let EndedCall { command, effects, failed, output } = *call;
    let CallError { exit_code, line } = if failed {
        from_failure(effects, output, root)
    } else if effects.hides_status {
        CallError { exit_code: None, line: from_hidden_failure(output, root) }
    } else {
        CallError::default()
    };
    // A command that never ran explains what follows it, but not a check's own finding.
    let is_finding = effects.checks && line.as_deref().and_then(rank).is_some_and(Rank::is_finding);
    if !is_finding
        && let Some(command) = command
        && let Some(complaint) = complaint_about(command, output)
    {
        return CallError { exit_code, line: tidy(complaint, root).or(line) };
    }
    CallError { exit_code, line }
}

/// The line in which the shell or a program refuses to run a part of `command`.
fn complaint_about<'a>(command: &str, output: &'a str) -> Option<&'a str> {
    shell_error::find(command, output).or_else(|| refused_option::find(command, output))
}

/// The exit code in a failed call's output, and its error line with `root` taken out of paths.
/// The rest may be anything that the command printed, so it is never kept.
pub fn from_failure(effects: &Effects, output: &str, root: &str) -> CallError {
    let (first, rest) = output.trim_start().split_once('\n').unwrap_or((output, ""));
    let Some(code) = first.trim().strip_prefix("Exit code ") else {
        return CallError { exit_code: None, line: tidy(first, root) };
    };
    // What a read-only command prints is a file's content, unless a program's name starts it.
    let line = best_line(rest).filter(|line| starts_with_program_name(line) || !effects.looks);
    CallError { exit_code: code.parse().ok(), line: line.and_then(|line| tidy(&line, root)) }
}

/// As in `cat: a.txt: No such file or directory`.
fn starts_with_program_name(line: &str) -> bool {
    line.split(' ').next().is_some_and(|word| word.ends_with(':') && !word.starts_with(['<', '>']))
}

/// The error line of a command that hides its status, if its output says that the check failed.
pub fn from_hidden_failure(output: &str, root: &str) -> Option<String> {
    if !counts_failures(output) && !FAILURE_SIGNS.iter().any(|sign| output.contains(sign)) {
        return None;
    }
    tidy(&best_line(output)?, root)
}

/// As in `2 failed`, but not `0 failed`.
fn counts_failures(output: &str) -> bool {
    output.match_indices(" fail").any(|(at, _)| {
        let number = output[..at].rsplit(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        number.parse::<u32>().is_ok_and(|count| count > 0)
    })
}

fn tidy(line: &str, root: &str) -> Option<String> {
    Some(text::one_line(&line.replace(&format!("{root}/"), ""), MAX_LINE))
        .filter(|line| !line.is_empty())
}

/// The first line of the best rank, with what it needs from other lines to tell the cause.
fn best_line(output: &str) -> Option<String> {
    let plain = anstream::adapter::strip_str(output).to_string();
    let lines: Vec<&str> = plain.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    // In a chain of tracebacks, the last exception is the one that ended the program.
    let last_traceback = lines.iter().rposition(|line| line.starts_with("Traceback (most recent"));
    let ranked = lines.iter().enumerate().skip(last_traceback.unwrap_or(0));
    let (_, at) = ranked.filter_map(|(at, line)| Some((rank(line)?, at))).min()?;
    let line = lines[at].strip_prefix("E ").unwrap_or(lines[at]).trim();
    // These end where the cause begins.
    if (line.contains("panicked at") && line.ends_with(':')) || line.ends_with("Error:") {
        return Some(format!("{line} {}", lines.get(at + 1).unwrap_or(&"")));
    }
    if let Some(cause) = cause_of_vague_error(line, &lines[at + 1..]) {
        return Some(format!("{line}, {cause}"));
    }
    // Apart from their numbers, all failed assertions read alike. The test tells them apart.
    if ASSERTION_SIGNS.iter().any(|sign| line.contains(sign))
        && let Some(test) = failed_test(&lines)
    {
        return Some(format!("{} (in {test})", text::excerpt(line, MAX_LINE / 2)));
    }
    Some(line.to_owned())
}

fn cause_of_vague_error<'a>(line: &str, below: &[&'a str]) -> Option<&'a str> {
    let (_, start) = VAGUE_ERRORS.iter().find(|(end, _)| line.ends_with(end))?;
    below
        .iter()
        .take(MAX_LINES_TO_CAUSE)
        .filter(|label| !label.contains("because") && !label.contains("due to"))
        .find_map(|label| label.get(label.find(start)?..))
}

/// The name of the first test that the output reports as failed.
fn failed_test<'a>(lines: &[&'a str]) -> Option<&'a str> {
    // Jest names the file first, and the test further down.
    let jest_tests = lines.iter().filter(|line| line.starts_with('●') && rank(line).is_some());
    jest_tests.chain(lines).find_map(|line| failed_test_in(line))
}

fn failed_test_in(line: &str) -> Option<&str> {
    // The Test Anything Protocol has `not ok 1 - name`.
    if let Some(rest) = line.strip_prefix("not ok ") {
        return Some(rest.split_once(" - ")?.1);
    }
    let name = FAILED_TEST_PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix))?;
    // `FAILED (failures=1)` names no test.
    if name.starts_with('(') {
        return None;
    }
    Some(name.split(" - ").next()?.split(" (").next()?.trim())
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_cause_and_not_the_summary() {
        for (output, error_line) in [
            (
                "=== FAILURES ===\n>   assert total() == 2\nE   KeyError: 'sku'\nt.py:3: KeyError\nFAILED t.py::a",
                "KeyError: 'sku'",
            ),
            (
                "Traceback (most recent call last):\nKeyError: 1\nTraceback (most recent call last):\n  raise ValueError(x)\nValueError: no",
                "ValueError: no",
            ),
            (
                "warning: unused `error`\n3 | let error: u8;\n\x1b[31merror[E0308]\x1b[0m: mismatched types\nerror: could not compile `a`",
                "error[E0308]: mismatched types",
            ),
            (
                "test a ... FAILED\nthread 'a' panicked at src/a.rs:3:5:\nno cart\nerror: test failed",
                "thread 'a' panicked at src/a.rs:3:5: no cart",
            ),
            (
                "> tsc\n/app/a.ts(2,7): error TS2322: Type\nFound 1 error.",
                "a.ts(2,7): error TS2322: Type",
            ),
            (
                "# shop\n./main.go:5:2: undefined: x\nFAIL shop [build failed]",
                "./main.go:5:2: undefined: x",
            ),
            (
                "--- FAIL: TestA (0.00s)\n    a_test.go:9: got 1\nFAIL",
                "a_test.go:9: got 1 (in TestA)",
            ),
            (
                " FAIL  a.test.js > adds\nAssertionError: expected 1 to be 2\n Tests  1 failed",
                "AssertionError: expected 1 to be 2 (in a.test.js > adds)",
            ),
            (
                "  throw err;\nError: Cannot find module 'x'\n    at load (a.js:1:2)",
                "Error: Cannot find module 'x'",
            ),
            (
                "npm error code 1\nnpm error Missing script: \"a\"",
                "npm error Missing script: \"a\"",
            ),
            (
                "/app/a.js\n  1:7  error  'a' is unused  no-unused-vars\n✖ 1 problem",
                "1:7 error 'a' is unused no-unused-vars",
            ),
            ("F821 Undefined name `x`\n --> a.py:1:7\nFound 1 error.", "F821 Undefined name `x`"),
            (
                "[ERROR] COMPILATION ERROR :\n[ERROR] /app/A.java:[3,9] cannot find symbol",
                "[ERROR] A.java:[3,9] cannot find symbol",
            ),
            (
                "cc a.c\na.c:1:1: error: expected ';'\nmake: *** [all] Error 1",
                "a.c:1:1: error: expected ';'",
            ),
            (
                "E     File \"a.py\", line 1\nE       def f(:\nE   SyntaxError: invalid syntax",
                "SyntaxError: invalid syntax",
            ),
            (
                "E   assert 3 == 9\nFAILED t.py::test_a - assert 3 == 9",
                "assert 3 == 9 (in t.py::test_a)",
            ),
            (
                "a.c:(.text+0x5): undefined reference to `f'\ncollect2: error: ld returned 1 exit status",
                "a.c:(.text+0x5): undefined reference to `f'",
            ),
            (
                "error[E0308]: mismatched types\n  | --- expected `u8` because of return type\n  | ^ expected `u8`, found `&str`",
                "error[E0308]: mismatched types, expected `u8`, found `&str`",
            ),
            (
                "A.java:3: error: cannot find symbol\n  x = 1;\n  ^\n  symbol:   variable x",
                "A.java:3: error: cannot find symbol, symbol: variable x",
            ),
            (
                "FAIL src/a.test.js\n  ● cart › adds\n    expect(received).toBe(expected)",
                "expect(received).toBe(expected) (in cart › adds)",
            ),
            ("not ok 1 - adds\n  error: '1 == 2'", "error: '1 == 2' (in adds)"),
            ("sh: 1: vitest: not found", "sh: 1: vitest: not found"),
        ] {
            let found =
                super::from_failure(&Default::default(), &format!("Exit code 2\n{output}"), "/app");
            assert_eq!(
                found,
                super::CallError { exit_code: Some(2), line: Some(error_line.to_owned()) }
            );
        }
    }
}
