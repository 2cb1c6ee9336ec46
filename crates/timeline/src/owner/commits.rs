//! Whether commits hold nothing but the present turn's scratch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteVec};
use harnesskit_base::git::Repo;

use super::author::Aim;
use super::provenance::Owners;
use crate::entry::File;
use crate::git::command::in_revision;
use crate::git::{Git, objects};
use crate::steps::step::Step;
use crate::store::Key;
use crate::time::Time;

/// Each commit costs two queries to git.
const MAX_COMMITS: usize = 20;

impl Owners<'_> {
    /// Whether this turn has made each commit that `git log` lists for `log`, out of its own scratch.
    pub(crate) fn are_scratch(&self, git: &Git, log: &[&str]) -> bool {
        let args = [&["log", "--no-show-signature", "--no-patch", "--format=%H %at"], log, &["--"]];
        let Some(listing) = git.line(&args.concat()) else { return false };
        let commits: Vec<(&str, &str)> =
            listing.lines().filter_map(|line| line.split_once(' ')).collect();
        (1..=MAX_COMMITS).contains(&commits.len())
            && commits.iter().all(|(commit, written)| self.is_scratch(git, commit, written))
    }

    /// `written` is the commit's author date, in seconds.
    fn is_scratch(&self, git: &Git, commit: &str, written: &str) -> bool {
        let Some(step) = self.maker_of(git, commit) else { return false };
        // A rebase makes new commits of old work.
        let present = self.recent_steps().iter().filter(|step| self.is_present(step));
        let turn_start = present.map(|step| step.time).min().unwrap_or(step.time);
        if !written.parse().is_ok_and(|at: i64| at + 1 >= turn_start.to_utc().timestamp()) {
            return false;
        }
        let changed = git.changed_by(&["--no-walk", "--first-parent", "-m", commit], "", &[]);
        let parent = format!("{commit}^");
        let names: Vec<BString> = changed
            .iter()
            .map(|(path, _)| in_revision(&parent, &Vec::from_path_lossy(path)))
            .collect();
        let mut parents_keys: BTreeMap<usize, Option<Key>> = BTreeMap::new();
        git.read_blobs(&names, |at, blob| {
            parents_keys.insert(at, blob.key());
        });
        let top = self.worktree_of(git, &step);
        changed.iter().enumerate().all(|(at, (path, _))| {
            let saved = parents_keys.get(&at).copied().flatten();
            let is_saved = |_: &Path, file: &File| saved.is_some() && file.key() == saved;
            let path = top.join(path);
            // What the step itself has added to that version is the turn's.
            self.version_at(&path, step.time).is_none_or(|file| {
                !self.provenance(&path, &file, step.time, &is_saved).is_users(Aim::Deliberate)
            })
        })
    }

    /// The step of this turn in which the commit's object has appeared.
    fn maker_of(&self, git: &Git, commit: &str) -> Option<Rc<Step>> {
        let object = objects::loose_path(&git.repo.common_dir, commit);
        let edit = self.history.last_before(&object, Time::END)?;
        if edit.change.before.is_some() || !edit.change.is_sure() {
            return None;
        }
        self.step(edit.step).filter(|step| self.is_present(step))
    }

    /// The worktree whose HEAD the step has moved.
    fn worktree_of(&self, git: &Git, step: &Step) -> PathBuf {
        for (top, _) in git.repo.worktrees() {
            let Some(repo) = Repo::at(&top) else { continue };
            let moves = self.history.since(&repo.git_dir().join("logs/HEAD"), step.time);
            if moves.iter().any(|edit| edit.step == step.time) {
                return top;
            }
        }
        step.worktree.clone()
    }
}
