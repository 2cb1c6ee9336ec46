//! Gathers what has happened in each worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files::spelling;
use harnesskit_base::git::Repo;
use harnesskit_base::text;
use harnesskit_project::log::{self, Record, TestRecord};
use harnesskit_project::{Project, moves};
use harnesskit_timeline::patch::{ChangeReader, FileStat};
use harnesskit_timeline::{Commit, Id, Step, StepKind, Time, Timeline, Turn, start_of_latest_work};
use serde::Serialize;

use super::concerns::{self, Concern, Worktree};
use super::test_state::{self, Tests};
use crate::history::History;
use crate::tree::GIT_LIMIT;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// What is on record for a repository.
pub struct Recorded<'a> {
    /// It is up to date with the disk.
    pub timeline: &'a Timeline,
    /// The earliest first.
    pub turns: &'a [Turn],
    /// The top of the worktree that the project was found in.
    pub top: &'a Path,
}

/// What has happened in one worktree.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The worktree's top.
    pub path: String,
    /// The branch that it has checked out.
    pub branch: Option<String>,
    prompts: Vec<String>,
    /// A line for each commit that its calls have made.
    pub commits: Vec<String>,
    files: Vec<String>,
    /// What is known of its tests.
    pub tests: Tests,
    /// The gravest first.
    pub concerns: Vec<Concern>,
    /// The turns under review.
    #[serde(skip)]
    pub turns: Vec<TurnHeading>,
    /// The files that have changed in the end.
    #[serde(skip)]
    pub stats: Vec<FileStat>,
    /// A call is running there.
    #[serde(skip)]
    pub is_busy: bool,
}

/// What a turn is listed by.
pub struct TurnHeading {
    /// The turn's id.
    pub id: Id,
    /// When it began.
    pub time: Time,
    /// Its [title](Turn::title).
    pub prompt: String,
}

/// What one review covers.
struct Subject {
    top: PathBuf,
    /// The project's root in that worktree.
    root: PathBuf,
    start: Time,
}

/// One review for each of the repository's worktrees, and for each that is gone and has had a call.
pub fn all(project: &Project, recorded: &Recorded, since: Option<Time>) -> Vec<Review> {
    let day_ago = Time::now() - DAY;
    let mut subjects = Vec::new();
    for top in worktree_tops(project, recorded, since.unwrap_or(day_ago)) {
        let start = since.unwrap_or_else(|| default_start(recorded, &top, day_ago));
        let root = moves::rebased(&project.root, recorded.top, &top);
        subjects.push(Subject { top, root, start });
    }
    let earliest = subjects.iter().map(|subject| subject.start).fold(day_ago, Time::min);
    let records = records_since(project, earliest);

    let mut reviews = Vec::new();
    for subject in &subjects {
        let own: Vec<&Record> = records
            .iter()
            .filter(|record| record.root(project) == subject.root)
            .filter(|record| Time::from(record.time) >= subject.start)
            .collect();
        reviews.push(review(recorded, subject, &own, &log::test_record(project, &subject.root)));
    }
    reviews
}

fn worktree_tops(project: &Project, recorded: &Recorded, since: Time) -> BTreeSet<PathBuf> {
    let mut tops = BTreeSet::from([recorded.top.to_owned()]);
    if let Some(repo) = &project.repo {
        tops.extend(repo.worktrees().into_iter().map(|(top, _)| top));
    }
    let calls = recorded.turns.iter().flat_map(Turn::calls);
    tops.extend(calls.filter(|step| step.time >= since).map(|step| step.worktree.clone()));
    tops
}

/// A day ago, or earlier if the worktree is still there and its latest work began before that.
fn default_start(recorded: &Recorded, top: &Path, day_ago: Time) -> Time {
    match start_of_latest_work(recorded.turns, top) {
        Some(start) if top.exists() => start.min(day_ago),
        _ => day_ago,
    }
}

/// All records of the logs that have been written to since then, the earliest first.
fn records_since(project: &Project, since: Time) -> Vec<Record> {
    let logs = log::all(project).into_iter().filter(|(time, _)| Time::from(*time) >= since);
    let mut records: Vec<Record> = logs.flat_map(|(_, file)| log::records(&file)).collect();
    records.sort_by_key(|record| record.time);
    records
}

/// `records` are those that were logged there since the subject's start.
fn review(
    recorded: &Recorded,
    subject: &Subject,
    records: &[&Record],
    tests: &TestRecord,
) -> Review {
    let Subject { top, root, start } = subject;
    let timeline = recorded.timeline;
    let repo = Repo::at(top);
    let turns: Vec<&Turn> =
        recorded.turns.iter().filter(|turn| turn.is_in(top) && is_active(turn, *start)).collect();
    let all_steps =
        recorded.turns.iter().flat_map(|turn| &turn.steps).filter(|step| step.worktree == *top);
    let steps: Vec<&Step> = all_steps
        .clone()
        .filter(|step| step.time >= *start && step.kind != StepKind::Outside)
        .collect();
    let mut work = timeline.work_of(steps.iter().copied());
    let reader = ChangeReader::new(timeline);
    work.files.retain(|change| !reader.ignored.is_output(change));
    let stats = reader.stats(top, &work.files);

    let worktree = Worktree { reader: &reader, top, root, changes: &work.files };
    let edits = History::new(timeline, top, all_steps);
    Review {
        path: top.to_string_lossy().into_owned(),
        branch: repo.as_ref().and_then(Repo::branch),
        prompts: turns.iter().filter_map(|turn| turn.prompt.clone()).collect(),
        commits: commits(repo.as_ref(), &work.commits, steps.first().map(|step| step.time)),
        files: stats.iter().map(|stat| stat.path.clone()).collect(),
        tests: test_state::of(&edits, tests, top, root, &work.files),
        concerns: concerns::all(&worktree, &steps, records),
        turns: turns.into_iter().map(heading).collect(),
        stats,
        is_busy: !timeline.running_calls(top).is_empty(),
    }
}

/// Whether the turn has had its prompt or a call since then.
fn is_active(turn: &Turn, since: Time) -> bool {
    (turn.time >= since && turn.prompt.is_some()) || turn.calls().any(|step| step.time >= since)
}

fn heading(turn: &Turn) -> TurnHeading {
    TurnHeading { id: turn.id.clone(), time: turn.time, prompt: turn.title().to_owned() }
}

/// The worktree's own among the commits that its calls have `made`. The first call was at `since`.
fn commits(repo: Option<&Repo>, made: &[Commit], since: Option<Time>) -> Vec<String> {
    // With a reftable, the reflog is in no file of its own, so the timeline knows no commits.
    if let (Some(repo), Some(since)) = (repo, since)
        && repo.common_dir.join("reftable").is_dir()
    {
        let since = format!("--since=@{} +0000", since.to_utc().timestamp());
        let args = ["log", "--reverse", "--no-show-signature", "--format=%h %s", &since];
        let Ok(log) = repo.run(&args, GIT_LIMIT) else { return Vec::new() };
        return log.lines().map(|line| text::one_line(line, 110)).collect();
    }
    let mut lines = Vec::new();
    for commit in made {
        if repo.is_some_and(|repo| spelling::without_dots(repo.git_dir()) != commit.git_dir) {
            continue;
        }
        if commit.is_amend {
            lines.pop();
        }
        lines.push(commit.to_string());
    }
    lines
}
