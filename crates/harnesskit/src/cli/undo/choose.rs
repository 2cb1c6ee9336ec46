//! Finds the steps or the versions that the user means, and gives them a title.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use harnesskit_base::text;
use harnesskit_timeline::{
    Access, Choice, DefaultUndo, Id, PathUndo, Selection, Sessions, Step, StepKind, StepOrTurn,
    StepRange, Time, Timeline, Turn, Version, latest_of_each_path,
};

use super::search::{Search, Target};
use crate::cli::history::title_of;
use crate::cli::when;
use crate::timeline::words;

/// Why an undo is only offered where there is nobody to ask.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    /// The user has named nothing, and there is no loss.
    NoLoss,
    /// It takes back whole turns.
    Range,
}

/// What an undo is to take back.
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
    pub(super) partial_turns: BTreeSet<Id>,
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
            partial_turns: BTreeSet::new(),
            command: format!("harnesskit undo {id}"),
            doubt: None,
            is_range: false,
        }
    }

    fn of_step(timeline: &Timeline, step: &Step, selection: Selection) -> Self {
        let turns = timeline.turns_of(&selection.steps);
        Self { turns, ..Self::new(selection, &step.id, step.time, title_of(step)) }
    }

    fn of_versions(versions: &[Version], only: &Path) -> Option<Self> {
        let Version { id, time, .. } = versions.first()?;
        Some(Self::new(Selection::of_versions(versions, only), id, *time, "a saved version"))
    }
}

