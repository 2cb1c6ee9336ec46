//! Turns the calls of a transcript into the summaries that the hooks would have written.

use std::collections::BTreeMap;
use std::path::Path;

use harnesskit_hook::transcript::Output;
use harnesskit_hook::{Event, Tool};
use harnesskit_insights::Tally;
use harnesskit_insights::history::Keeper;
use harnesskit_project::Project;
use harnesskit_project::files::{self, FileError};
use harnesskit_project::log::{Kind, Record};

use crate::record;

/// No session has more calls waiting for their results.
const MAX_WAITING: usize = 1000;
/// A call that ends with one of these never ran, so no hook would have logged it.
const REFUSALS: &[&str] = &[
    "<tool_use_error>",
    "hook error",
    "doesn't want to",
    "[Request interrupted",
    "requires approval",
    "require approval",
    "needs approval",
    "Permission to use",
    "Permission for this",
    "haven't granted",
    "HarnessKit ",
];

#[derive(Default)]
pub(super) struct Import {
    /// By id: each call without a result yet, and whether it hides its status.
    waiting: BTreeMap<String, (Record, bool)>,
    sessions: BTreeMap<String, Tally>,
}

impl Import {
    pub(super) fn call(
        &mut self,
        call: &Event,
        project: &Project,
        tool: &Tool,
        file: &Path,
        time: Option<&str>,
    ) {
        let mut record = record::of_call(call, project, Kind::Tool, tool);
        record.time = time
            .and_then(|it| it.parse().ok())
            .or_else(|| files::modified(file))
            .unwrap_or(record.time);
        if call.session_id().is_none() {
            record.session_id = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        }
        if self.waiting.len() >= MAX_WAITING {
            self.waiting.clear();
        }
        self.waiting
            .extend(call.tool_use_id().map(|id| (id, (record, record::hides_status(tool)))));
    }

    /// `root` is where the session started.
    pub(super) fn result(&mut self, id: &str, ok: bool, output: &Output, root: Option<&Path>) {
        let Some((mut record, hides_status)) = self.waiting.remove(id) else { return };
        let output = (!ok || hides_status).then(|| output.text());
        let is_refusal = |text: &String| {
            !text.starts_with("Exit code") && REFUSALS.iter().any(|it| text.contains(it))
        };
        if ok || !output.as_ref().is_some_and(is_refusal) {
            record::end(&mut record, root.unwrap_or(Path::new("/")), ok, output.as_deref());
            self.sessions.entry(record.session_id.clone()).or_default().add(record);
        }
    }

    /// Returns the number of sessions that were new.
    pub(super) fn finish(
        self,
        project: &Project,
        is_dry: bool,
        unread: &mut Vec<FileError>,
    ) -> Result<usize, FileError> {
        let mut summaries: Vec<_> = self.sessions.into_values().map(Tally::finish).collect();
        summaries.sort_by_key(|summary| summary.started_at);
        if is_dry {
            return Ok(summaries.len());
        }
        let mut keeper = Keeper::new(project)?;
        let new = summaries.into_iter().map(|summary| usize::from(keeper.import(summary))).sum();
        unread.extend(keeper.finish()?);
        Ok(new)
    }
}
