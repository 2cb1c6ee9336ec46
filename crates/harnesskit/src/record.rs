//! What the log keeps of an event: bounded, masked, and without the contents of files.

use std::path::Path;
use std::time::Instant;

use harnesskit_hook::{Event, Tool};
use harnesskit_project::log::{self, Kind, Record};
use harnesskit_project::{Project, text};

const MAX_COMMAND: usize = 500;
const MAX_FIELD: usize = 200;
/// A quicker check is not felt, and not worth a record.
const SLOW_MS: u64 = 2000;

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
            record.command = Some(shortened(command));
            record.background = *background;
            let inside = project.cwd.strip_prefix(&project.root).ok().filter(|it| *it != "");
            record.folder = field(inside.map(|it| it.display().to_string()));
        }
        Tool::Change { path, .. } | Tool::Read { path } | Tool::Grep { path, .. } => {
            let path = Path::new(path);
            let path = path.strip_prefix(&project.root).unwrap_or(path);
            record.path = Some(text::clip(&path.to_string_lossy(), MAX_COMMAND));
        }
        Tool::Named(name) => record.name = Some(text::excerpt(name, MAX_FIELD)),
        _ => {}
    }
    record
}

/// A line that is too long keeps the start of each of its commands, so that none goes missing.
fn shortened(command: &str) -> String {
    let line = text::excerpt(&harnesskit_shell::outline(command), 16 * MAX_COMMAND);
    if line.chars().count() <= MAX_COMMAND {
        return line;
    }
    let start = |(part, after): (&str, &str)| {
        let plain = part.split(['"', '\'', '`', '(', '<', '\\']).next().unwrap_or_default();
        let kept =
            if part.len() <= 80 { part.into() } else { text::clip(&format!("{plain}…"), 80) };
        format!("{kept} {after} ")
    };
    text::clip(
        harnesskit_shell::split(&line).into_iter().map(start).collect::<String>().trim_end(),
        MAX_COMMAND,
    )
}

/// Whether the call can succeed although a check in it has failed, as `pytest | tail` does.
pub(crate) fn hides_status(tool: &Tool) -> bool {
    matches!(tool, Tool::Shell { command, .. } if harnesskit_insights::hides_status(command))
}

/// Notes how a call ended. `output` is needed only if it failed or [`hides_status`].
pub(crate) fn end(record: &mut Record, root: &Path, ok: bool, output: Option<&str>) {
    record.ok = Some(ok);
    let (Some(output), root) = (output, root.to_string_lossy()) else { return };
    (record.exit_code, record.error) = match ok {
        true => (None, harnesskit_insights::hidden_failure(output, &root)),
        false => {
            let command = record.command.as_deref().unwrap_or_default();
            harnesskit_insights::failure(command, output, &root)
        }
    };
}

/// A record that is about the session and not about a call.
pub(crate) fn of_session(
    event: &Event,
    project: &Project,
    kind: Kind,
    name: Option<String>,
) -> Record {
    let mut record = of_call(event, project, kind, &name.map_or(Tool::Other, Tool::Named));
    (record.tool, record.tool_use_id) = (None, None);
    record
}

/// Runs the check with this name under `devHooks`, and logs it if it kept the session waiting.
pub(crate) fn timed<T>(
    event: &Event,
    project: &Project,
    check: &str,
    run: impl FnOnce() -> T,
) -> T {
    let (start, result) = (Instant::now(), run());
    let took = start.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    if took >= SLOW_MS {
        let mut record = of_session(event, project, Kind::Check, Some(check.into()));
        record.duration_ms = Some(took);
        // `session-log` tells the user about a log that cannot be written.
        let _ = log::append(project, &record);
    }
    result
}
