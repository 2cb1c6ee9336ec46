//! Turns the calls of a transcript into the summaries that the hooks would have written.

use std::collections::BTreeMap;
use std::path::Path;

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
    waiting: BTreeMap<String, Record>,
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
        self.waiting.extend(call.tool_use_id().map(|id| (id, record)));
    }

    /// `root` is where the session started.
    pub(super) fn result(&mut self, id: &str, error: Option<&str>, root: Option<&Path>) {
        let was_refused = error.is_some_and(|text| {
            !text.starts_with("Exit code") && REFUSALS.iter().any(|it| text.contains(it))
        });
        if let Some(mut record) = self.waiting.remove(id).filter(|_| !was_refused) {
            record::end(&mut record, root.unwrap_or(Path::new("/")), error.is_none(), error);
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
