//! What the log keeps of an event: bounded, masked, and without the contents of files.

use std::collections::BTreeSet;
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_effects as effects;
use harnesskit_hook::{HookEvent, Operation};
use harnesskit_insights::failures::error_line;
use harnesskit_project::Project;
use harnesskit_project::log::{Effects, Record, RecordKind};
use harnesskit_shell::Script;

const MAX_COMMAND: usize = 500;
const MAX_FIELD: usize = 200;
pub(crate) const MAX_CHANGED: usize = 20;

fn field(value: &str) -> String {
    text::clip(value, MAX_FIELD)
}

/// The fields that the record of a call and that of its verdict share.
pub(crate) fn of_call(event: &HookEvent, project: &Project, kind: RecordKind) -> Record {
    let mut record = Record::of_session(event, project, kind, None);
    record.tool_use_id = event.call.id.as_deref().map(field);
    record.tool = event.call.tool.as_deref().map(field);
    let from_root = |path: &str| {
        let path = Path::new(path);
        text::clip(
            &spelling::for_shell(path.strip_prefix(&project.root).unwrap_or(path)),
            MAX_COMMAND,
        )
    };
    // A patch is logged under the first file that it writes, and the others count as changed.
    let operations = &event.call.operations;
    let first_change =
        operations.iter().find(|operation| matches!(operation, Operation::Change { .. }));
    match first_change.or(operations.first()) {
        Some(
            Operation::Run { command, background }
            | Operation::RunPowerShell { command, background },
        ) => {
            record.command = Some(match event.call.is_powershell() {
                true => text::excerpt(&without_here_strings(command), MAX_COMMAND),
                false => shortened(command),
            });
            record.background = *background;
            let inside = project.cwd.strip_prefix(&project.root).ok().filter(|path| *path != "");
            record.folder = inside.map(|path| field(&spelling::for_shell(path)));
        }
        Some(
            Operation::Change { path, .. }
            | Operation::Read { path }
            | Operation::Search { path, .. },
        ) => record.path = Some(from_root(path)),
        Some(Operation::Use { name }) => record.name = Some(text::excerpt(name, MAX_FIELD)),
        _ => {}
    }
    if kind == RecordKind::Tool && !event.outcome.failed {
        let written: BTreeSet<String> =
            event.call.edits().map(|(path, _)| from_root(path)).collect();
        let others = written.into_iter().filter(|path| record.path.as_ref() != Some(path));
        record.changed = others.take(MAX_CHANGED).collect();
    }
    record
}

/// The client's process, if that has started this hook. Only it is known to last as long as the session.
pub(crate) fn client_process(event: &HookEvent, project: &Project) -> Option<u32> {
    let own = harnesskit_hook::clients::DEFAULT.session_id(project.environment());
    harnesskit_base::process::parent().filter(|_| own.is_some() && own == event.session_id)
}

/// The call in a few words, as a step names it.
pub(crate) fn label(event: &HookEvent, project: &Project) -> String {
    let Record { command, tool, path, .. } = of_call(event, project, RecordKind::Tool);
    command.unwrap_or_else(|| tool.into_iter().chain(path).collect::<Vec<_>>().join(" "))
}

/// A here-string is a file's content as a rule, which the log leaves out.
fn without_here_strings(command: &str) -> String {
    let mut closer: Option<&str> = None;
    let kept = command.lines().filter(|line| {
        closer.take_if(|closer| line.starts_with(*closer));
        let is_inside = closer.is_some();
        let opened = [("@'", "'@"), ("@\"", "\"@")]
            .into_iter()
            .find(|(open, _)| line.trim_end().ends_with(open));
        closer = closer.or(opened.map(|(_, close)| close));
        !is_inside
    });
    kept.collect::<Vec<_>>().join("\n")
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

/// Adds the effects of `command`, which was read as `script`, and returns them.
pub(crate) fn add_effects(
    record: &mut Record,
    root: &Path,
    command: &str,
    script: &Script,
) -> Effects {
    let mut effects = effects::summarize(script, root);
    if let Some(tests) = &mut effects.tests {
        (tests.runner, tests.folder) = (text::excerpt(&tests.runner, 80), field(&tests.folder));
    }
    // Plain words that are logged whole are their own description.
    let is_plain =
        command.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:=".contains(&byte));
    let is_lowered = script.commands.iter().any(|it| it.typed.is_some());
    if !is_plain || is_lowered || record.command.as_deref() != Some(command) {
        record.effects = Some(effects.clone());
    }
    effects
}

/// Notes how a call ended. `output` is asked for only if it may hold a failure.
pub(crate) fn add_outcome(
    record: &mut Record,
    root: &Path,
    effects: &Effects,
    failed: bool,
    output: impl FnOnce() -> Option<String>,
) {
    record.ok = Some(!failed);
    let command = record.command.as_deref();
    let Some(output) = (failed || command.is_some()).then(output).flatten() else { return };
    (record.exit_code, record.error) =
        error_line::from_call((command, effects), failed, &output, &root.to_string_lossy());
}
