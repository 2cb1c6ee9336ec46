//! `harnesskit diff`

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use dialoguer::console::style;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::patch::{self, ChangeReader, FilePatch};
use harnesskit_timeline::{Change, StepOrTurn, Turn};
use serde_json::json;

use super::history::{History, Rescan, title_of};
use super::output::{self, Report};
use super::when::{self, Point};
use super::{changes, pager};

#[derive(clap::Args)]
pub(super) struct Options {
    /// A step's or a turn's id, or the start of one [default: the latest turn that has changed a file]
    id: Option<String>,
    /// All changes from this step, turn or time on, your own too. A time is 20m, 2h, 14:05 or a date
    #[arg(long, value_name = "ID|WHEN", value_parser = when::point, conflicts_with = "id")]
    since: Option<Point>,
    /// Only the files, and how many lines have changed
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    report: Report,
}

/// What the user has asked to see.
struct Subject {
    heading: String,
    /// The worktree from whose top the files are named.
    top: PathBuf,
    changes: Vec<Change>,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let rescan = if options.since.is_some() { Rescan::AllWorktrees } else { Rescan::ThisWorktree };
    let Some(history) = History::open(project, rescan)? else {
        bail!(History::nothing_on_record(project));
    };
    let subject = match (&options.since, &options.id) {
        (Some(point), _) => Subject::since(&history, point)?,
        (None, Some(id)) => Subject::of(&history, history.named(id)?),
        (None, None) => Subject::of(&history, StepOrTurn::Turn(latest_with_changes(&history)?)),
    };
    // Each branch lets go of the store's lock before it prints.
    if options.report.json {
        let stats = ChangeReader::new(&history.timeline).stats(&subject.top, &subject.changes);
        drop(history);
        output::json(&json!({"files": stats}));
    } else if options.stat || std::io::stdout().is_terminal() {
        let body = if options.stat || subject.changes.is_empty() {
            subject.stat_lines(&history)
        } else {
            subject.readable_patches(&history)
        };
        drop(history);
        pager::show(project, &format!("{}\n{body}", style(&subject.heading).bold()));
    } else {
        let patch = patch::write(&history.timeline, &subject.patches(&history));
        drop(history);
        output::raw(&patch);
    }
    Ok(ExitCode::SUCCESS)
}

fn latest_with_changes(history: &History) -> Result<&Turn> {
    let latest = history.turns.iter().rfind(|turn| {
        turn.is_in(&history.top) && !history.timeline.work_of(turn.calls()).files.is_empty()
    });
    latest.context("no turn has changed a file here yet")
}

impl Subject {
    fn of(history: &History, found: StepOrTurn) -> Self {
        let (title, work) = match found {
            StepOrTurn::Turn(turn) => (turn.title(), history.timeline.work_of(turn.calls())),
            StepOrTurn::Step(step) => (title_of(step), history.timeline.work_of([step])),
        };
        let time = when::brief(found.time());
        Self {
            heading: format!("{}  {time}  {}", found.id(), text::one_line(title, 200)),
            top: found.worktree().to_owned(),
            changes: work.files,
        }
    }

    fn since(history: &History, point: &Point) -> Result<Self> {
        let (time, top) = match point {
            Point::Time(time) => (*time, history.top.as_path()),
            Point::Id(id) => history.named(id).map(|found| (found.time(), found.worktree()))?,
        };
        let mut changes = history.timeline.work_since(time).files;
        changes.retain(history.timeline.files_of_worktree(top));
        Ok(Self { heading: format!("Since {}", when::brief(time)), top: top.to_owned(), changes })
    }

    fn patches(&self, history: &History) -> Vec<FilePatch> {
        let reader = ChangeReader::new(&history.timeline);
        self.changes.iter().map(|change| FilePatch::new(&reader, &self.top, change)).collect()
    }

    fn stat_lines(&self, history: &History) -> String {
        let stats = ChangeReader::new(&history.timeline).stats(&self.top, &self.changes);
        let lines: String =
            stats.iter().map(|stat| format!("  {}\n", changes::file_line(stat))).collect();
        lines + &changes::summary(&stats) + "\n"
    }

    fn readable_patches(&self, history: &History) -> String {
        let mut text = String::new();
        for patch in self.patches(history) {
            let title = style(format!("{} {}", patch.kind.name(), patch.name())).bold();
            match patch.readable() {
                Ok(hunks) => text += &format!("\n{title}\n{}", in_colour(&hunks)),
                Err(why) => text += &format!("\n{title} ({why})\n"),
            }
        }
        text
    }
}

fn in_colour(hunks: &str) -> String {
    let mut text = String::new();
    for line in hunks.lines() {
        let styled = match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            Some('@') => style(line).cyan(),
            _ => style(line),
        };
        text += &format!("{styled}\n");
    }
    text
}
