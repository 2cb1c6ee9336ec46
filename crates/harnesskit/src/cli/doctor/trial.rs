//! Runs one of our handlers as Claude Code would.

use std::fmt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use harnesskit_audit::hook_file;
use harnesskit_base::files::{self, FileError};
use harnesskit_base::process;
use harnesskit_hook::clients::claude::settings::{self, Handler};
use harnesskit_project::{Project, trust};
use serde_json::{Value, json};

use crate::setup::binaries;

const LIMIT: Duration = Duration::from_secs(10);
/// The exit code with which a hook blocks a call.
const BLOCKED: i32 = 2;

/// Why a handler does not work.
pub(super) enum Fault {
    /// It was registered with `--no-shell`, by a path that is not this user's.
    OtherHome,
    Missing {
        file: String,
    },
    NotExecutable {
        file: String,
    },
    /// The trial itself could not be set up.
    Unprepared(anyhow::Error),
    NotRun(std::io::Error),
    FailsOnSample {
        event: String,
        output: String,
    },
    WrongAnswer,
}

impl Fault {
    /// `None` where setting up again mends it.
    pub(super) fn own_fix(&self) -> Option<&'static str> {
        match self {
            Self::OtherHome => Some(
                "Run `harnesskit init --scope local` or `--scope user`, whichever you gave with `--no-shell`.",
            ),
            _ => None,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OtherHome => write!(f, "it is registered under another home folder"),
            Self::Missing { file } => write!(f, "{file} is missing"),
            Self::NotExecutable { file } => write!(f, "{file} is not executable"),
            Self::Unprepared(error) => write!(f, "{error}"),
            Self::NotRun(error) => write!(f, "it could not be run: {error}"),
            Self::FailsOnSample { event, output } => {
                write!(f, "it fails on a harmless {event} event: {output}")
            }
            Self::WrongAnswer => {
                write!(f, "the registered command does not answer as HarnessKit does")
            }
        }
    }
}

struct Answer {
    code: Option<i32>,
    /// Both streams.
    output: String,
}

/// Sends the handler a sample event from a scratch folder, so that the project's log stays clean.
pub(super) fn run(
    project: &Project,
    handler: &Handler,
    binary: &str,
    scratch: &Path,
) -> Result<(), Fault> {
    if handler.our_binary().is_some() {
        ensure_installed(project, handler, binary)?;
    }
    make_project(scratch).map_err(|error| Fault::Unprepared(error.into()))?;
    let sample = json!({
        "hook_event_name": handler.event,
        "session_id": "doctor",
        "cwd": scratch,
        "tool_name": "Bash",
        "tool_input": {"command": "true"},
    });
    let Answer { code, output } = send(project, handler, scratch, &sample.to_string())?;
    if code != Some(0) || output.contains("did not finish") {
        return Err(Fault::FailsOnSample { event: handler.event.to_owned(), output });
    }
    // Each of our hooks owns up to input that it cannot read, and the guard blocks it.
    let Answer { code, output } = send(project, handler, scratch, "{")?;
    if !output.contains("HarnessKit") || (binary == "guardrails" && code != Some(BLOCKED)) {
        return Err(Fault::WrongAnswer);
    }
    Ok(())
}

fn ensure_installed(project: &Project, handler: &Handler, binary: &str) -> Result<(), Fault> {
    let path = binaries::folder().map_err(Fault::Unprepared)?.join(binary);
    if settings::has_no_shell(handler.json) && path != Path::new(handler.command()) {
        return Err(Fault::OtherHome);
    }
    if which::which(&path).is_ok() {
        return Ok(());
    }
    let file = project.name(&path);
    Err(if path.exists() { Fault::NotExecutable { file } } else { Fault::Missing { file } })
}

/// A sample must leave no trace, so the scratch folder gets a trusted config and is its own project.
fn make_project(scratch: &Path) -> Result<(), FileError> {
    files::write(&scratch.join(".harnesskit/config.json"), b"{}")?;
    trust::grant_in(&scratch.join("state/harnesskit"), scratch)
}

fn send(
    project: &Project,
    handler: &Handler,
    scratch: &Path,
    input: &str,
) -> Result<Answer, Fault> {
    let mut command = command_of(project, handler);
    command
        .current_dir(&project.root)
        .env("CLAUDE_PROJECT_DIR", &project.root)
        .env("XDG_STATE_HOME", scratch.join("state"));
    let done = process::run(&mut command, Some(input.as_bytes()), LIMIT).map_err(Fault::NotRun)?;
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    Ok(Answer { code: done.status.code(), output })
}

/// A handler with `args` names a program, and any other has a line for the shell.
fn command_of(project: &Project, handler: &Handler) -> Command {
    let Some(args) = handler.json["args"].as_array() else {
        let mut shell = Command::new("sh");
        shell.args(["-c", handler.command()]);
        return shell;
    };
    let mut command =
        Command::new(hook_file(project, handler).map_or("sh".into(), |file| file.path));
    command.args(args.iter().filter_map(Value::as_str));
    command
}
