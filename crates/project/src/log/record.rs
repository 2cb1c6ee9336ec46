//! One line of the session log.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, SubsecRound, Utc};
use harnesskit_hook::{ToolKind, clients};
use serde::{Deserialize, Serialize};

use super::effects::Effects;
use super::test_result::TestResult;
use crate::config::Action;
use crate::project::Project;

/// Stands for a rule in the log and in messages, when a verdict rises for want of a snapshot.
pub const UNSAVED_RULE: &str = "snapshot";

const VERSION: u32 = 1;

/// What a record is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RecordKind {
    /// The session began, or was resumed.
    Start,
    /// A tool call that finished or failed.
    Tool,
    /// An answer of the guard other than PASS.
    Verdict,
    /// The user typed a skill's name.
    Skill,
    /// A check of ours kept the session waiting.
    Check,
    /// The session ended.
    End,
    /// The files that an earlier call turned out to have edited.
    Edit,
    /// HarnessKit has run a suite itself.
    Tests,
    /// Written by a later release.
    #[default]
    #[serde(other)]
    Other,
}

/// One line of the log; `docs/formats.md` describes the fields. Callers bound and mask the text.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    v: u32,
    /// When it was written.
    pub time: DateTime<Utc>,
    /// The session that it belongs to.
    pub session_id: String,
    /// What it is about.
    pub kind: RecordKind,
    /// The client that ran the session, such as `codex`. Absent for Claude Code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    /// The call's id, once per call: in its own record, or in the verdict that blocked it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_use_id: Option<String>,
    /// The call's id, in each of its verdicts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict_for: Option<String>,
    /// The subagent that made the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// The client's name for the tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The shell text, cut and masked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The file of a file tool, from the project's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A skill, an agent, a host, a check, or why the session started or ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The project's root, if it is not the one in the main checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// The command went on after the call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// Whether the call succeeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ok: Option<bool>,
    /// The exit code of a command that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i32>,
    /// The line of its output that says what went wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How long it took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// The verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<Action>,
    /// The rules behind the verdict, the strictest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// The simple command that an ASK was about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched: Option<String>,
    /// Where the command ran, from the project's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The client's process.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    /// The files that a command is known to have changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
    /// Those of them that it has deleted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deleted: Vec<String>,
    /// The features whose `passes` changed, with the new value.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub features: BTreeMap<String, bool>,
    /// What the whole command does. Absent where `command` is plain words, which tell it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Effects>,
    /// How the tests that it ran have ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_result: Option<TestResult>,
}

impl Record {
    /// The call as a step of the timeline names it: its command, or else its tool and path.
    pub fn label(&self) -> String {
        match (&self.command, &self.tool, &self.path) {
            (Some(command), ..) => command.clone(),
            (None, Some(tool), Some(path)) => format!("{tool} {path}"),
            (None, Some(only), None) | (None, None, Some(only)) => only.clone(),
            (None, None, None) => String::new(),
        }
    }

    /// A record of this kind, made now.
    pub fn new(session_id: String, kind: RecordKind) -> Self {
        Self { v: VERSION, time: Utc::now().trunc_subsecs(3), session_id, kind, ..Self::default() }
    }

    /// What the record's tool is for.
    pub fn tool_kind(&self) -> ToolKind {
        let client = self.client.as_deref().map_or(Some(clients::DEFAULT), clients::named);
        match (client, &self.tool) {
            (Some(client), Some(tool)) => client.tool_kind(tool),
            _ => ToolKind::Other,
        }
    }

    /// The file that a file tool changed, from the top of the record's worktree.
    pub fn edited(&self) -> Option<&str> {
        let is_edit = self.tool_kind() == ToolKind::Edit;
        if is_edit && self.ok == Some(true) { self.path.as_deref() } else { None }
    }

    /// It exited with an error, or reported one from behind a pipe.
    pub fn has_failed(&self) -> bool {
        self.ok == Some(false) || self.error.is_some()
    }

    /// All files that the call is known to have changed.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.edited().into_iter().chain(self.changed.iter().map(String::as_str))
    }

    /// The project's top in the worktree where it happened.
    pub fn root<'a>(&'a self, project: &'a Project) -> &'a Path {
        self.worktree.as_ref().map_or(project.main_root(), Path::new)
    }
}