impl Search<'_> {
    /// What is meant, with its timeline.
    pub(super) fn find(&self, access: Access) -> Result<(Timeline, Chosen)> {
        let stores = self.stores();
        let mut found = self.find_among(&stores.near, access)?;
        if found.is_none() && self.names_something() {
            found = self.find_among(&stores.far, access)?;
        }
        let (timeline, mut chosen) = found.ok_or_else(|| self.nothing_found())?;
        for path in &self.kept {
            self.ensure_reached(&chosen, path)?;
        }
        if chosen.is_range
            && let Some(path) = self.only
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
                // One that is in no doubt ranks first, and then the latest.
                let rank = (chosen.doubt.is_none(), chosen.time);
                matches.push((rank, folder));
            }
        }
        self.ensure_unique(matches.len())?;
        match matches.iter().max() {
            Some((_, folder)) => self.find_in(folder, access),
            None => Ok(None),
        }
    }

    fn find_in(&self, folder: &Path, access: Access) -> Result<Option<(Timeline, Chosen)>> {
        let Some(mut timeline) = self.open(folder, access)? else { return Ok(None) };
        let chosen = match (self.target, self.id, self.only) {
            (Target::LatestUndo, ..) => self.latest_undo(&timeline),
            (Target::AllAfter(time), ..) => self.all_after(&timeline, time),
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
        if let Target::AllAfter(time) = self.target {
            return anyhow!(
                "no call has changed a file here since {}; `harnesskit timeline` shows when one has",
                when::brief(time)
            );
        }
        match (self.id, self.only) {
            _ if self.target == Target::LatestUndo => anyhow!("there is no undo to take back here"),
            (Some(id), _) if self.target == Target::One && when::parse(id).is_ok() => {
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
        Chosen::of_step(timeline, step, selection)
    }

    /// `id` and `time` are those of the step or turn at which the range starts.
    fn range(&self, timeline: &Timeline, range: StepRange, id: &Id, time: Time) -> Chosen {
        let turns = timeline.turns_of(&range.steps);
        let selection = timeline.select(&range.steps, self.only, Choice::Range);
        let mut chosen = Chosen::new(selection, id, time, &range_title(&range, &turns));
        if self.target != Target::One {
            chosen.command = format!("harnesskit undo --to {id}");
        }
        // To name a path is to say what is wanted.
        let doubt = self.only.is_none().then_some(Doubt::Range);
        Chosen { turns, partial_turns: range.partial_turns, doubt, is_range: true, ..chosen }
    }

    fn all_after(&self, timeline: &Timeline, time: Time) -> Option<Chosen> {
        let range = timeline.range_after(time, &self.here.top);
        let first = range.steps.iter().min_by_key(|step| step.time)?.clone();
        let mut chosen = self.range(timeline, range, &first.id, first.time);
        // A time that is still to come today is yesterday's, and the date shows that.
        chosen.title = format!("all since {}: {}", when::brief(time), chosen.title);
        Some(chosen)
    }

    fn latest_undo(&self, timeline: &Timeline) -> Option<Chosen> {
        let undo = timeline.steps().into_iter().find(|step| {
            step.kind == StepKind::Undo
                && !step.is_redo
                && !step.is_undone
                && self.is_here(timeline, step)
        })?;
        Some(self.step(timeline, &undo))
    }

    fn by_id(&self, timeline: &mut Timeline, id: &str) -> Result<Option<Chosen>> {
        let mut versions = self.only.map_or_else(Vec::new, |only| timeline.versions(only));
        versions.retain(|version| self.has_id(&version.id));
        let turns = timeline.turns();
        let found = StepOrTurn::find(&turns, id)?;
        let mut ids: BTreeSet<&Id> = versions.iter().map(|version| &version.id).collect();
        ids.extend(found.map(StepOrTurn::id));
        self.ensure_unique(ids.len())?;

        Ok(match (found, self.only) {
            (Some(first), _) if self.target == Target::AllSince => {
                Some(self.range(timeline, timeline.range_from(first), first.id(), first.time()))
            }
            (Some(StepOrTurn::Turn(turn)), _) => {
                Some(self.range(timeline, StepRange::of_turn(turn), &turn.id, turn.time))
            }
            (Some(StepOrTurn::Step(step)), only)
                if only.is_none_or(|path| timeline.has_changed(step, path)) =>
            {
                Some(self.step(timeline, step))
            }
            (_, Some(only)) => {
                let name = self.project.name(only);
                ensure!(found.is_none() || !versions.is_empty(), "{id} did not change {name}");
                Chosen::of_versions(&latest_of_each_path(versions), only)
            }
            (_, None) => None,
        })
    }

    fn by_path(&self, timeline: &mut Timeline, path: &Path) -> Option<Chosen> {
        match timeline.undo_for_path(path) {
            PathUndo::Step(step) => Some(self.step(timeline, &step)),
            PathUndo::Versions(versions) => Chosen::of_versions(&versions, path),
        }
    }

    fn latest(&self, timeline: &mut Timeline) -> Option<Chosen> {
        let mut steps = timeline.steps();
        steps.retain(|step| self.is_here(timeline, step));
        let sessions = if self.all { Sessions::All } else { Sessions::Latest };
        let DefaultUndo { step, selection, is_loss } = timeline.default_undo(steps, sessions)?;
        let mut chosen = Chosen::of_step(timeline, &step, selection);
        if step.is_undone {
            // Earlier steps may have been taken back too, and this must not make them again.
            chosen.selection = Selection::default();
        }
        if !is_loss {
            chosen.doubt = Some(Doubt::NoLoss);
        }
        Some(chosen)
    }
}

/// Names a range by the prompts of its `turns`, or else by the number of its steps.
fn range_title(range: &StepRange, turns: &[Turn]) -> String {
    let mut whole = Vec::new();
    let mut partial = Vec::new();
    for turn in turns {
        let Some(prompt) = &turn.prompt else { continue };
        if range.partial_turns.contains(&turn.id) {
            partial.push(prompt);
        } else {
            whole.push(prompt);
        }
    }
    match (words::prompts(&whole), words::prompts(&partial)) {
        (Some(whole), Some(part)) => format!("{whole}, and the end of {part}"),
        (Some(whole), None) => whole,
        (None, Some(part)) => format!("the end of {part}"),
        (None, None) => text::count(range.steps.len(), "step"),
    }
}
