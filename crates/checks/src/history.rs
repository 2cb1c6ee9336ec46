//! What the runs on record and the timeline together say about the tests and the code as it is now.

use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_project::log::{Failing, Record, TestRecord};
use harnesskit_project::{Project, detect, progress};
use harnesskit_timeline::{Change, Step, StepKind, Time, Timeline, Whereabouts};

use crate::tree::read_timeline;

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
    let here = Whereabouts::of(project);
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
            .changes_since(self.top, own.map_or(logged, |it| it.place().max(logged)))?;
        changes.retain(|change| change.path.strip_prefix(self.top).is_ok_and(progress::is_code));
        Some(changes)
    }

    /// When the session began to change code.
    pub fn first_edit(&self, session: &str) -> Option<Time> {
        let ignored = self.timeline.ignored();
        let is_edit = |change: &Change| {
            change.path.strip_prefix(self.top).is_ok_and(progress::is_code) && !ignored.has(change)
        };
        let own = self.steps.iter().filter(|step| {
            step.kind == StepKind::Call && step.session.as_deref() == Some(session) && step.has_work
        });
        let edits = |step: &&&Step| {
            // What a run of the tests leaves behind is no edit.
            let counts = |it: &&Change| !step.only_tests() || detect::is_source(&it.path);
            self.timeline.work_of([**step]).files.iter().filter(counts).any(is_edit)
        };
        own.filter(edits).map(|step| step.time).next()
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
        let text = |file| {
            self.timeline.bytes_of(&change.path, file?, MAX_BYTES).map(|it| files::decode(&it))
        };
        let Some(after) = text(change.new_file()) else { return false };
        let before = text(change.old_file()).unwrap_or_default();
        // A case of a table is named when it runs.
        let (whole, has_cases) = match test.split_once('[') {
            Some((function, _)) => (function, true),
            None if test.starts_with("Test") => {
                test.split_once('/').map_or((test, false), |it| (it.0, true))
            }
            None => (test, false),
        };
        let name = ["::", " > ", " › "]
            .iter()
            .fold(whole, |name, mark| name.rsplit(mark).next().unwrap_or(name));
        let count = |text: &str| {
            let ends =
                text.match_indices(name).map(|(at, _)| text[at + name.len()..].chars().next());
            ends.filter(|next| next.is_none_or(|c| !c.is_alphanumeric() && c != '_')).count()
        };
        let is_in_new_file = change.before.is_none()
            && change.path.file_name().is_some_and(|file| test.contains(&*file.to_string_lossy()));
        is_in_new_file || count(&after) > count(&before) || (has_cases && count(&after) > 0)
    }
}

fn is_step_of(step: &Step, run: &Record) -> bool {
    step.session.as_ref() == Some(&run.session_id) && Some(&step.command) == run.command.as_ref()
}
