//! Builds operations from the fields of a tool's input, whatever a client calls them.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;

use super::field::Field;
use crate::call::{Edit, Operation};

/// The client's name for a field that the event lacks, and that its tool cannot run without.
pub(super) struct MissingField(pub(super) &'static str);

impl From<MissingField> for Operation {
    fn from(MissingField(field): MissingField) -> Self {
        Self::Unreadable { field }
    }
}

/// What a call asks for.
pub(super) type Operations = Result<Vec<Operation>, MissingField>;

/// `path` from `folder`, with `.` and `..` taken out as the clients do it: by the text alone.
pub(super) fn resolved(folder: Option<&Path>, path: &str) -> PathBuf {
    match folder {
        Some(folder) => spelling::without_dots(&folder.join(path)),
        None => path.into(),
    }
}

/// The path in a file tool's field. The guard expands `~` itself.
pub(super) fn file(folder: Option<&Path>, path: Field) -> Option<String> {
    let path = path.text()?;
    if path.starts_with("~/") {
        return Some(path);
    }
    Some(resolved(folder, &path).to_string_lossy().into_owned())
}

/// Where a search runs, which need not name a path.
pub(super) fn or_current_folder(path: Option<String>) -> String {
    path.unwrap_or_else(|| ".".into())
}

/// A command that the call waits for.
pub(super) fn run(command: Field) -> Operations {
    let background = false;
    run_or_start(command, background)
}

/// On Windows, these clients' shell tool is PowerShell, whatever its name.
pub(super) fn run_or_start(command: Field, background: bool) -> Operations {
    let command = command.text().ok_or(MissingField("tool_input.command"))?;
    if cfg!(windows) {
        Ok(vec![Operation::RunPowerShell { command, background }])
    } else {
        Ok(vec![Operation::Run { command, background }])
    }
}

pub(super) fn write(path: String, content: Field) -> Vec<Operation> {
    vec![Operation::Change { path, edit: Edit::Whole(content.text_or_empty()) }]
}

pub(super) fn replace(path: String, old: Field, new: Field, all: bool) -> Vec<Operation> {
    let new = new.text_or_empty();
    let edit = match old.text() {
        // That is how these clients' edit tools create or overwrite a file.
        Some(old) if old.is_empty() => Edit::Whole(new),
        Some(old) => Edit::Replace { old, new, all },
        None => Edit::Replace { old: String::new(), new, all },
    };
    vec![Operation::Change { path, edit }]
}

/// The use of a skill or a subagent.
pub(super) fn named(name: Field) -> Vec<Operation> {
    vec![Operation::Use { name: name.text_or_empty() }]
}

pub(super) fn mcp(server: &str, tool: &str, input: Field) -> Vec<Operation> {
    vec![Operation::Mcp { server: server.into(), tool: tool.into(), arguments: input.arguments() }]
}

/// A file tool's deletion or move, as the command that does the same. So every rule applies to it.
pub(super) fn command(program: &str, paths: &[&str]) -> Operation {
    let mut words = vec![program];
    if paths.iter().any(|path| path.starts_with('-')) {
        words.push("--");
    }
    words.extend(paths);
    shlex::try_join(words)
        .map_or(Operation::Opaque, |command| Operation::Run { command, background: false })
}
