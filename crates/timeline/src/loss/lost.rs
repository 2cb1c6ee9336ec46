//! What a step's record says that it has lost.

use std::collections::BTreeSet;
use std::path::PathBuf;

use harnesskit_guard::unsaved::{DoomedRef, RefKind};
use serde::{Deserialize, Serialize};

use crate::exact_path;
use crate::store::Key;
use crate::time::Time;

/// A file whose work is gone.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Lost {
    /// Absolute.
    #[serde(with = "exact_path")]
    pub path: PathBuf,
    /// How it went.
    #[serde(rename = "fate")]
    pub kind: LossKind,
    /// Who gets a notice of it.
    #[serde(default)]
    pub audience: Audience,
}

/// Who has to hear of a loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Audience {
    /// The user and the model: it is the user's work.
    #[default]
    Both,
    /// It is the agent's scratch.
    Model,
    /// A warning or a question has said it.
    Nobody,
}

/// The ways in which content goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum LossKind {
    /// The file is gone.
    Deleted,
    /// It has no bytes now.
    Emptied,
    /// It is what a commit has again.
    Reverted,
    /// Little of it is left.
    Replaced,
    /// Unsaved lines are gone from it, and other lines are left.
    Cut,
    /// A table of a database has lost most of its rows.
    Wiped,
    /// A folder with too many files to save has fewer now.
    Thinned,
}

/// What a repository has lost in one step.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LostHistory {
    /// Its `.git`.
    #[serde(with = "exact_path")]
    pub common_dir: PathBuf,
    /// It is gone, or another one has taken its place.
    pub is_removed: bool,
    /// It is there, but no longer works as it did.
    pub is_damaged: bool,
    /// That has cost commits, or it is the project's own repository.
    pub(crate) is_harm_news: bool,
    /// A question has said that it would go.
    pub(crate) is_announced: bool,
    /// It has commits that it did not have before, so its files cannot simply be put back.
    pub(crate) has_new_commits: bool,
    /// The refs that were dropped. If it is removed or damaged, all that it had.
    pub refs: Vec<LostRef>,
    /// Git packs that hold their commits, whatever git clears away later.
    pub(crate) packs: Vec<Key>,
    /// Set where an earlier release has held the worktree's committed files only by their commit.
    pub(crate) committed: Option<CommittedFiles>,
}

/// A branch, a tag or a stash.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LostRef {
    /// The full name, or the stash's message.
    pub name: String,
    /// Whether it is a stash.
    pub is_stash: bool,
    /// Where it pointed.
    pub commit: String,
    /// Its work is nowhere else.
    pub is_news: bool,
    /// Who gets a notice of that.
    pub audience: Audience,
}

/// The files of a commit that a step may have changed.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct CommittedFiles {
    #[serde(with = "exact_path")]
    pub(crate) top: PathBuf,
    pub(crate) commit: String,
    /// From the top. If empty, it may be any that is not in `except`.
    #[serde(with = "exact_path::list")]
    pub(crate) only: BTreeSet<PathBuf>,
    #[serde(with = "exact_path::list")]
    pub(crate) except: BTreeSet<PathBuf>,
    /// A file that was written after this time has been worked on since.
    pub(crate) until: Time,
}

impl Lost {
    /// What tells this loss from others. Its digest is stored, so the text must not change.
    pub(crate) fn summary(&self) -> String {
        let Self { path, kind, audience } = self;
        format!("Lost {{ path: {path:?}, fate: {kind:?}, audience: {audience:?} }}")
    }

    pub(crate) fn deleted(path: PathBuf) -> Self {
        Self { path, kind: LossKind::Deleted, audience: Audience::Both }
    }
}

impl LostHistory {
    /// Whether the repository's own files have to be put back.
    pub fn is_harmed(&self) -> bool {
        self.is_removed || self.is_damaged
    }

    /// Whether a notice tells of it.
    pub fn is_news(&self) -> bool {
        self.is_harm_news || self.refs.iter().any(|dropped| dropped.is_news)
    }

    /// The committed files that an earlier release has listed with it.
    pub fn committed_files(&self) -> Vec<PathBuf> {
        let Some(files) = &self.committed else { return Vec::new() };
        files.only.iter().map(|inside| files.top.join(inside)).collect()
    }

    /// A text that is equal for two steps that have seen the same loss.
    pub(crate) fn summary(&self) -> String {
        let commits: Vec<&str> = self
            .refs
            .iter()
            .filter(|dropped| dropped.is_news)
            .map(|dropped| &*dropped.commit)
            .collect();
        format!("{:?} {} {commits:?}", self.common_dir, self.is_harmed())
    }

    pub(crate) fn for_each_path(&mut self, visit: &mut dyn FnMut(&mut PathBuf)) {
        visit(&mut self.common_dir);
        if let Some(committed) = &mut self.committed {
            visit(&mut committed.top);
        }
    }
}

impl LostRef {
    pub(crate) fn branch(name: &str, commit: &str) -> Self {
        Self { name: name.to_owned(), commit: commit.to_owned(), ..Self::default() }
    }

    pub(crate) fn stash(message: &str, commit: &str) -> Self {
        Self { is_stash: true, ..Self::branch(message, commit) }
    }

    /// Marks it as news to this audience, if there is one.
    pub(super) fn told_to(self, audience: Option<Audience>) -> Self {
        Self { is_news: audience.is_some(), audience: audience.unwrap_or_default(), ..self }
    }

    pub(crate) fn predicted(doomed: &DoomedRef) -> Self {
        match doomed.kind {
            RefKind::Stash => Self::stash(&doomed.name, &doomed.commit),
            RefKind::Branch => Self::branch(&format!("refs/heads/{}", doomed.name), &doomed.commit),
        }
    }

    /// Its name without `refs/heads/` or the like.
    pub fn short_name(&self) -> &str {
        if self.is_stash { &self.name } else { self.name.splitn(3, '/').last().unwrap_or_default() }
    }
}
