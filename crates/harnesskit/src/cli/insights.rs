//! `harnesskit insights`

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_base::text;
use harnesskit_insights::briefing;
use harnesskit_insights::cost::{self, Waste};
use harnesskit_insights::lessons::{Backtest, Lesson};
use harnesskit_insights::proposals::decisions::{self, Impact};
use harnesskit_insights::proposals::{self, Identity};
use harnesskit_insights::sessions::{OpenFailure, Unfinished};
use harnesskit_project::Project;
use serde_json::{Value, json};

use super::output::{self, Report, say};
use super::project_history::ProjectHistory;
use crate::setup::pending::{self, Pending};
use crate::system::recommend::Recommender;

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
    let impacts = decisions::impacts(&history.decisions, &history.sessions);
    let needed = proposals::sessions_needed(&config);
    let backtest = options.backtest.then(|| {
        let recommender = Recommender::new(project, &config);
        Backtest::of(&history.sessions, |lesson| recommender.allows(&lesson.repaired_command()))
    });
    let (cost, waste) = cost::rank(history.sessions.iter().flat_map(|session| &session.cost));
    // A ledger that cannot be read is among the skipped files already.
    let open = Unfinished::read(project, None).unwrap_or_default().failures;
    if options.report.json {
        let mut all = json!(history.analysis);
        all["lessons"] = history.analysis.lessons.iter().map(lesson_json).collect();
        all["proposals"] = pending.iter().map(|waiting| proposal_json(project, waiting)).collect();
        all["allSessions"] = json!(history.sessions.len());
        all["openFailures"] = json!(open);
        all["cost"] = json!(cost.figures());
        all["waste"] = json!(waste);
        all["sessionsNeeded"] = json!(needed);
        all["outcomes"] = json!(impacts);
        all["skipped"] = json!(skipped);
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
    show_impacts(&impacts);
    for waiting in &pending {
        show_proposal(project, waiting);
    }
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

fn lesson_json(lesson: &Lesson) -> Value {
    json!({
        "failure": lesson.failure,
        "repair": lesson.repair,
        "sessions": lesson.sessions,
        "occurrences": lesson.occurrences,
        "repaired": lesson.repaired,
        "kind": lesson.kind(),
    })
}

pub(super) fn proposal_json(project: &Project, pending: &Pending) -> Value {
    let mut json = json!(pending.proposal.identity);
    json["reason"] = json!(pending.proposal.reason);
    json["diff"] = json!(pending.diff(project));
    json
}

pub(super) fn show_proposal(project: &Project, pending: &Pending) {
    let Identity { id, summary, kind, .. } = &pending.proposal.identity;
    let reason = &pending.proposal.reason;
    say!("\n{id}  {summary} ({kind})\n{reason}\n{}", pending.diff(project).trim_end());
}

/// Whether an applied proposal has helped.
pub(super) fn describe_impact(impact: &Impact) -> String {
    let Impact { id, measure, before, after, .. } = impact;
    let sessions = text::count(impact.sessions_since, "session");
    let figures = format!("{measure} per session went from {before} to {after}, over {sessions}");
    match impact.helped {
        None => format!("Too early to tell, after {sessions}."),
        Some(true) => format!("It helped: {figures}."),
        Some(false) => {
            format!("It has not helped: {figures}. `harnesskit apply {id} --revert` takes it back.")
        }
    }
}

fn show_impacts(impacts: &[Impact]) {
    if !impacts.is_empty() {
        say!("\nApplied earlier:");
    }
    for impact in impacts {
        say!("  {}  {}\n           {}", impact.id, impact.summary, describe_impact(impact));
    }
}

fn show_lessons(lessons: &[Lesson]) {
    if lessons.is_empty() {
        return;
    }
    say!("\nLessons, which Claude is given when the failure comes back:");
    let recurring: Vec<&Lesson> =
        lessons.iter().filter(|lesson| lesson.sessions > 1).take(MAX_ROWS).collect();
    for Lesson { occurrences, sessions, failure, repair, .. } in &recurring {
        say!("  {occurrences}x in {sessions} sessions: {failure}\n    {repair}");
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
