//! Follows one version of a file back to where its unsaved work began.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use harnesskit_guard::unsaved;

use super::author::{Author, Setting};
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

    /// Whether a call that names the file, or that sweeps it away, costs the user any work.
    pub(crate) fn is_users(&self, is_sweep: bool) -> bool {
        self.owner().is_some_and(|owner| owner.is_users(is_sweep))
    }
}

/// Answers for one turn of one session.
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
            let latest = self.store.records::<Step>(Time::default()).rev().take(MAX_RECENT);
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
        let read = || self.store.record_at(time).map(Rc::new);
        self.steps.borrow_mut().entry(time).or_insert_with(read).clone()
    }

    /// How `file` has come about, which `path` held at the time `until`. `is_saved` says whether git
    /// keeps a version.
    pub(crate) fn provenance(
        &self,
        path: &Path,
        file: &File,
        until: Time,
        is_saved: &dyn Fn(&Path, &File) -> bool,
    ) -> Provenance {
        let mut provenance = self.by_changes(path, file, until, is_saved);
        if provenance.owner() == Some(Author::Turn)
            && self.has_moved_lines(path, file, &provenance, until, is_saved)
        {
            provenance.is_heir = true;
            for layer in provenance.layers.iter_mut().filter(|it| it.author == Author::Turn) {
                layer.author = Author::EarlierTurn;
            }
        }
        provenance
    }

    /// The same, going by who has made each change, and not by where its lines have come from.
    fn by_changes(
        &self,
        path: &Path,
        file: &File,
        until: Time,
        is_saved: &dyn Fn(&Path, &File) -> bool,
    ) -> Provenance {
        let (edits, base) = self.edits_behind(path, file, until, is_saved);
        let mut provenance = Provenance { base, ..Provenance::default() };
        let mut users_edits = 0;
        for edit in edits {
            let step = self.step(edit.step);
            let mut author =
                step.as_ref().map_or(Author::User, |it| self.author(&edit, it, base, path));
            if author < Author::EarlierTurn && self.has_inherited(&edit) {
                (author, provenance.is_heir) = (Author::EarlierTurn, true);
            }
            if author <= Author::Turn
                && provenance.layers.iter().all(|it| it.author <= Author::Turn)
            {
                provenance.scratch_since = Some(edit.time);
            }
            provenance.last_step = provenance.last_step.or(step);
            // The user's latest edit is the one that an agent may not have seen, so it stands alone.
            users_edits += usize::from(author == Author::User);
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
        is_saved: &dyn Fn(&Path, &File) -> bool,
    ) -> bool {
        let cuts = self.cuts.get_or_init(|| {
            let steps = self.recent_steps().iter().filter(|step| self.is_present(step));
            let times = steps.flat_map(|step| &step.deltas);
            let deltas = times.filter_map(|time| self.store.record_at::<Delta>(*time));
            let changes =
                deltas.flat_map(|it| it.changes.into_iter().zip(std::iter::repeat(it.time)));
            let edits = changes.filter(|(it, _)| !it.is_metadata && it.before.is_some());
            edits.take(MAX_CUTS).filter_map(|(it, time)| Cut::of(self.store, &it, time)).collect()
        });
        let lines = if cuts.is_empty() { None } else { cuts::lines_of(self.store, file) };
        let Some(lines) = lines else { return false };
        let lines = &lines - &self.saved_lines(provenance);
        let mut candidates = cuts.iter().filter(|it| it.time < until && it.may_be_in(path, &lines));
        candidates
            .any(|cut| self.users_lines(cut, is_saved).is_some_and(|it| cuts::holds(&lines, &it)))
    }

    /// Those of a cut's lines that were the user's unsaved work.
    fn users_lines(
        &self,
        cut: &Cut,
        is_saved: &dyn Fn(&Path, &File) -> bool,
    ) -> Option<cuts::Lines> {
        let source = self.by_changes(&cut.path, &cut.before, cut.time, is_saved);
        let own = source.layers.iter().take_while(|layer| !layer.author.is_users(false)).last();
        let users = own.map_or(Some(&cut.before), |layer| layer.before.as_ref());
        let users = cuts::lines_of(self.store, users.filter(|_| source.is_users(false))?)?;
        Some(&(&cut.gone & &users) - &self.saved_lines(&source))
    }

    /// The lines of the version that git has, if the changes go back to one.
    fn saved_lines(&self, provenance: &Provenance) -> cuts::Lines {
        let first = provenance.layers.last().filter(|_| provenance.base == Base::Saved);
        first.and_then(|it| cuts::lines_of(self.store, it.before.as_ref()?)).unwrap_or_default()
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
        is_saved: &dyn Fn(&Path, &File) -> bool,
    ) -> (Vec<Rc<Edit>>, Base) {
        let mut edits = Vec::new();
        let (mut place, mut version) = (path.to_owned(), file.clone());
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
                let departure = self.history.last_before(origin, Time(until.0 + 1));
                let Some(old) = departure.as_ref().and_then(|it| it.change.old_file()) else {
                    break;
                };
                (place, version) = (origin.clone(), old.clone());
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
        Author::of(&edit.change, step, Setting { is_present, is_new_file })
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
    top.is_some_and(|name| unsaved::is_temporary(Path::new(name)))
}
