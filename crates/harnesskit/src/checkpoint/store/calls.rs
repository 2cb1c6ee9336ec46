//! The calls that may be changing a worktree right now, and what else one look leaves for the next.

use std::path::{Path, PathBuf};

use harnesskit_hook::HookEvent;
use harnesskit_project::files;
use harnesskit_project::snapshot::exact_path::{self, ExactPath};
use serde::{Deserialize, Serialize};

use super::state::{Author, Stamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    #[default]
    Running,
    /// It has returned, and its command goes on.
    Background,
    /// Its agent has moved on without an after-event, as after a refusal. One may still come.
    Abandoned,
    /// It is over, and is kept only until its session has had its notices.
    Done,
}

/// A loss that a session has yet to hear of.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Notice {
    pub(crate) snapshot: String,
    /// Such as `deleted a.md and b.md; reverted c.py`.
    pub(crate) what: String,
    /// What of that cannot be brought back.
    pub(crate) missing: Vec<String>,
    pub(crate) is_restorable: bool,
    /// The files whose edits are no loss, but are taken back with it.
    pub(crate) edits: Vec<String>,
    /// Other calls were open too.
    pub(crate) is_uncertain: bool,
}

/// The project in which a session works.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Workplace {
    pub(crate) root: ExactPath,
    /// The top of its worktree.
    pub(crate) top: ExactPath,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct OpenCall {
    /// The id of its snapshot, if it gets one.
    pub(crate) id: String,
    pub(crate) client_id: Option<String>,
    pub(crate) session: String,
    pub(crate) agent: Option<String>,
    /// Where its session works, if that is another worktree.
    pub(crate) visits_from: Option<Workplace>,
    /// Cut and masked.
    pub(crate) command: String,
    pub(crate) started: i64,
    pub(crate) phase: Phase,
    /// It is a file tool, which changes nothing but `named`.
    pub(crate) is_file_tool: bool,
    /// It replaces text that it quotes, so it cannot lose any unawares.
    pub(crate) is_exact_edit: bool,
    /// The user was asked about it.
    pub(crate) was_asked: bool,
    /// A snapshot of what it was predicted to destroy has been taken.
    pub(crate) is_predicted: bool,
    pub(crate) named: Vec<ExactPath>,
    /// Those of `named` that did not exist before it.
    pub(crate) creates: Vec<ExactPath>,
    pub(crate) swept: Vec<ExactPath>,
    pub(crate) copies: Vec<(ExactPath, ExactPath)>,
    pub(crate) notices: Vec<Notice>,
    /// Its after-event has come.
    pub(crate) has_returned: bool,
    /// The ids of those that it has left running, as far as they are known.
    pub(crate) processes: Vec<u32>,
}

impl OpenCall {
    pub(crate) fn is_active(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Background)
    }

    /// The user was asked, and nothing shows that it has run.
    pub(crate) fn may_be_refused(&self) -> bool {
        self.was_asked && !self.has_returned
    }

    /// Whether its command has this word.
    pub(crate) fn says(&self, word: &str) -> bool {
        self.command.split(|c: char| !c.is_alphanumeric() && c != '-').any(|its| its == word)
    }

    pub(crate) fn names(&self, path: &Path) -> bool {
        self.named.iter().any(|named| named.0 == path)
    }

    /// The folder or the glob's match by which it deletes `path`.
    pub(crate) fn sweep_of(&self, path: &Path) -> Option<&Path> {
        self.swept.iter().map(|swept| swept.0.as_path()).find(|swept| path.starts_with(swept))
    }

    pub(crate) fn may_change(&self, path: &Path) -> bool {
        // A visitor's own worktree may lie inside this one, and has its own store to speak for it.
        let is_at_home = self.visits_from.as_ref().is_some_and(|own| path.starts_with(&own.top.0));
        !is_at_home && (!self.is_file_tool || self.names(path))
    }

    pub(crate) fn is_by(&self, session: &str, agent: Option<&str>) -> bool {
        self.session == session && self.agent.as_deref() == agent
    }

    /// Whether `event` is about this call. Where the client gives no ids, the `label` has to do.
    pub(crate) fn is_that_of(&self, event: &HookEvent, session: &str, label: &str) -> bool {
        match (&self.client_id, &event.call.id) {
            (Some(known), Some(id)) => known == id,
            _ => self.is_by(session, event.agent_id.as_deref()) && self.command == label,
        }
    }

    /// It, as the author of a file that it names or not.
    pub(crate) fn author(&self, is_output: bool) -> Author {
        let digest = |text: &str| files::digest(text.as_bytes());
        Author {
            session: digest(&self.session),
            agent: digest(self.agent.as_deref().unwrap_or_default()),
            command: digest(&self.command),
            is_output,
            is_edit: false,
        }
    }
}

/// The time in which a finished call ran. A file that appeared in it is that call's.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Window {
    pub(crate) start: i64,
    pub(crate) end: i64,
    pub(crate) author: Author,
}

/// What only a repository's index tells. It is read again when the index changes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct IndexFacts {
    pub(crate) top: ExactPath,
    pub(crate) stamp: Option<Stamp>,
    /// It has just been read.
    #[serde(skip)]
    pub(crate) is_new: bool,
    /// From the top.
    pub(crate) submodules: Vec<ExactPath>,
    /// The files whose edits `git status` has been told to overlook.
    pub(crate) overlooked: Vec<ExactPath>,
}

/// It matters only while calls are open, so it is not synced, and a damaged one counts as empty.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Calls {
    /// The folder that the checkpoints cover.
    #[serde(with = "exact_path")]
    pub(crate) top: PathBuf,
    /// The project's root, and its twin in the main checkout.
    pub(crate) roots: [ExactPath; 2],
    pub(crate) open: Vec<OpenCall>,
    /// The latest calls that have finished, the oldest first.
    pub(crate) finished: Vec<Window>,
    pub(crate) latest_session: String,
    /// The store may be deleted after this.
    pub(crate) expires: i64,
    /// The bytes that have been stored since it was last pruned.
    pub(crate) unpruned: u64,
    /// A digest of the limits in force. When they change, what was left out is tried again.
    pub(crate) limits: u64,
    /// When git last ran out of time.
    pub(crate) git_stalled: Option<i64>,
    /// When git last failed to answer even the simplest question.
    pub(crate) git_mute: Option<i64>,
    /// The last comparison used up its time.
    pub(crate) was_late: bool,
    /// That of `top`, which a rename keeps.
    pub(crate) identity: Option<String>,
    /// What kept the last full look from being complete.
    pub(crate) gap: Option<String>,
    /// What that look passed over on purpose, although it may be someone's work.
    pub(crate) never_saved: Vec<ExactPath>,
    /// When the worktrees inside this one were last looked at.
    pub(crate) nested_looked: i64,
    pub(crate) indexes: Vec<IndexFacts>,
}
