//! Which session a file's content is the work of, going by the steps.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::step::{Delta, Step, StepKind};
use crate::change::{Blame, Change};
use crate::entry::{File, Stat};
use crate::scan::disk;
use crate::store::Key;
use crate::time::Time;
use crate::timeline::Timeline;

/// How many of the versions that a session has edited are remembered for one file.
const MAX_BASES: usize = 8;

/// The session that has made all changes to a file since some point.
#[derive(Clone, Debug)]
pub(crate) struct Author {
    /// The step that wrote the file last.
    pub(crate) step: Rc<Step>,
    /// Programs wrote it, and no call named it.
    pub(crate) is_output: bool,
    /// The session has made the file itself.
    pub(crate) is_creator: bool,
    /// What the session's edits started from: the first version, and the latest ones. If git has
    /// one of these, all that is unsaved in the file is the session's.
    pub(crate) bases: Vec<File>,
    /// The file as the session has left it.
    stat: Stat,
}

/// The authors of the files that sessions have changed.
#[derive(Default)]
pub(crate) struct Authors(BTreeMap<PathBuf, Author>);

impl Authors {
    pub(crate) fn of(&self, path: &Path) -> Option<&Author> {
        self.0.get(path)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&PathBuf, &Author)> {
        self.0.iter()
    }

    /// Takes in what one step has changed.
    pub(crate) fn add(&mut self, step: &Rc<Step>, changes: &[Change]) {
        // To move a file is not to write it.
        let mut moved: BTreeMap<Key, Option<Author>> = BTreeMap::new();
        for change in changes.iter().filter(|change| change.after.is_none()) {
            let author = self.0.remove(&change.path);
            let file = change.old_file().filter(|file| file.stat.size > 0);
            moved.extend(file.and_then(File::key).map(|key| (key, author)));
        }
        for change in changes.iter().filter(|change| change.after.is_some()) {
            let earlier = self.0.remove(&change.path);
            let Some(file) = change.new_file().filter(|_| has_author(change)) else { continue };
            let author = match file.key().and_then(|key| moved.get(&key)) {
                Some(author) => author.clone().map(|author| Author { stat: file.stat, ..author }),
                None if step.kind == StepKind::Call => Some(written(step, change, file, earlier)),
                None => None,
            };
            self.0.extend(author.map(|author| (change.path.clone(), author)));
        }
    }
}

/// Of a repository's own files, its config stands for all: who made that has made the repository.
fn has_author(change: &Change) -> bool {
    !change.is_metadata || change.path.ends_with("config")
}

fn written(step: &Rc<Step>, change: &Change, file: &File, earlier: Option<Author>) -> Author {
    let is_named = change.blame == Blame::Named;
    let mut author = Author {
        step: step.clone(),
        is_output: !is_named,
        is_creator: change.before.is_none(),
        bases: Vec::new(),
        stat: file.stat,
    };
    if let Some(earlier) = earlier.filter(|earlier| earlier.step.session == step.session) {
        author.is_output &= earlier.is_output;
        author.is_creator |= earlier.is_creator;
        author.bases = earlier.bases;
    }
    if author.bases.len() >= MAX_BASES {
        author.bases.remove(1);
    }
    author.bases.extend(change.old_file().cloned());
    author
}

impl Timeline {
    /// The authors as of `until`, from the start of the earliest of these sessions on.
    pub(crate) fn authors<'a>(
        &self,
        sessions: impl Iterator<Item = &'a str>,
        until: Time,
    ) -> Authors {
        let start_of =
            |id: &str| self.state.sessions.get(id).map_or(Time::default(), |it| it.started);
        let since = sessions.map(start_of).min().unwrap_or(until);
        let mut authors = Authors::default();
        let mut last: Option<Rc<Step>> = None;
        for Delta { steps, changes, .. } in
            self.deltas_since(since).take_while(|it| it.time < until)
        {
            if last.as_ref().is_none_or(|step| step.time != steps[0]) {
                let step = self.store.record_at(steps[0]);
                let unknown = || Step { kind: StepKind::Outside, ..Step::default() };
                last = Some(Rc::new(Step { lost: Vec::new(), ..step.unwrap_or_else(unknown) }));
            }
            if let Some(step) = &last {
                authors.add(step, &changes);
            }
        }
        authors
    }

    /// The files that the session has created by name and that are still as it left them, in order.
    pub fn written_by(&self, session: &str) -> Vec<PathBuf> {
        let authors = self.authors([session].into_iter(), Time(i64::MAX));
        let is_written = |(path, author): &(&PathBuf, &Author)| {
            author.step.session.as_deref() == Some(session)
                && author.is_creator
                && !author.is_output
                && disk::find(path).is_ok_and(|found| found.stat == author.stat)
        };
        authors.iter().filter(is_written).map(|(path, _)| path.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{call, change};

    fn step(session: &str) -> Rc<Step> {
        Rc::new(call(1, session, "make").step)
    }

    fn named(path: &str, before: Option<&str>, after: Option<&str>) -> Change {
        Change { blame: Blame::Named, ..change(path, before, after) }
    }

    #[test]
    fn a_file_stays_its_creators_through_edits_and_moves() {
        let mut authors = Authors::default();
        authors.add(&step("A"), &[named("/p/a", None, Some("1"))]);
        authors.add(&step("A"), &[change("/p/a", Some("1"), Some("2"))]);
        authors
            .add(&step("B"), &[change("/p/a", Some("2"), None), change("/p/b", None, Some("2"))]);
        let author = authors.of(Path::new("/p/b")).unwrap();
        assert!(author.is_creator && !author.is_output && author.step.is_by("A", None));
        assert!(authors.of(Path::new("/p/a")).is_none());
    }

    #[test]
    fn the_users_file_is_not_a_sessions_for_being_moved_or_edited() {
        let mut authors = Authors::default();
        authors.add(&step("A"), &[named("/p/a", Some("1"), None), named("/p/b", None, Some("1"))]);
        assert!(authors.of(Path::new("/p/b")).is_none());
        authors.add(&step("A"), &[named("/p/b", Some("1"), Some("2"))]);
        assert!(!authors.of(Path::new("/p/b")).unwrap().is_creator);
    }

    #[test]
    fn an_edit_outside_calls_ends_a_sessions_claim() {
        let mut authors = Authors::default();
        authors.add(&step("A"), &[named("/p/a", None, Some("1"))]);
        let outside = Rc::new(Step { kind: StepKind::Outside, ..Step::default() });
        authors.add(&outside, &[change("/p/a", Some("1"), Some("2"))]);
        assert!(authors.of(Path::new("/p/a")).is_none());
    }
}
