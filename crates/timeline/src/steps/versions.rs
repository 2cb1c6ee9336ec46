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
    pub origin: VersionSource,
    /// The path holds it now.
    pub is_current: bool,
    /// The journals that a database had at the time.
    pub(crate) journals: Vec<(PathBuf, Entry)>,
}

/// Where a version came from.
#[derive(Clone, Debug, PartialEq)]
pub enum VersionSource {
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
        database::main_file(path).starts_with(self.wanted) || path == self.wanted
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
        origin: &VersionSource,
        id: Option<&Id>,
    ) {
        let paths: BTreeSet<&Path> = paths.map(|path| self.listed_under(path)).collect();
        for path in paths {
            let Some(entry) = self.latest.get(path).filter(|entry| self.has_copy(entry)) else {
                continue;
            };
            let journals = self.journals_beside(path);
            let entries = journals.iter().map(|(_, journal)| journal).chain([entry]);
            let contents: String = entries.clone().map(content_of).collect();
            let own_id = Id::of(format!("{:?} {contents}", path.file_name()).as_bytes());
            let last_id = self.last_ids.insert(path.to_owned(), own_id.clone());
            if last_id.as_ref() == Some(&own_id) {
                continue;
            }
            let written = entries.filter_map(Entry::file).map(|file| file.stat.modified).max();
            self.all.push(Version {
                id: id.cloned().unwrap_or(own_id),
                time: written.unwrap_or_else(Time::now),
                path: path.to_owned(),
                entry: entry.clone(),
                origin: origin.clone(),
                is_current: false,
                journals,
            });
        }
    }

    /// A journal's versions are its database's, if that is there.
    fn listed_under<'p>(&self, path: &'p Path) -> &'p Path {
        database::database_of(path)
            .filter(|database| self.latest.contains_key(*database))
            .unwrap_or(path)
    }

    fn journals_beside(&self, path: &Path) -> Vec<(PathBuf, Entry)> {
        let mut journals = Vec::new();
        for journal in database::journals_of(path) {
            if let Some(entry) = self.latest.get(&journal) {
                journals.push((journal, entry.clone()));
            }
        }
        journals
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
            delta.changes.iter().filter(|change| self.is_wanted(&change.path)).collect();
        if changes.is_empty() {
            return;
        }
        let paths = || changes.iter().map(|change| change.path.as_path());
        for change in &changes {
            self.set(&change.path, change.before.as_ref());
        }
        self.note(paths(), &VersionSource::Unknown, None);
        for change in &changes {
            self.set(&change.path, change.after.as_ref());
        }
        let step =
            delta.steps.first().and_then(|time| self.timeline.store.record_at::<Step>(*time));
        let origin = match (&delta.listed_as, step) {
            (Some((_, note)), _) => VersionSource::Noted(note.clone()),
            (None, Some(step)) if step.kind != StepKind::Outside => {
                VersionSource::After(step.command)
            }
            _ => VersionSource::Unknown,
        };
        self.note(paths(), &origin, delta.listed_as.as_ref().map(|(id, _)| id));
    }
}

impl Timeline {
    /// The saved contents of the files at or below `wanted`, the latest first.
    pub fn versions(&mut self, wanted: &Path) -> Vec<Version> {
        let present = self.checkpointed_entries(wanted);
        let mut versions = Versions {
            timeline: self,
            wanted,
            latest: present.clone(),
            last_ids: BTreeMap::new(),
            all: Vec::new(),
        };
        // A database that has not changed yet held what it holds now, or before its first change.
        for change in self.store.records::<Delta>(Time::START).rev().flat_map(|delta| delta.changes)
        {
            if versions.is_wanted(&change.path) {
                versions.set(&change.path, change.before.as_ref());
            }
        }
        for delta in self.store.records::<Delta>(Time::START) {
            versions.add(&delta);
        }
        versions.latest = present.clone();
        versions.note(present.keys().map(PathBuf::as_path), &VersionSource::Unknown, None);
        let mut all = versions.all;
        all.retain(|version| {
            !git::is_metadata_file(&version.path) || git::is_metadata_folder(wanted)
        });
        all.reverse();
        let mut seen = BTreeSet::new();
        all.retain(|version| seen.insert((version.path.clone(), version.id.clone())));
        let known: BTreeSet<Key> =
            all.iter().filter_map(|version| version.entry.file()?.key()).collect();
        let staged = self.staged_versions(wanted);
        all.extend(staged.into_iter().filter(|version| {
            version.entry.file().and_then(File::key).is_some_and(|key| !known.contains(&key))
        }));
        mark_current(&mut all);
        // A command that only looks has read the present file, but has not saved it.
        let is_saved =
            |key: Key| self.store.access() == Access::Write || self.store.has_written(key);
        all.retain(|version| {
            !version.is_current || version.entry.file().and_then(File::key).is_none_or(is_saved)
        });
        all
    }

    /// What the latest checkpoints have at or below `wanted`, with its journals.
    fn checkpointed_entries(&self, wanted: &Path) -> BTreeMap<PathBuf, Entry> {
        let mut entries = BTreeMap::new();
        let journals = database::journals_of(wanted);
        for root in self.roots() {
            if wanted.starts_with(&root.path) || (root.path.starts_with(wanted) && !root.is_git_dir)
            {
                let tree = Tree::load(&self.store, root);
                for path in journals.iter().map(PathBuf::as_path).chain([wanted]) {
                    tree.for_each_entry(&self.store, path, &mut |path, entry| {
                        entries.insert(path, entry);
                    });
                }
            }
        }
        entries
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
