//! Finds the snapshot, the version or the change that the user means.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use harnesskit_project::Project;
use harnesskit_project::snapshot::{Origin, Snapshot, SnapshotWriter};

use crate::checkpoint::{Change, History, Version};

/// What the command line asks for.
pub(super) struct Search<'a> {
    pub(super) project: &'a Project,
    pub(super) history: &'a History,
    pub(super) id: Option<&'a str>,
    /// The one file or folder.
    pub(super) only: Option<&'a Path>,
    /// Other projects count too.
    pub(super) all: bool,
}

pub(super) struct Chosen {
    pub(super) snapshot: Snapshot,
    /// It is no loss, so it is only offered.
    pub(super) needs_yes: bool,
}

impl Search<'_> {
    pub(super) fn has_id(&self, id: &str) -> bool {
        self.id.is_none_or(|wanted| id.starts_with(&wanted.to_lowercase()))
    }

    /// Whether the snapshot has the id and the path that are asked for.
    pub(super) fn fits(&self, snapshot: &Snapshot) -> bool {
        let has = |only: &Path| {
            let is_committed = |repo: &harnesskit_project::snapshot::SavedRepo| match &repo.changed
            {
                Some(files) => files.iter().any(|file| repo.top.join(&file.path).starts_with(only)),
                None => only.starts_with(&repo.top) || repo.top.starts_with(only),
            };
            snapshot.entries.iter().any(|entry| entry.path.starts_with(only))
                || snapshot.repos.iter().any(is_committed)
        };
        self.has_id(&snapshot.id) && self.only.is_none_or(has)
    }

    pub(super) fn choose(
        &self,
        mut snapshots: Vec<Snapshot>,
        staging: &mut SnapshotWriter,
    ) -> Result<Chosen> {
        // Another worktree's snapshot is restored only when it is named.
        let is_named = self.id.is_some() || self.only.is_some() || self.all;
        snapshots.retain(|snapshot| {
            self.fits(snapshot) && (is_named || snapshot.belongs_to(self.project))
        });
        let mut versions = self.only.map(|only| self.history.versions(only)).unwrap_or_default();
        versions.retain(|version| self.has_id(&version.id));
        let chosen = |snapshot| Ok(Chosen { snapshot, needs_yes: false });
        match (self.id, self.only) {
            (Some(id), _)
                if snapshots.len()
                    + versions.iter().map(|it| &it.id).collect::<BTreeSet<_>>().len()
                    > 1 =>
            {
                bail!("several snapshots start with {id:?}; give more of the id")
            }
            (Some(_), _) if !snapshots.is_empty() => {
                let mut snapshot = snapshots.remove(0);
                snapshot
                    .entries
                    .iter_mut()
                    .filter(|_| snapshot.unconfirmed)
                    .for_each(|entry| entry.left = None);
                chosen(snapshot)
            }
            (Some(_), _) if !versions.is_empty() => chosen(self.staged(&versions, staging)?),
            (Some(id), _) if id.contains(['.', '/']) => {
                bail!("{id:?} is no snapshot's id; a file goes after --path")
            }
            (Some(id), _) => match self.history.latest_change(|id| self.has_id(id)) {
                Some(change) => chosen(self.before(change, staging)?),
                None => bail!(
                    "there is no snapshot {id:?}; `harnesskit undo --list` shows them, and a version's id needs its file after --path"
                ),
            },
            (None, None) => self.latest(snapshots, staging),
            (None, Some(path)) => {
                // For each file, the latest version that is not what it holds now.
                let mut seen = BTreeSet::new();
                versions.retain(|version| {
                    !seen.contains(&version.path)
                        && !version.is_current()
                        && seen.insert(version.path.clone())
                });
                let latest = snapshots.iter().position(|snapshot| {
                    !snapshot.unfinished
                        && (snapshot.origin != Origin::Harmless || !snapshot.is_idle())
                });
                // What has been taken back does not hide the edits since.
                let is_over = |snapshot: &Snapshot| {
                    (snapshot.undone || snapshot.origin == Origin::Undo)
                        && versions.iter().any(|version| version.time > snapshot.time)
                };
                if let Some(at) = latest.filter(|at| !is_over(&snapshots[*at])) {
                    return chosen(snapshots.remove(at));
                }
                if versions.is_empty() {
                    bail!(
                        "no snapshot has another version of {}; `harnesskit undo --list` shows what they hold",
                        path.display()
                    );
                }
                chosen(self.staged(&versions, staging)?)
            }
        }
    }

    /// The latest loss of the latest session. Failing that, the latest call that changed unsaved content.
    fn latest(&self, mut snapshots: Vec<Snapshot>, staging: &mut SnapshotWriter) -> Result<Chosen> {
        // After an undo that was cut short, the next one carries on.
        snapshots.retain(|snapshot| !snapshot.unfinished);
        let (session, change) = (
            self.history.latest_session().filter(|_| !self.all),
            self.history.latest_change(|_| true),
        );
        let is_current = |snapshot: &Snapshot| {
            snapshot.sessions.is_empty()
                || session.as_ref().is_none_or(|it| snapshot.sessions.contains(it))
        };
        // A command that changed nothing, such as one that was refused, does not hide the damage before it.
        let is_loss = |snapshot: &Snapshot| match snapshot.origin {
            Origin::Loss | Origin::Undo => true,
            Origin::Predicted => !snapshot.is_idle(),
            Origin::Harmless => false,
        };
        let loss = snapshots.iter().position(|snapshot| is_current(snapshot) && is_loss(snapshot));
        // Nor does a loss that has been taken back hide what has happened since.
        let is_over = |loss: &Snapshot| {
            change.as_ref().is_some_and(|change| change.id != loss.id && change.time > loss.time)
                && (loss.origin == Origin::Undo
                    || loss.undone
                    || loss.entries.iter().all(|entry| entry.is_in_place())
                        && !loss.entries.is_empty())
        };
        if let Some(at) = loss.filter(|at| !is_over(&snapshots[*at])) {
            return Ok(Chosen { snapshot: snapshots.remove(at), needs_yes: false });
        }
        let Some(change) = change else {
            if snapshots.is_empty() {
                bail!(
                    "there is no snapshot here; `harnesskit undo --list --all` shows those of other worktrees and projects"
                );
            }
            let at = snapshots.iter().position(|snapshot| !snapshot.is_idle()).unwrap_or(0);
            return Ok(Chosen {
                needs_yes: !snapshots[at].is_idle(),
                snapshot: snapshots.remove(at),
            });
        };
        let snapshot = match snapshots
            .iter()
            .position(|snapshot| snapshot.id == change.id && snapshot.origin == Origin::Loss)
        {
            Some(at) => snapshots.remove(at),
            None => self.before(change, staging)?,
        };
        Ok(Chosen { snapshot, needs_yes: true })
    }

    /// A snapshot of what `change` replaced, which is not stored.
    fn before(&self, mut change: Change, staging: &mut SnapshotWriter) -> Result<Snapshot> {
        if let Some(only) = self.only {
            change.before.retain(|version| version.path.starts_with(only));
            ensure!(
                !change.before.is_empty(),
                "{} did not change {}",
                change.id,
                self.project.name(only)
            );
        }
        let mut snapshot = self.staged(&change.before, staging)?;
        (snapshot.id, snapshot.command, snapshot.time) = (change.id, change.command, change.time);
        snapshot.uncovered = change.uncovered;
        Ok(snapshot)
    }

    /// A snapshot of these versions, which is not stored.
    fn staged(&self, versions: &[Version], staging: &mut SnapshotWriter) -> Result<Snapshot> {
        let mut snapshot = staging.list().clone();
        for version in versions {
            match self.history.entries(staging, version) {
                Ok(mut entries) if !entries.is_empty() => snapshot.entries.append(&mut entries),
                Ok(_) => snapshot
                    .missing
                    .push(format!("{} (it was not saved)", self.project.name(&version.path))),
                Err(error) => {
                    snapshot.missing.push(format!("{} ({error})", self.project.name(&version.path)))
                }
            }
        }
        if let Some(first) = versions.first() {
            (snapshot.id, snapshot.time, snapshot.command) =
                (first.id.clone(), first.time, "a saved version".into());
        }
        Ok(snapshot)
    }
}
