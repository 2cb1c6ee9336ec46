//! Finds the steps or the versions that the user means.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use harnesskit_base::text;
use harnesskit_timeline::{
    Access, Choice, Id, Selection, Step, StepKind, Time, Timeline, Turn, Version,
};

use super::list;
use super::search::{Aim, Search};
use crate::cli::history::{self, Found, title_of};
use crate::cli::when;
use crate::timeline::words;

/// How many steps a bare undo passes over because they are in place already.
const MAX_PASSED: usize = 50;

/// Why an undo is only offered where there is nobody to ask.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    /// The user has named nothing, and there is no loss.
    NoLoss,
    /// It takes back whole turns.
    Range,
}

pub(super) struct Chosen {
    pub(super) selection: Selection,
    /// That of the earliest step, of the turn or of the version.
    pub(super) id: Id,
    pub(super) time: Time,
    /// What is taken back, in a few words.
    pub(super) title: String,
    /// The turns that it takes something back from.
    pub(super) turns: Vec<Turn>,
    /// Those of them whose earlier calls stay.
    pub(super) begun: BTreeSet<Id>,
    /// The command that always means the same.
    pub(super) command: String,
    pub(super) doubt: Option<Doubt>,
    /// It is a turn, or all since some point.
    pub(super) is_range: bool,
}

impl Chosen {
    fn new(selection: Selection, id: &Id, time: Time, title: &str) -> Self {
        Self {
            selection,
            id: id.clone(),
            time,
            title: title.to_owned(),
            turns: Vec::new(),
            begun: BTreeSet::new(),
            command: format!("harnesskit undo {id}"),
            doubt: None,
            is_range: false,
        }
    }

    fn of_versions(versions: &[Version], only: &Path) -> Option<Self> {
        let Version { id, time, .. } = versions.first()?;
        Some(Self::new(Selection::of_versions(versions, only), id, *time, "a saved version"))
    }
}

