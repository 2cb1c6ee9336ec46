//! The result of reading a line: a flat list of simple commands.

use std::fmt;

use crate::{Args, Gap, Word};

/// Every simple command that a text could run, in order.
#[derive(Debug, Default)]
pub struct Script {
    /// A wrapper comes before the command that it runs, and a substitution before its user.
    pub commands: Vec<Command>,
    /// Why some of the text could not be read. `commands` is then incomplete.
    pub gap: Option<Gap>,
}

impl From<Command> for Script {
    fn from(command: Command) -> Self {
        Self { commands: vec![command], gap: None }
    }
}

/// How an earlier command has to end for a later one to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    /// The earlier command's index in the script.
    pub test: usize,
    /// It has to succeed, as left of `&&`. Otherwise it has to fail.
    pub needs_success: bool,
}

impl Condition {
    /// The condition of the other branch.
    pub(crate) fn negated(self) -> Self {
        Self { needs_success: !self.needs_success, ..self }
    }
}

/// Where a command's paths lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// This machine.
    #[default]
    Local,
    /// Another machine or a running container.
    Remote,
    /// A container made for this one command.
    Throwaway,
}

/// Output sent to a file.
#[derive(Clone, Debug)]
pub struct Redirect {
    /// The file, as the line names it.
    pub target: Word,
    /// Whether the file keeps what it held, as with `>>`.
    pub append: bool,
    /// What is written, where it is the command's standard output.
    pub text: Option<Word>,
}

/// A file on disk that a command runs. This crate never opens it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptFile {
    /// The file, as the command names it.
    pub path: Word,
    /// How it is started.
    pub run_as: RunAs,
}

/// How a file is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunAs {
    /// By its name, so that its first line decides.
    Program,
    /// As the argument of a shell, as in `bash build.sh`.
    Shell,
    /// By `source`, in the shell itself.
    Sourced,
    /// By the interpreter of another language.
    Code,
}

/// Where a command is written. It is only tracked when there is a caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SourceLine {
    /// The index among the caller's sourced files, or `None` for the text that was read.
    pub sourced: Option<usize>,
    /// From 1.
    pub line: usize,
}

/// One program with its arguments. A wrapper and the command that it runs are one each.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// The program's file name in lower case, without a folder or `.exe`.
    pub program: String,
    /// The words after the program, expanded.
    pub args: Vec<Word>,
    /// Variables that the line puts into its environment.
    pub env: Vec<(String, Word)>,
    /// The files that its output is sent to. In `env make > log` they are the wrapper's.
    pub redirects: Vec<Redirect>,
    /// What is piped into it. `< file` reads as `cat file |`.
    pub stdin: Option<Word>,
    /// For an interpreter, the code that it runs.
    pub code: Option<Word>,
    /// The folder that it runs in.
    pub cwd: Word,
    /// Where it would run if the last `cd` failed, when the line does not stop for that.
    pub cwd_if_cd_failed: Option<Word>,
    /// The machine or container that it runs in.
    pub place: Place,
    /// Whether its output ends up on the screen, and so with the model.
    pub shown: bool,
    /// The nearest command that has run whenever this one does, by its index in the script.
    pub follows: Option<usize>,
    /// The test that decides whether this command runs.
    pub condition: Option<Condition>,
    /// Whether the whole line can only exit with 0 if this command ran and exited with 0.
    ///
    /// It holds for `b` and `c` in `a; b && c`, and for both `timeout` and `a` in `timeout 9 a`.
    /// Where that cannot be told, as in a branch, a loop or a substitution, it is false.
    pub decides_status: bool,
    /// Whether it stands left of a pipe, which may hide its status. So does what it runs.
    pub piped: bool,
    /// Whether it is named by a path outside the system's folders, as `./test` is.
    pub is_local_file: bool,
    /// What the user wrote, if it stands for a command of another shell, as `rm` for `Remove-Item`.
    pub typed: Option<String>,
    /// The statement that it stands for, if that is written in another language, such as Python.
    pub in_code: Option<String>,
    /// The file on disk that it runs with `args`, unless the line itself has written that.
    pub script: Option<ScriptFile>,
    /// The index of the wrapper, interpreter or function that runs it.
    pub run_by: Option<usize>,
    /// Where it is written.
    pub origin: SourceLine,
    /// Whether the shell that runs it is zsh.
    pub(crate) is_in_zsh: bool,
}

impl Command {
    /// The arguments as options and operands; see [`Args::parse`].
    pub fn options(&self, valued: &str) -> Args<'_> {
        Args::parse(&self.args, valued)
    }

    /// The value that the line gives this environment variable.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(typed) = &self.typed {
            return Word::new(typed).fmt(f);
        }
        Word::new(&self.program).fmt(f)?;
        for word in &self.args {
            if word.text.is_empty() || word.text.contains(char::is_whitespace) {
                write!(f, " '{word}'")?;
            } else {
                write!(f, " {word}")?;
            }
        }
        for redirect in &self.redirects {
            let operator = if redirect.append { ">>" } else { ">" };
            write!(f, " {operator} {}", redirect.target)?;
        }
        Ok(())
    }
}
