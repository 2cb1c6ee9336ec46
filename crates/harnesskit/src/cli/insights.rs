//! `harnesskit insights`

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_base::text;
use harnesskit_insights::cost::{self, Waste};
use harnesskit_insights::lessons::{Backtest, Lesson};
use harnesskit_insights::proposals;
use harnesskit_insights::proposals::decisions::{self, Outcome};
use harnesskit_insights::sessions::{OpenFailure, Unfinished};
use harnesskit_project::Project;
use serde_json::{Value, json};

use super::output::{self, Report, say};
use super::pending::{self, Pending};
use super::project_history::ProjectHistory;
use crate::briefing;
use crate::recommend::Recommender;

const MAX_ROWS: usize = 5;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Learn from the first half of the history, and count the later failures that are covered
    #[arg(long)]
    backtest: bool,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let config = output::config(project);
    let mut history = ProjectHistory::load(project, &config);
    let pending = history.propose(project, &config);
    history.skipped.extend(pending::write(project, &pending).err());
    let skipped = output::skipped(project, &history.skipped);
    let (outcomes, needed) = (
        decisions::outcomes(&history.decisions, &history.sessions),
        proposals::sessions_needed(&config),
    );
    let backtest = options.backtest.then(|| {
        let recommender = Recommender::new(project, &config);
        Backtest::of(&history.sessions, |lesson| recommender.allows(&lesson.repaired_command()))
    });
    let (cost, waste) = cost::rank(history.sessions.iter().flat_map(|session| &session.cost));
    // A ledger that cannot be read is among the skipped files already.
    let open = Unfinished::read(project, None).unwrap_or_default().failures;
    if options.report.json {
        let mut all = json!(history.analysis);
        all["lessons"] = history.analysis.lessons.iter().map(described_lesson).collect();
        all["proposals"] = pending.iter().map(|waiting| described(project, waiting)).collect();
        (all["allSessions"], all["openFailures"]) = (json!(history.sessions.len()), json!(open));
        (all["cost"], all["waste"]) = (json!(cost.figures()), json!(waste));
        (all["sessionsNeeded"], all["outcomes"], all["skipped"]) =
            (json!(needed), json!(outcomes), json!(skipped));
        if let Some(backtest) = backtest {
            all["backtest"] = json!(backtest);
        }
        output::json(&all);
        return Ok(ExitCode::SUCCESS);
    }
    if history.sessions.is_empty() {
        say!("No session has been logged here yet. `harnesskit replay --import` reads past ones.");
    } else if let Some(backtest) = backtest {
        show_backtest(&backtest);
        return Ok(ExitCode::SUCCESS);
    } else {
        say!("From {}", text::count(history.sessions.len(), "session"));
        show_lessons(&history.analysis.lessons);
        show_open(&open);
        show_waste(&waste);
    }
    if !outcomes.is_empty() {
        say!("\nApplied earlier:");
        for applied in &outcomes {
            say!("  {}  {}\n           {}", applied.id, applied.summary, outcome(applied));
        }
    }
    pending.iter().for_each(|waiting| present(project, waiting));
    if history.sessions.len() < needed {
        say!(
            "\nUnder the {} preset, proposals from sessions start after {needed} of them.",
            config.preset()
        );
    } else if pending.is_empty() {
        say!("\nThere is nothing to propose.");
    }
    if !pending.is_empty() {
        say!("\nDecide with `harnesskit apply`.");
    }
    Ok(ExitCode::SUCCESS)
}

fn described_lesson(lesson: &Lesson) -> Value {
    json!({
        "failure": lesson.failure,
        "repair": lesson.repair,
        "sessions": lesson.sessions,
        "occurrences": lesson.occurrences,
        "repaired": lesson.repaired,
        "kind": lesson.kind(),
    })
}

pub(super) fn described(project: &Project, pending: &Pending) -> Value {
    let mut json = json!(pending.proposal.identity);
    (json["reason"], json["diff"]) = (json!(pending.proposal.reason), json!(pending.diff(project)));
    json
}

pub(super) fn present(project: &Project, pending: &Pending) {
    let (it, reason) = (&pending.proposal.identity, &pending.proposal.reason);
    say!(
        "\n{}  {} ({})\n{reason}\n{}",
        it.id,
        it.summary,
        it.kind,
        pending.diff(project).trim_end()
    );
}

pub(super) fn outcome(it: &Outcome) -> String {
    let figures = format!(
        "{} per session went from {} to {}, over {}",
        it.measure,
        it.before,
        it.after,
        text::count(it.sessions_since, "session")
    );
    match it.helped {
        None => format!("Too early to tell, after {}.", text::count(it.sessions_since, "session")),
        Some(true) => format!("It helped: {figures}."),
        Some(false) => format!(
            "It has not helped: {figures}. `harnesskit apply {} --revert` takes it back.",
            it.id
        ),
    }
}

fn show_lessons(lessons: &[Lesson]) {
    if lessons.is_empty() {
        return;
    }
    say!("\nLessons, which Claude is given when the failure comes back:");
    let recurring: Vec<&Lesson> =
        lessons.iter().filter(|lesson| lesson.sessions > 1).take(MAX_ROWS).collect();
    for lesson in &recurring {
        let (times, sessions) = (lesson.occurrences, lesson.sessions);
        say!("  {times}x in {sessions} sessions: {}\n    {}", lesson.failure, lesson.repair);
    }
    match (recurring.len(), lessons.len() - recurring.len()) {
        (_, 0) => {}
        (0, rare) => say!("  {rare} that came up in only one session; --json lists them"),
        (_, rarer) => say!("  … and {rarer} more; --json lists them"),
    }
}

fn show_open(failures: &[OpenFailure]) {
    if !failures.is_empty() {
        say!("\nStill failing:");
    }
    for failure in failures.iter().take(MAX_ROWS) {
        say!("  {}", briefing::describe(failure, 100));
    }
}

fn show_waste(waste: &[Waste]) {
    if !waste.is_empty() {
        say!("\nWhere tokens and time went:");
    }
    for line in waste {
        say!("  {:>7}  {}\n           {}", line.amount(), line.what, line.advice);
    }
}

fn show_backtest(backtest: &Backtest) {
    let Backtest { learned_from, tested_on, lessons, failures, covered, confirmed } = *backtest;
    say!(
        "The first {} gave {}.\nThey cover {covered} of the {} in the other {tested_on}.",
        text::count(learned_from, "session"),
        text::count(lessons, "lesson"),
        text::count(failures as usize, "failure"),
    );
    if covered > 0 {
        say!("For {confirmed} of those, the session went on to make the same repair.");
    }
}
