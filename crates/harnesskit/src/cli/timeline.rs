//! `harnesskit timeline`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use dialoguer::console::style;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::patch::{ChangeKind, ChangeReader};
use harnesskit_timeline::{Time, Turn, start_of_latest_work};
use serde_json::json;

use super::history::{History, Rescan};
use super::output::{self, Report, say};
use super::turn_view::{Filter, StepView, TurnView};
use super::{changes, pager, paths, when};

/// How many of one step's files are listed. `diff --stat` has them all.
const MAX_FILES: usize = 8;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A session's id, or the start of one [default: the latest sessions in this worktree]
    #[arg(long, value_name = "ID", conflicts_with = "all")]
    session: Option<String>,
    /// All sessions, in all of the repository's worktrees
    #[arg(long)]
    all: bool,
    /// From this time on: 20m, 2h, 14:05 or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Time>,
    /// Only the steps that have changed this file or folder
    #[arg(long)]
    path: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
}

impl Options {
    fn has_filter(&self) -> bool {
        self.since.is_some() || self.path.is_some()
    }
}

/// What is listed.
#[derive(Default)]
struct Listing {
    turns: Vec<TurnView>,
    /// How many turns with a prompt are in the sessions that were not chosen.
    left_out: usize,
    /// The top of the worktree in which the command runs.
    here: PathBuf,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let rescan = if options.all { Rescan::AllWorktrees } else { Rescan::ThisWorktree };
    let Listing { turns, left_out, here } = match History::open(project, rescan)? {
        Some(history) => listing(project, &history, options)?,
        None => Listing::default(),
    };
    if options.report.json {
        output::json(&json!({"turns": turns}));
    } else if turns.is_empty() && left_out == 0 && !options.has_filter() {
        say!("{}", History::nothing_on_record(project));
    } else {
        pager::show(project, &(list(&turns, &here) + &footer(&turns, left_out)));
    }
    Ok(ExitCode::SUCCESS)
}

fn listing(project: &Project, history: &History, options: &Options) -> Result<Listing> {
    let turns = chosen(history, options)?;
    let left_out = count_prompts(&history.turns) - count_prompts(turns.iter().copied());
    let path = options.path.as_ref().map(|path| paths::real_path(project, path));
    let filter = Filter { since: options.since.unwrap_or_default(), path: path.as_deref() };
    let reader = ChangeReader::new(&history.timeline);
    let turns = turns.into_iter().filter_map(|turn| TurnView::new(&reader, turn, filter)).collect();
    Ok(Listing { turns, left_out, here: history.top.clone() })
}

fn count_prompts<'a>(turns: impl IntoIterator<Item = &'a Turn>) -> usize {
    turns.into_iter().filter(|turn| turn.prompt.is_some()).count()
}

fn chosen<'a>(history: &'a History, options: &Options) -> Result<Vec<&'a Turn>> {
    let mut turns: Vec<&Turn> = history.turns.iter().collect();
    if let Some(id) = &options.session {
        let is_exact = turns.iter().any(|turn| turn.session == *id);
        turns.retain(|turn| turn.session == *id || (!is_exact && turn.session.starts_with(id)));
        let Some(first) = turns.first() else {
            bail!("no session {id:?} is on record here; `harnesskit timeline --all` shows them");
        };
        if turns.iter().any(|turn| turn.session != first.session) {
            bail!("several sessions start with {id:?}; give more of the id");
        }
    } else if !options.all {
        turns.retain(|turn| turn.is_in(&history.top));
        // A filter searches all sessions, as those of `log` do.
        if !options.has_filter()
            && let Some(start) = start_of_latest_work(&history.turns, &history.top)
        {
            turns.retain(|turn| turn.time >= start);
        }
    }
    Ok(turns)
}

fn list(turns: &[TurnView], here: &Path) -> String {
    let mut text = String::new();
    let mut last_heading = String::new();
    for turn in turns {
        let heading = format!("{}, {}", when::local_of(turn.time, "%F"), turn.session_title(here));
        if heading != last_heading {
            text += &format!("{}\n", style(&heading).dim());
            last_heading = heading;
        }
        let id = style(&turn.id).yellow().bold();
        let time = when::local_of(turn.time, "%H:%M");
        text += &format!("{id}  {time}  {}", style(text::clip(&turn.title, 100)).bold());
        if !turn.files.is_empty() {
            text += &format!("  {}", changes::summary(&turn.files));
        }
        text += if turn.is_undone() { "  (taken back)\n" } else { "\n" };
        text.extend(turn.steps.iter().map(step_lines));
        text.push('\n');
    }
    text
}

fn step_lines(step: &StepView) -> String {
    const INDENT: &str = "                       ";
    let id = style(&step.id).yellow();
    let time = when::local_of(step.time, "%H:%M");
    let mut line = format!("  {id}  {time}  {}", text::printable_line(&step.command, 80));
    // `Edit a.py` needs no line that says `a.py` again.
    let is_named = match &step.files[..] {
        [only] => only.change == ChangeKind::Modified && step.command.ends_with(&only.path),
        _ => false,
    };
    if is_named {
        line += &format!(" {}", changes::line_counts(&step.files));
    }
    let mut text = line.trim_end().to_owned();
    let notes = step.notes();
    if !notes.is_empty() {
        text += &format!("  {}", style(format!("({})", notes.join(", "))).magenta());
    }
    let listed = if is_named { &[] } else { &step.files[..] };
    let mut details: Vec<String> = listed.iter().take(MAX_FILES).map(changes::file_line).collect();
    details.extend(output::more(listed.len(), MAX_FILES));
    details.extend(step.commits.iter().map(|commit| format!("commit   {commit}")));
    for detail in details {
        text += &format!("\n{INDENT}{detail}");
    }
    text + "\n"
}

fn footer(turns: &[TurnView], left_out: usize) -> String {
    let mut text = match turns {
        [] => "No turn matches.\n".to_owned(),
        _ => "`harnesskit diff ID` shows a change, and `harnesskit undo --to ID` goes back to before it.\n".into(),
    };
    if left_out > 0 {
        text += &format!("`--all` adds {} of other sessions.\n", text::count(left_out, "turn"));
    }
    text
}
