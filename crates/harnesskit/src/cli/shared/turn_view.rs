//! A turn and its steps, as `timeline` and `report` show them.

use std::path::Path;

use chrono::{DateTime, Utc};
use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::clients;
use harnesskit_timeline::patch::{ChangeReader, FileStat};
use harnesskit_timeline::{Change, Id, Step, StepKind, Time, Turn, Work};
use serde::Serialize;

use super::history::title_of;

/// Which steps are shown. The default leaves out none that has changed something.
#[derive(Clone, Copy, Default)]
pub(crate) struct Filter<'a> {
    pub(crate) since: Time,
    pub(crate) path: Option<&'a Path>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TurnView {
    pub(crate) id: Id,
    session: String,
    pub(crate) time: DateTime<Utc>,
    prompt: Option<String>,
    client: String,
    worktree: String,
    pub(crate) steps: Vec<StepView>,
    /// What its calls have changed in the end.
    #[serde(skip)]
    pub(crate) changes: Vec<Change>,
    #[serde(skip)]
    pub(crate) files: Vec<FileStat>,
    #[serde(skip)]
    pub(crate) title: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StepView {
    pub(crate) id: Id,
    kind: StepKind,
    pub(crate) time: DateTime<Utc>,
    pub(crate) command: String,
    agent: Option<String>,
    pub(crate) files: Vec<FileStat>,
    pub(crate) commits: Vec<String>,
    is_loss: bool,
    is_undone: bool,
}

impl TurnView {
    /// `None` if the filter leaves nothing of the turn.
    pub(crate) fn new(reader: &ChangeReader, turn: &Turn, filter: Filter) -> Option<Self> {
        let mut steps = Vec::new();
        let mut changes = Vec::new();
        for step in turn.steps.iter().filter(|step| step.place() >= filter.since) {
            let mut work = reader.timeline.work_of([step]);
            if let Some(path) = filter.path {
                work.files.retain(|change| change.path.starts_with(path));
            }
            if work.files.is_empty() && (filter.path.is_some() || !has_changed_refs(step, &work)) {
                continue;
            }
            steps.push(StepView::new(reader, step, &work));
            if step.kind == StepKind::Call {
                changes.append(&mut work.files);
            }
        }
        let shows_prompt =
            filter.path.is_none() && turn.time >= filter.since && turn.prompt.is_some();
        if steps.is_empty() && !shows_prompt {
            return None;
        }
        let changes = reader.timeline.net_files(changes);
        Some(Self {
            id: turn.id.clone(),
            session: turn.session.clone(),
            time: turn.time.to_utc(),
            prompt: turn.prompt.clone(),
            client: turn.client.clone().unwrap_or_else(|| clients::DEFAULT.name().into()),
            worktree: turn.worktree.to_string_lossy().into_owned(),
            steps,
            files: reader.stats(&turn.worktree, &changes),
            changes,
            title: text::one_line(turn.title(), 200),
        })
    }

    /// Such as `Session 7c1f0a52, Codex, in ../api`.
    pub(crate) fn session_title(&self, here: &Path) -> String {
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
    pub(crate) fn is_undone(&self) -> bool {
        let mut calls = self.steps.iter().filter(|step| step.kind == StepKind::Call).peekable();
        calls.peek().is_some() && calls.all(|step| step.is_undone)
    }
}

fn has_changed_refs(step: &Step, work: &Work) -> bool {
    // Between calls, other worktrees move their own HEADs.
    let has_moved_head = work.has_moved_head && step.kind != StepKind::Outside;
    has_moved_head || !work.commits.is_empty() || !step.histories.is_empty()
}

impl StepView {
    fn new(reader: &ChangeReader, step: &Step, work: &Work) -> Self {
        Self {
            id: step.id.clone(),
            kind: step.kind,
            time: step.time.to_utc(),
            command: title_of(step).to_owned(),
            agent: step.agent.clone(),
            files: reader.stats(&step.worktree, &work.files),
            commits: work.commits.iter().map(ToString::to_string).collect(),
            is_loss: step.is_loss,
            is_undone: step.is_undone,
        }
    }

    /// What there is to say about it besides its command.
    pub(crate) fn notes(&self) -> Vec<&'static str> {
        let mut notes = Vec::new();
        if self.agent.is_some() {
            notes.push("subagent");
        }
        if self.is_loss {
            notes.push("lost unsaved work");
        }
        if self.is_undone && self.commits.is_empty() {
            notes.push("taken back");
        }
        notes
    }
}
