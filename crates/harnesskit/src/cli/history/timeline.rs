//! `harnesskit timeline`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use chrono::{DateTime, Utc};
use dialoguer::console::style;
use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::clients;
use harnesskit_project::Project;
use harnesskit_timeline::{Change, Id, Step, StepKind, Time, Turn};
use serde::Serialize;
use serde_json::json;

use super::files::{self, Files, Row};
use super::turns::{History, prompt_of, title_of};
use crate::cli::output::{self, Report, say};
use crate::cli::{pager, when};

/// How many of one step's files are listed. `diff --stat` has them all.
const MAX_FILES: usize = 8;

#[derive(clap::Args)]
pub(in crate::cli) struct Options {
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::cli) struct TurnView {
    pub(in crate::cli) id: Id,
    pub(in crate::cli) session: String,
    time: DateTime<Utc>,
    prompt: Option<String>,
    client: String,
    worktree: String,
    pub(in crate::cli) steps: Vec<StepView>,
    /// What its calls have changed in the end.
    #[serde(skip)]
    pub(in crate::cli) changes: Vec<Change>,
    #[serde(skip)]
    pub(in crate::cli) files: Vec<Row>,
    #[serde(skip)]
    pub(in crate::cli) title: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::cli) struct StepView {
    pub(in crate::cli) id: Id,
    kind: StepKind,
    pub(in crate::cli) time: DateTime<Utc>,
    pub(in crate::cli) command: String,
    agent: Option<String>,
    pub(in crate::cli) files: Vec<Row>,
    pub(in crate::cli) commits: Vec<String>,
    is_loss: bool,
    is_undone: bool,
}

pub(in crate::cli) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let history = History::open(project, |_| options.all)?;
    let (mut views, mut left_out) = (Vec::new(), 0);
    if let Some(history) = &history {
        let turns = chosen(history, options)?;
        let typed = |turn: &&Turn| turn.prompt.is_some();
        left_out = history.turns.iter().filter(typed).count()
            - turns.iter().copied().filter(typed).count();
        let path = options.path.as_ref().map(|path| files::real_path(project, path));
        let filter = Filter { since: options.since.unwrap_or_default(), path: path.as_deref() };
        let files = Files::of(&history.timeline);
        views.extend(turns.into_iter().filter_map(|turn| view(&files, turn, filter)));
    }
    let here = history.map(|history| history.top).unwrap_or_default();
    if options.report.json {
        output::json(&json!({"turns": views}));
    } else if views.is_empty() && left_out == 0 && options.since.is_none() && options.path.is_none()
    {
        say!("{}", History::nothing_on_record(project));
    } else {
        pager::show(project, &(list(&views, &here) + &footer(&views, left_out)));
    }
    Ok(ExitCode::SUCCESS)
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
        // A filter searches all sessions, as those of `log` do.
        let is_search = options.since.is_some() || options.path.is_some();
        let start = history.latest_start(&history.top).filter(|_| !is_search).unwrap_or_default();
        turns.retain(|turn| turn.is_in(&history.top) && turn.time >= start);
    }
    Ok(turns)
}

/// Which steps are shown.
#[derive(Clone, Copy, Default)]
pub(in crate::cli) struct Filter<'a> {
    since: Time,
    path: Option<&'a Path>,
}

/// `None` if the filter leaves nothing of the turn.
pub(in crate::cli) fn view(files: &Files, turn: &Turn, filter: Filter) -> Option<TurnView> {
    let (mut steps, mut changes) = (Vec::new(), Vec::new());
    for step in turn.steps.iter().filter(|step| step.place() >= filter.since) {
        let mut work = files.timeline.work_of([step]);
        work.files.retain(|change| filter.path.is_none_or(|path| change.path.starts_with(path)));
        // Between calls, other worktrees move their own HEADs.
        let has_moved_head = work.has_moved_head && step.kind != StepKind::Outside;
        let has_changed_refs =
            has_moved_head || !work.commits.is_empty() || !step.histories.is_empty();
        if work.files.is_empty() && (filter.path.is_some() || !has_changed_refs) {
            continue;
        }
        let commits = work.commits.iter().map(files::commit_line).collect();
        steps.push(step_view(step, files.rows(&step.worktree, &work.files), commits));
        if step.kind == StepKind::Call {
            changes.append(&mut work.files);
        }
    }
    if steps.is_empty()
        && (filter.path.is_some() || turn.time < filter.since || turn.prompt.is_none())
    {
        return None;
    }
    let changes = files.timeline.net_files(changes);
    Some(TurnView {
        id: turn.id.clone(),
        session: turn.session.clone(),
        time: turn.time.to_utc(),
        prompt: turn.prompt.clone(),
        client: turn.client.clone().unwrap_or_else(|| clients::DEFAULT.name().into()),
        worktree: turn.worktree.to_string_lossy().into_owned(),
        steps,
        files: files.rows(&turn.worktree, &changes),
        changes,
        title: text::one_line(prompt_of(turn), 200),
    })
}

