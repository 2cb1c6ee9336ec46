//! The judgement of a loss, on evidence that is simply given.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use harnesskit_guard::unsaved::{Standing, Value};

use super::surroundings::Worth;
use super::{Evidence, Fate, Gone, Side, classify};
use crate::change::{Blame, Change, Diff};
use crate::fake::{call, change};
use crate::steps::authors::{Author, Authors};
use crate::steps::call::Call;
use crate::time::Time;

/// All files are untracked work, unless a field says otherwise.
#[derive(Default)]
struct Given {
    texts: BTreeMap<PathBuf, (Option<String>, Option<String>)>,
    committed: Vec<&'static str>,
    reverted: Vec<&'static str>,
    kept_elsewhere: Vec<&'static str>,
    authors: Authors,
}

fn lists(paths: &[&str], change: &Change) -> bool {
    paths.iter().any(|path| change.path == Path::new(path))
}

impl Given {
    fn with(mut self, path: &str, before: Option<&str>, after: Option<&str>) -> Self {
        self.texts.insert(path.into(), (before.map(Into::into), after.map(Into::into)));
        self
    }

    /// An earlier call of `session` has created the file by name.
    fn written_by(mut self, session: &str, path: &str) -> Self {
        let made = Change { blame: Blame::Named, ..change(path, None, Some("draft")) };
        self.authors.add(&call(1, session, "Write").step.into(), &[made]);
        self
    }

    fn lost_in(&self, call: &Call) -> Vec<(String, Fate)> {
        let changes = self.texts.iter().map(|(path, (before, after))| {
            change(path.to_str().unwrap(), before.as_deref(), after.as_deref())
        });
        let lost = classify(&Diff::of(changes), call, &[], self);
        lost.into_iter().map(|it| (it.path.to_str().unwrap().to_owned(), it.fate)).collect()
    }

    fn lost(&self) -> Vec<(String, Fate)> {
        self.lost_in(&call(2, "A", "make"))
    }
}

impl Evidence for Given {
    fn bytes(&self, change: &Change, side: Side) -> Option<Vec<u8>> {
        let (before, after) = self.texts[&change.path].clone();
        match side {
            Side::Before => before.map(String::into_bytes),
            Side::After => after.map(String::into_bytes),
        }
    }

    fn start(&self, change: &Change, side: Side) -> Option<Vec<u8>> {
        self.bytes(change, side)
    }

    fn was_committed(&self, change: &Change) -> bool {
        lists(&self.committed, change)
    }

    fn is_reverted(&self, change: &Change) -> bool {
        lists(&self.reverted, change)
    }

    fn worth(&self, path: &Path) -> Worth {
        Worth { standing: Standing::Untracked, value: Some(Value::Work), listed: path.to_owned() }
    }

    fn author(&self, change: &Change) -> Option<Author> {
        self.authors.of(&change.path).cloned()
    }

    fn neighbours(&self, _: &Path) -> Vec<PathBuf> {
        self.texts.keys().cloned().collect()
    }

    fn merge_time(&self, _: &Path) -> Option<RangeInclusive<Time>> {
        None
    }

    fn is_late(&self) -> bool {
        false
    }

    fn drop_kept(&self, gone: &mut Vec<Gone>) {
        gone.retain(|gone| !lists(&self.kept_elsewhere, gone.change));
    }
}

fn text(word: &str) -> String {
    (0..20).map(|n| format!("{word} number{n} of {word}{n}\n")).collect()
}

#[test]
fn each_way_in_which_work_goes_has_its_name() {
    let plan = text("plan");
    let given = Given { reverted: vec!["/p/d"], ..Given::default() }
        .with("/p/a", Some(&plan), None)
        .with("/p/b", Some(&plan), Some(""))
        .with("/p/c", Some(&plan), Some(&text("other")))
        .with("/p/d", Some(&(plan.clone() + "mine\n")), Some(&plan));
    let fates: Vec<Fate> = given.lost().into_iter().map(|(_, fate)| fate).collect();
    assert_eq!(fates, [Fate::Deleted, Fate::Emptied, Fate::Replaced, Fate::Reverted]);
}

#[test]
fn edits_additions_and_what_holds_no_work_are_no_loss() {
    let plan = text("plan");
    let given = Given::default()
        .with("/p/edited", Some(&plan), Some(&plan.replace("number3", "count3")))
        .with("/p/added", None, Some(&plan))
        .with("/p/empty", Some(""), None)
        .with("/p/yarn.lock", Some(&plan), None)
        .with("/p/.git/index", Some(&plan), None);
    assert_eq!(given.lost(), []);
}

#[test]
fn what_git_or_another_file_has_is_no_loss() {
    let given = Given { committed: vec!["/p/a"], kept_elsewhere: vec!["/p/b"], ..Given::default() };
    let all =
        ["/p/a", "/p/b", "/p/c"].iter().fold(given, |it, path| it.with(path, Some("1"), None));
    assert_eq!(all.lost(), [("/p/c".into(), Fate::Deleted)]);
}

#[test]
fn a_session_may_delete_its_own_file_by_name_and_no_other_session_may() {
    let given =
        Given::default().with("/p/try.py", Some("draft"), None).written_by("A", "/p/try.py");
    let naming = |session| Call { named: ["/p/try.py".into()].into(), ..call(2, session, "rm") };
    assert_eq!(given.lost_in(&naming("A")), []);
    assert_eq!((given.lost_in(&naming("B")).len(), given.lost().len()), (1, 1));
}

#[test]
fn an_edit_that_quotes_what_it_replaces_loses_nothing_unawares() {
    let given = Given::default().with("/p/a", Some(&text("plan")), Some("short\n"));
    assert_eq!(given.lost_in(&Call { is_exact_edit: true, ..call(2, "A", "Edit") }), []);
}
