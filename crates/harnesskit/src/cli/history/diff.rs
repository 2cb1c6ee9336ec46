//! `harnesskit diff`

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use dialoguer::console::style;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::{Change, Turn};
use serde_json::json;

use super::files::{self, Files};
use super::patch::{self, FilePatch};
use super::turns::{Found, History, prompt_of, title_of};
use crate::cli::output::{self, Report};
use crate::cli::pager;
use crate::cli::when::{self, Point};

#[derive(clap::Args)]
pub(in crate::cli) struct Options {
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

pub(in crate::cli) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let Some(history) = History::open(project, |_| options.since.is_some())? else {
        bail!(History::nothing_on_record(project));
    };
    let subject = subject(&history, options)?;
    if options.report.json {
        let rows = Files::of(&history.timeline).rows(&subject.top, &subject.changes);
        drop(history);
        output::json(&json!({"files": rows}));
    } else if options.stat || std::io::stdout().is_terminal() {
        let text = for_people(&Files::of(&history.timeline), &subject, options.stat);
        drop(history);
        pager::show(project, &text);
    } else {
        let patch =
            patch::write(&history.timeline, &subject.patches(&Files::of(&history.timeline)));
        drop(history);
        // A closed pipe is no failure.
        let _ = std::io::stdout().write_all(&patch);
    }
    Ok(ExitCode::SUCCESS)
}

impl Subject {
    fn patches(&self, files: &Files) -> Vec<FilePatch> {
        self.changes.iter().map(|change| FilePatch::new(files, &self.top, change)).collect()
    }
}

fn subject(history: &History, options: &Options) -> Result<Subject> {
    let timeline = &history.timeline;
    if let Some(point) = &options.since {
        let (time, top) = match point {
            Point::Time(time) => (*time, history.top.as_path()),
            Point::Id(id) => history.named(id).map(|found| (found.time(), found.worktree()))?,
        };
        let mut changes = timeline.work_since(time).files;
        changes.retain(timeline.files_of_worktree(top));
        let heading = format!("Since {}", when::brief(time));
        return Ok(Subject { heading, top: top.to_owned(), changes });
    }
    let has_files =
        |turn: &&Turn| turn.is_in(&history.top) && !timeline.work_of(turn.calls()).files.is_empty();
    let found = match &options.id {
        Some(id) => history.named(id)?,
        None => match history.turns.iter().rfind(has_files) {
            Some(turn) => Found::Turn(turn),
            None => bail!("no turn has changed a file here yet"),
        },
    };
    let (id, title, work) = match found {
        Found::Turn(turn) => (&turn.id, prompt_of(turn), timeline.work_of(turn.calls())),
        Found::Step(step) => (&step.id, title_of(step), timeline.work_of([step])),
    };
    Ok(Subject {
        heading: format!("{id}  {}  {}", when::brief(found.time()), text::one_line(title, 200)),
        top: found.worktree().to_owned(),
        changes: work.files,
    })
}

fn for_people(files: &Files, subject: &Subject, is_stat: bool) -> String {
    let mut text = format!("{}\n", style(&subject.heading).bold());
    if is_stat || subject.changes.is_empty() {
        let rows = files.rows(&subject.top, &subject.changes);
        text.extend(rows.iter().map(|row| format!("  {}\n", row.line())));
        return text + &files::summary(&rows) + "\n";
    }
    for patch in subject.patches(files) {
        let title = style(format!("{} {}", patch.fate.word(), patch.name())).bold();
        match patch.readable() {
            Ok(hunks) => text += &format!("\n{title}\n{}", in_colour(&hunks)),
            Err(why) => text += &format!("\n{title} ({why})\n"),
        }
    }
    text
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