fn step_view(step: &Step, files: Vec<Row>, commits: Vec<String>) -> StepView {
    StepView {
        id: step.id.clone(),
        kind: step.kind,
        time: step.time.to_utc(),
        command: title_of(step).to_owned(),
        agent: step.agent.clone(),
        files,
        commits,
        is_loss: step.is_loss,
        is_undone: step.is_undone,
    }
}

impl TurnView {
    /// Such as `Session 7c1f0a52, Codex, in ../api`.
    pub(in crate::cli) fn session_title(&self, here: &Path) -> String {
        let client = clients::named(&self.client).map_or(&*self.client, |client| client.title());
        let id: String = self.session.chars().take(8).collect();
        let mut title =
            if id.is_empty() { "No session".into() } else { format!("Session {id}, {client}") };
        if Path::new(&self.worktree) != here {
            title += &format!(", in {}", spelling::name_in(here, Path::new(&self.worktree)));
        }
        text::one_line(&title, 200)
    }

    /// Whether it has calls that changed something, and all of those have been taken back.
    pub(in crate::cli) fn is_undone(&self) -> bool {
        let mut calls = self.steps.iter().filter(|step| step.kind == StepKind::Call).peekable();
        calls.peek().is_some() && calls.all(|step| step.is_undone)
    }
}

impl StepView {
    /// What there is to say about it besides its command.
    pub(in crate::cli) fn notes(&self) -> Vec<&'static str> {
        let notes = [
            (self.agent.is_some(), "subagent"),
            (self.is_loss, "lost unsaved work"),
            (self.is_undone && self.commits.is_empty(), "taken back"),
        ];
        notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect()
    }
}

fn list(turns: &[TurnView], here: &Path) -> String {
    let (mut text, mut last_heading) = (String::new(), String::new());
    for turn in turns {
        let heading = format!("{}, {}", when::local_of(turn.time, "%F"), turn.session_title(here));
        if heading != last_heading {
            text += &format!("{}\n", style(&heading).dim());
            last_heading = heading;
        }
        let (id, time) = (style(&turn.id).yellow().bold(), when::local_of(turn.time, "%H:%M"));
        text += &format!("{id}  {time}  {}", style(text::clip(&turn.title, 100)).bold());
        if !turn.files.is_empty() {
            text += &format!("  {}", files::summary(&turn.files));
        }
        text += if turn.is_undone() { "  (taken back)\n" } else { "\n" };
        text.extend(turn.steps.iter().map(step_lines));
        text.push('\n');
    }
    text
}

fn step_lines(step: &StepView) -> String {
    const INDENT: &str = "                       ";
    let (id, time) = (style(&step.id).yellow(), when::local_of(step.time, "%H:%M"));
    let mut line = format!("  {id}  {time}  {}", text::printable_line(&step.command, 80));
    // `Edit a.py` needs no line that says `a.py` again.
    let is_named = matches!(&step.files[..], [only] if only.change == files::Fate::Modified && step.command.ends_with(&only.path));
    if is_named {
        line += &format!(" {}", files::line_counts(&step.files));
    }
    let mut text = line.trim_end().to_owned();
    if let notes @ [_, ..] = &step.notes()[..] {
        text += &format!("  {}", style(format!("({})", notes.join(", "))).magenta());
    }
    let listed = if is_named { &[] } else { &step.files[..] };
    let rows = listed.iter().take(MAX_FILES).map(Row::line);
    let commits = step.commits.iter().map(|commit| format!("commit   {commit}"));
    for line in rows.chain(output::more(listed.len(), MAX_FILES)).chain(commits) {
        text += &format!("\n{INDENT}{line}");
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
