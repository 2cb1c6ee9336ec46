//! Version 1 of the snapshots: one JSON file for what one call has destroyed. Each becomes a step.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_base::files::FileError;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::convert::{Move, OBJECTS, file_entry, import_content, repo_around, repository_files};
use crate::change::{Blame, Change};
use crate::entry::{Content, Entry};
use crate::exact_path::{self, ExactPath};
use crate::id::Id;
use crate::loss::{CommittedFiles, Lost, LostHistory, LostRef};
use crate::restore;
use crate::scan::{disk, read_entry, stat_entry};
use crate::steps::step::{Delta, Note, Step, StepKind};
use crate::store::location::undo_folder;
use crate::store::{Key, Store};
use crate::time::Time;
use crate::timeline::Timeline;

/// A larger file's fingerprint was its size and time.
const MAX_HASHED: u64 = 32_000_000;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reason {
    /// Work was found to be gone after the call.
    Loss,
    /// It was predicted, and no work was found to be gone.
    Harmless,
    /// An undo saved what it overwrote.
    Undo,
    /// The call's text showed what it would destroy.
    #[default]
    #[serde(other)]
    Predicted,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Snapshot {
    id: Id,
    time: DateTime<Utc>,
    /// In microseconds. It grew with each snapshot, even when the clock went back.
    #[serde(default)]
    order: i64,
    #[serde(with = "exact_path")]
    root: PathBuf,
    #[serde(rename = "home", with = "exact_path")]
    pub(super) main_root: PathBuf,
    folder_id: Option<String>,
    command: String,
    #[serde(default)]
    origin: Reason,
    #[serde(default)]
    sessions: Vec<String>,
    entries: Vec<SavedPath>,
    refs: Vec<SavedRef>,
    #[serde(default)]
    repos: Vec<SavedRepo>,
    #[serde(default)]
    missing: Vec<String>,
    #[serde(default)]
    missing_paths: BTreeMap<String, ExactPath>,
    #[serde(default)]
    uncovered: Vec<String>,
    #[serde(default)]
    told: bool,
    #[serde(default)]
    unconfirmed: bool,
    #[serde(default)]
    unfinished: bool,
    #[serde(default)]
    undone: bool,
    #[serde(skip)]
    moved: Move,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedPath {
    #[serde(with = "exact_path")]
    path: PathBuf,
    #[serde(flatten)]
    content: SavedContent,
    /// The fingerprint of what the call left there, which is empty for nothing.
    left: Option<String>,
    shared_inode: Option<u64>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum SavedContent {
    File { sha256: String, size: u64, mode: u32 },
    Link { target: ExactPath },
    Folder { mode: u32 },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SavedRef {
    /// The main checkout.
    repo: ExactPath,
    name: String,
    is_stash: bool,
    commit: String,
    pack: Option<(String, u64)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SavedRepo {
    top: ExactPath,
    head: Option<String>,
    /// The committed files that the call changed. `None` if it took `.git`, so that any may have been.
    changed: Option<Vec<ChangedFile>>,
    not_clean: Vec<ExactPath>,
    common_dir: ExactPath,
    git_files: Vec<SavedPath>,
    packs: Vec<(String, u64)>,
    refs: Vec<(String, String)>,
    stashes: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct ChangedFile {
    path: ExactPath,
}

pub(super) fn read(file: &Path, here: &Path) -> Result<Snapshot, FileError> {
    #[derive(Deserialize)]
    struct Head {
        v: u32,
    }
    // A list of very many files may be larger than any other file that we read.
    let bytes = fs::read(file).map_err(|error| FileError::new(file, error))?;
    if serde_json::from_slice::<Head>(&bytes).is_ok_and(|head| head.v > 1) {
        return Err(FileError::too_new(file));
    }
    let mut snapshot: Snapshot =
        serde_json::from_slice(&bytes).map_err(|error| FileError::json(file, &error))?;
    snapshot.moved = Move::of(&snapshot.root, snapshot.folder_id.as_deref(), here);
    snapshot.main_root = snapshot.moved.present(&snapshot.main_root);
    Ok(snapshot)
}

fn object(store: &mut Store, sha256: &str) -> Content {
    import_content(
        store,
        fs::File::open(undo_folder().join(OBJECTS).join(files::safe_name(sha256))),
        sha256,
    )
}

fn pack(store: &mut Store, (sha256, _): &(String, u64)) -> Option<Key> {
    match object(store, sha256) {
        Content::Saved(key) => Some(key),
        _ => None,
    }
}

/// What is at `path` now, if it has this fingerprint.
fn entry_with(path: &Path, fingerprint: &str) -> Option<Entry> {
    let own = match stat_entry(path).ok()?? {
        Entry::Link(target) => format!("-> {}", target.display()),
        Entry::File(file) if file.stat.size > MAX_HASHED => {
            format!("{} {:?}", file.stat.size, path.metadata().ok()?.modified().ok()?)
        }
        Entry::File(_) => hex::encode(Sha256::digest(disk::read_file(path)?)),
        _ => return None,
    };
    if own == fingerprint { read_entry(path) } else { None }
}

impl Snapshot {
    /// It follows from the snapshot alone, and is unlikely to be any other record's.
    fn place(&self) -> Time {
        let micros = if self.order == 0 { self.time.timestamp_micros() } else { self.order };
        Time(micros.saturating_mul(1000))
            + Duration::from_nanos(files::digest(self.id.as_str().as_bytes()) % 1000)
    }

    fn saved(&self, store: &mut Store, saved: &SavedPath) -> (PathBuf, Entry) {
        let entry = match &saved.content {
            SavedContent::File { sha256, size, mode } => {
                file_entry(object(store, sha256), *size, *mode, self.place(), saved.shared_inode)
            }
            SavedContent::Link { target } => Entry::Link(target.0.clone()),
            SavedContent::Folder { mode } => Entry::Folder { mode: *mode },
        };
        (self.moved.present(&saved.path), entry)
    }

    fn change(&self, store: &mut Store, saved: &SavedPath) -> Change {
        let (path, before) = self.saved(store, saved);
        let after = match saved.left.as_deref() {
            _ if before.is_folder() => None,
            Some(left) if !self.unconfirmed => entry_with(&path, left),
            _ => Some(restore::unknown()),
        };
        // A nested repository's files were saved like any others.
        Change { blame: Blame::Named, is_metadata: false, ..Change::new(path, Some(before), after) }
    }

    fn history(
        &self,
        store: &mut Store,
        repo: &SavedRepo,
        changes: &mut Vec<Change>,
    ) -> LostHistory {
        let top = self.moved.present(&repo.top.0);
        let common_dir = if repo.common_dir.0.is_absolute() {
            self.moved.present(&repo.common_dir.0)
        } else {
            top.join(".git")
        };
        let is_removed = repo.changed.is_none();
        if is_removed {
            let files = repo.git_files.iter().map(|file| self.saved(store, file)).collect();
            changes.extend(repository_files(store, &common_dir, files));
        }
        let branches = repo.refs.iter().map(|(name, commit)| LostRef::branch(name, commit));
        let stashes = repo.stashes.iter().map(|(message, commit)| LostRef::stash(message, commit));
        let mut history = LostHistory {
            common_dir,
            is_removed,
            refs: branches
                .chain(stashes)
                .map(|lost| LostRef { is_news: !is_removed, ..lost })
                .collect(),
            packs: repo.packs.iter().filter_map(|saved| pack(store, saved)).collect(),
            ..LostHistory::default()
        };
        if repo.changed.as_ref().is_none_or(|files| !files.is_empty()) {
            history.committed = repo.head.clone().map(|commit| CommittedFiles {
                top,
                commit,
                only: repo.changed.iter().flatten().map(|file| file.path.0.clone()).collect(),
                except: repo.not_clean.iter().map(|path| path.0.clone()).collect(),
                until: self.place(),
            });
        }
        history
    }

    fn dropped(&self, store: &mut Store, saved: &SavedRef) -> LostHistory {
        let lost = if saved.is_stash {
            LostRef::stash(&saved.name, &saved.commit)
        } else {
            LostRef::branch(&format!("refs/heads/{}", saved.name), &saved.commit)
        };
        let top = self.moved.present(&saved.repo.0);
        LostHistory {
            common_dir: repo_around(&top).map_or_else(|| top.join(".git"), |repo| repo.common_dir),
            refs: vec![lost],
            packs: saved.pack.iter().filter_map(|saved| pack(store, saved)).collect(),
            ..LostHistory::default()
        }
    }

    fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        for text in &self.missing {
            let path =
                self.missing_paths.get(text).map(|old| ExactPath(self.moved.present(&old.0)));
            notes.push(Note { text: text.clone(), path, is_missing: true });
        }
        notes.extend(self.uncovered.iter().cloned().map(Note::uncovered));
        let has_folder =
            self.entries.iter().any(|saved| matches!(saved.content, SavedContent::Folder { .. }));
        if matches!(self.origin, Reason::Predicted | Reason::Harmless) && has_folder {
            let text = "committed files, which `git restore` brings back".into();
            notes.push(Note::uncovered(text));
        }
        notes
    }

    pub(super) fn import(&self, timeline: &mut Timeline) {
        let store = &mut timeline.store;
        let time = self.place();
        let mut changes: Vec<Change> =
            self.entries.iter().map(|saved| self.change(store, saved)).collect();
        let mut lost = Vec::new();
        if matches!(self.origin, Reason::Loss | Reason::Predicted) {
            let files = changes.iter().filter(|change| change.old_file().is_some());
            lost.extend(files.map(|change| Lost::deleted(change.path.clone())));
        }
        let mut histories: Vec<LostHistory> =
            self.repos.iter().map(|repo| self.history(store, repo, &mut changes)).collect();
        histories.extend(self.refs.iter().map(|saved| self.dropped(store, saved)));
        let root = self.moved.present(&self.root);
        let step = Step {
            id: self.id.clone(),
            time,
            kind: if self.origin == Reason::Undo { StepKind::Undo } else { StepKind::Call },
            session: self.sessions.first().cloned(),
            command: self.command.clone(),
            worktree: repo_around(&root).map_or_else(|| root.clone(), |repo| repo.top),
            project: root,
            has_ended: !self.unfinished,
            deltas: vec![time],
            has_work: true,
            has_destroyed: true,
            is_loss: self.origin == Reason::Loss,
            lost,
            histories,
            notes: self.notes(),
            is_undone: self.undone,
            ..Step::default()
        };
        Delta { time, steps: vec![time], changes, listed_as: None }.write(store);
        step.write(store);
        if self.told {
            for session in &self.sessions {
                timeline.state.session(session).note_told(&self.id);
            }
        }
    }
}
