//! Every content that a file has had, for `harnesskit undo --path`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::step::{Delta, Step, StepKind};
use crate::change::Change;
use crate::entry::{Content, Entry, File, are_same};
use crate::id::Id;
use crate::scan::{Tree, read_entry};
use crate::store::{Access, Key};
use crate::time::Time;
use crate::timeline::Timeline;
use crate::{database, git};

/// One content that a path has had.
#[derive(Clone, Debug)]
pub struct Version {
    /// What restores it, together with its path.
    pub id: Id,
    /// When it was written.
    pub time: Time,
    /// Absolute.
    pub path: PathBuf,
    /// A file or a symlink.
    pub entry: Entry,
    /// Where it came from.
    pub origin: Origin,
    /// The path holds it now.
    pub is_current: bool,
    /// The journals that a database had at the time.
    pub(crate) journals: Vec<(PathBuf, Entry)>,
}

/// Where a version came from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// It was there, or it was written outside calls.
    Unknown,
    /// This call has left it.
    After(String),
    /// It was only in git's index.
    Staged,
    /// As an earlier release has put it.
    Noted(String),
}

/// Collects the versions at or below one path, the earliest first.
struct Versions<'a> {
    timeline: &'a Timeline,
    wanted: &'a Path,
    /// What each path has held last, journals included.
    latest: BTreeMap<PathBuf, Entry>,
    /// For each path, the id that the content of its last version has.
    last_ids: BTreeMap<PathBuf, Id>,
    all: Vec<Version>,
}

/// What tells one version from another.
fn content_of(entry: &Entry) -> String {
    match entry {
        Entry::File(file) => format!("{:?} {}", file.content, file.stat.mode),
        other => format!("{other:?}"),
    }
}

impl Versions<'_> {
    fn is_wanted(&self, path: &Path) -> bool {
        database::database_of(path).unwrap_or(path).starts_with(self.wanted) || path == self.wanted
    }

    fn set(&mut self, path: &Path, entry: Option<&Entry>) {
        match entry {
            Some(entry) => self.latest.insert(path.to_owned(), entry.clone()),
            None => self.latest.remove(path),
        };
    }

    /// Adds what these paths hold now, where that is a new version.
    fn note<'p>(
        &mut self,
        paths: impl Iterator<Item = &'p Path>,
        origin: &Origin,
        id: Option<&Id>,
    ) {
        let owner = |path: &'p Path| {
            database::database_of(path).filter(|it| self.latest.contains_key(*it)).unwrap_or(path)
        };
        for path in paths.map(owner).collect::<BTreeSet<&Path>>() {
            let Some(entry) = self.latest.get(path).filter(|entry| self.has_copy(entry)) else {
                continue;
            };
            let held = |journal: PathBuf| self.latest.get(&journal).map(|it| (journal, it.clone()));
            let journals: Vec<_> =
                database::journals_of(path).into_iter().filter_map(held).collect();
            let contents =
                journals.iter().map(|(_, journal)| journal).chain([entry]).map(content_of);
            let own_id = Id::of(
                format!("{:?} {}", path.file_name(), contents.collect::<String>()).as_bytes(),
            );
            if self.last_ids.insert(path.to_owned(), own_id.clone()).as_ref() != Some(&own_id) {
                let files = journals
                    .iter()
                    .map(|(_, journal)| journal)
                    .chain([entry])
                    .filter_map(Entry::file);
                self.all.push(Version {
                    id: id.cloned().unwrap_or(own_id),
                    time: files.map(|file| file.stat.modified).max().unwrap_or_else(Time::now),
                    path: path.to_owned(),
                    entry: entry.clone(),
                    origin: origin.clone(),
                    is_current: false,
                    journals,
                });
            }
        }
    }

    fn has_copy(&self, entry: &Entry) -> bool {
        match entry {
            Entry::File(File { content: Content::Saved(key), .. }) => {
                self.timeline.store.holds(*key)
            }
            Entry::File(file) => file.gap().is_none(),
            other => !other.is_folder(),
        }
    }

    fn add(&mut self, delta: &Delta) {
        let changes: Vec<&Change> =
            delta.changes.iter().filter(|it| self.is_wanted(&it.path)).collect();
        if changes.is_empty() {
            return;
        }
        let paths = || changes.iter().map(|change| change.path.as_path());
        for change in &changes {
            self.set(&change.path, change.before.as_ref());
        }
        self.note(paths(), &Origin::Unknown, None);
        for change in &changes {
            self.set(&change.path, change.after.as_ref());
        }
        let step =
            delta.steps.first().and_then(|time| self.timeline.store.record_at::<Step>(*time));
        let origin = match (&delta.listed_as, step) {
            (Some((_, note)), _) => Origin::Noted(note.clone()),
            (None, Some(step)) if step.kind != StepKind::Outside => Origin::After(step.command),
            _ => Origin::Unknown,
        };
        self.note(paths(), &origin, delta.listed_as.as_ref().map(|(id, _)| id));
    }
}

