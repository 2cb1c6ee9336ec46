//! Prints the reviews, each short enough that several fit one screen.

use std::path::Path;

use dialoguer::console::style;
use harnesskit_base::text;
use harnesskit_checks::review::{ConcernKind, Review, TestState, Tests, TurnHeading};
use harnesskit_project::Project;

use crate::cli::{changes, output, when};

/// How many of the latest prompts and commits are shown, and how many concerns of one kind.
const MAX_LINES: usize = 4;

pub(super) fn all(project: &Project, reviews: &[Review]) -> String {
    let (busy, idle): (Vec<&Review>, Vec<&Review>) =
        reviews.iter().partition(|review| !review.turns.is_empty() || !review.stats.is_empty());
    let mut parts: Vec<String> = busy.into_iter().map(|review| one(project, review)).collect();
    if !idle.is_empty() {
        let names: Vec<String> = idle.into_iter().map(|review| name(project, review)).collect();
        parts.push(format!("No turn in {}.\n", text::few(&names)));
    }
    parts.join("\n")
}

fn name(project: &Project, review: &Review) -> String {
    let path = Path::new(&review.path);
    let name = match project.name(path) {
        name if name.is_empty() => path.file_name().unwrap_or_default().display().to_string(),
        name => name,
    };
    text::one_line(&name, 200)
}

fn one(project: &Project, review: &Review) -> String {
    let mut title = style(name(project, review)).bold().to_string();
    if let Some(branch) = &review.branch {
        title += &format!(" on {}", style(text::one_line(branch, 80)).cyan());
    }
    if !Path::new(&review.path).exists() {
        title += " (removed)";
    } else if review.is_busy {
        title += " (still at work)";
    }
    let mut prompts = Vec::new();
    for TurnHeading { id, time, prompt } in &review.turns {
        let prompt = text::one_line(prompt, 80);
        prompts.push(format!("{}  {}  {prompt}", style(id).yellow(), when::brief(*time)));
    }
    let names: Vec<&String> = review.stats.iter().map(|stat| &stat.path).collect();
    let files = format!("{}: {}", changes::summary(&review.stats), text::few(&names));
    let sections = [
        ("Prompts", latest(prompts)),
        ("Commits", latest(review.commits.clone())),
        ("Files", if names.is_empty() { Vec::new() } else { vec![files] }),
        ("Tests", tests(&review.tests)),
        ("Concerns", concerns(review)),
    ];
    let mut text = title + "\n";
    for (label, lines) in sections {
        for (label, line) in output::titled(label, lines) {
            text += &format!("  {label:9} {line}\n");
        }
    }
    text
}

/// The last few lines, after one that stands for the others.
fn latest(mut lines: Vec<String>) -> Vec<String> {
    if lines.len() > MAX_LINES {
        let earlier = lines.len() - MAX_LINES;
        lines.splice(..earlier, [format!("… {earlier} earlier")]);
    }
    lines
}

fn tests(tests: &Tests) -> Vec<String> {
    let ran: Vec<String> = tests.ran.iter().map(|command| text::code(command, 55)).collect();
    let ran = format!("since the last edit: {}", text::few(&ran));
    let last = tests.last_run.map_or_else(String::new, |time| when::brief(time.into()));
    let stale = match &tests.changed_since[..] {
        [] => format!("the last run was at {last}, and it is not known what has changed since"),
        changed => format!("{} changed after the last run, at {last}", text::few(changed)),
    };
    match tests.state {
        TestState::Passed => vec![format!("{} {ran}", style("passed").green())],
        TestState::Partial => {
            vec![format!("{}: only some have run {ran}", style("partial").yellow())]
        }
        TestState::Stale | TestState::None if !tests.ran.is_empty() => {
            vec![format!(
                "{}: no result was shown by what has run {ran}",
                style("unknown").yellow()
            )]
        }
        TestState::Stale => vec![format!("{}: {stale}", style("stale").yellow())],
        TestState::None => vec![style("none have run").yellow().to_string()],
        TestState::Failed => vec![
            format!("{}: {}", style("failed").red().bold(), text::few(&tests.failing)),
            if tests.ran.is_empty() { stale } else { format!("ran {ran}") },
        ],
    }
}

fn concerns(review: &Review) -> Vec<String> {
    let mut lines = Vec::new();
    for of_kind in review.concerns.chunk_by(|one, other| one.kind == other.kind) {
        for concern in of_kind.iter().take(MAX_LINES) {
            let text = style(&concern.text);
            let is_grave = concern.kind <= ConcernKind::SkippedTest;
            lines.push(if is_grave { text.red() } else { text }.to_string());
        }
        lines.extend(output::more(of_kind.len(), MAX_LINES));
    }
    lines
}
