//! Reads a worktree's past checkpoints, for `harnesskit undo`.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use harnesskit_guard::unsaved::{Standing, Value};
use harnesskit_project::snapshot::{self, Entry, SnapshotWriter};

use super::database::{database_of, journals_of};
use super::loss;
use super::store::{self, Held, Packs, Saved, Stamp, State, journal};

/// One content that a path has had.
#[derive(Clone)]
pub(crate) struct Version {
    /// That of the look which saved it.
    pub(crate) id: String,
    pub(crate) time: DateTime<Utc>,
    /// The call that left it, if one is known.
    pub(crate) command: Option<String>,
    pub(crate) path: PathBuf,
    saved: Saved,
    /// The journals that a database had at the time.
    journals: Vec<(PathBuf, Saved)>,
    /// The fingerprints of what replaced it and them.
    left: BTreeMap<PathBuf, String>,
}

impl Version {
    /// The hash and the size of a file's content.
    pub(crate) fn content(&self) -> Option<(&str, u64)> {
        self.saved.stored().map(|stored| (stored.sha256.as_str(), stored.size))
    }

    /// Whether the disk has this content, and for a database these journals.
    pub(crate) fn is_current(&self) -> bool {
        let holds = |path: &Path, saved: &Saved| match &saved.held {
            Held::File(stored) if stored.size > snapshot::MAX_HASHED => {
                path.symlink_metadata().is_ok_and(|found| saved.stamp == Some(Stamp::of(&found)))
            }
            Held::File(stored) => snapshot::fingerprint(path) == stored.sha256,
            Held::Link(target) => path.read_link().is_ok_and(|now| now == target.0),
            Held::Folder | Held::Nothing => false,
        };
        holds(&self.path, &self.saved)
            && self.journals.iter().all(|(path, saved)| holds(path, saved))
    }
}

/// A call that changed unsaved content.
pub(crate) struct Change {
    pub(crate) id: String,
    pub(crate) command: String,
    pub(crate) time: DateTime<Utc>,
    /// What its paths were before it.
    pub(crate) before: Vec<Version>,
    /// What the checkpoint did not cover.
    pub(crate) uncovered: Vec<String>,
}

/// The checkpoints of one worktree.
pub(crate) struct History {
    top: PathBuf,
    folder: PathBuf,
    packs: Packs,
}

impl History {
    pub(crate) fn of(top: &Path) -> Self {
        let folder = store::folder_of(top);
        Self { top: top.to_owned(), packs: Packs(folder.join("packs")), folder }
    }

    /// That of the innermost worktree which holds `path`, if one has checkpoints.
    pub(crate) fn holding(path: &Path) -> Option<Self> {
        let tops = store::all_stores().into_iter().filter_map(|it| Some(store::peek(&it)?.top));
        let around = tops.filter(|top| top.is_absolute() && path.starts_with(top));
        around.max().map(|top| Self::of(&top))
    }

    /// The session that made the latest call that may have written.
    pub(crate) fn latest_session(&self) -> Option<String> {
        store::peek(&self.folder)
            .map(|calls| calls.latest_session)
            .filter(|session| !session.is_empty())
    }

    /// Calls `each` with every record of these files, and the state before it.
    fn replay(&self, files: &[PathBuf], mut each: impl FnMut(&journal::Record, &State)) {
        for file in files {
            let mut state = State::default();
            journal::read(file, &self.top, |record| {
                each(&record, &state);
                state.apply(record.delta);
            });
        }
    }

    fn version(record: &journal::Record, path: &Path, saved: &Saved) -> Version {
        Version {
            id: record.id.clone(),
            time: DateTime::from_timestamp_nanos(saved.time),
            command: record.cause.as_ref().map(|cause| cause.command.clone()),
            path: path.to_owned(),
            saved: saved.clone(),
            journals: Vec::new(),
            left: BTreeMap::new(),
        }
    }

