//! Gathers what has happened in each worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_base::text;
use harnesskit_checks::history as checks;
use harnesskit_checks::tree::GIT_LIMIT;
use harnesskit_project::log::{self, Record, TestRecord};
use harnesskit_project::{Project, moves};
use harnesskit_timeline::{Commit, Id, Step, StepKind, Time, Turn};
use serde::Serialize;

use super::concerns::{self, Concern};
use super::test_state::{self, Tests};
use crate::cli::history::History;
use crate::cli::history::files::{self, Files, Row};

const DAY: Duration = Duration::from_secs(24 * 3600);

/// One worktree's part of the screen.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Review {
    pub(super) path: String,
    pub(super) branch: Option<String>,
    prompts: Vec<String>,
    pub(super) commits: Vec<String>,
    files: Vec<String>,
    pub(super) tests: Tests,
    pub(super) concerns: Vec<Concern>,
    #[serde(skip)]
    pub(super) turns: Vec<(Id, Time, Option<String>)>,
    #[serde(skip)]
    pub(super) rows: Vec<Row>,
    /// A call is running there.
    #[serde(skip)]
    pub(super) is_busy: bool,
}

/// One review for each of the repository's worktrees, and for each that is gone and has had a call.
pub(super) fn all(project: &Project, history: &History, since: Option<Time>) -> Vec<Review> {
    let start_in = |top: &Path| {
        let latest = history.latest_start(top).filter(|_| top.exists());
        since.unwrap_or_else(|| latest.into_iter().fold(Time::now() - DAY, Time::min))
    };
    let mut tops: BTreeSet<PathBuf> = [history.top.clone()].into();
    tops.extend(project.repo.iter().flat_map(Repo::worktrees).map(|(top, _)| top));
    let calls = history.turns.iter().flat_map(Turn::calls);
    let recent = since.unwrap_or(Time::now() - DAY);
    tops.extend(calls.filter(|step| step.time >= recent).map(|step| step.worktree.clone()));

    let starts: Vec<(PathBuf, Time)> =
        tops.into_iter().map(|top| (top.clone(), start_in(&top))).collect();
    let earliest = starts.iter().map(|(_, start)| *start).fold(Time::now() - DAY, Time::min);
    let logs = log::all(project).into_iter().filter(|(time, _)| Time::from(*time) >= earliest);
    let mut records: Vec<Record> = logs.flat_map(|(_, file)| log::records(&file)).collect();
    records.sort_by_key(|record| record.time);

    let mut reviews = Vec::new();
    for (top, start) in &starts {
        let root = moves::rebased(&project.root, &history.top, top);
        let own: Vec<&Record> = records.iter().filter(|it| it.root(project) == root).collect();
        reviews.push(of_worktree(
            history,
            top,
            &root,
            *start,
            &own,
            &log::test_record(project, &root),
        ));
    }
    reviews
}

/// `root` is the project's in that worktree, and `records` are those that were logged there.
fn of_worktree(
    history: &History,
    top: &Path,
    root: &Path,
    start: Time,
    records: &[&Record],
    tests: &TestRecord,
) -> Review {
    let (timeline, repo) = (&history.timeline, Repo::at(top));
    let is_recent = |turn: &&Turn| {
        (turn.time >= start && turn.prompt.is_some()) || turn.calls().any(|it| it.time >= start)
    };
    let turns: Vec<&Turn> =
        history.turns.iter().filter(|it| it.is_in(top)).filter(is_recent).collect();
    let all_steps =
        || history.turns.iter().flat_map(|turn| &turn.steps).filter(|it| it.worktree == top);
    let steps: Vec<&Step> =
        all_steps().filter(|step| step.time >= start && step.kind != StepKind::Outside).collect();
    let mut work = timeline.work_of(steps.iter().copied());
    let files = Files::of(timeline);
    work.files.retain(|change| !files.ignored.is_output(change));
    let rows = files.rows(top, &work.files);

    let scene = concerns::Scene { files: &files, top, root, changes: &work.files };
    let recent: Vec<&Record> =
        records.iter().copied().filter(|it| Time::from(it.time) >= start).collect();
    Review {
        path: top.to_string_lossy().into_owned(),
        branch: repo.as_ref().and_then(Repo::branch),
        prompts: turns.iter().filter_map(|turn| turn.prompt.clone()).collect(),
        commits: commits(repo.as_ref(), work.commits, steps.first().map(|step| step.time)),
        files: rows.iter().map(|row| row.path.clone()).collect(),
        tests: test_state::of(
            &checks::History::new(timeline, top, all_steps()),
            tests,
            top,
            root,
            &work.files,
        ),
        concerns: concerns::all(&scene, &steps, &recent),
        turns: turns.iter().map(|turn| (turn.id.clone(), turn.time, turn.prompt.clone())).collect(),
        rows,
        is_busy: !timeline.running_calls(top).is_empty(),
    }
}

/// The worktree's own among those that its calls have made, the first of them at `since`.
fn commits(repo: Option<&Repo>, made: Vec<Commit>, since: Option<Time>) -> Vec<String> {
    if let Some((repo, since)) =
        repo.filter(|it| it.common_dir.join("reftable").is_dir()).zip(since)
    {
        // Its reflog is in no file of its own.
        let since = format!("--since=@{} +0000", since.to_utc().timestamp());
        let log = repo
            .run(&["log", "--reverse", "--no-show-signature", "--format=%h %s", &since], GIT_LIMIT);
        return log.unwrap_or_default().lines().map(|line| text::one_line(line, 110)).collect();
    }
    let mut lines = Vec::new();
    let is_own = |commit: &&Commit| {
        repo.is_none_or(|repo| spelling::without_dots(repo.git_dir()) == commit.git_dir)
    };
    for commit in made.iter().filter(is_own) {
        if commit.is_amend {
            lines.pop();
        }
        lines.push(files::commit_line(commit));
    }
    lines
}
