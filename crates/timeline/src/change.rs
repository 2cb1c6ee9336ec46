//! How one path differs between two checkpoints.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::entry::{Entry, File, are_same};
use crate::{database, exact_path, git};

/// One path, before and after.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Change {
    /// Absolute, and with no symlink above its last part.
    #[serde(with = "exact_path")]
    pub path: PathBuf,
    /// `None` if it was added.
    pub before: Option<Entry>,
    /// `None` if it was deleted.
    pub after: Option<Entry>,
    /// How sure it is that its step made it.
    pub blame: Blame,
    /// It is one of a repository's own files, such as those in `.git`.
    pub is_metadata: bool,
}

/// How sure it is that a step made a change, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Blame {
    /// The call names the path.
    Named,
    /// It names a folder above the path, or a glob that matches it.
    Swept,
    /// No other call was open that could have made it.
    Sole,
    /// Another call or the user may have made it, but this call is the likeliest.
    Likely,
    /// Another call is likelier.
    Possible,
}

impl Change {
    pub(crate) fn new(path: PathBuf, before: Option<Entry>, after: Option<Entry>) -> Self {
        let entry = before.as_ref().or(after.as_ref());
        let is_metadata = git::is_metadata(&path, entry.is_some_and(Entry::is_folder));
        Self { path, before, after, blame: Blame::Sole, is_metadata }
    }

    /// The file that was there before.
    pub fn old_file(&self) -> Option<&File> {
        self.before.as_ref()?.file()
    }

    /// The file that is there afterwards.
    pub fn new_file(&self) -> Option<&File> {
        self.after.as_ref()?.file()
    }

    /// Whether it is about nothing but a folder as such.
    pub fn is_of_folder(&self) -> bool {
        self.before.iter().chain(&self.after).all(Entry::is_folder)
    }
}

/// The difference between two checkpoints: at most one change for each path, sorted by path.
#[derive(Clone, Debug, Default)]
pub struct Diff(Vec<Change>);

impl Diff {
    /// What these changes, the earliest first, come to in the end.
    pub fn of(changes: impl IntoIterator<Item = Change>) -> Self {
        let mut by_path: BTreeMap<PathBuf, Change> = BTreeMap::new();
        for mut change in changes {
            match by_path.entry(std::mem::take(&mut change.path)) {
                Vacant(free) => drop(free.insert(change)),
                Occupied(earlier) => follow(earlier.into_mut(), change),
            }
        }
        let is_real = |change: &Change| !are_same(change.before.as_ref(), change.after.as_ref());
        let real = by_path.iter().filter(|(_, change)| is_real(change));
        let databases: BTreeSet<PathBuf> =
            real.filter_map(|(path, _)| database::set_of(path)).map(Path::to_owned).collect();
        let is_companion = |change: &Change| {
            change.before.is_some()
                && database::set_of(&change.path).is_some_and(|it| databases.contains(it))
        };
        let all = by_path.into_iter().map(|(path, change)| Change { path, ..change });
        Self(all.filter(|change| is_real(change) || is_companion(change)).collect())
    }

    /// All changes. A folder comes right before what it holds.
    pub fn changes(&self) -> &[Change] {
        &self.0
    }

    /// The change of exactly this path.
    pub fn get(&self, path: &Path) -> Option<&Change> {
        let at = self.0.binary_search_by(|change| change.path.as_path().cmp(path)).ok()?;
        self.0.get(at)
    }

    /// The changes at and below `path`.
    pub fn within(&self, path: &Path) -> &[Change] {
        let rest = &self.0[self.0.partition_point(|change| change.path.as_path() < path)..];
        &rest[..rest.partition_point(|change| change.path.starts_with(path))]
    }
}

/// A database is whole only with its journals. So where one of them has changed, this adds the
/// others as changes that change nothing. `entry_at` says what a path holds.
pub(crate) fn add_companions(changes: &mut Vec<Change>, entry_at: impl Fn(&Path) -> Option<Entry>) {
    let of_databases = || changes.iter().filter(|change| database::set_of(&change.path).is_some());
    let mut companions: BTreeSet<PathBuf> =
        of_databases().flat_map(|change| database::members_of(&change.path)).collect();
    for change in of_databases() {
        companions.remove(&change.path);
    }
    for path in companions {
        if let Some(entry) = entry_at(&path) {
            changes.push(Change::new(path, Some(entry.clone()), Some(entry)));
        }
    }
}

/// Makes `earlier` end where `later` does.
fn follow(earlier: &mut Change, later: Change) {
    // After a kill, the next scan may find the same change once more.
    let is_unbroken = are_same(earlier.after.as_ref(), later.before.as_ref())
        || are_same(earlier.before.as_ref(), later.before.as_ref());
    earlier.blame = earlier.blame.max(later.blame);
    if !is_unbroken {
        // Someone else has changed the path in between.
        earlier.blame = earlier.blame.max(Blame::Likely);
    }
    earlier.after = later.after;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake::{change, file};

    #[test]
    fn changes_of_one_path_come_to_one() {
        let diff = Diff::of([
            change("/p/a", Some("1"), Some("2")),
            change("/p/b", None, Some("new")),
            change("/p/a", Some("2"), None),
        ]);
        assert_eq!(
            diff.changes(),
            [change("/p/a", Some("1"), None), change("/p/b", None, Some("new"))]
        );
    }

    #[test]
    fn what_is_put_back_as_it_was_is_no_change() {
        let there_and_back = [change("/p/a", Some("1"), None), change("/p/a", None, Some("1"))];
        let made_and_removed = [change("/p/b", None, Some("1")), change("/p/b", Some("1"), None)];
        assert!(Diff::of(there_and_back.into_iter().chain(made_and_removed)).changes().is_empty());
    }

    #[test]
    fn an_edit_by_someone_else_in_between_makes_a_change_unsure() {
        let diff =
            Diff::of([change("/p/a", Some("1"), Some("2")), change("/p/a", Some("3"), Some("4"))]);
        let only = &diff.changes()[0];
        assert_eq!((only.before.clone(), only.blame), (Some(file("1")), Blame::Likely));
    }

    #[test]
    fn a_folder_holds_no_sibling_whose_name_starts_alike() {
        let diff =
            Diff::of(["/p/a", "/p/a.txt", "/p/a/b", "/p/ab"].map(|it| change(it, None, Some(""))));
        let inside: Vec<_> = diff.within(Path::new("/p/a")).iter().map(|it| &it.path).collect();
        assert_eq!(inside, [Path::new("/p/a"), Path::new("/p/a/b")]);
    }
}
