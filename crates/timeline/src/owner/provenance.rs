//! Follows one version of a file back to where its unsaved work began.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use harnesskit_guard::unsaved;

use super::author::{Author, Setting};
use super::history::{Edit, History};
use crate::entry::File;
use crate::id::Id;
use crate::steps::step::Step;
use crate::store::Store;
use crate::time::Time;
use crate::timeline::Timeline;

/// How many changes of one file are followed.
const MAX_EDITS: usize = 300;
/// How many of the latest steps are searched for a session's own.
const MAX_RECENT: usize = 300;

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
        let (edits, base) = self.edits_behind(path, file, until, is_saved);
        let mut provenance = Provenance { base, ..Provenance::default() };
        for edit in edits {
            let step = self.step(edit.step);
            let author = match &step {
                Some(step) => self.author(&edit, step, base, path),
                None => Author::User,
            };
            provenance.last_step = provenance.last_step.or(step);
            let before = edit.change.old_file().cloned();
            match provenance.layers.last_mut() {
                Some(layer) if layer.author == author => layer.before = before,
                _ => provenance.layers.push(Layer { author, before }),
            }
        }
        provenance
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
        let author = Author::of(&edit.change, step, Setting { is_present, is_new_file });
        let has_inherited = |later: &Step| {
            later.time >= step.time && later.heirs.iter().any(|heir| *heir == edit.change.path)
        };
        if author < Author::EarlierTurn && self.recent_steps().iter().any(has_inherited) {
            return Author::EarlierTurn;
        }
        author
    }
}

/// What a turn leaves at the top under a name such as `tmp` or `debug1.js`, it has not delivered.
fn is_temporary(path: &Path, step: &Step) -> bool {
    let top = path.strip_prefix(&step.project).ok().and_then(|inside| inside.iter().next());
    top.is_some_and(|name| unsaved::is_temporary(Path::new(name)))
}
