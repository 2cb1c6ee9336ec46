//! What an undo selects, plans and checks, on a disk that is only a map.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::{Caveat, Choice, Plan, Problem, Selection};
use crate::change::{Blame, Change, Diff};
use crate::entry::{Entry, File, Gap, are_same};
use crate::fake::{call, change, file};
use crate::steps::step::Step;
use crate::store::Key;

const FOLDER: Entry = Entry::Folder { mode: 0o755 };

/// The contents that can be read, for a merge.
const TEXTS: [&str; 6] = [
    "a\n-\nb\n-\nc\n",
    "A\n-\nb\n-\nc\n",
    "A\n-\nB\n-\nc\n",
    "A\n-\nB\n-\nC\n",
    "a\n-\nB\n-\nc\n",
    "X\n-\nb\n-\nc\n",
];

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
    fn entry_at(&self, path: &Path) -> Option<Entry> {
        self.entries.get(path).cloned()
    }

    fn has(&self, _: &Path, now: Option<&Entry>, meant: Option<&Entry>) -> bool {
        are_same(now, meant)
    }

    fn read(&self, _: &Path, wanted: &File, _: u64) -> Option<Vec<u8>> {
        let is_it = |text: &&&str| file(text).file().unwrap().key() == wanted.key();
        TEXTS.iter().find(is_it).map(|text| text.as_bytes().to_vec())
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
    let files = changes.iter().filter(|change| !change.is_metadata).cloned().collect();
    let diffs = [Diff::of(changes.to_vec())];
    Plan::new(&Selection::of(&[step], &diffs, files, only.map(Path::new), Choice::Step), disk)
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
fn an_edit_between_two_steps_is_merged_in() {
    let [original, first, users, second, only_users, _] = TEXTS;
    let changes =
        [change("/p/a", Some(original), Some(first)), change("/p/a", Some(users), Some(second))];
    let plan = plan(&changes, None, &disk(&[("/p/a", second)]));
    assert!(plan.actions[0].is_merged && plan.problems.is_empty());
    assert!(are_same(plan.actions[0].meant.as_ref(), Some(&file(only_users))));
}

#[test]
fn a_conflict_stops_all_unless_its_path_is_named() {
    let [original, first, .., conflicting] = TEXTS;
    let changes = [change("/p/a", Some(original), Some(first)), change("/p/b", None, Some("2"))];
    let now = disk(&[("/p/a", conflicting), ("/p/b", "2")]);
    let careful = plan(&changes, None, &now);
    assert!(careful.is_blocked && careful.is_empty());
    assert_eq!(careful.problems, [Problem::WorkedOn("/p/a".into())]);
    assert_eq!(writes(&plan(&changes, Some("/p/a"), &now)), [("/p/a", Some(file(original)))]);
}

#[test]
fn a_new_file_that_was_worked_on_and_a_deletion_since_both_stay() {
    let changes = [change("/p/a", Some("1"), Some("2")), change("/p/b", None, Some("2"))];
    let plan = plan(&changes, None, &disk(&[("/p/b", "3")]));
    assert!(plan.is_settled());
    assert_eq!(
        plan.caveats,
        [Caveat::Deleted("/p/a".into()), Caveat::Stays("/p/b".into(), super::Staying::Changed)]
    );
}

#[test]
fn a_journal_of_a_later_time_is_not_put_beside_the_oldest_database() {
    let changes = [
        change("/p/a.db", Some("1"), Some("2")),
        change("/p/a.db-wal", None, None),
        change("/p/a.db", Some("2"), Some("2")),
        change("/p/a.db-wal", Some("x"), Some("xy")),
    ];
    let plan = plan(&changes, Some("/p/a.db"), &disk(&[("/p/a.db", "2"), ("/p/a.db-wal", "xy")]));
    assert_eq!(writes(&plan), [("/p/a.db", Some(file("1"))), ("/p/a.db-wal", None)]);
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
