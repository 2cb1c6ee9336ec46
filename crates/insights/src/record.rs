//! What the log keeps of an event: bounded, masked, and without the contents of files.

use std::collections::BTreeSet;
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_effects as effects;
use harnesskit_hook::{HookEvent, Operation};
use harnesskit_project::Project;
use harnesskit_project::log::{Effects, Record, RecordKind};
use harnesskit_shell::Script;

use crate::failures::error_line::{self, EndedCall};

const MAX_COMMAND: usize = 500;
const MAX_FIELD: usize = 200;
/// How many changed files one record names.
pub const MAX_CHANGED: usize = 20;

fn field(value: &str) -> String {
    text::clip(value, MAX_FIELD)
}

fn from_root(project: &Project, path: &str) -> String {
    let path = Path::new(path);
    text::clip(&spelling::for_shell(path.strip_prefix(&project.root).unwrap_or(path)), MAX_COMMAND)
}

/// The fields that the record of a call and that of its verdict share.
pub fn of_call(event: &HookEvent, project: &Project, kind: RecordKind) -> Record {
    let mut record = Record::of_session(event, project, kind, None);
    record.tool_use_id = event.call.id.as_deref().map(field);
    record.tool = event.call.tool.as_deref().map(field);

    // A patch is logged under the first file that it writes, and the others count as changed.
    let operations = &event.call.operations;
    let first_change =
        operations.iter().find(|operation| matches!(operation, Operation::Change { .. }));
    match first_change.or(operations.first()) {
        Some(
            Operation::Run { command, background }
            | Operation::RunPowerShell { command, background },
        ) => {
            record.command = Some(if event.call.is_powershell() {
                text::excerpt(&without_here_strings(command), MAX_COMMAND)
            } else {
                shortened(command)
            });
            record.background = *background;
            let inside = project.cwd.strip_prefix(&project.root).ok().filter(|path| *path != "");
            record.folder = inside.map(|path| field(&spelling::for_shell(path)));
        }
        Some(
            Operation::Change { path, .. }
            | Operation::Read { path }
            | Operation::Search { path, .. },
        ) => record.path = Some(from_root(project, path)),
        Some(Operation::Use { name }) => record.name = Some(text::excerpt(name, MAX_FIELD)),
        _ => {}
    }
    if kind == RecordKind::Tool && !event.outcome.failed {
        let written: BTreeSet<String> =
            event.call.edits().map(|(path, _)| from_root(project, path)).collect();
        let others = written.into_iter().filter(|path| record.path.as_ref() != Some(path));
        record.changed = others.take(MAX_CHANGED).collect();
    }
    record
}

/// The client's process, if that has started this hook. Only it is known to last as long as the session.
pub fn client_process(event: &HookEvent, project: &Project) -> Option<u32> {
    let own = harnesskit_hook::clients::DEFAULT.session_id(project.environment());
    if own.is_some() && own == event.session_id { harnesskit_base::process::parent() } else { None }
}

/// The call in a few words, as a step names it.
pub fn label(event: &HookEvent, project: &Project) -> String {
    of_call(event, project, RecordKind::Tool).label()
}

/// A here-string is a file's content as a rule, which the log leaves out.
fn without_here_strings(command: &str) -> String {
    const QUOTES: [(&str, &str); 2] = [("@'", "'@"), ("@\"", "\"@")];
    let mut kept = Vec::new();
    let mut awaited_end: Option<&str> = None;
    for line in command.lines() {
        if awaited_end.is_some_and(|end| !line.starts_with(end)) {
            continue;
        }
        kept.push(line);
        awaited_end =
            QUOTES.iter().find(|(start, _)| line.trim_end().ends_with(start)).map(|(_, end)| *end);
    }
    kept.join("\n")
}

/// A line that is too long keeps the start of each of its commands, so that none goes missing.
fn shortened(command: &str) -> String {
    let line = text::excerpt(&harnesskit_shell::outline(command), 16 * MAX_COMMAND);
    if line.chars().count() <= MAX_COMMAND {
        return line;
    }
    let mut starts = String::new();
    for (part, separator) in harnesskit_shell::split(&line) {
        starts += &format!("{} {separator} ", start_of(part));
    }
    text::clip(starts.trim_end(), MAX_COMMAND)
}

/// A long command is cut before its first quote, so that none is left open.
fn start_of(command: &str) -> String {
    const MAX_START: usize = 80;
    if command.len() <= MAX_START {
        return command.into();
    }
    let plain = command.split(['"', '\'', '`', '(', '<', '\\']).next().unwrap_or(command);
    text::clip(&format!("{plain}…"), MAX_START)
}

/// Adds the effects of `command`, which was read as `script`, and returns them.
pub fn add_effects(record: &mut Record, root: &Path, command: &str, script: &Script) -> Effects {
    let mut effects = effects::summarize(script, root);
    if let Some(tests) = &mut effects.tests {
        tests.runner = text::excerpt(&tests.runner, 80);
        tests.folder = field(&tests.folder);
    }
    // Plain words that are logged whole are their own description.
    let is_plain =
        command.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:=".contains(&byte));
    let is_lowered = script.commands.iter().any(|command| command.typed.is_some());
    if !is_plain || is_lowered || record.command.as_deref() != Some(command) {
        record.effects = Some(effects.clone());
    }
    effects
}

/// Notes how a call ended. `output` is asked for only if it may hold a failure.
pub fn add_outcome(
    record: &mut Record,
    root: &Path,
    effects: &Effects,
    failed: bool,
    output: impl FnOnce() -> Option<String>,
) {
    record.ok = Some(!failed);
    let command = record.command.as_deref();
    if !failed && command.is_none() {
        return;
    }
    let Some(output) = output() else { return };
    let call = EndedCall { command, effects, failed, output: &output };
    let error = error_line::from_call(&call, &root.to_string_lossy());
    record.exit_code = error.exit_code;
    record.error = error.line;
}
