//! How well one line of output names the cause of a failure.

/// The most characters of an error line that are kept.
pub(super) const MAX_LINE: usize = 200;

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
/// How lines start that report a failed test or step, in lower case.
const FAILURE_MARKERS: &[&str] =
    &["● ", "--- fail", "failed ", "fail ", "not ok ", "[error]", "✖ ", "× "];

/// The kinds of line that tell of a failure, those that name its cause best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// pytest's `E   KeyError: 'sku'`.
    PytestException,
    /// Another of pytest's `E` lines, a panic, or a compiler's error with a code.
    Diagnostic,
    /// `KeyError: 'sku'`.
    Exception,
    /// A line with a label such as `error:` or `fatal:`.
    LabelledError,
    /// A line that starts with a place in the source, or with a linter's code.
    SourceLocation,
    /// A line that starts with one of the [`FAILURE_MARKERS`].
    FailureMarker,
    /// A line with one of the [`ERROR_PHRASES`].
    ErrorPhrase,
    MentionsError,
    MentionsFailure,
    /// One of the [`SUMMARY_LINES`].
    Summary,
}

impl Rank {
    /// Whether such a line is what a test or a compiler has found in the code.
    pub(super) fn is_finding(self) -> bool {
        self <= Self::Exception
    }
}

/// Whether the line only says that something has failed.
pub(super) fn is_summary(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    let tells_of_an_exit = ["exited", "exit code", "exit status", "command failed", "run failed"]
        .iter()
        .any(|phrase| lower.contains(phrase));
    tells_of_an_exit || matches!(rank(line), Some(Rank::MentionsFailure | Rank::Summary))
}

/// `None` if the line tells of no failure.
pub(super) fn rank(line: &str) -> Option<Rank> {
    let line = &line[..line.floor_char_boundary(2 * MAX_LINE)];
    let lower = line.to_ascii_lowercase();
    if is_context(&lower) {
        return None;
    }
    let starts = |all: &[&str]| all.iter().any(|start| lower.starts_with(start));
    let has = |all: &[&str]| all.iter().any(|phrase| lower.contains(phrase));
    let first = line.split_whitespace().next().unwrap_or_default();
    // make starts this one like its summaries, but it names the cause.
    if has(&["no rule to make"]) {
        Some(Rank::ErrorPhrase)
    } else if starts(SUMMARY_LINES) {
        has(&["error", "fail"]).then_some(Rank::Summary)
    } else if line.strip_prefix("E ").is_some_and(|rest| names_exception(rest.trim_start())) {
        Some(Rank::PytestException)
    } else if line.starts_with("E  ")
        || has(&["panicked at", "error[", "error ts"])
        || starts(&["panic:"])
    {
        Some(Rank::Diagnostic)
    } else if names_exception(line) {
        Some(Rank::Exception)
    } else if has(&["error:", "fatal:", "err_pnpm_", "] error ", "undefined reference"])
        || starts(&["expect("])
        || line.starts_with("e: ")
    {
        Some(Rank::LabelledError)
    } else if is_source_location(first.trim_start_matches("[ERROR]")) || is_lint_code(first) {
        Some(Rank::SourceLocation)
    } else if starts(FAILURE_MARKERS) {
        Some(Rank::FailureMarker)
    } else if has(ERROR_PHRASES) {
        Some(Rank::ErrorPhrase)
    } else if has(&["error", "err!"]) {
        Some(Rank::MentionsError)
    } else if has(&["fail"]) {
        Some(Rank::MentionsFailure)
    } else {
        None
    }
}

/// Whether a line in lower case only quotes source code, warns, or reports a success.
fn is_context(lower: &str) -> bool {
    // "password" starts like "pass".
    let starts_as_context =
        CONTEXT_LINES.iter().any(|start| lower.starts_with(start)) && !lower.contains("password");
    let is_excerpt =
        lower.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|');
    let passed = lower.ends_with("... ok") || lower.contains(" passed ") && !lower.contains("fail");
    let warns = lower.contains(": warning") || lower.contains(" warning ");
    starts_as_context || is_excerpt || passed || warns
}

/// As in `KeyError: 'sku'`, `Error [ERR_X]: …` or `java.lang.IllegalStateException`.
fn names_exception(line: &str) -> bool {
    let head = line.split([':', '[']).next().unwrap_or(line).trim_end();
    let name = match head.rsplit_once(' ') {
        None => head,
        // Java has `Exception in thread "main" NAME`.
        Some((_, last)) if line.starts_with("Exception in") => last,
        Some(_) => return false,
    };
    ["Error", "Exception", "DoesNotExist", "Interrupt"].iter().any(|end| name.ends_with(end))
        && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c))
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
