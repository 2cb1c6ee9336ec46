//! Appends each call to the session's log.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::ExitCode;

use harnesskit_hook::{Event, Hook, Reply, Tool};
use harnesskit_project::log::{self, Kind, Record};
use harnesskit_project::{Project, files, records, text};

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
    record::end(&mut record, &project.root, ok, event.error().as_deref());
    record.duration_ms = event.duration_ms();
    if record.command.is_some() {
        let inside = |file: &String| {
            Some(text::clip(Path::new(file).strip_prefix(&project.root).ok()?.to_str()?, 200))
        };
        record.changed =
            event.changed_by_shell().iter().filter_map(inside).take(MAX_LISTED).collect();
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
