//! Appends each call to the session's log.

use std::collections::{BTreeMap, BTreeSet};
use std::process::ExitCode;

use harnesskit_hook::{Event, Hook, Reply, Tool};
use harnesskit_project::log::{self, Kind, Record};
use harnesskit_project::{Project, files, records, text};
use harnesskit_shell::{split, without_redirects};

use crate::checks::state;
use crate::record;

/// How many features or files one record names.
const MAX_LISTED: usize = 20;

pub fn main() -> ExitCode {
    let hook = Hook::new(
        "session-log",
        "PostToolUse",
        "Appends a finished or failed tool call to the session's log.",
    );
    super::run(hook, |event, project| {
        let record = match event.name().as_deref() {
            Some("UserPromptExpansion") => {
                record::of_session(event, project, Kind::Skill, event.typed_skill())
            }
            _ if event.tool_name().is_none() => return Ok(Reply::default()),
            None => call(event, project, event.error().is_none()),
            Some("PostToolUse") => call(event, project, true),
            Some("PostToolUseFailure") => call(event, project, false),
            Some(_) => return Ok(Reply::default()),
        };
        log::append(project, &record)?;
        Ok(Reply::default())
    })
}

fn call(event: &Event, project: &Project, ok: bool) -> Record {
    let tool = event.tool().unwrap_or(Tool::Other);
    let mut record = record::of_call(event, project, Kind::Tool, &tool);
    let output = if ok && record::hides_status(&tool) { event.output() } else { event.error() };
    record::end(&mut record, &project.root, ok, output.as_deref());
    record.duration_ms = event.duration_ms();
    if let Tool::Shell { command, .. } = &tool {
        record.changed = changed(event, project, command);
    }
    let may_flip = match &tool {
        Tool::Change { path, .. } => path.ends_with("feature_list.json"),
        Tool::Shell { command, .. } => {
            command.contains("feature_list") || command.contains("harnesskit feature")
        }
        _ => false,
    };
    if may_flip && project.is_set_up() {
        record.features = flipped_features(project, event.original_file());
    }
    record
}

/// The project's files that a command changed: those that the client names, or else the plain
/// targets of `>`, `tee` and `sed -i`. Reading the line in full would cost as much as the guard does.
fn changed(event: &Event, project: &Project, command: &str) -> Vec<String> {
    let mut names = event.changed_by_shell();
    for (part, _) in split(command).into_iter().filter(|_| names.is_empty()).collect::<Vec<_>>() {
        let (words, targets) = without_redirects(part);
        let operands = match &words[..] {
            ["tee", files @ ..] => files,
            ["sed" | "perl", rest @ ..]
                if rest.iter().any(|it| it.starts_with("-i") || it.starts_with("-pi")) =>
            {
                rest
            }
            _ => &[],
        };
        names.extend(
            operands
                .iter()
                .chain(&targets)
                .take(MAX_LISTED)
                .map(|it| it.trim_matches(['"', '\'']).to_owned()),
        );
    }
    let inside = |name: &String| {
        let file = project.cwd.join(name).canonicalize().ok().filter(|it| it.is_file())?;
        Some(text::clip(file.strip_prefix(&project.root).ok()?.to_str()?, 200))
    };
    names.iter().take(5 * MAX_LISTED).filter_map(inside).take(MAX_LISTED).collect()
}

/// The features whose `passes` differs from `before`, or else from the last look at the list.
pub(super) fn flipped_features(
    project: &Project,
    before: Option<String>,
) -> BTreeMap<String, bool> {
    let list = files::read(&project.root.join(records::FEATURES)).ok().flatten();
    let Some(now) = list.as_deref().and_then(records::passing) else { return BTreeMap::new() };
    let remember = |known: &mut Option<BTreeSet<String>>| known.replace(now.clone());
    let known = state::update(&state::shared(project, "features"), remember).ok().flatten();
    let were =
        before.as_deref().and_then(records::passing).or(known).unwrap_or_else(|| now.clone());
    now.symmetric_difference(&were)
        .take(MAX_LISTED)
        .map(|id| (text::one_line(id, 80), now.contains(id)))
        .collect()
}
