//! What one hook leaves for the next: the open calls, and what each session has yet to hear.
//!
//! It is not synced. If it is lost, the next scan still records each change, as a step outside calls.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::call::{Call, Phase, Reach};
use super::step::StepKind;
use crate::exact_path;
use crate::id::Id;
use crate::limits::Limits;
use crate::store::bisect_mark::Bisecting;
use crate::store::cache;
use crate::time::Time;

const FILE: &str = "calls";
/// How many sessions are remembered, and how many ids for each.
const MAX_SESSIONS: usize = 32;
const MAX_IDS: usize = 64;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct State {
    /// Where the main checkout was when this was written.
    #[serde(with = "exact_path")]
    pub(crate) home: PathBuf,
    /// The `.git` that the worktrees share.
    #[serde(with = "exact_path")]
    pub(crate) git_dir: PathBuf,
    /// Those of the latest call's config.
    pub(crate) limits: Limits,
    pub(crate) calls: Vec<Call>,
    pub(crate) sessions: BTreeMap<String, Session>,
    /// The roots that the background is to scan.
    #[serde(with = "exact_path::list")]
    pub(crate) backlog: BTreeSet<PathBuf>,
    /// No step since this time has been cleared away.
    pub(crate) complete_since: Time,
    /// When this was written.
    pub(crate) written: Time,
    /// When all packs were last read through.
    pub(crate) checked: Time,
    /// When the store was last cleaned up, and the bytes that it needed then.
    pub(crate) cleaned: Time,
    pub(crate) bytes_after_cleaning: u64,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Session {
    pub(crate) started: Time,
    pub(crate) last_seen: Time,
    /// When it last opened a call, and in which worktree.
    pub(crate) last_call: Time,
    #[serde(with = "exact_path")]
    pub(crate) worktree: PathBuf,
    /// The folders that the user has added to it.
    #[serde(with = "exact_path::list")]
    pub(crate) added: Vec<PathBuf>,
    /// Its client, unless that is Claude Code.
    pub(crate) client: Option<String>,
    pub(crate) turn: Option<Id>,
    /// The client's id for that turn.
    pub(crate) prompt_id: Option<String>,
    pub(crate) notices: Vec<PendingNotice>,
    /// The times of the user's undos of which its model has yet to hear.
    pub(crate) unheard_undos: Vec<Time>,
    /// The steps whose ids it has been given, and may therefore take back.
    pub(crate) told: Vec<Id>,
    /// The times of its commands' steps whose edits the checks have yet to see.
    pub(crate) unchecked: Vec<Time>,
}

/// A loss that a session has yet to hear of.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PendingNotice {
    /// The time of the step that has the loss.
    pub(crate) step: Time,
    pub(crate) agent: Option<String>,
    pub(crate) command: String,
}

impl Session {
    /// Whether an event with this id for its turn belongs to a later turn than the one on record.
    pub(crate) fn is_past_turn(&self, prompt_id: Option<&str>) -> bool {
        prompt_id.zip(self.prompt_id.as_deref()).is_some_and(|(new, old)| new != old)
    }

    pub(crate) fn note_told(&mut self, id: &Id) {
        if !self.told.contains(id) {
            self.told.push(id.clone());
            self.told.drain(..self.told.len().saturating_sub(MAX_IDS));
        }
    }
}

impl State {
    /// Needs no lock. `None` also while another process is writing it.
    pub(crate) fn read(store: &Path) -> Option<Self> {
        serde_json::from_slice(&cache::read(&store.join(FILE))?).ok()
    }

    pub(crate) fn exists(store: &Path) -> bool {
        store.join(FILE).exists()
    }

    pub(crate) fn new(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            git_dir: home.join(".git"),
            complete_since: Time::now(),
            checked: Time::now(),
            ..Self::default()
        }
    }

    /// After a rename of the project, the calls that were open know nothing of its paths.
    pub(crate) fn follow_move(mut self, home: &Path) -> Self {
        if self.home == home {
            return self;
        }
        for session in self.sessions.values_mut() {
            session.worktree =
                harnesskit_project::moves::rebased(&session.worktree, &self.home, home);
        }
        Self { limits: self.limits, sessions: self.sessions, ..Self::new(home) }
    }

    /// A bisect that was killed has changed no more than the files that it was about to write.
    pub(crate) fn stop_killed_bisects(&mut self) {
        for call in self.calls.iter_mut().filter(|call| call.step.kind == StepKind::Bisect) {
            if Bisecting::at(&call.step.worktree) != Bisecting::Running {
                call.reach = Reach::Within(call.named.clone());
            }
        }
    }

    pub(crate) fn write(&mut self, store: &Path) -> io::Result<()> {
        while self.sessions.len() > MAX_SESSIONS {
            let idle = self.sessions.iter().filter(|(id, _)| !self.has_call_of(id));
            let Some((oldest, _)) = idle.min_by_key(|(_, session)| session.last_seen) else {
                break;
            };
            self.sessions.remove(&oldest.clone());
        }
        self.written = Time::now();
        cache::write(&store.join(FILE), &serde_json::to_vec(self)?)
    }

    pub(crate) fn session(&mut self, id: &str) -> &mut Session {
        let now = Time::now();
        let session = self
            .sessions
            .entry(id.to_owned())
            .or_insert(Session { started: now, ..Session::default() });
        session.last_seen = now;
        session
    }

    pub(crate) fn has_call_of(&self, session: &str) -> bool {
        self.calls.iter().any(|call| call.step.is_in_session(session))
    }

    /// Whether the session's next event has anything to do here.
    pub(crate) fn waits_for(&self, session: &str) -> bool {
        let is_open = |call: &Call| call.phase != Phase::Ended;
        self.calls.iter().any(|call| is_open(call) && call.step.is_in_session(session))
            || self.sessions.get(session).is_some_and(|session| !session.notices.is_empty())
    }
}
