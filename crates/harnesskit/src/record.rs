//! What the log keeps of an event: bounded, masked, and without the contents of files.

use std::path::Path;

use harnesskit_hook::{Event, Tool};
use harnesskit_project::log::{Kind, Record};
use harnesskit_project::{Project, text};

const MAX_COMMAND: usize = 500;
const MAX_FIELD: usize = 200;

/// The id under which a session's records are kept.
pub(crate) fn session_id(event: &Event) -> String {
    text::clip(&event.session_id().unwrap_or_else(|| "unknown".into()), MAX_FIELD)
}

/// The fields that the record of a call and that of its verdict share.
pub(crate) fn of_call(event: &Event, project: &Project, kind: Kind, tool: &Tool) -> Record {
    let field = |value: Option<String>| value.map(|value| text::clip(&value, MAX_FIELD));
    let mut record = Record::new(session_id(event), kind);
    record.tool_use_id = field(event.tool_use_id());
    record.agent_id = field(event.agent_id());
    record.tool = field(event.tool_name());
    record.worktree =
        field((project.root != project.home).then(|| project.root.display().to_string()));
    match tool {
        Tool::Shell { command, background } => {
            record.command = Some(text::excerpt(&harnesskit_shell::outline(command), MAX_COMMAND));
            record.background = *background;
        }
        Tool::Change { path, .. } | Tool::Read { path } | Tool::Grep { path, .. } => {
            record.path =
                Some(text::clip(&project.short(Path::new(path)).to_string_lossy(), MAX_COMMAND));
        }
        Tool::Named(name) => record.name = Some(text::excerpt(name, MAX_FIELD)),
        _ => {}
    }
    record
}

/// The exit code in a failed call's output, and the one line of it that says what went wrong.
/// The rest may be anything that the command printed, so it is not kept.
pub(crate) fn failure(output: &str) -> (Option<i32>, Option<String>) {
    const SIGNS: [&[&str]; 2] = [
        &["error:", "error[", "error ts", "exception:", "fatal:", "panic:", "panicked at"],
        &["error", "fail", "not found", "no such", "denied", "cannot ", "timed out", "err!"],
    ];
    let mut lines = output.lines().filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default();
    let Some(code) = first.strip_prefix("Exit code ") else {
        return (None, Some(text::one_line(first, MAX_FIELD)).filter(|line| !line.is_empty()));
    };
    let telling = SIGNS.iter().find_map(|signs| {
        lines.clone().find(|line| {
            let line = text::clip(line, 2 * MAX_FIELD).to_ascii_lowercase();
            signs.iter().any(|sign| line.contains(sign))
        })
    });
    (code.trim().parse().ok(), telling.map(|line| text::one_line(line, MAX_FIELD)))
}
