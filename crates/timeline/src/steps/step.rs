//! The records of the timeline: turns, steps, and the changes that steps are made of.

use std::collections::BTreeMap;
use std::path::PathBuf;

use harnesskit_effects::Purpose;
use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::exact_path;
use crate::id::Id;
use crate::loss::{Lost, LostHistory};
use crate::store::{Key, Kind, Record, Store};
use crate::time::Time;

/// The steps from one prompt of the user's to the next.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Turn {
    /// What its steps know it by.
    pub id: Id,
    /// When it began, which is also its place in the timeline.
    pub time: Time,
    /// The id of its session.
    pub session: String,
    /// Cut and masked. `None` where no hook has heard it.
    pub prompt: Option<String>,
    /// The top of the worktree in which it began.
    #[serde(with = "exact_path")]
    pub worktree: PathBuf,
    /// Such as `codex`. `None` for Claude Code.
    pub client: Option<String>,
    /// The earliest first. They name their turn, so it is stored without them.
    #[serde(skip)]
    pub steps: Vec<Step>,
}

/// Who was at work in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum StepKind {
    /// An agent, with one call.
    #[default]
    Call,
    /// Anyone else, while no call was open that could have done it.
    Outside,
    /// `harnesskit undo` or `redo`.
    Undo,
    /// `harnesskit bisect`, until it has put the files back. What is left then is a step outside calls.
    Bisect,
}

/// What happened between two checkpoints. One in which nothing changed is not stored.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Step {
    /// What `harnesskit undo` takes.
    pub id: Id,
    /// When it began, which is also its key in the store.
    pub time: Time,
    /// Who was at work.
    pub kind: StepKind,
    /// The id of the call's session.
    pub session: Option<String>,
    /// That of the subagent which made the call.
    pub agent: Option<String>,
    /// The turn in which it happened.
    pub turn: Option<Id>,
    /// The call, cut and masked.
    pub command: String,
    /// The root of the project in which its session works.
    #[serde(with = "exact_path")]
    pub project: PathBuf,
    /// The top of that worktree.
    #[serde(with = "exact_path")]
    pub worktree: PathBuf,
    /// What the call's programs were run for.
    pub(crate) purpose: Purpose,
    /// A hook has seen it end. If not, it may hold what the user did afterwards.
    pub has_ended: bool,
    /// The times of its deltas.
    pub(crate) deltas: Vec<Time>,
    /// The times of the other calls that may have made some of its changes.
    pub(crate) overlaps: Vec<Time>,

    /// It has changed more than a repository's own files and new output.
    pub has_work: bool,
    /// It has deleted a file, or overwritten one as was predicted, or is an undo that has overwritten one.
    pub has_destroyed: bool,
    /// It is the first step to which a loss is put down.
    pub is_loss: bool,
    /// The files whose work is gone.
    pub lost: Vec<Lost>,
    /// The repositories that it has damaged, or from which it has dropped refs.
    pub histories: Vec<LostHistory>,
    /// The files in which the user's work lives on, since it has gone from where it was.
    #[serde(with = "exact_path::list")]
    pub(crate) heirs: Vec<PathBuf>,
    /// The folders in which a change would not have been seen.
    #[serde(with = "exact_path::list")]
    pub(crate) unwatched: Vec<PathBuf>,
    /// The files that it may have edited unseen, before someone else did.
    #[serde(with = "exact_path::list")]
    pub(crate) unsure: Vec<PathBuf>,
    /// What an earlier release has noted about it.
    pub(crate) notes: Vec<Note>,

    /// For an undo: it has restored a path whatever had become of it, so it may have cost work itself.
    pub is_forced: bool,
    /// For an undo: the times of the steps whose `is_undone` it has changed, each with the old value.
    pub(crate) marked: BTreeMap<Time, bool>,
    /// For an undo: it goes forward again, by taking back another undo or a bisect.
    pub is_redo: bool,
    /// An undo has brought back all of it that can be.
    pub is_undone: bool,
}

/// Something that a step lacks, in the words of an earlier release.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Note {
    pub(crate) text: String,
    /// The one path that it is about.
    pub(crate) path: Option<exact_path::ExactPath>,
    /// It is known to be gone, and not merely not covered.
    pub(crate) is_missing: bool,
}

/// Changes that one scan has found, and that the same steps may have made.
///
/// It is stored in a binary format that has no field names.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct Delta {
    pub(crate) time: Time,
    /// The times of those steps, the likeliest first. Empty if it only says what paths held.
    pub(crate) steps: Vec<Time>,
    pub(crate) changes: Vec<Change>,
    /// The id and the note with which an earlier release has listed these versions.
    pub(crate) listed_as: Option<(Id, String)>,
}

impl Step {
    /// Its place among the steps: the time of its latest change.
    pub fn place(&self) -> Time {
        self.deltas.last().copied().unwrap_or(self.time)
    }

    /// Whether it has given files an earlier version, so that to take it back is to go forward.
    pub fn goes_back(&self) -> bool {
        matches!(self.kind, StepKind::Undo | StepKind::Bisect) && !self.is_redo
    }

    pub(crate) fn is_in_session(&self, session: &str) -> bool {
        self.session.as_deref() == Some(session)
    }

    pub(crate) fn is_by(&self, session: &str, agent: Option<&str>) -> bool {
        self.is_in_session(session) && self.agent.as_deref() == agent
    }

    pub(crate) fn has_same_agent(&self, other: &Self) -> bool {
        self.session == other.session && self.agent == other.agent
    }

    /// Whether its call runs a build or a generator, and no other program.
    pub(crate) fn generates(&self) -> bool {
        matches!(self.purpose, Purpose::Build | Purpose::Scaffold)
    }

    /// Whether its call runs tests, and no other program.
    pub fn only_tests(&self) -> bool {
        self.purpose == Purpose::Tests
    }

    /// Whether its command has this word.
    pub fn says(&self, word: &str) -> bool {
        self.command.split(|c: char| !c.is_alphanumeric() && c != '-').any(|its| its == word)
    }

    pub(crate) fn write(&self, store: &mut Store) {
        store.put_record(Key::at(Kind::Step, self.time), self);
    }
}

impl Note {
    /// About something that the checkpoint did not cover.
    pub(crate) fn uncovered(text: String) -> Self {
        Self { text, path: None, is_missing: false }
    }
}

impl Delta {
    pub(crate) fn write(&self, store: &mut Store) {
        store.put_record(Key::at(Kind::Delta, self.time), self);
    }
}

impl Record for Turn {
    const KIND: Kind = Kind::Turn;

    fn for_each_path(&mut self, visit: &mut dyn FnMut(&mut PathBuf)) {
        visit(&mut self.worktree);
    }
}

impl Record for Step {
    const KIND: Kind = Kind::Step;

    fn for_each_path(&mut self, visit: &mut dyn FnMut(&mut PathBuf)) {
        visit(&mut self.project);
        visit(&mut self.worktree);
        for path in self.unwatched.iter_mut().chain(&mut self.unsure).chain(&mut self.heirs) {
            visit(path);
        }
        for lost in &mut self.lost {
            visit(&mut lost.path);
        }
        for path in self.notes.iter_mut().filter_map(|note| note.path.as_mut()) {
            visit(&mut path.0);
        }
        for history in &mut self.histories {
            history.for_each_path(visit);
        }
    }
}

impl Record for Delta {
    const KIND: Kind = Kind::Delta;
    const IS_JSON: bool = false;

    fn for_each_path(&mut self, visit: &mut dyn FnMut(&mut PathBuf)) {
        for change in &mut self.changes {
            visit(&mut change.path);
        }
    }
}
