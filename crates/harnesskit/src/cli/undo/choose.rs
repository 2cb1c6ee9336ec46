//! Finds the step or the versions that the user means.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use harnesskit_timeline::{Access, Selection, Step, StepKind, Timeline, Version};

use super::list;
use super::search::Search;

pub(super) struct Chosen {
    pub(super) selection: Selection,
    /// What is taken back, in a few words.
    pub(super) title: String,
    /// It is no loss, so it is only offered.
    pub(super) needs_yes: bool,
}

impl Chosen {
    fn of_versions(versions: &[Version], only: &Path) -> Self {
        let selection = Selection::of_versions(versions, only);
        Self { selection, title: "a saved version".into(), needs_yes: false }
    }
}

impl Search<'_> {
    /// What is meant, with its timeline.
    pub(super) fn find(&self, access: Access) -> Result<(Timeline, Chosen)> {
        let (near, far) = self.stores();
        if let Some(found) = self.find_among(&near, access)? {
            return Ok(found);
        }
        let is_named = self.id.is_some() || self.only.is_some();
        let found = if is_named { self.find_among(&far, access)? } else { None };
        found.ok_or_else(|| self.nothing_found())
    }

    fn find_among(&self, stores: &[PathBuf], access: Access) -> Result<Option<(Timeline, Chosen)>> {
        if let [only] = stores {
            return self.find_in(only, access);
        }
        // One lock is held at a time, so that two undos cannot wait for each other.
        let mut matches = Vec::new();
        for folder in stores {
            if let Some((_, chosen)) = self.find_in(folder, Access::Read)? {
                matches.push((!chosen.needs_yes, chosen.selection.time, folder));
            }
        }
        self.ensure_unique(matches.len())?;
        match matches.iter().max() {
            Some((.., folder)) => self.find_in(folder, access),
            None => Ok(None),
        }
    }

    fn find_in(&self, folder: &Path, access: Access) -> Result<Option<(Timeline, Chosen)>> {
        let Some(mut timeline) = self.open(folder, access)? else { return Ok(None) };
        let chosen = match (self.id, self.only) {
            (Some(_), _) => self.by_id(&mut timeline)?,
            (None, Some(path)) => self.by_path(&mut timeline, path),
            (None, None) => self.latest(&mut timeline),
        };
        Ok(chosen.map(|chosen| (timeline, chosen)))
    }

    fn ensure_unique(&self, matches: usize) -> Result<()> {
        match self.id {
            Some(id) if matches > 1 => {
                bail!("several snapshots start with {id:?}; give more of the id")
            }
            _ => Ok(()),
        }
    }

    fn nothing_found(&self) -> anyhow::Error {
        match (self.id, self.only) {
            (Some(id), _) if id.contains(['.', '/']) => {
                anyhow!("{id:?} is no snapshot's id; a file goes after --path")
            }
            (Some(id), _) => anyhow!(
                "there is no snapshot {id:?}; `harnesskit undo --list` shows them, and a version's id needs its file after --path"
            ),
            (None, Some(path)) => anyhow!(
                "no snapshot has another version of {}; `harnesskit undo --list` shows what they hold",
                path.display()
            ),
            (None, None) => anyhow!(
                "there is no snapshot here; `harnesskit undo --list --all` shows those of other worktrees and projects"
            ),
        }
    }

    fn step(&self, timeline: &Timeline, step: &Step, needs_yes: bool) -> Chosen {
        let selection = timeline.select(step, self.only, self.id.is_some());
        Chosen { selection, title: list::title(step), needs_yes }
    }

    fn by_id(&self, timeline: &mut Timeline) -> Result<Option<Chosen>> {
        let mut steps = timeline.steps();
        steps.retain(|step| self.has_id(&step.id));
        let mut versions = self.only.map(|only| timeline.versions(only)).unwrap_or_default();
        versions.retain(|version| self.has_id(&version.id));
        let ids: BTreeSet<_> =
            steps.iter().map(|step| &step.id).chain(versions.iter().map(|it| &it.id)).collect();
        self.ensure_unique(ids.len())?;

        let step =
            steps.iter().find(|step| self.only.is_none_or(|only| timeline.has_changed(step, only)));
        match (step, self.only) {
            (Some(step), _) => Ok(Some(self.step(timeline, step, false))),
            (None, Some(only)) if !versions.is_empty() => {
                Ok(Some(Chosen::of_versions(&latest_of_each(versions), only)))
            }
            (None, Some(only)) => {
                ensure!(
                    steps.is_empty(),
                    "{} did not change {}",
                    steps[0].id,
                    self.project.name(only)
                );
                Ok(None)
            }
            (None, None) => Ok(None),
        }
    }

    /// The latest step that has destroyed something there. Failing that, each file's version before this one.
    fn by_path(&self, timeline: &mut Timeline, path: &Path) -> Option<Chosen> {
        let mut versions = timeline.versions(path);
        versions.retain(|version| !version.is_current);
        let steps = timeline.steps();
        let has_destroyed = |step: &&Step| {
            list::is_listed(step) && !is_killed_undo(step) && timeline.has_replaced(step, path)
        };
        // What has been taken back does not hide the edits since.
        let is_over = |step: &Step| {
            (step.is_undone || step.kind == StepKind::Undo)
                && versions.iter().any(|version| version.time > step.place())
        };
        match steps.iter().find(has_destroyed) {
            Some(step) if !is_over(step) => Some(self.step(timeline, step, false)),
            _ if versions.is_empty() => None,
            _ => Some(Chosen::of_versions(&latest_of_each(versions), path)),
        }
    }

    /// The latest loss of the latest session. Failing that, the latest call that has changed a file.
    fn latest(&self, timeline: &mut Timeline) -> Option<Chosen> {
        let mut steps = timeline.steps();
        steps.retain(|step| self.is_here(timeline, step) && !is_killed_undo(step));
        let is_current = |step: &Step| {
            let latest = timeline.latest_session(&step.worktree);
            self.all
                || step.session.is_none()
                || latest.is_none()
                || step.session.as_deref() == latest
        };
        // Of a call that nobody saw end, and of a forced undo, it is not known that they were harmless.
        let is_loss = |step: &Step| {
            step.is_loss
                || (step.has_destroyed
                    && (step.is_forced || (step.kind == StepKind::Call && !step.has_ended)))
        };
        let is_change = |step: &Step| {
            step.kind == StepKind::Call
                && (step.has_work || list::is_listed(step))
                && !step.is_undone
        };
        let loss = steps.iter().position(|step| is_loss(step) && is_current(step));
        let change = steps.iter().position(is_change);

        if let Some(at) = loss {
            let chosen = self.step(timeline, &steps[at], false);
            // A loss that has been taken back does not hide what has happened since.
            let is_over = change.is_some_and(|change| change < at)
                && (steps[at].is_undone
                    || steps[at].kind == StepKind::Undo
                    || timeline.plan(&chosen.selection).is_settled());
            if !is_over {
                return Some(chosen);
            }
        }
        let step =
            change.map(|at| &steps[at]).or(steps.iter().find(|step| list::is_listed(step)))?;
        Some(self.step(timeline, step, true))
    }
}

/// After an undo that was cut short, the next one carries on.
fn is_killed_undo(step: &Step) -> bool {
    step.kind == StepKind::Undo && !step.has_ended
}

/// `versions` has the latest first.
fn latest_of_each(mut versions: Vec<Version>) -> Vec<Version> {
    let mut seen = BTreeSet::new();
    versions.retain(|version| seen.insert(version.path.clone()));
    versions
}
