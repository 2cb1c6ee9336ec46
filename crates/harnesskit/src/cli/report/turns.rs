//! The page's sessions, with their turns and each turn's diff.

use anyhow::Result;
use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::patch::{ChangeReader, FilePatch, FileStat};
use harnesskit_timeline::{Change, StepOrTurn, Turn};
use serde::Serialize;

use crate::cli::history::{History, Rescan};
use crate::cli::turn_view::{Filter, StepView, TurnView};
use crate::cli::when;

/// What keeps the page quick to open. The latest turns get the room first.
const MAX_TURNS: usize = 300;
const MAX_PAGE_LINES: usize = 30_000;
const MAX_TURN_LINES: usize = 1500;
const MAX_FILE_LINES: usize = 400;
const MAX_FILES: usize = 100;
const MAX_LINE: usize = 400;

#[derive(Serialize)]
pub(super) struct Session {
    #[serde(skip)]
    id: String,
    title: String,
    /// The earliest first.
    turns: Vec<TurnPart>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TurnPart {
    id: String,
    time: String,
    prompt: String,
    is_undone: bool,
    file_count: usize,
    added: usize,
    removed: usize,
    steps: Vec<StepPart>,
    files: Vec<FilePart>,
}

#[derive(Serialize)]
struct StepPart {
    id: String,
    time: String,
    command: String,
    /// Its files and commits, and what else there is to say.
    detail: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FilePart {
    name: String,
    change: &'static str,
    /// Why no lines are shown.
    note: Option<String>,
    lines: Vec<String>,
    lines_left_out: usize,
}

/// The latest session first.
pub(super) fn sessions(project: &Project) -> Result<Vec<Session>> {
    let Some(history) = History::open(project, Rescan::ThisWorktree)? else {
        return Ok(Vec::new());
    };
    let reader = ChangeReader::new(&history.timeline);
    let mut sessions: Vec<Session> = Vec::new();
    let mut room = MAX_PAGE_LINES;
    for turn in history.turns.iter().rev().take(MAX_TURNS) {
        let Some(view) = TurnView::new(&reader, turn, Filter::default()) else { continue };
        let count = FileStat::total(&view.files);
        let part = TurnPart {
            id: turn.id.to_string(),
            time: when::local(turn.time, "%F %H:%M"),
            prompt: view.title.clone(),
            is_undone: view.is_undone(),
            file_count: view.changes.len(),
            added: count.added,
            removed: count.removed,
            steps: view.steps.iter().map(step_part).collect(),
            files: file_parts(&reader, turn, &view.changes, &mut room),
        };
        match sessions.iter_mut().find(|session| session.id == turn.session) {
            Some(session) => session.turns.insert(0, part),
            None => sessions.push(Session {
                id: turn.session.clone(),
                title: view.session_title(&history.top),
                turns: vec![part],
            }),
        }
    }
    Ok(sessions)
}

fn step_part(step: &StepView) -> StepPart {
    let names: Vec<&String> = step.files.iter().map(|file| &file.path).collect();
    let mut details = vec![text::few(&names)];
    details.extend(step.commits.iter().map(|commit| format!("commit {commit}")));
    details.extend(step.notes().into_iter().map(str::to_owned));
    details.retain(|detail| !detail.is_empty());
    StepPart {
        id: step.id.to_string(),
        time: when::local_of(step.time, "%H:%M"),
        command: text::one_line(&step.command, 200),
        detail: details.join(" · "),
    }
}

/// Takes the lines that it shows from `room`.
fn file_parts(
    reader: &ChangeReader,
    turn: &Turn,
    changes: &[Change],
    room: &mut usize,
) -> Vec<FilePart> {
    let top = StepOrTurn::Turn(turn).worktree();
    let (output, work): (Vec<&Change>, Vec<&Change>) =
        changes.iter().partition(|change| reader.ignored.is_output(change));
    let mut turn_room = MAX_TURN_LINES.min(*room);
    let mut parts = Vec::new();
    for change in work.into_iter().chain(output).take(MAX_FILES) {
        let patch = FilePatch::new(reader, top, change);
        let (hunks, note) = match patch.readable() {
            Ok(hunks) => (hunks, None),
            Err(why) => (String::new(), Some(why.to_string())),
        };
        let shown = hunks.lines().take(MAX_FILE_LINES.min(turn_room));
        let lines: Vec<String> = shown.map(|line| text::clip(line, MAX_LINE)).collect();
        turn_room -= lines.len();
        *room -= lines.len();
        parts.push(FilePart {
            name: patch.name(),
            change: patch.kind.name(),
            lines_left_out: hunks.lines().count() - lines.len(),
            lines,
            note,
        });
    }
    parts
}
