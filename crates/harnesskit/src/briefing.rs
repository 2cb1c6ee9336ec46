//! What a session is told at its start.

use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files::FileError;
use harnesskit_base::{files, redact, text};
use harnesskit_insights::sessions::{LastTests, OpenFailure, Unfinished};
use harnesskit_project::config::Briefing;
use harnesskit_project::log::{self, Failing};
use harnesskit_project::progress::{self, Feature, PROGRESS};
use harnesskit_project::{Project, claims};

const GIT_PATIENCE: Duration = Duration::from_secs(1);

/// A session that goes on with the context that it had.
#[derive(Clone, Copy)]
pub(crate) struct Resumed<'a> {
    pub(crate) session_id: &'a str,
    pub(crate) last_active: DateTime<Utc>,
}

/// The most characters, how many of each list, and how long each of their lines may be.
fn bounds(level: Briefing) -> (usize, usize, usize) {
    match level {
        Briefing::Detailed => (4000, 5, 140),
        Briefing::Summary | Briefing::Minimal => (1200, 3, 72),
    }
}

/// The briefing's text.
pub(crate) fn join(sections: &[String], level: Briefing) -> String {
    text::clip(&sections.join("\n"), bounds(level).0 - 1)
}

/// The briefing's sections, and the files that could not be read for it. A `resumed` session is
/// not told of the failures, test runs, commits and edits that it has seen for itself.
pub(crate) fn compose(
    project: &Project,
    level: Briefing,
    session: Option<&str>,
    resumed: Option<Resumed>,
) -> (Vec<String>, Vec<FileError>) {
    let mut unread = Vec::new();
    let features =
        progress::features(project).map_err(|error| unread.push(error)).unwrap_or_default();
    let known_to = resumed.map(|session| session.session_id);
    let Unfinished { failures, tests } =
        Unfinished::read(project, known_to).map_err(|error| unread.push(error)).unwrap_or_default();
    let branch = project.repo.as_ref().map(|repo| {
        repo.branch()
            .map_or("a detached HEAD".into(), |it| format!("branch {}", text::one_line(&it, 60)))
    });
    let done = features.iter().filter(|feature| feature.passes).count();
    let state = [
        branch.map(|branch| format!("on {branch}")),
        (!features.is_empty()).then(|| format!("{done}/{} features done", features.len())),
        (!failures.is_empty()).then(|| text::count(failures.len(), "open failure")),
    ];
    let state: Vec<String> = state.into_iter().flatten().collect();
    let mut lines =
        Vec::from_iter((!state.is_empty()).then(|| format!("HarnessKit: {}.", state.join(", "))));

    if level == Briefing::Minimal {
        return (lines, unread);
    }
    let (limit, most, width) = bounds(level);
    let taken = claims::on(project, &features, session);
    let free: Vec<Feature> =
        features.into_iter().filter(|feature| !taken.contains_key(&feature.id)).collect();
    lines.extend(next_feature(&free, level, width));
    let taken =
        taken.iter().take(most).map(|(id, claim)| format!("{id}, {}", claim.describe(project)));
    lines.extend(list("Taken:", taken, width));
    lines.extend(
        failing_tests(project, known_to, width)
            .or(tests.map(|tests| describe_tests(&tests, width))),
    );
    lines.extend(list(
        "Open failures (quoted tool output):",
        failures.iter().take(most).map(|failure| describe(failure, width)),
        2 * width,
    ));
    lines.extend(history(project, most, width, resumed.map(|session| session.last_active)));
    let room = limit - lines.iter().map(|line| line.chars().count() + 1).sum::<usize>().min(limit);
    match progress::progress_tail(project) {
        Ok((notes, skipped)) => lines.extend(notes_section(&notes, skipped, room)),
        Err(error) => unread.push(error),
    }
    (lines, unread)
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

pub(crate) fn describe(failure: &OpenFailure, width: usize) -> String {
    let command = failure.command.as_ref().map(|command| text::code(command, 2 * width / 3));
    let note = Some(&failure.prevention).filter(|note| !note.is_empty());
    format!(
        "{}x {}{}{}",
        failure.occurrences,
        text::one_line(&failure.pattern, width),
        command.map_or(String::new(), |command| format!(" (from {command})")),
        note.map_or(String::new(), |note| format!("; to prevent it: {note}"))
    )
}

/// `known_to` has seen its own for itself.
fn failing_tests(project: &Project, known_to: Option<&str>, width: usize) -> Option<String> {
    let record = log::test_record(project, &project.root);
    let mut failing = record.failing();
    failing.retain(|test| Some(test.latest.session_id.as_str()) != known_to);
    let (tests, day) = (Failing::describe(&failing)?, failing.last()?.latest.time.date_naive());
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

/// The commits and the uncommitted paths, each only if it has changed `since` then.
fn history(
    project: &Project,
    most: usize,
    width: usize,
    since: Option<DateTime<Utc>>,
) -> Vec<String> {
    let Some(repo) = &project.repo else { return Vec::new() };
    let ask = |args: &[&str]| repo.run(args, GIT_PATIENCE).unwrap_or_default();
    let commits = ask(&["log", "--no-show-signature", "--format=%h %s", &format!("-{most}")]);
    let status = ask(&["status", "--porcelain"]);
    let is_after = |time: Option<DateTime<Utc>>| since.is_none() || time.is_none() || time >= since;
    // Git's own log of HEAD grows with each commit, pull and checkout.
    let head_has_moved = || {
        let path = ask(&["rev-parse", "--git-path", "logs/HEAD"]);
        is_after(files::modified(&repo.top.join(path.trim_end())))
    };
    let is_new_change = |line: &str| {
        let path = repo.top.join(line.get(3..).unwrap_or_default());
        !path.starts_with(project.root.join(".harnesskit")) && is_after(files::modified(&path))
    };
    let commits = list("Recent commits:", commits.lines().map(str::to_owned), width)
        .filter(|_| since.is_none() || head_has_moved());
    let changed = status.lines().count();
    let is_told = changed > 0 && (since.is_none() || status.lines().any(is_new_change));
    let uncommitted = is_told.then(|| format!("Uncommitted: {}.", text::count(changed, "path")));
    commits.into_iter().chain(uncommitted).collect()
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