    /// The saved contents of the files at or below `wanted`, the latest first.
    pub(crate) fn versions(&self, wanted: &Path) -> Vec<Version> {
        let mut all: Vec<Version> = Vec::new();
        let mut latest = BTreeMap::new();
        self.replay(&journal::files(&self.folder), |record, state| {
            let changes = changes_of(record);
            let after =
                |path: &Path| changes.get(path).copied().unwrap_or_else(|| state.files.get(path));
            let files = owners(changes.keys().copied())
                .into_iter()
                .filter_map(|path| Some((path, after(path)?.clone(), None)));
            let staged = record
                .delta
                .repos
                .iter()
                .filter_map(|(_, repo)| repo.as_ref())
                .flat_map(|repo| &repo.staged);
            let staged = staged.map(|file| {
                let saved = Saved {
                    mode: file.mode,
                    time: record.time,
                    ..Saved::new(Held::File(file.stored.clone()), Standing::Edited, Value::Work)
                };
                (file.path.as_path(), saved, Some("(staged)".to_owned()))
            });
            for (path, saved, label) in
                staged.chain(files).filter(|(path, ..)| path.starts_with(wanted))
            {
                let is_kept = match &saved.held {
                    Held::File(stored) => self.packs.file(&stored.pack).exists(),
                    held => matches!(held, Held::Link(_)),
                };
                let journals =
                    if label.is_none() { saved_journals(path, after) } else { Vec::new() };
                let all_held = journals.iter().map(|(_, journal)| journal).chain([&saved]);
                let held: Vec<Held> = all_held.map(|saved| saved.held.clone()).collect();
                if is_kept
                    && latest.insert((path.to_owned(), label.clone()), held.clone()) != Some(held)
                {
                    let mut version = Version { journals, ..Self::version(record, path, &saved) };
                    // One look can save two contents of a path, and each needs an id of its own.
                    if label.is_some() {
                        (version.id, version.command) = (version.id.chars().rev().collect(), label);
                    }
                    all.push(version);
                }
            }
        });
        all.reverse();
        all
    }

    /// The latest call that changed unsaved content, of those whose id `is_wanted` accepts.
    pub(crate) fn latest_change(&self, is_wanted: impl Fn(&str) -> bool) -> Option<Change> {
        journal::files(&self.folder).into_iter().rev().find_map(|file| {
            let mut latest = None;
            self.replay(&[file], |record, state| {
                let Some(cause) = record.cause.as_ref().filter(|cause| is_wanted(&cause.id)) else {
                    return;
                };
                let changes = changes_of(record);
                let is_replaced = |path: &&Path| {
                    let is_kept =
                        |before| changes[path].is_some_and(|after| Saved::is_like(before, after));
                    state.files.get(*path).is_some_and(|before| !is_kept(before))
                };
                let left_at = |path: PathBuf| {
                    let left = match changes
                        .get(&*path)
                        .copied()
                        .unwrap_or_else(|| state.files.get(&path))
                    {
                        None => String::new(),
                        Some(after) => after
                            .stored()
                            .filter(|stored| stored.size <= snapshot::MAX_HASHED)?
                            .sha256
                            .clone(),
                    };
                    Some((path, left))
                };
                let version = |path: &Path| {
                    let paths = journals_of(path).into_iter().chain([path.to_owned()]);
                    Some(Version {
                        journals: saved_journals(path, |journal| state.files.get(journal)),
                        left: paths.filter_map(left_at).collect(),
                        ..Self::version(record, path, state.files.get(path)?)
                    })
                };
                let replaced = owners(changes.keys().copied().filter(is_replaced));
                latest = Some(Change {
                    id: cause.id.clone(),
                    command: cause.command.clone(),
                    time: DateTime::from_timestamp_nanos(record.time),
                    before: replaced.into_iter().filter_map(version).collect(),
                    uncovered: cause.uncovered.clone(),
                });
            });
            latest
        })
    }

    /// Makes `version` ready to be restored, by giving its contents to `writer`. Empty if it was not saved.
    pub(crate) fn entries(
        &self,
        writer: &SnapshotWriter,
        version: &Version,
    ) -> io::Result<Vec<Entry>> {
        let journals = version.journals.iter().map(|(path, saved)| (path, saved));
        let mut entries = Vec::new();
        for (path, saved) in journals.chain([(&version.path, &version.saved)]) {
            let Some(mut entry) = loss::entry_of(writer, &self.packs, path, saved)? else {
                return Ok(Vec::new());
            };
            entry.left = version.left.get(path).cloned();
            entries.push(entry);
        }
        Ok(entries)
    }
}

fn changes_of(record: &journal::Record) -> BTreeMap<&Path, Option<&Saved>> {
    record.delta.files.iter().map(|(path, saved)| (path.0.as_path(), saved.as_ref())).collect()
}

/// The paths, with each journal's database in its place.
fn owners<'a>(paths: impl Iterator<Item = &'a Path>) -> BTreeSet<&'a Path> {
    paths.map(|path| database_of(path).unwrap_or(path)).collect()
}

fn saved_journals<'a>(
    path: &Path,
    saved_at: impl Fn(&Path) -> Option<&'a Saved>,
) -> Vec<(PathBuf, Saved)> {
    let with_state = |journal: PathBuf| saved_at(&journal).map(|saved| (journal, saved.clone()));
    journals_of(path).into_iter().filter_map(with_state).collect()
}
