//! Tells a run of the tests from other commands.

mod selection;

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_project::log::TestRun;
use harnesskit_project::toolchains;
use harnesskit_shell::{Command, Start};
pub use selection::test_selection;

use crate::command_pattern;

/// With one of these, no test runs.
const IDLE_OPTIONS: &[&str] = &[
    "--collect-only",
    "--co",
    "list",
    "--no-run",
    "--list",
    "--listTests",
    "--version",
    "-list",
    "--setup-only",
    "--fixtures",
];

/// Whether the command is a test runner's, and runs tests.
pub fn runs_tests(command: &Command) -> bool {
    let by_subcommand = |pattern: &str| command_pattern::fits(pattern, command);
    let is_runner = toolchains::is_test_runner(&command.program)
        || toolchains::test_patterns(&command.program).any(by_subcommand);
    is_runner && !is_idle(command)
}

fn is_idle(command: &Command) -> bool {
    command_pattern::is_rehearsal(command)
        || command.args.iter().any(|word| IDLE_OPTIONS.contains(&word.as_str()))
}

/// The last command that `is_runner` accepts, if the line cannot succeed without it.
pub(super) fn deciding(
    commands: &[Command],
    root: &Path,
    is_runner: impl Fn(&Command) -> bool,
) -> Option<TestRun> {
    // Tests prove nothing about a file that the line goes on to edit.
    let edits = |command: &Command| command.program == "sed" && command.options("-i?").has("-i");
    let mut last = commands.iter().rev().take_while(|command| !edits(command));
    let run = last.find(|command| command.decides_status && is_runner(command))?;
    let folder = run.cwd.literal().and_then(|cwd| Path::new(cwd).strip_prefix(root).ok());
    let folder = spelling::for_shell(folder.unwrap_or(Path::new("")));
    Some(TestRun { runner: run.program.clone(), folder })
}

/// Reads a line that ran in `folder` of a project whose root is taken to be `/`.
pub(super) fn read_logged(line: &str, folder: &str) -> harnesskit_shell::Script {
    harnesskit_shell::read(line, &Start::new(format!("/{folder}"), Some("/".into()), |_| None))
}

/// The project's own test commands, which may be ones that no table knows.
pub struct OwnCommands(Vec<Command>);

impl OwnCommands {
    /// Of each line, the last command counts.
    pub fn read(lines: &[String], start: &Start) -> Self {
        let last = |line: &String| harnesskit_shell::read(line, start).commands.pop();
        Self(lines.iter().filter_map(last).collect())
    }

    /// Whether `command` is one of them, perhaps with more arguments.
    pub fn include(&self, command: &Command) -> bool {
        let is_same =
            |own: &Command| own.program == command.program && command.args.starts_with(&own.args);
        self.0.iter().any(is_same) && !is_idle(command)
    }

    /// The one that has passed if a logged line has succeeded.
    pub fn run_by(&self, line: &str, folder: &str) -> Option<TestRun> {
        deciding(&read_logged(line, folder).commands, Path::new("/"), |command| {
            self.include(command)
        })
    }
}
