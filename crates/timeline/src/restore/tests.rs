//! What an undo selects, plans and checks, on a disk that is only a map.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::plan::Disk;
use super::{Caveat, Plan, Problem, Selection};
use crate::change::{Blame, Change, Diff};
use crate::entry::{Entry, Gap, are_same};
use crate::fake::{call, change, file};
use crate::steps::step::Step;
use crate::store::Key;

const FOLDER: Entry = Entry::Folder { mode: 0o755 };

struct Map {
    entries: BTreeMap<PathBuf, Entry>,
    /// A content that the store has lost.
    damaged: Option<Key>,
}

fn disk(files: &[(&str, &str)]) -> Map {
    let files = files.iter().map(|(path, text)| (path.into(), file(text)));
    Map { entries: files.chain([("/p".into(), FOLDER)]).collect(), damaged: None }
}

impl Disk for Map {
    fn look(&self, path: &Path) -> Option<Entry> {
        self.entries.get(path).cloned()
    }

    fn has(&self, _: &Path, now: Option<&Entry>, meant: Option<&Entry>) -> bool {
        are_same(now, meant)
    }

    fn is_empty_folder(&self, path: &Path) -> bool {
        self.entries.keys().all(|other| other.parent() != Some(path))
    }

    fn holds(&self, key: Key) -> bool {
        self.damaged != Some(key)
    }

    fn user_of(&self, _: &Path) -> Option<u32> {
        None
    }
}

fn plan(changes: &[Change], only: Option<&str>, disk: &Map) -> Plan {
    let step = Step { has_ended: true, ..call(1, "A", "make").step };
    Plan::new(&Selection::of(&step, &Diff::of(changes.to_vec()), only.map(Path::new), true), disk)
}

fn writes(plan: &Plan) -> Vec<(&str, Option<Entry>)> {
    plan.actions
        .iter()
        .map(|action| (action.path.to_str().unwrap(), action.meant.clone()))
        .collect()
}

#[test]
fn a_step_is_reversed_and_only_the_disk_says_whether_that_has_worked() {
    let changes = [
        change("/p/added", None, Some("new")),
        change("/p/deleted", Some("old"), None),
        change("/p/edited", Some("1"), Some("2")),
    ];
    let plan = plan(&changes, None, &disk(&[("/p/added", "new"), ("/p/edited", "2")]));
    assert_eq!(
        writes(&plan),
        [("/p/added", None), ("/p/deleted", Some(file("old"))), ("/p/edited", Some(file("1")))]
    );
    let differences = |files: &[(&str, &str)]| plan.differences(&disk(files));
    assert!(differences(&[("/p/deleted", "old"), ("/p/edited", "1")]).is_empty());
    assert_eq!(differences(&[("/p/deleted", "old"), ("/p/edited", "2")]), [Path::new("/p/edited")]);
}

#[test]
fn later_work_stays_unless_its_path_is_named() {
    let changes = [change("/p/a", Some("1"), Some("2")), change("/p/b", None, Some("2"))];
    let now = disk(&[("/p/a", "3"), ("/p/b", "3")]);
    let careful = plan(&changes, None, &now);
    assert!(careful.is_empty());
    assert_eq!(careful.problems, [Problem::WorkedOn("/p/a".into())]);
    assert_eq!(careful.caveats, [Caveat::Stays("/p/b".into())]);
    assert_eq!(writes(&plan(&changes, Some("/p/a"), &now)), [("/p/a", Some(file("1")))]);
}

#[test]
fn what_someone_else_may_have_edited_is_left_and_named() {
    let unsure = |change: Change| Change { blame: Blame::Likely, ..change };
    let changes =
        [change("/p/a", Some("1"), Some("2")), change("/p/b", Some("1"), None)].map(unsure);
    let plan = plan(&changes, None, &disk(&[("/p/a", "2")]));
    assert_eq!(writes(&plan), [("/p/b", Some(file("1")))]);
    assert_eq!(plan.caveats, [Caveat::Unsure("/p/a".into())]);
    assert!(!plan.into_outcome().is_complete());
}

#[test]
fn a_copy_that_the_store_has_lost_is_named() {
    let now = Map { damaged: file("old").file().unwrap().key(), ..disk(&[]) };
    let plan = plan(&[change("/p/a", Some("old"), None)], None, &now);
    let missing = Problem::NoCopy { path: "/p/a".into(), gap: Gap::Gone, has_older: false };
    assert_eq!((plan.is_empty(), plan.problems), (true, vec![missing]));
}

#[test]
fn an_added_folder_stays_while_it_holds_someone_elses_file() {
    let mut now = disk(&[("/p/new/theirs", "1")]);
    now.entries.insert("/p/new".into(), FOLDER);
    assert!(plan(&[Change::new("/p/new".into(), None, Some(FOLDER))], None, &now).is_empty());
}

#[test]
fn nothing_is_planned_behind_a_symlink() {
    let mut now = disk(&[]);
    now.entries.insert("/p/notes".into(), Entry::Link("/elsewhere".into()));
    let plan = plan(&[change("/p/notes/a", Some("1"), None)], None, &now);
    assert!(
        plan.is_empty() && matches!(plan.problems[..], [Problem::InTheWay { is_link: true, .. }])
    );
}

#[test]
fn a_journal_is_never_put_beside_a_database_that_has_moved_on() {
    let changes =
        [change("/p/a.db", Some("1"), Some("1")), change("/p/a.db-wal", Some("x"), Some("xy"))];
    let now = disk(&[("/p/a.db", "1xy")]);
    assert_eq!(plan(&changes, None, &now).problems, [Problem::WorkedOn("/p/a.db".into())]);
    assert_eq!(plan(&changes, Some("/p/a.db"), &now).actions.len(), 2);
}

#[test]
fn a_commit_is_never_taken_back() {
    let changes = [
        change("/p/.git/refs/heads/main", Some("1"), Some("2")),
        change("/p/.git/objects/ab/cd", None, Some("2")),
    ];
    let now = disk(&[("/p/.git/refs/heads/main", "2"), ("/p/.git/objects/ab/cd", "2")]);
    assert!(plan(&changes, None, &now).is_settled());
}
