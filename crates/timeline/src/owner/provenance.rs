//! Follows one version of a file back to where its unsaved work began.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use harnesskit_effects::paths::names;

use super::author::{Aim, Author, ChangeFacts};
use super::cuts::{self, Cut};
use super::history::{Edit, History};
use crate::database::{self, Rows};
use crate::entry::{Entry, File};
use crate::id::Id;
use crate::scan::read_entry;
use crate::steps::step::{Delta, Step};
use crate::store::Store;
use crate::time::Time;
use crate::timeline::Timeline;

/// How many changes of one file are followed.
const MAX_EDITS: usize = 300;
/// How many of the latest steps are searched for a session's own.
const MAX_RECENT: usize = 300;
/// How many of a turn's latest changes are searched for lines that it has moved.
const MAX_CUTS: usize = 100;

/// What a file's unsaved work has started from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Base {
    /// A step has created the file.
    Nothing,
    /// A version that git has.
    Saved,
    /// A version that no step explains.
    #[default]
    Unknown,
}

/// The changes that one author has made in a row.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) author: Author,
    /// The file before the first of them.
    pub(crate) before: Option<File>,
}

/// How a version of a file has come about.
#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    /// The latest first.
    pub(crate) layers: Vec<Layer>,
    pub(crate) base: Base,
    /// The step that has changed it last.
    pub(crate) last_step: Option<Rc<Step>>,
    /// When the changes began that this turn has made on top of all others.
    pub(crate) scratch_since: Option<Time>,
    /// The user's work has gone from elsewhere, and lives on in it.
    pub(crate) is_heir: bool,
}

impl Provenance {
    /// The one who would miss the file most. `None` if git has all of it.
    pub(crate) fn owner(&self) -> Option<Author> {
        if self.base == Base::Unknown {
            return Some(Author::User);
        }
        self.layers.iter().map(|layer| layer.author).max()
    }

    /// Whether a call that destroys the file in this way costs the user any work.
    pub(crate) fn is_users(&self, aim: Aim) -> bool {
        self.owner().is_some_and(|owner| owner.is_users(aim))
    }

    /// The earliest layer, if it lies on a version that git has.
    pub(crate) fn layer_on_saved(&self) -> Option<&Layer> {
        if self.base == Base::Saved { self.layers.last() } else { None }
    }
}

/// Says whether git keeps this version of the file at this path.
type IsSaved<'a> = &'a dyn Fn(&Path, &File) -> bool;

/// Tells whose work a file is, as one turn of one session sees it.
pub(crate) struct Owners<'a> {
    store: &'a Store,
    pub(super) history: History<'a>,
    session: Option<&'a str>,
    turn: Option<&'a Id>,
    steps: RefCell<BTreeMap<Time, Option<Rc<Step>>>>,
    recent: OnceCell<Vec<Step>>,
    cuts: OnceCell<Vec<Cut>>,
}

impl<'a> Owners<'a> {
    pub(crate) fn new(
        timeline: &'a Timeline,
        session: Option<&'a str>,
        turn: Option<&'a Id>,
    ) -> Self {
        Self {
            store: &timeline.store,
            history: History::new(&timeline.store),
            session,
            turn,
            steps: RefCell::default(),
            recent: OnceCell::new(),
            cuts: OnceCell::new(),
        }
    }

    /// The session's latest steps, the latest first.
    pub(crate) fn recent_steps(&self) -> &[Step] {
        self.recent.get_or_init(|| {
            let latest = self.store.records::<Step>(Time::START).rev().take(MAX_RECENT);
            latest.filter(|step| self.is_of_session(step)).collect()
        })
    }

    fn is_of_session(&self, step: &Step) -> bool {
        self.session.is_some() && step.session.as_deref() == self.session
    }

    pub(super) fn is_present(&self, step: &Step) -> bool {
        self.is_of_session(step) && self.turn.is_some() && step.turn.as_ref() == self.turn
    }

