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
    /// It names a folder above the path or a glob that matches it, or sends a program's output there.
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
        let is_metadata = if entry.is_some_and(Entry::is_folder) {
            git::is_metadata_folder(&path)
        } else {
            git::is_metadata_file(&path)
        };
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

    /// Whether the path holds something else afterwards. A database and its journals are listed
    /// together, even if only one of them has changed.
    pub fn is_real(&self) -> bool {
        !are_same(self.before.as_ref(), self.after.as_ref())
    }

    /// Whether it adds to the log of a HEAD.
    pub(crate) fn moves_head(&self) -> bool {
        let size = |file: Option<&File>| file.map_or(0, |file| file.stat.size);
        self.is_metadata
            && self.path.ends_with("logs/HEAD")
            && !self.path.iter().any(|part| part == "refs")
            && size(self.new_file()) > size(self.old_file())
    }

    /// The entries before and after, where there are any.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.before.iter().chain(&self.after)
    }

    /// Whether it is known who has made it.
    pub(crate) fn is_sure(&self) -> bool {
        self.blame <= Blame::Sole
    }

    /// Whether there is no file or symlink on either side.
    pub fn is_of_folder(&self) -> bool {
        self.entries().all(Entry::is_folder)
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
                Vacant(free) => {
                    free.insert(change);
                }
                Occupied(earlier) => follow(earlier.into_mut(), change),
            }
        }
        let all = by_path.into_iter().map(|(path, change)| Change { path, ..change });
        Self(without_unchanged(all.collect()))
    }

    /// All changes. A folder comes right before what it holds.
    pub fn changes(&self) -> &[Change] {
        &self.0
    }

    /// Only the files and symlinks that differ.
    pub fn into_files(self) -> Vec<Change> {
        self.0.into_iter().filter(|change| change.is_real() && !change.is_of_folder()).collect()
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
    let of_databases = changes.iter().filter(|change| database::set_of(&change.path).is_some());
    let mut companions: BTreeSet<PathBuf> =
        of_databases.flat_map(|change| database::members_of(&change.path)).collect();
    for change in changes.iter() {
        companions.remove(&change.path);
    }
    for path in companions {
        if let Some(entry) = entry_at(&path) {
            changes.push(Change::new(path, Some(entry.clone()), Some(entry)));
        }
    }
}

/// Drops the changes that change nothing. A database and its journals stay if any of them has changed.
fn without_unchanged(mut changes: Vec<Change>) -> Vec<Change> {
    let real = changes.iter().filter(|change| change.is_real());
    let databases: BTreeSet<PathBuf> =
        real.filter_map(|change| database::set_of(&change.path)).map(Path::to_owned).collect();
    // That a journal was not there matters only if it has been there at another time.
    let existing: BTreeSet<PathBuf> = changes
        .iter()
        .filter(|change| change.before.is_some())
        .filter(|change| databases.contains(database::set_of(&change.path).unwrap_or(&change.path)))
        .map(|change| change.path.clone())
        .collect();
    changes.retain(|change| change.is_real() || existing.contains(&change.path));
    changes
}

/// Joins the changes of each path, which come the earliest first, for as long as nobody else has
/// come between them. The result is sorted by path, and within one path by time.
pub(crate) fn joined(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    let mut joined: Vec<Change> = Vec::new();
    for change in changes {
        match joined.last_mut() {
            Some(last)
                if last.path == change.path
                    && last.is_sure() == change.is_sure()
                    && leads_to(last, &change) =>
            {
                follow(last, change);
            }
            _ => joined.push(change),
        }
    }
    without_unchanged(joined)
}

/// Whether nobody has changed the path between the two.
fn leads_to(earlier: &Change, later: &Change) -> bool {
    // After a kill, the next scan may find the same change once more.
    let is_repeated = are_same(earlier.before.as_ref(), later.before.as_ref());
    is_repeated || are_same(earlier.after.as_ref(), later.before.as_ref())
}

/// Makes `earlier` end where `later` does.
fn follow(earlier: &mut Change, later: Change) {
    if !leads_to(earlier, &later) {
        earlier.blame = earlier.blame.max(Blame::Likely);
    }
    earlier.blame = earlier.blame.max(later.blame);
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
    fn changes_are_joined_up_to_an_edit_by_someone_else() {
        let edit = |before, after| change("/p/a", Some(before), Some(after));
        assert_eq!(
            joined(vec![edit("1", "2"), edit("2", "3"), edit("4", "5"), edit("5", "6")]),
            [edit("1", "3"), edit("4", "6")]
        );
    }

    #[test]
    fn a_folder_holds_no_sibling_whose_name_starts_alike() {
        let diff = Diff::of(
            ["/p/a", "/p/a.txt", "/p/a/b", "/p/ab"].map(|path| change(path, None, Some(""))),
        );
        let inside: Vec<_> =
            diff.within(Path::new("/p/a")).iter().map(|change| &change.path).collect();
        assert_eq!(inside, [Path::new("/p/a"), Path::new("/p/a/b")]);
    }
}
