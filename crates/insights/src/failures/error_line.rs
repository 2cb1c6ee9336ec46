//! Picks the one line of a failed command's output that says what went wrong.

use harnesskit_base::text;
use harnesskit_project::log::Effects;

use super::{refused_option, shell_error};

const MAX_LINE: usize = 200;

/// Lines that only say that something above went wrong, by how they start.
const SUMMARY_LINES: &[&str] = &[
    "error: could not compile",
    "error: aborting",
    "error: test failed",
    "error: recipe",
    "error: script",
    "error: process completed",
    "error: command failed",
    "error command failed",
    "error: failed to push",
    "error: process didn't exit",
    "npm error code",
    "npm err! code",
    "npm error a complete",
    "npm err! a complete",
    "npm error lifecycle",
    "npm error command",
    "npm error path",
    "npm error workspace",
    "npm error location",
    "npm error errno",
    "npm error syscall",
    "elifecycle",
    "collect2:",
    "clang: error: linker",
    "error: linking with",
    "● console",
    "● test suite failed",
    "make:",
    "make[",
    "[error] compilation error",
    "[error] failed to execute goal",
    "[error] failures",
    "[error] errors",
    "[error] tests run",
    "failure: build failed",
    "build failed",
    "test result:",
    "failures:",
    "tests:",
    "test suites:",
    "test files",
    "found ",
    "===",
    "___",
    "⎯",
    "!!!",
];
/// Lines that quote source code or only warn.
const CONTEXT_LINES: &[&str] = &[
    "raise ",
    "except ",
    "throw ",
    "catch ",
    "assert ",
    "with ",
    "return ",
    "def ",
    "class ",
    "from ",
    "import ",
    "at ",
    "file \"",
    "warn",
    "[warn",
    "npm warn",
    "note:",
    "help:",
    "hint:",
    "usage:",
    "error: usage:",
    ">",
    "|",
    "ok ",
    "✓",
    "pass",
];
/// Phrases of an error message that does not call itself one.
const ERROR_PHRASES: &[&str] = &[
    "not found",
    "no such",
    "denied",
    "cannot ",
    "can't ",
    "could not ",
    "couldn't ",
    "unable to ",
    "timed out",
    "refused",
    "no module named",
    "missing script",
    "already in use",
    "undefined",
    "not recognized",
    "unrecognized ",
    "are ignored by",
    " is not a ",
    "invalid ",
    "unknown ",
    "illegal option",
    "bad option",
    "but not defined",
    "segmentation fault",
    "killed",
    "no test",
    "[rejected]",
];

/// The exit code and the error line of a call that ran `command`, whether it `failed` or not.
pub fn from_call(
    (command, effects): (Option<&str>, &Effects),
    failed: bool,
    output: &str,
    root: &str,
) -> (Option<i32>, Option<String>) {
    let (exit_code, line) = match failed {
        true => from_failure(effects, output, root),
        false => (None, effects.hides_status.then(|| from_hidden_failure(output, root)).flatten()),
    };
    // A command that never ran explains what follows it, but not a check's own finding.
    let is_finding = effects.checks && line.as_deref().and_then(rank).is_some_and(|rank| rank <= 2);
    let complaint = command.and_then(|command| {
        shell_error::find(command, output).or_else(|| refused_option::find(command, output))
    });
    (exit_code, complaint.filter(|_| !is_finding).and_then(|line| tidy(line, root)).or(line))
}

/// The exit code in a failed call's output, and its error line with `root` taken out of paths.
/// The rest may be anything that the command printed, so it is never kept.
pub fn from_failure(effects: &Effects, output: &str, root: &str) -> (Option<i32>, Option<String>) {
    let (first, rest) = output.trim_start().split_once('\n').unwrap_or((output, ""));
    let Some(code) = first.trim().strip_prefix("Exit code ") else {
        return (None, tidy(first, root));
    };
    // What a read-only command prints is a file's content, unless a program's name starts it.
    let is_message = |line: &String| {
        line.split(' ')
            .next()
            .is_some_and(|word| word.ends_with(':') && !word.starts_with(['<', '>']))
    };
    let line = best_line(rest).filter(|line| is_message(line) || !effects.looks);
    (code.parse().ok(), line.and_then(|line| tidy(&line, root)))
}

