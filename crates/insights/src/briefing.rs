//! What a session is told at its start.

use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::git::Repo;
use harnesskit_base::{files, redact, text};
use harnesskit_project::config::Briefing;
use harnesskit_project::log::{self, Failing};
use harnesskit_project::progress::{self, Feature, PROGRESS};
use harnesskit_project::{Project, claims};

use crate::sessions::{LastTests, OpenFailure, Unfinished};

const GIT_PATIENCE: Duration = Duration::from_secs(1);

/// A session that goes on with the context that it had.
#[derive(Clone, Copy)]
pub struct Resumed<'a> {
    /// Its id.
    pub session_id: &'a str,
    /// When it last did anything.
    pub last_active: DateTime<Utc>,
}

/// How much a briefing may say.
#[derive(Clone, Copy)]
struct Bounds {
    /// The characters of the whole.
    chars: usize,
    /// The items of each list.
    items: usize,
    /// The characters of each item.
    width: usize,
}

impl Bounds {
    fn of(level: Briefing) -> Self {
        match level {
            Briefing::Detailed => Self { chars: 4000, items: 5, width: 140 },
            Briefing::Summary | Briefing::Minimal => Self { chars: 1200, items: 3, width: 72 },
        }
    }
}

/// The briefing's text.
pub fn join(sections: &[String], level: Briefing) -> String {
    text::clip(&sections.join("\n"), Bounds::of(level).chars - 1)
}

/// The briefing's sections, and the files that could not be read for it. A `resumed` session is
/// not told of the failures, test runs, commits and edits that it has seen for itself.
pub fn compose(
    project: &Project,
    level: Briefing,
    session: Option<&str>,
    resumed: Option<Resumed>,
) -> (Vec<String>, Vec<FileError>) {
    let mut unread = Vec::new();
    let features = or_empty(progress::features(project), &mut unread);
    let known_to = resumed.map(|session| session.session_id);
    let Unfinished { failures, tests } = or_empty(Unfinished::read(project, known_to), &mut unread);
    let title = title(project, &features, &failures);
    if level == Briefing::Minimal {
        return (title.into_iter().collect(), unread);
    }

    let bounds = Bounds::of(level);
    let Bounds { chars, items, width } = bounds;
    let taken = claims::on(project, &features, session);
    let free: Vec<Feature> =
        features.into_iter().filter(|feature| !taken.contains_key(&feature.id)).collect();
    let taken =
        taken.iter().take(items).map(|(id, claim)| format!("{id}, {}", claim.describe(project)));
    let failures = failures.iter().take(items).map(|failure| describe(failure, width));
    let since = resumed.map(|session| session.last_active);
    let repo = project.repo.as_ref();
    let sections = [
        title,
        next_feature(&free, level, width),
        list("Taken:", taken, width),
        failing_tests(project, known_to, width)
            .or(tests.map(|tests| describe_tests(&tests, width))),
        list("Open failures (quoted tool output):", failures, 2 * width),
        repo.and_then(|repo| recent_commits(repo, bounds, since)),
        repo.and_then(|repo| uncommitted(project, repo, since)),
    ];
    let mut sections: Vec<String> = sections.into_iter().flatten().collect();
    let used: usize = sections.iter().map(|section| section.chars().count() + 1).sum();
    match progress::progress_tail(project) {
        Ok((notes, skipped)) => {
            if let Some(section) = notes_section(&notes, skipped, chars.saturating_sub(used)) {
                sections.push(section);
            }
        }
        Err(error) => unread.push(error),
    }
    (sections, unread)
}

/// A file that cannot be read costs only its own part of the briefing.
fn or_empty<T: Default>(read: Result<T, FileError>, unread: &mut Vec<FileError>) -> T {
    read.unwrap_or_else(|error| {
        unread.push(error);
        T::default()
    })
}

/// The project's state in one line.
fn title(project: &Project, features: &[Feature], failures: &[OpenFailure]) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(repo) = &project.repo {
        parts.push(match repo.branch() {
            Some(branch) => format!("on branch {}", text::one_line(&branch, 60)),
            None => "on a detached HEAD".into(),
        });
    }
    if !features.is_empty() {
        let done = features.iter().filter(|feature| feature.passes).count();
        parts.push(format!("{done}/{} features done", features.len()));
    }
    if !failures.is_empty() {
        parts.push(text::count(failures.len(), "open failure"));
    }
    (!parts.is_empty()).then(|| format!("HarnessKit: {}.", parts.join(", ")))
}

fn list(title: &str, items: impl Iterator<Item = String>, width: usize) -> Option<String> {
    let items: String = items.map(|item| format!("\n- {}", text::one_line(&item, width))).collect();
    (!items.is_empty()).then(|| format!("{title}{items}"))
}

