//! What a reviewer would want to look at. None of it stops anything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_project::config::Action;
use harnesskit_project::log::{Record, RecordKind};
use harnesskit_timeline::patch::ChangeReader;
use harnesskit_timeline::{Change, Step, StepKind};
use serde::Serialize;

use super::weakened_checks::{self, ChangedSource};
use crate::open_errors;
use crate::tree::GIT_LIMIT;

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ConcernKind {
    /// A call has destroyed unsaved work.
    Loss,
    /// A test is gone.
    RemovedTest,
    /// A test is newly skipped.
    SkippedTest,
    /// A linter or the like is newly told to look away.
    Suppression,
    /// A linter or a type checker still reports an error.
    CheckError,
    /// A call was blocked, or asked about and not run.
    Refusal,
    /// Changed files are in no commit.
    Uncommitted,
}

/// One thing to look at.
#[derive(Serialize)]
pub struct Concern {
    /// What it is about.
    pub kind: ConcernKind,
    /// One line that says it.
    pub text: String,
}

/// One worktree, and what its agents have changed there in the end.
pub(super) struct Worktree<'a> {
    pub(super) reader: &'a ChangeReader<'a>,
    pub(super) top: &'a Path,
    /// The project's root in it.
    pub(super) root: &'a Path,
    pub(super) changes: &'a [Change],
}

/// The gravest first.
pub(super) fn all(worktree: &Worktree, steps: &[&Step], records: &[&Record]) -> Vec<Concern> {
    let sources = ChangedSource::read_all(worktree.reader, worktree.top, worktree.changes);
    let by_kind = [
        (ConcernKind::Loss, losses(worktree, steps)),
        (ConcernKind::RemovedTest, weakened_checks::removed_tests(&sources)),
        (ConcernKind::SkippedTest, weakened_checks::skipped_tests(&sources)),
        (ConcernKind::Suppression, weakened_checks::suppressions(&sources)),
        (ConcernKind::CheckError, check_errors(worktree)),
        (ConcernKind::Refusal, refusals(records)),
        (ConcernKind::Uncommitted, uncommitted(worktree, steps)),
    ];
    let mut concerns = Vec::new();
    for (kind, texts) in by_kind {
        concerns.extend(texts.iter().map(|text| Concern { kind, text: text::one_line(text, 300) }));
    }
    concerns
}

fn losses(worktree: &Worktree, steps: &[&Step]) -> Vec<String> {
    let mut texts = Vec::new();
    for step in steps.iter().filter(|step| step.is_loss && !step.is_undone) {
        let command = text::code(&step.command, 50);
        let deeds = step.describe_losses(&|path| spelling::name_in(worktree.top, path));
        let deeds = if deeds.is_empty() { "destroyed unsaved work" } else { &deeds };
        texts.push(format!("{command} {deeds}; `harnesskit undo {}` takes that back", step.id));
    }
    texts
}

fn check_errors(worktree: &Worktree) -> Vec<String> {
    if !worktree.root.is_dir() {
        return Vec::new();
    }
    open_errors::describe_all(&Project::find(worktree.root), worktree.top)
}

/// The calls that were blocked, and those that were asked about and did not run.
fn refusals(records: &[&Record]) -> Vec<String> {
    let calls: Vec<&Record> =
        records.iter().copied().filter(|record| record.kind == RecordKind::Tool).collect();
    let call_ids = calls.iter().filter_map(|call| call.tool_use_id.as_ref()).collect();
    let mut texts = Vec::new();
    for record in records {
        let how = match record.action {
            Some(Action::Block) => "was blocked",
            Some(Action::Ask) if !has_run(record, &calls, &call_ids) => {
                "needed a yes, and did not run"
            }
            _ => continue,
        };
        let call = text::code(&record.label(), 80);
        let text = format!("{call} {how} ({})", record.rules.join(", "));
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    texts
}

/// Whether the call that a verdict is about is among `calls`. Without an id, a later one like it counts.
fn has_run(verdict: &Record, calls: &[&Record], call_ids: &BTreeSet<&String>) -> bool {
    match &verdict.verdict_for {
        Some(id) => call_ids.contains(id),
        None => calls.iter().any(|call| {
            call.time >= verdict.time
                && call.command == verdict.command
                && call.path == verdict.path
        }),
    }
}

fn uncommitted(worktree: &Worktree, steps: &[&Step]) -> Vec<String> {
    match uncommitted_files(worktree, steps) {
        Some(names) if !names.is_empty() => {
            let files = text::count(names.len(), "file");
            vec![format!("{files} left uncommitted: {}", text::few(&names))]
        }
        _ => Vec::new(),
    }
}

/// Those of the files that the steps have changed which `git status` lists. `None` if git cannot say.
fn uncommitted_files(worktree: &Worktree, steps: &[&Step]) -> Option<Vec<String>> {
    let Worktree { reader, top, changes, .. } = *worktree;
    // What is committed and then taken back is no change in the end, and differs from the commit.
    let undos = steps.iter().copied().filter(|step| step.kind == StepKind::Undo);
    let taken_back = reader.timeline.work_of(undos).files;
    let changes: BTreeMap<&Path, &Change> =
        changes.iter().chain(&taken_back).map(|change| (change.path.as_path(), change)).collect();
    if changes.is_empty() {
        return Some(Vec::new());
    }
    let status = Repo::at(top)?.exchange(StatusEntry::STATUS, None, GIT_LIMIT).ok()?;
    let status = StatusEntry::parse(status);
    let listed = status.iter().filter(|entry| !entry.is_ignored());
    let listed: BTreeSet<_> = listed.map(|entry| top.join(&entry.file)).collect();
    let mut names = Vec::new();
    for (path, change) in changes {
        // Git lists a new folder in the place of its files.
        if path.ancestors().any(|path| listed.contains(path)) && !reader.ignored.has(change) {
            names.push(spelling::name_in(top, path));
        }
    }
    Some(names)
}