    pub(super) fn step(&self, time: Time) -> Option<Rc<Step>> {
        let mut steps = self.steps.borrow_mut();
        steps.entry(time).or_insert_with(|| self.store.record_at(time).map(Rc::new)).clone()
    }

    /// How `file` has come about, which `path` held at the time `until`. `is_saved` says whether git
    /// keeps a version.
    pub(crate) fn provenance(
        &self,
        path: &Path,
        file: &File,
        until: Time,
        is_saved: IsSaved,
    ) -> Provenance {
        let mut provenance = self.by_changes(path, file, until, is_saved);
        if provenance.owner() == Some(Author::Turn)
            && self.has_moved_lines(path, file, &provenance, until, is_saved)
        {
            provenance.is_heir = true;
            for layer in provenance.layers.iter_mut().filter(|layer| layer.author == Author::Turn) {
                layer.author = Author::EarlierTurn;
            }
        }
        provenance
    }

    /// The provenance by who has made each change, whatever file its lines have come from.
    fn by_changes(&self, path: &Path, file: &File, until: Time, is_saved: IsSaved) -> Provenance {
        let (edits, base) = self.edits_behind(path, file, until, is_saved);
        let mut provenance = Provenance { base, ..Provenance::default() };
        let mut users_edits = 0;
        for edit in edits {
            let step = self.step(edit.step);
            let mut author =
                step.as_ref().map_or(Author::User, |step| self.author(&edit, step, base, path));
            if author < Author::EarlierTurn && self.has_inherited(&edit) {
                author = Author::EarlierTurn;
                provenance.is_heir = true;
            }
            if author <= Author::Turn
                && provenance.layers.iter().all(|layer| layer.author <= Author::Turn)
            {
                provenance.scratch_since = Some(edit.time);
            }
            provenance.last_step = provenance.last_step.or(step);
            // The user's latest edit is the one that an agent may not have seen, so it stands alone.
            if author == Author::User {
                users_edits += 1;
            }
            let stands_apart = author == Author::User && users_edits == 2;
            let before = edit.change.old_file().cloned();
            match provenance.layers.last_mut() {
                Some(layer) if layer.author == author && !stands_apart => layer.before = before,
                _ => provenance.layers.push(Layer { author, before }),
            }
        }
        provenance
    }

    /// Whether the file holds unsaved lines of the user's that this turn has taken out somewhere.
    fn has_moved_lines(
        &self,
        path: &Path,
        file: &File,
        provenance: &Provenance,
        until: Time,
        is_saved: IsSaved,
    ) -> bool {
        let cuts = self.cuts.get_or_init(|| self.recent_cuts());
        if cuts.is_empty() {
            return false;
        }
        let Some(lines) = cuts::lines_of(self.store, file) else { return false };
        let lines = &lines - &self.saved_lines(provenance);
        let mut candidates =
            cuts.iter().filter(|cut| cut.time < until && cut.may_be_in(path, &lines));
        candidates.any(|cut| {
            self.users_lines(cut, is_saved).is_some_and(|users| cuts::holds(&lines, &users))
        })
    }

    /// Those of this turn's latest changes that have taken lines out of a file.
    fn recent_cuts(&self) -> Vec<Cut> {
        let steps = self.recent_steps().iter().filter(|step| self.is_present(step));
        let times = steps.flat_map(|step| &step.deltas);
        let deltas = times.filter_map(|time| self.store.record_at::<Delta>(*time));
        let changes = deltas
            .flat_map(|delta| delta.changes.into_iter().map(move |change| (change, delta.time)));
        let edits = changes.filter(|(change, _)| !change.is_metadata && change.before.is_some());
        edits
            .take(MAX_CUTS)
            .filter_map(|(change, time)| Cut::of(self.store, &change, time))
            .collect()
    }