/// The error line of a command that hides its status, if its output says that the check failed.
pub fn from_hidden_failure(output: &str, root: &str) -> Option<String> {
    let counts_failures = output.match_indices(" fail").any(|(at, _)| {
        let number = output[..at].rsplit(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        number.parse::<u32>().is_ok_and(|count| count > 0)
    });
    let signs = [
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
    (counts_failures || signs.iter().any(|sign| output.contains(sign)))
        .then(|| tidy(&best_line(output)?, root))?
}

/// Whether the line only says that something has failed.
pub(super) fn is_summary(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    let tells_of_an_exit = ["exited", "exit code", "exit status", "command failed", "run failed"]
        .iter()
        .any(|phrase| lower.contains(phrase));
    tells_of_an_exit || rank(line).is_some_and(|rank| rank >= 8)
}

fn tidy(line: &str, root: &str) -> Option<String> {
    Some(text::one_line(&line.replace(&format!("{root}/"), ""), MAX_LINE))
        .filter(|line| !line.is_empty())
}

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
    // These read the same whatever the cause, which a line below names.
    let vague = [("mismatched types", "expected "), ("cannot find symbol", "symbol:")];
    if let Some((_, start)) = vague.iter().find(|(end, _)| line.ends_with(end)) {
        let below = lines[at + 1..].iter().take(12);
        let mut labels =
            below.filter(|label| !label.contains("because") && !label.contains("due to"));
        if let Some(cause) = labels.find_map(|label| label.get(label.find(start)?..)) {
            return Some(format!("{line}, {cause}"));
        }
    }
    // Apart from their numbers, all failed assertions read alike. The test tells them apart.
    let is_assertion = ["assert", "Assertion", "expect(", "_test.go:", "error: '"]
        .iter()
        .any(|sign| line.contains(sign));
    let test = |line: &&str| {
        let name = ["FAILED ", "FAIL ", "FAIL: ", "--- FAIL: ", "● "]
            .iter()
            .find_map(|prefix| line.strip_prefix(prefix))
            .filter(|name| !name.starts_with('('))?;
        Some(format!(" (in {})", name.split(" - ").next()?.split(" (").next()?.trim()))
    };
    let tap =
        |line: &&str| Some(format!(" (in {})", line.strip_prefix("not ok ")?.split_once(" - ")?.1));
    // Jest names the file first, and the test further down.
    let named = lines.iter().filter(|line| line.starts_with('●') && rank(line).is_some());
    let test = named
        .chain(&lines)
        .find_map(|line| test(line).or_else(|| tap(line)))
        .filter(|_| is_assertion);
    Some(test.map_or(line.to_owned(), |test| text::excerpt(line, MAX_LINE / 2) + &test))
}

/// How well a line names the cause: lower is better, and `None` is not at all.
fn rank(line: &str) -> Option<u8> {
    let line = &line[..line.floor_char_boundary(2 * MAX_LINE)];
    let lower = line.to_ascii_lowercase();
    let starts = |all: &[&str]| all.iter().any(|start| lower.starts_with(start));
    let has = |all: &[&str]| all.iter().any(|phrase| lower.contains(phrase));
    let is_excerpt =
        lower.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    let passed = lower.ends_with("... ok") || lower.contains(" passed ") && !lower.contains("fail");
    if starts(CONTEXT_LINES) && !has(&["password"])
        || is_excerpt
        || passed
        || has(&[": warning", " warning "])
    {
        return None;
    }
    let first = line.split_whitespace().next().unwrap_or_default();
    Some(match () {
        _ if has(&["no rule to make"]) => 6,
        _ if starts(SUMMARY_LINES) => return has(&["error", "fail"]).then_some(9),
        _ if line.strip_prefix("E ").is_some_and(|rest| names_exception(rest.trim_start())) => 0,
        _ if line.starts_with("E  ")
            || has(&["panicked at", "error[", "error ts"])
            || starts(&["panic:"]) =>
        {
            1
        }
        _ if names_exception(line) => 2,
        _ if has(&["error:", "fatal:", "err_pnpm_", "] error ", "undefined reference"])
            || starts(&["expect("])
            || line.starts_with("e: ") =>
        {
            3
        }
        _ if is_source_location(first.trim_start_matches("[ERROR]")) || is_lint_code(first) => 4,
        _ if starts(&["● ", "--- fail", "failed ", "fail ", "not ok ", "[error]", "✖ ", "× "]) => {
            5
        }
        _ if has(ERROR_PHRASES) => 6,
        _ if has(&["error", "err!"]) => 7,
        _ if has(&["fail"]) => 8,
        _ => return None,
    })
}

/// As in `KeyError: 'sku'`, `Error [ERR_X]: …` or `java.lang.IllegalStateException`.
fn names_exception(line: &str) -> bool {
    let name = line.split([':', '[']).next().unwrap_or_default();
    let name = name
        .trim_end()
        .rsplit(' ')
        .next()
        .filter(|last| line.starts_with("Exception in") || last.len() == name.trim_end().len());
    name.is_some_and(|name| {
        ["Error", "Exception", "DoesNotExist", "Interrupt"].iter().any(|end| name.ends_with(end))
            && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c))
    })
}

/// As in `main.go:12:3:`, or ESLint's bare `12:3`.
fn is_source_location(word: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
    match word.split(':').collect::<Vec<_>>()[..] {
        [line, column] => is_number(line) && is_number(column),
        [file, line, .., ""] => file.contains('.') && is_number(line),
        _ => false,
    }
}

/// As in `F401` or `SC2086`.
fn is_lint_code(word: &str) -> bool {
    let digits = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    (3..=4).contains(&digits.len())
        && digits.len() < word.len()
        && digits.bytes().all(|b| b.is_ascii_digit())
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
            assert_eq!(found, (Some(2), Some(error_line.to_owned())));
        }
    }
}