fn next_feature(features: &[Feature], level: Briefing, width: usize) -> Option<String> {
    let next = features.iter().find(|feature| !feature.passes)?;
    let title = format!(
        "Next feature: {}",
        text::one_line(&format!("{} {}", next.id, next.description), 2 * width)
    );
    let steps = next.steps.iter().take(if level == Briefing::Detailed { 5 } else { 0 }).cloned();
    Some(list(&title, steps, width).unwrap_or(title))
}

/// An open failure in one line, whose parts are cut to about `width` characters.
pub fn describe(failure: &OpenFailure, width: usize) -> String {
    let mut line = format!("{}x {}", failure.occurrences, text::one_line(&failure.pattern, width));
    if let Some(command) = &failure.command {
        line += &format!(" (from {})", text::code(command, 2 * width / 3));
    }
    if !failure.prevention.is_empty() {
        line += &format!("; to prevent it: {}", failure.prevention);
    }
    line
}

/// `known_to` has seen its own for itself.
fn failing_tests(project: &Project, known_to: Option<&str>, width: usize) -> Option<String> {
    let record = log::test_record(project, &project.root);
    let mut failing = record.failing();
    failing.retain(|test| Some(test.latest.session_id.as_str()) != known_to);
    let tests = Failing::describe(&failing)?;
    let day = failing.last()?.latest.time.date_naive();
    Some(format!(
        "Tests: these failed on {day}, and no run has shown them to pass since: {}.",
        text::clip(&tests, 3 * width)
    ))
}

fn describe_tests(tests: &LastTests, width: usize) -> String {
    format!(
        "Tests: {} {} on {}{}.",
        text::code(&tests.command, width),
        tests.outcome,
        tests.time.date_naive(),
        if tests.is_stale { ", and files were edited after that" } else { "" }
    )
}

/// Git's answer. If it gives none in time, that part of the briefing stays out.
fn ask(repo: &Repo, args: &[&str]) -> String {
    repo.run(args, GIT_PATIENCE).unwrap_or_default()
}

/// A file that is gone may have gone at any time.
fn may_have_changed(file: &Path, since: DateTime<Utc>) -> bool {
    files::modified(file).is_none_or(|time| time >= since)
}

/// The last commits, unless HEAD has not moved `since` then.
fn recent_commits(repo: &Repo, bounds: Bounds, since: Option<DateTime<Utc>>) -> Option<String> {
    let count = format!("-{}", bounds.items);
    let commits = ask(repo, &["log", "--no-show-signature", "--format=%h %s", &count]);
    let section = list("Recent commits:", commits.lines().map(str::to_owned), bounds.width)?;
    if let Some(since) = since {
        // Git's own log of HEAD grows with each commit, pull and checkout.
        let reflog = ask(repo, &["rev-parse", "--git-path", "logs/HEAD"]);
        if !may_have_changed(&repo.top.join(reflog.trim_end()), since) {
            return None;
        }
    }
    Some(section)
}

/// The count of uncommitted paths, unless none of them has changed `since` then.
fn uncommitted(project: &Project, repo: &Repo, since: Option<DateTime<Utc>>) -> Option<String> {
    let status = ask(repo, &["status", "--porcelain"]);
    let ours = project.root.join(".harnesskit");
    let mut paths = status.lines().map(|line| repo.top.join(line.get(3..).unwrap_or("")));
    let has_news = match since {
        Some(since) => paths.any(|path| !path.starts_with(&ours) && may_have_changed(&path, since)),
        None => !status.is_empty(),
    };
    has_news.then(|| format!("Uncommitted: {}.", text::count(status.lines().count(), "path")))
}

/// As much of the end of the notes as fits in `room` characters, under a line that says so.
fn notes_section(notes: &str, skipped_bytes: u64, room: usize) -> Option<String> {
    const TITLE_ROOM: usize = 110;
    let notes = text::printable(&redact(notes.trim()));
    let start = notes.char_indices().rev().take(room.saturating_sub(TITLE_ROOM).max(1)).last()?.0;
    if start == 0 && skipped_bytes == 0 {
        return Some(format!("Progress notes ({PROGRESS}):\n{notes}"));
    }
    let start = notes[start..].find('\n').map_or(start, |at| start + at + 1);
    let left_out = match (skipped_bytes, notes[..start].matches('\n').count()) {
        (0, lines @ 1..) => text::count(lines, "earlier line"),
        _ => format!("about {} KB of earlier text", (skipped_bytes + start as u64).div_ceil(1000)),
    };
    Some(format!(
        "Progress notes (the end of {PROGRESS}; {left_out} left out):\n{}",
        &notes[start..]
    ))
}