    /// Those of a cut's lines that were the user's unsaved work.
    fn users_lines(&self, cut: &Cut, is_saved: IsSaved) -> Option<cuts::Lines> {
        let source = self.by_changes(&cut.path, &cut.before, cut.time, is_saved);
        if !source.is_users(Aim::Deliberate) {
            return None;
        }
        let own =
            source.layers.iter().take_while(|layer| !layer.author.is_users(Aim::Deliberate)).last();
        let users_version = match own {
            Some(layer) => layer.before.as_ref()?,
            None => &cut.before,
        };
        let users = cuts::lines_of(self.store, users_version)?;
        Some(&(&cut.gone & &users) - &self.saved_lines(&source))
    }

    /// The lines of the version that git has, if the changes go back to one.
    fn saved_lines(&self, provenance: &Provenance) -> cuts::Lines {
        let saved = provenance.layer_on_saved().and_then(|layer| layer.before.as_ref());
        saved.and_then(|file| cuts::lines_of(self.store, file)).unwrap_or_default()
    }

    /// Whether a later step has left the user's work in the file that the edit has written.
    fn has_inherited(&self, edit: &Edit) -> bool {
        let mut later = self.recent_steps().iter().filter(|later| later.time >= edit.step);
        later.any(|later| later.heirs.contains(&edit.change.path))
    }

    /// The changes that have written the file since its base, the latest first.
    fn edits_behind(
        &self,
        path: &Path,
        file: &File,
        mut until: Time,
        is_saved: IsSaved,
    ) -> (Vec<Rc<Edit>>, Base) {
        let mut edits = Vec::new();
        let mut place = path.to_owned();
        let mut version = file.clone();
        for _ in 0..MAX_EDITS {
            if is_saved(&place, &version) || (place != path && is_saved(path, &version)) {
                return (edits, Base::Saved);
            }
            let Some(edit) = self.history.last_before(&place, until) else { break };
            if edit.change.new_file().is_none_or(|left| !left.has_same_bytes(&version)) {
                break;
            }
            until = edit.time;
            // Neither to move a file nor to change its mode is to write it.
            if let Some(origin) = &edit.moved_from {
                let deletion = self.history.last_before(origin, Time(until.0 + 1));
                let Some(old) = deletion.as_ref().and_then(|edit| edit.change.old_file()) else {
                    break;
                };
                place = origin.clone();
                version = old.clone();
                continue;
            }
            let Some(old) = edit.change.old_file().cloned() else {
                edits.push(edit);
                return (edits, Base::Nothing);
            };
            // A database is written through its journal too.
            if !old.has_same_bytes(&version) || !edit.change.is_real() {
                edits.push(edit);
            }
            version = old;
        }
        (edits, Base::Unknown)
    }

    fn author(&self, edit: &Edit, step: &Step, base: Base, path: &Path) -> Author {
        let is_new_file = base == Base::Nothing;
        let is_present = self.is_present(step)
            || (is_new_file && self.is_of_session(step) && is_temporary(path, step));
        Author::of(&edit.change, step, ChangeFacts { is_present, is_new_file })
    }

    /// The version that `path` had before this time, if a change since shows it. Otherwise the disk's.
    pub(crate) fn version_at(&self, path: &Path, time: Time) -> Option<File> {
        match self.history.since(path, time).last() {
            Some(next) => next.change.old_file().cloned(),
            None => read_entry(path).as_ref().and_then(Entry::file).cloned(),
        }
    }

    /// The rows that the database at `path` had before this time.
    pub(crate) fn rows_at(&self, path: &Path, time: Time) -> Option<Rows> {
        let open = |path: &Path| self.store.reader(self.version_at(path, time)?.key()?);
        match open(&database::log_of(path)) {
            Some(mut log) => Rows::count(&mut open(path)?, &mut log),
            None => Rows::count(&mut open(path)?, &mut std::io::empty()),
        }
    }
}

/// What a turn leaves at the top under a name such as `tmp` or `debug1.js`, it has not delivered.
fn is_temporary(path: &Path, step: &Step) -> bool {
    let top = path.strip_prefix(&step.project).ok().and_then(|inside| inside.iter().next());
    top.is_some_and(|name| names::is_temporary(Path::new(name)))
}