impl Timeline {
    /// The saved contents of the files at or below `wanted`, the latest first.
    pub fn versions(&mut self, wanted: &Path) -> Vec<Version> {
        let mut present = BTreeMap::new();
        for root in self.roots() {
            if wanted.starts_with(&root.path) || (root.path.starts_with(wanted) && !root.is_git_dir)
            {
                let tree = Tree::load(&self.store, root);
                for path in
                    database::journals_of(wanted).iter().map(PathBuf::as_path).chain([wanted])
                {
                    tree.for_each_entry(&self.store, path, &mut |path, entry| {
                        drop(present.insert(path, entry))
                    });
                }
            }
        }
        let deltas = || self.store.records::<Delta>(Time::default());
        let mut versions = Versions {
            timeline: self,
            wanted,
            latest: present.clone(),
            last_ids: BTreeMap::new(),
            all: Vec::new(),
        };
        // A database that has not changed yet held what it holds now, or before its first change.
        for change in deltas().rev().flat_map(|delta| delta.changes) {
            if versions.is_wanted(&change.path) {
                versions.set(&change.path, change.before.as_ref());
            }
        }
        for delta in deltas() {
            versions.add(&delta);
        }
        versions.latest = present.clone();
        versions.note(present.keys().map(PathBuf::as_path), &Origin::Unknown, None);
        let mut all = versions.all;
        all.retain(|version| {
            !git::is_metadata(&version.path, false) || git::is_metadata(wanted, true)
        });
        all.reverse();
        let mut seen = BTreeSet::new();
        all.retain(|version| seen.insert((version.path.clone(), version.id.clone())));
        let known: BTreeSet<Key> = all.iter().filter_map(|it| it.entry.file()?.key()).collect();
        let staged = self.staged_versions(wanted);
        all.extend(staged.into_iter().filter(|it| {
            it.entry.file().and_then(File::key).is_some_and(|key| !known.contains(&key))
        }));
        mark_current(&mut all);
        // A command that only looks has read the present file, but has not saved it.
        let is_saved =
            |key: Key| self.store.access() == Access::Write || self.store.has_written(key);
        all.retain(|it| !it.is_current || it.entry.file().and_then(File::key).is_none_or(is_saved));
        all
    }
}

fn mark_current(versions: &mut [Version]) {
    let mut on_disk: BTreeMap<PathBuf, Option<Entry>> = BTreeMap::new();
    let mut holds = |path: &Path, entry: Option<&Entry>| {
        are_same(on_disk.entry(path.to_owned()).or_insert_with(|| read_entry(path)).as_ref(), entry)
    };
    for version in versions {
        let saved = |path: &Path| version.journals.iter().find(|(its, _)| its == path);
        let mut journals = database::journals_of(&version.path).into_iter();
        version.is_current = holds(&version.path, Some(&version.entry))
            && journals.all(|path| holds(&path, saved(&path).map(|(_, entry)| entry)));
    }
}
