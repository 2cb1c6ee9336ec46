//! How a linter or type checker is run after an edit.

/// The command that checks an edit, and what to make of its output.
pub struct EditCheck {
    /// The files that it can check, by extension in lower case.
    pub extensions: &'static [&'static str],
    /// The program and its arguments, none of which may change a file. `{file}` stands for the
    /// edited files, and `{projects}` for tsc's `-b` where the package needs it.
    pub command: &'static str,
    /// How much one run checks.
    pub scope: CheckScope,
    /// How it prints its errors.
    pub format: OutputFormat,
    /// Messages that start like this are left to the linter.
    pub leaves_to_lint: Option<&'static str>,
    /// Messages that start like this are left to the type check, if that is switched on.
    pub leaves_to_typecheck: Option<&'static str>,
    /// The exit codes of a run that has gone through. Any other is a crash or a fault in its set-up.
    pub exit_codes: &'static [i32],
    /// A syntax error in any file keeps it from checking the others.
    pub stops_at_syntax_error: bool,
    /// How its errors about its own set-up start, where it reports them as it does those in code.
    pub setup_errors: &'static [&'static str],
    /// How it starts a line that says that it could not use its config.
    pub unread_config: &'static [&'static str],
    /// What it prints, while it fails, when its config leaves the file out.
    pub ignored_file: Option<&'static str>,
}

impl EditCheck {
    /// A check that reports all of its messages.
    pub(super) const fn new(
        extensions: &'static [&'static str],
        command: &'static str,
        scope: CheckScope,
        format: OutputFormat,
    ) -> Self {
        Self {
            extensions,
            command,
            scope,
            format,
            leaves_to_lint: None,
            leaves_to_typecheck: None,
            exit_codes: &[0, 1],
            stops_at_syntax_error: false,
            setup_errors: &[],
            unread_config: &[],
            ignored_file: None,
        }
    }
}

/// How much one run of a checker looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckScope {
    /// One file, given on standard input, so that the text before an edit can be checked too.
    Text,
    /// One file on disk.
    File,
    /// A package. If the command has a `{file}`, only the edited files and those that import them.
    Package,
}

/// How a checker prints its errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFormat {
    /// `file:line:column: message`, and tsc's and pyright's spellings of it.
    Lines,
    /// ESLint's `--format json`.
    EslintJson,
    /// Ruff's `--output-format json`.
    RuffJson,
    /// GitHub Actions' `::error file=…,line=…::message`.
    GithubAnnotations,
    /// svelte-check's `time ERROR "file" line:column "message"`.
    SvelteMachine,
}
