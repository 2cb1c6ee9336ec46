//! A call that may be changing files right now.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::announced::Announced;
use super::step::Step;
use crate::change::Change;
use crate::entry::Rank;
use crate::exact_path::{self, ExactPath};
use crate::loss::{LostRef, Quotes};
use crate::path_set::{enclosing, has_any_within};
use crate::time::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Phase {
    #[default]
    Running,
    /// It has returned, and its command goes on.
    Background,
    /// Its agent has moved on without an after-event, as after a refusal. One may still come.
    Dormant,
    /// It is over, and waits for the full scan of some of its roots.
    Ended,
}

/// Which paths a call can change at all.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reach {
    /// It runs a program that is not understood in full.
    #[default]
    Anywhere,
    /// These, what lies in them, and the folders above them.
    Within(#[serde(with = "exact_path::list")] BTreeSet<PathBuf>),
}

/// A branch or a stash that a call is predicted to drop.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DoomedRef {
    #[serde(with = "exact_path")]
    pub(crate) common_dir: PathBuf,
    pub(crate) saved: LostRef,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Call {
    /// What is stored of it, once it has changed something.
    pub(crate) step: Step,
    /// The client's id for it.
    pub(crate) client_id: Option<String>,
    /// The client's process, if that is known.
    pub(crate) client_process: Option<u32>,
    pub(crate) phase: Phase,

    /// The roots in which it works. Each was scanned before it began.
    #[serde(with = "exact_path::list")]
    pub(crate) roots: Vec<PathBuf>,
    /// Those that were scanned only because they lie inside its worktree.
    #[serde(with = "exact_path::list")]
    pub(crate) nested_roots: Vec<PathBuf>,
    /// Once it has ended: those in which a committed file may have an edit that no scan has seen.
    #[serde(with = "exact_path::list")]
    pub(crate) unswept: Vec<PathBuf>,
    /// Its step has gained nothing since it was last judged.
    pub(crate) is_judged: bool,
    /// The times of the deltas which say what its paths outside all roots held when last looked at.
    pub(crate) loose: Vec<Time>,
    pub(crate) reach: Reach,
    /// What it writes or deletes by name.
    #[serde(with = "exact_path::list")]
    pub(crate) named: BTreeSet<PathBuf>,
    /// The folders that it deletes, and what it deletes by a glob.
    #[serde(with = "exact_path::list")]
    pub(crate) swept: BTreeSet<PathBuf>,
    /// Some of the files that its text shows it will destroy.
    #[serde(with = "exact_path::list")]
    pub(crate) predicted: BTreeSet<PathBuf>,
    /// What it copies, moves or packs, and where to.
    pub(crate) copies: Vec<(ExactPath, ExactPath)>,
    /// Refs of repositories that lie outside all roots.
    pub(crate) doomed_refs: Vec<DoomedRef>,
    /// Files that were new or changed when the store had no room even for that fact.
    #[serde(with = "exact_path::list")]
    pub(crate) unrecorded: Vec<PathBuf>,

    pub(crate) is_file_tool: bool,
    /// It has git discard changes without naming them.
    pub(crate) is_sweep: bool,
    /// Those of `named` that get a program's output.
    #[serde(with = "exact_path::list")]
    pub(crate) captured: BTreeSet<PathBuf>,
    /// The files in which it replaces text that it quotes, so that it cannot lose any unawares.
    #[serde(with = "exact_path::list")]
    pub(crate) exact_edits: BTreeSet<PathBuf>,
    pub(crate) quotes: Quotes,
    pub(crate) announced: Announced,
    /// The user was asked about it.
    pub(crate) was_asked: bool,
    /// Its after-event has come.
    pub(crate) has_returned: bool,
    /// The checkpoint before it is not fresh, so a change since may be anyone's.
    pub(crate) is_unsure: bool,
    /// It did not run before this time, since it was waiting for the user.
    #[serde(skip)]
    pub(crate) ran_since: Option<Time>,
    /// Digests of the losses of which its session has been told.
    pub(crate) heard: BTreeSet<u64>,
    /// The processes that it has left running, as far as they are known.
    pub(crate) processes: Vec<u32>,
    /// How many files its roots hold, and when they were last scanned for it.
    pub(crate) files: usize,
    pub(crate) scanned: Time,
}

impl Call {
    pub(crate) fn is_active(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Background)
    }

    /// Whether it has not returned, and may yet.
    pub(crate) fn may_return(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Dormant)
    }

    /// Whether it has ended with a scan that would not have seen this change.
    pub(crate) fn may_have_missed(&self, root: &Path, change: &Change) -> bool {
        self.unswept.iter().any(|unswept| unswept == root)
            && change.old_file().is_some_and(|file| file.rank == Rank::Committed)
            && self.can_change(&change.path)
    }

    /// The user was asked, and nothing shows that it has run.
    pub(crate) fn may_be_refused(&self) -> bool {
        self.was_asked && !self.has_returned
    }

    pub(crate) fn names(&self, path: &Path) -> bool {
        self.named.contains(path)
    }

    /// The folder or the glob's match by which it deletes `path`.
    pub(crate) fn sweep_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        enclosing(&self.swept, path)
    }

    /// Whether it names `path` as a file, by a folder, by a glob or by a search.
    pub(crate) fn picks(&self, path: &Path) -> bool {
        self.names(path)
            || self.sweep_of(path).is_some()
            || (!self.is_sweep && enclosing(&self.predicted, path).is_some())
    }

    /// Whether its text shows that it changes `path`, without naming it.
    pub(crate) fn aims_at(&self, path: &Path) -> bool {
        self.predicted.contains(path)
            || self.sweep_of(path).is_some()
            || enclosing(&self.named, path).is_some()
            || (self.reach != Reach::Anywhere && self.can_change(path))
    }

    pub(crate) fn can_change(&self, path: &Path) -> bool {
        let Reach::Within(paths) = &self.reach else { return true };
        enclosing(paths, path).is_some() || has_any_within(paths, path)
    }

    pub(crate) fn all_roots(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots.iter().chain(&self.nested_roots)
    }
}
