//! What the runs on record and the timeline together say about the tests and the code as it is now.

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_project::log::{Failing, Record, TestRecord};
use harnesskit_project::{Project, detect, progress};
use harnesskit_timeline::{Change, Ignored, ProjectLocation, Step, StepKind, Time, Timeline};

use crate::handover::tree::read_timeline;

/// A larger file is not searched for a test's name.
const MAX_BYTES: u64 = 2 << 20;

/// How a failing test has done before.
#[derive(PartialEq)]
pub enum Past {
    /// It failed at this time, before the session's first edit.
    FailedBefore(DateTime<Utc>),
    /// It passed at this time, and these files have changed since.
    LastPassed(DateTime<Utc>, Vec<PathBuf>),
}

/// One worktree's steps, to set the runs of tests against.
pub struct History<'a> {
    timeline: &'a Timeline,
    top: &'a Path,
    /// The earliest first.
    steps: Vec<&'a Step>,
}

/// Has `work` done with the project's history. `None` if there are no checkpoints.
pub fn with_history<T>(project: &Project, work: impl FnOnce(&History) -> T) -> Option<T> {
    let here = ProjectLocation::of(project);
    let mut timeline = read_timeline(&here)?;
    timeline.catch_up(|root| root == here.top).ok()?;
    let steps = timeline.steps();
    Some(work(&History::new(&timeline, &here.top, steps.iter())))
}

impl<'a> History<'a> {
    /// `steps` may be of any worktree, and in any order.
    pub fn new(
        timeline: &'a Timeline,
        top: &'a Path,
        steps: impl Iterator<Item = &'a Step>,
    ) -> Self {
        let mut steps: Vec<&Step> = steps.filter(|step| step.worktree == top).collect();
        steps.sort_by_key(|step| step.time);
        Self { timeline, top, steps }
    }

    /// The changes to code since a run, without what its own call has written. `None` if they are no longer known.
    pub fn code_changed_since(&self, run: &Record) -> Option<Vec<Change>> {
        // The log's times have no more than milliseconds.
        let logged = Time::from(run.time) + Duration::from_millis(1);
        let own = self.steps.iter().rfind(|step| step.time <= logged && is_step_of(step, run));
        let mut changes = self
            .timeline
            .changes_since(self.top, own.map_or(logged, |step| step.place().max(logged)))?;
        changes.retain(|change| self.is_code(change));
        Some(changes)
    }

    /// When the session began to change code.
    pub fn first_edit(&self, session: &str) -> Option<Time> {
        let ignored = self.timeline.ignored();
        let mut own = self.steps.iter().filter(|step| {
            step.kind == StepKind::Call && step.session.as_deref() == Some(session) && step.has_work
        });
        own.find(|step| self.edits_code(step, &ignored)).map(|step| step.time)
    }

    fn edits_code(&self, step: &Step, ignored: &Ignored) -> bool {
        self.timeline.work_of([step]).files.iter().any(|change| {
            // What a run of the tests leaves behind is no edit.
            let is_left_behind = step.only_tests() && !detect::is_source(&change.path);
            !is_left_behind && self.is_code(change) && !ignored.has(change)
        })
    }

    fn is_code(&self, change: &Change) -> bool {
        change.path.strip_prefix(self.top).is_ok_and(progress::is_code)
    }

    /// `None` where the record does not know. `first_edit` is that of the session that asks.
    pub fn past_of(
        &self,
        record: &TestRecord,
        failing: &Failing,
        first_edit: Option<Time>,
    ) -> Option<Past> {
        let was_seen = failing.first.time < failing.latest.time;
        if was_seen && first_edit.is_none_or(|edit| Time::from(failing.first.time) < edit) {
            return Some(Past::FailedBefore(failing.first.time));
        }
        let pass = record.last_pass(failing)?;
        let mut changes = self.code_changed_since(pass)?;
        if changes
            .iter()
            .any(|change| self.may_have_added(change, failing.test.unwrap_or_default()))
        {
            return None;
        }
        changes.retain(|change| change.before.is_some() || detect::is_source(&change.path));
        Some(Past::LastPassed(pass.time, changes.into_iter().map(|change| change.path).collect()))
    }

    /// Whether the test may be younger than the change, so that an earlier run did not have it.
    fn may_have_added(&self, change: &Change, test: &str) -> bool {
        let text =
            |file| Some(files::decode(&self.timeline.bytes_of(&change.path, file?, MAX_BYTES)?));
        let Some(after) = text(change.new_file()) else { return false };
        // A new file had no tests before.
        let before = text(change.old_file()).unwrap_or_default();
        let table = table_of(test);
        let name = without_scopes(table.unwrap_or(test));
        let mentions = count_name(&after, name);
        let is_in_new_file = change.before.is_none()
            && change.path.file_name().is_some_and(|file| test.contains(&*file.to_string_lossy()));
        is_in_new_file || mentions > count_name(&before, name) || (table.is_some() && mentions > 0)
    }
}

fn is_step_of(step: &Step, run: &Record) -> bool {
    step.session.as_ref() == Some(&run.session_id) && Some(&step.command) == run.command.as_ref()
}

/// The test's function, if the test is a case of a table. Such a case gets its name only when it runs.
fn table_of(test: &str) -> Option<&str> {
    let (function, _case) = match test.split_once('[') {
        None if test.starts_with("Test") => test.split_once('/')?,
        parts => parts?,
    };
    Some(function)
}

/// A test's own name, without its file, module or group.
fn without_scopes(mut name: &str) -> &str {
    for separator in ["::", " > ", " › "] {
        name = name.rsplit(separator).next().unwrap_or(name);
    }
    name
}

/// How often `name` stands in the text, other than as the start of a longer name.
fn count_name(text: &str, name: &str) -> usize {
    let following = text.match_indices(name).map(|(at, _)| text[at + name.len()..].chars().next());
    following.filter(|next| next.is_none_or(|c| !c.is_alphanumeric() && c != '_')).count()
}