impl Search<'_> {
    /// What is meant, with its timeline.
    pub(super) fn find(&self, access: Access) -> Result<(Timeline, Chosen)> {
        let (near, far) = self.stores();
        let mut found = self.find_among(&near, access)?;
        if found.is_none() && (self.id.is_some() || self.only.is_some()) {
            found = self.find_among(&far, access)?;
        }
        let (timeline, mut chosen) = found.ok_or_else(|| self.nothing_found())?;
        for path in
            self.kept.iter().map(PathBuf::as_path).chain(self.only.filter(|_| chosen.is_range))
        {
            self.ensure_reached(&chosen, path)?;
        }
        for path in &self.kept {
            chosen.selection.leave_out(path);
        }
        Ok((timeline, chosen))
    }

    /// A slip in a path must not pass for a file that is kept, or in place.
    fn ensure_reached(&self, chosen: &Chosen, path: &Path) -> Result<()> {
        if chosen.selection.reaches(path) {
            return Ok(());
        }
        bail!(
            "{} did not change {}, so nothing was done. `harnesskit diff --stat {}` lists its files",
            chosen.title,
            self.project.name(path),
            chosen.id
        )
    }

    fn find_among(&self, stores: &[PathBuf], access: Access) -> Result<Option<(Timeline, Chosen)>> {
        if let [only] = stores {
            return self.find_in(only, access);
        }
        // One lock is held at a time, so that two undos cannot wait for each other.
        let mut matches = Vec::new();
        for folder in stores {
            if let Some((_, chosen)) = self.find_in(folder, Access::Read)? {
                matches.push((chosen.doubt.is_none(), chosen.time, folder));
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
        let chosen = match (self.aim, self.id, self.only) {
            (Aim::LatestUndo, ..) => self.latest_undo(&timeline),
            (Aim::AllAfter(time), ..) => self.all_after(&timeline, time),
            (_, Some(id), _) => self.by_id(&mut timeline, id)?,
            (_, None, Some(path)) => self.by_path(&mut timeline, path),
            (_, None, None) => self.latest(&mut timeline),
        };
        Ok(chosen.map(|chosen| (timeline, chosen)))
    }

    fn ensure_unique(&self, matches: usize) -> Result<()> {
        match self.id {
            Some(id) if matches > 1 => {
                bail!("several steps start with {id:?}; give more of the id")
            }
            _ => Ok(()),
        }
    }

    fn nothing_found(&self) -> anyhow::Error {
        if let Aim::AllAfter(time) = self.aim {
            return anyhow!(
                "no call has changed a file here since {}; `harnesskit timeline` shows when one has",
                when::brief(time)
            );
        }
        match (self.id, self.only) {
            _ if self.aim == Aim::LatestUndo => anyhow!("there is no undo to take back here"),
            (Some(id), _) if self.aim == Aim::One && when::parse(id).is_ok() => {
                anyhow!(
                    "{id:?} is no step's id; `harnesskit undo --to {id}` goes back to that time"
                )
            }
            (Some(id), _) if id.contains(['.', '/']) => {
                anyhow!("{id:?} is no step's id; a file goes after --path")
            }
            (Some(id), _) => anyhow!(
                "there is no step or turn {id:?}; `harnesskit timeline --all` shows them, and a version's id needs its file after --path"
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

    fn step(&self, timeline: &Timeline, step: &Step) -> Chosen {
        let choice = if self.id.is_some() { Choice::Step } else { Choice::Latest };
        let selection = timeline.select(std::slice::from_ref(step), self.only, choice);
        let turns = timeline.turns_of(&selection.steps);
        Chosen { turns, ..Chosen::new(selection, &step.id, step.time, title_of(step)) }
    }

    /// `steps` has the latest first, and `earlier` are those before them.
    fn range(
        &self,
        timeline: &Timeline,
        (steps, earlier): (&[Step], &[Step]),
        id: &Id,
        time: Time,
    ) -> Chosen {
        let turns = timeline.turns_of(steps);
        let calls = earlier.iter().filter(|step| step.kind == StepKind::Call && step.has_work);
        let begun: BTreeSet<Id> = calls.filter_map(|step| step.turn.clone()).collect();
        let prompts = |is_begun: bool| {
            let turns = turns.iter().filter(|turn| begun.contains(&turn.id) == is_begun);
            words::prompts(&turns.filter_map(|turn| turn.prompt.as_ref()).collect::<Vec<_>>())
        };
        let title = match (prompts(false), prompts(true)) {
            (Some(whole), Some(part)) => format!("{whole}, and the end of {part}"),
            (Some(whole), None) => whole,
            (None, Some(part)) => format!("the end of {part}"),
            (None, None) => text::count(steps.len(), "step"),
        };
        let mut chosen =
            Chosen::new(timeline.select(steps, self.only, Choice::Range), id, time, &title);
        if self.aim != Aim::One {
            chosen.command = format!("harnesskit undo --to {id}");
        }
        // To name a path is to say what is wanted.
        let doubt = self.only.is_none().then_some(Doubt::Range);
        Chosen { turns, begun, doubt, is_range: true, ..chosen }
    }

    fn turn(&self, timeline: &Timeline, turn: &Turn) -> Chosen {
        let mut steps: Vec<Step> = turn.calls().rev().cloned().collect();
        if steps.iter().any(|step| !step.is_undone) {
            steps.retain(|step| !step.is_undone);
        }
        self.range(timeline, (&steps, &[]), &turn.id, turn.time)
    }

    fn all_since(&self, timeline: &Timeline, first: Found) -> Chosen {
        let id = first.id();
        let session = match first {
            Found::Turn(turn) => Some(turn.session.as_str()),
            Found::Step(step) => step.session.as_deref(),
        };
        let (mut steps, earlier) = split_at(timeline, first.time());
        steps.retain(|step| step.kind != StepKind::Outside || step.id == *id);
        // The session may have gone on in another worktree.
        let own =
            steps.iter().filter(|step| session.is_some() && step.session.as_deref() == session);
        let mut worktrees: BTreeSet<PathBuf> = own.map(|step| step.worktree.clone()).collect();
        worktrees.insert(first.worktree().to_owned());
        steps.retain(|step| {
            step.worktree == first.worktree()
                || (worktrees.contains(&step.worktree)
                    && step.session.as_deref().is_none_or(|its| Some(its) == session))
        });
        self.range(timeline, (&steps, &earlier), id, first.time())
    }

    fn all_after(&self, timeline: &Timeline, time: Time) -> Option<Chosen> {
        let (mut steps, earlier) = split_at(timeline, time);
        steps.retain(|step| step.kind != StepKind::Outside && step.worktree == self.here.top);
        let first = steps.iter().min_by_key(|step| step.time)?;
        let mut chosen = self.range(timeline, (&steps, &earlier), &first.id, first.time);
        // A time that is still to come today is yesterday's, and the date shows that.
        chosen.title = format!("all since {}: {}", when::brief(time), chosen.title);
        Some(chosen)
    }

    fn latest_undo(&self, timeline: &Timeline) -> Option<Chosen> {
        let is_it = |step: &Step| {
            step.kind == StepKind::Undo
                && !step.is_redo
                && !step.is_undone
                && self.is_here(timeline, step)
        };
        let undo = timeline.steps().into_iter().find(is_it)?;
        Some(self.step(timeline, &undo))
    }

    fn by_id(&self, timeline: &mut Timeline, id: &str) -> Result<Option<Chosen>> {
        let mut versions = self.only.map(|only| timeline.versions(only)).unwrap_or_default();
        versions.retain(|version| self.has_id(&version.id));
        let turns = timeline.turns();
        let found = history::find(&turns, id)?;
        let mut ids: BTreeSet<&Id> = versions.iter().map(|version| &version.id).collect();
        ids.extend(found.map(Found::id));
        self.ensure_unique(ids.len())?;

        match (found, self.only) {
            (Some(first), _) if self.aim == Aim::AllSince => {
                Ok(Some(self.all_since(timeline, first)))
            }
            (Some(Found::Turn(turn)), _) => Ok(Some(self.turn(timeline, turn))),
            (Some(Found::Step(step)), only)
                if only.is_none_or(|it| timeline.has_changed(step, it)) =>
            {
                Ok(Some(self.step(timeline, step)))
            }
            (_, Some(only)) => {
                let name = self.project.name(only);
                ensure!(found.is_none() || !versions.is_empty(), "{id} did not change {name}");
                Ok(Chosen::of_versions(&latest_of_each(versions), only))
            }
            (_, None) => Ok(None),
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
            Some(step) if !is_over(step) => Some(self.step(timeline, step)),
            _ => Chosen::of_versions(&latest_of_each(versions), path),
        }
    }

    /// The latest loss of the latest session. Once that is back, the latest call that has changed a file
    /// and has not been taken back.
    fn latest(&self, timeline: &mut Timeline) -> Option<Chosen> {
        let mut steps = timeline.steps();
        steps.retain(|step| self.is_here(timeline, step) && !is_killed_undo(step));
        let latest_sessions: BTreeMap<PathBuf, String> = timeline.latest_sessions();
        let is_current = |step: &Step| {
            let latest = latest_sessions.get(&step.worktree);
            self.all
                || step.session.is_none()
                || latest.is_none()
                || step.session.as_ref() == latest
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
        let is_own_loss = |step: &&Step| is_loss(step) && is_current(step);
        let loss = steps.iter().find(is_own_loss);
        // What a forced undo has overwritten does not hide what has happened since.
        let is_over = |loss: &Step| {
            let mut later = steps.iter().take_while(|step| step.time != loss.time);
            loss.is_undone || (loss.kind == StepKind::Undo && later.any(is_change))
        };
        let changes = steps.iter().filter(|step| is_change(step));
        for step in loss.filter(|loss| !is_over(loss)).into_iter().chain(changes).take(MAX_PASSED) {
            let chosen = self.step(timeline, step);
            if !timeline.plan(&chosen.selection).is_settled() {
                let doubt = (!is_own_loss(&step)).then_some(Doubt::NoLoss);
                return Some(Chosen { doubt, ..chosen });
            }
        }
        let listed = || steps.iter().find(|step| list::is_listed(step) && !step.goes_back());
        let step =
            loss.or_else(listed).or(steps.iter().find(|step| step.kind == StepKind::Call))?;
        let mut chosen = self.step(timeline, step);
        if step.is_undone {
            // Earlier steps may have been taken back too, and this must not make them again.
            chosen.selection = Selection::default();
        }
        Some(Chosen { doubt: Some(Doubt::NoLoss), ..chosen })
    }
}

/// The steps from this time on, and the earlier ones.
fn split_at(timeline: &Timeline, time: Time) -> (Vec<Step>, Vec<Step>) {
    timeline.steps().into_iter().partition(|step| step.time >= time)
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
