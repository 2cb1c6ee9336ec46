//! What has become of each file that has changed.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use harnesskit_guard::may_hold_secrets;
use harnesskit_guard::unsaved::{Value, is_database};
use harnesskit_project::git::Repo;

use super::likeness;
use crate::checkpoint::database;
use crate::checkpoint::store::{Held, Packs, Saved, State};
use crate::checkpoint::take::{Limits, blobs};

/// For how many files of one call the history is searched.
const MAX_SEARCHED: usize = 20;

/// The ways in which content goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fate {
    Deleted,
    Emptied,
    /// It is what a commit has again.
    Reverted,
    Replaced,
    /// A database has lost most of its rows.
    Wiped,
    /// A folder with too many files to save has fewer now.
    Thinned,
}

/// A path that is not what it was at the last look.
pub(crate) struct Changed {
    pub(crate) path: PathBuf,
    pub(crate) before: Saved,
    pub(crate) after: Option<Saved>,
}

impl Changed {
    /// Its old content, unless that is too large to compare.
    pub(super) fn old_content(&self, packs: &Packs) -> Option<Vec<u8>> {
        packs.read(self.before.stored().filter(|stored| stored.size <= blobs::MAX_READ)?)
    }
}

fn size(saved: &Saved) -> u64 {
    saved.stamp.map(|stamp| stamp.size).or(saved.stored().map(|stored| stored.size)).unwrap_or(0)
}

/// Those of `changes` whose content is gone from their path, each with the way in which it went. Then
/// those that had their committed content before.
pub(crate) fn fates<'a>(
    changes: impl Iterator<Item = &'a Changed>,
    before: &State,
    packs: &Packs,
    limits: &Limits,
) -> (Vec<(&'a Changed, Fate)>, Vec<&'a Changed>) {
    let (mut gone, mut were_clean) = (Vec::new(), Vec::new());
    // Each file that is still there, and whether its fate is open.
    type Edited<'a> = Vec<(&'a Changed, bool)>;
    let mut by_top: BTreeMap<PathBuf, (Repo, Edited)> = BTreeMap::new();
    for change in changes {
        let fate = by_content(change, packs)
            .or_else(|| is_wiped(change, before, packs).then_some(Fate::Wiped));
        gone.extend(fate.map(|fate| (change, fate)));
        let is_comparable = fate != Some(Fate::Deleted)
            && change.before.value != Value::Doubtful
            && change.before.stored().is_some();
        if let Some(repo) =
            change.path.parent().filter(|_| is_comparable).and_then(Repo::containing)
        {
            by_top
                .entry(repo.top.clone())
                .or_insert((repo, Vec::new()))
                .1
                .push((change, fate.is_none()));
        }
    }
    for (repo, edited) in by_top.into_values() {
        let name = |(change, _): &(&Changed, bool)| {
            blobs::name("HEAD", change.path.strip_prefix(&repo.top).unwrap_or(&change.path))
        };
        let mut stripped = Vec::new();
        blobs::read(&repo, &edited.iter().map(name).collect::<Vec<_>>(), limits, |at, blob| {
            let (change, is_open) = edited[at];
            let Some((committed, old)) = blob.content().zip(change.old_content(packs)) else {
                return;
            };
            if !likeness::differ(&old, committed) {
                return were_clean.push(change);
            }
            match on_disk(&change.path).filter(|_| is_open) {
                Some(new) if !likeness::differ(&new, committed) => {
                    gone.push((change, Fate::Reverted))
                }
                Some(new) if likeness::lacks_additions(committed, &old, &new) => {
                    stripped.push(change)
                }
                _ => {}
            }
        });
        let reverted = stripped
            .into_iter()
            .take(MAX_SEARCHED)
            .filter(|change| is_in_history(&repo, &change.path, limits));
        gone.extend(reverted.map(|change| (change, Fate::Reverted)));
    }
    (gone, were_clean)
}

/// Whether some commit has what is at `path` now.
fn is_in_history(repo: &Repo, path: &Path, limits: &Limits) -> bool {
    let ask = |args: &[&str]| {
        Some(String::from_utf8(limits.git(repo, args, None)?).ok()?.trim().to_owned())
    };
    let search = || {
        let id = ask(&["hash-object", "--", path.to_str()?])?;
        // This is quick, and spares most edits the search.
        ask(&["cat-file", "-e", &id])?;
        has_commit_with(repo, path, &id, limits)
    };
    search() == Some(true)
}

/// Whether a ref leads to a commit that has this blob at `path`. `None` if git does not say.
pub(super) fn has_commit_with(
    repo: &Repo,
    path: &Path,
    blob: &str,
    limits: &Limits,
) -> Option<bool> {
    let (object, path) = (format!("--find-object={blob}"), format!(":(literal){}", path.to_str()?));
    let commit =
        limits.git(repo, &["log", "--all", "-1", "--format=%H", &object, "--", &path], None)?;
    Some(!commit.is_empty())
}

/// A file's content, unless that is too large to compare.
pub(super) fn on_disk(path: &Path) -> Option<Vec<u8>> {
    path.symlink_metadata()
        .ok()
        .filter(|found| found.is_file() && found.len() <= blobs::MAX_READ)?;
    std::fs::read(path).ok()
}

fn by_content(change: &Changed, packs: &Packs) -> Option<Fate> {
    let Changed { path, before, after } = change;
    if before.is_crowded() {
        return match after {
            None => Some(Fate::Deleted),
            // Tools clear out their own folders all the time.
            Some(after) => {
                (after.is_crowded() && before.value == Value::Work).then_some(Fate::Thinned)
            }
        };
    }
    // A folder, a symlink or an empty file holds no work of its own.
    if matches!(before.held, Held::Folder | Held::Link(_)) || size(before) == 0 {
        return None;
    }
    let Some(after) =
        after.as_ref().filter(|after| !matches!(after.held, Held::Folder | Held::Link(_)))
    else {
        return Some(Fate::Deleted);
    };
    if size(after) == 0 {
        return Some(Fate::Emptied);
    }
    let old = change.old_content(packs).filter(|_| before.left_out.is_none());
    let is_replaced = match old.and_then(|old| Some((old, on_disk(path)?))) {
        Some((old, new)) => {
            likeness::is_replaced(&old, &new)
                || (may_hold_secrets(path) && likeness::lacks_values(&old, &new))
        }
        None => likeness::has_shrunk(size(before), size(after)),
    };
    is_replaced.then_some(Fate::Replaced)
}

fn is_wiped(Changed { path, before: saved, .. }: &Changed, before: &State, packs: &Packs) -> bool {
    // Tests fill and clear their own databases all the time.
    let is_for_tests = || {
        saved.author.as_ref().is_some_and(|author| author.is_output)
            || path.file_name().is_some_and(|name| name.to_string_lossy().contains("test"))
    };
    // What was deleted in a journal reaches the file only later, and was not this call's doing.
    let had_journal = || {
        database::journals_of(path)
            .iter()
            .filter_map(|it| before.files.get(it))
            .any(|it| size(it) > 0)
    };
    let contents = || packs.open(saved.stored()?).ok().zip(File::open(path).ok());
    is_database(path)
        && saved.left_out.is_none()
        && !is_for_tests()
        && !had_journal()
        && contents().is_some_and(|(old, new)| database::is_wiped(old, new))
}
