//! Version 1 of the checkpoints: for each worktree, a journal of its unsaved files.
//!
//! Each record becomes the versions that it has listed, and each call that it names becomes a step.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_project::moves;
use serde::Deserialize;

use super::convert::{
    Move, PATIENCE, REMOVED, file_entry, home_of, import_content, paths_in, repository_files,
};
use crate::change::Change;
use crate::entry::{Content, Entry, are_same};
use crate::error::Error;
use crate::exact_path::ExactPath;
use crate::id::Id;
use crate::loss::{CommittedFiles, Lost, LostHistory, LostRef};
use crate::scan::read_entry;
use crate::steps::step::{Delta, Note, Step, StepKind};
use crate::store::Store;
use crate::store::location::undo_folder;
use crate::time::Time;
use crate::timeline::Timeline;

/// One record becomes up to three deltas, each this much after the one before.
const TICK: Duration = Duration::from_nanos(1);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Calls {
    /// The project's root, and its twin in the main checkout.
    roots: [ExactPath; 2],
    identity: Option<String>,
    open: Vec<OpenCall>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OpenCall {
    id: Id,
    session: String,
    command: String,
    started: Time,
    phase: String,
}

#[derive(Deserialize)]
struct Record {
    id: Id,
    time: Time,
    /// Set in a file's first record, which holds a whole state.
    top: Option<ExactPath>,
    cause: Option<Cause>,
    delta: RecordDelta,
}

#[derive(Deserialize)]
struct Cause {
    id: Id,
    command: String,
    #[serde(default)]
    uncovered: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RecordDelta {
    files: Vec<(ExactPath, Option<Saved>)>,
    repos: Vec<(ExactPath, Option<SavedRepo>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saved {
    held: SavedContent,
    mode: u32,
    time: Time,
    shared_inode: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum SavedContent {
    File(Stored),
    Link(ExactPath),
    Folder,
    Nothing,
}

#[derive(Deserialize)]
struct Stored {
    sha256: String,
    size: u64,
    pack: String,
    offset: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SavedRepo {
    common_dir: ExactPath,
    head: Option<String>,
    /// One line for each: the commit, a space, and the name or `stash MESSAGE`.
    refs: Option<Stored>,
    git_files: Vec<GitFile>,
    packs: Vec<Stored>,
    deleted: Vec<ExactPath>,
    staged: Vec<GitFile>,
}

#[derive(Deserialize)]
struct GitFile {
    path: ExactPath,
    mode: u32,
    stored: Stored,
}

/// One worktree's journal, as far as it has been read.
struct Import<'a> {
    folder: &'a Path,
    store: &'a mut Store,
    /// Where the worktree is now, and where the file at hand says it was.
    top: PathBuf,
    former_top: PathBuf,
    project: PathBuf,
    files: BTreeMap<PathBuf, Entry>,
    repos: BTreeMap<PathBuf, SavedRepo>,
    contents: HashMap<String, Content>,
    /// The time of the step that has each id.
    steps: BTreeMap<Id, Time>,
    last_time: Time,
}

fn records(file: &Path) -> impl Iterator<Item = Record> + use<> {
    let lines = File::open(file).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    // A kill may have left half a line.
    lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok())
}

/// Imports the store in `folder`, and removes it.
pub(super) fn import(folder: &Path, here: &Path) -> Result<(), Error> {
    let failed = |error| FileError::new(folder, error);
    let lock = File::open(folder.join("calls.json")).ok();
    let mut json = Vec::new();
    if let Some(mut lock) = lock.as_ref() {
        let _ = files::try_lock(lock, PATIENCE);
        lock.read_to_end(&mut json).map_err(failed)?;
    }
    // A kill may have left the end of a longer text behind it.
    let calls: Option<Calls> =
        serde_json::Deserializer::from_slice(&json).into_iter().next().and_then(Result::ok);
    import_records(folder, &calls.unwrap_or_default(), here)?;
    drop(lock);
    // What a kill leaves of the folder must not be imported once more, with its packs half gone.
    let doomed = undo_folder().join(REMOVED);
    let _ = fs::remove_dir_all(&doomed);
    fs::rename(folder, &doomed).map_err(failed)?;
    Ok(fs::remove_dir_all(doomed).map_err(failed)?)
}

fn import_records(folder: &Path, calls: &Calls, here: &Path) -> Result<(), Error> {
    let mut journal = paths_in(&folder.join("older"));
    journal.push(folder.join("journal.jsonl"));
    let Some(ExactPath(old_top)) = journal.iter().rev().find_map(|file| records(file).next()?.top)
    else {
        return Ok(());
    };
    let moved = Move::of(&old_top, calls.identity.as_deref(), here);
    let present =
        |root: &ExactPath| moved.present(if root.0.is_absolute() { &root.0 } else { &old_top });
    let [project, main_root] = calls.roots.each_ref().map(present);
    let mut timeline = Timeline::create(&home_of(&main_root), PATIENCE)?;
    let steps = timeline.steps().into_iter().map(|step| (step.id, step.time)).collect();
    let mut import = Import {
        folder,
        store: &mut timeline.store,
        top: moved.present(&old_top),
        former_top: old_top.clone(),
        project,
        files: BTreeMap::new(),
        repos: BTreeMap::new(),
        contents: HashMap::new(),
        steps,
        last_time: Time::default(),
    };
    for record in journal.iter().flat_map(|file| records(file)) {
        import.add(record);
    }
    import.catch_up(calls);
    timeline.commit_and_sync()
}

impl Import<'_> {
    fn present(&self, path: &ExactPath) -> PathBuf {
        moves::rebased(&path.0, &self.former_top, &self.top)
    }

    fn content(&mut self, stored: &Stored) -> Content {
        if let Some(known @ Content::Saved(_)) = self.contents.get(&stored.sha256) {
            return known.clone();
        }
        let source = File::open(self.folder.join("packs").join(files::safe_name(&stored.pack)))
            .and_then(|mut pack| {
                pack.seek(SeekFrom::Start(stored.offset))?;
                Ok(pack.take(stored.size))
            });
        let content = import_content(self.store, source, &stored.sha256);
        self.contents.insert(stored.sha256.clone(), content.clone());
        content
    }

    fn entry(&mut self, saved: &Saved) -> Option<Entry> {
        match &saved.held {
            SavedContent::File(stored) => Some(file_entry(
                self.content(stored),
                stored.size,
                saved.mode,
                saved.time,
                saved.shared_inode,
            )),
            SavedContent::Link(target) => Some(Entry::Link(target.0.clone())),
            SavedContent::Folder => Some(Entry::Folder { mode: saved.mode }),
            SavedContent::Nothing => None,
        }
    }

    fn git_file(&mut self, file: &GitFile, time: Time) -> (PathBuf, Entry) {
        let content = self.content(&file.stored);
        (self.present(&file.path), file_entry(content, file.stored.size, file.mode, time, None))
    }

    fn add(&mut self, record: Record) {
        let Record { id, time, top, cause, delta } = record;
        self.last_time = self.last_time.max(time);
        let mut earlier = BTreeMap::new();
        if let Some(top) = top {
            self.former_top = top.0;
            earlier = std::mem::take(&mut self.files);
        }
        let mut replaced = Vec::new();
        let mut versions = Vec::new();
        for (path, saved) in &delta.files {
            let path = self.present(path);
            let after = saved.as_ref().and_then(|saved| self.entry(saved));
            let before = self.files.remove(&path).or_else(|| earlier.remove(&path));
            if let Some(after) = &after {
                self.files.insert(path.clone(), after.clone());
            }
            if are_same(before.as_ref(), after.as_ref()) {
                continue;
            }
            if cause.is_some() && before.is_some() {
                replaced.push(Change::new(path, before, after));
            } else if after.is_some() {
                // The journal also let go of a file when it was committed, which is no deletion.
                versions.push(Change::new(path, None, after));
            }
        }
        let note =
            cause.as_ref().map(|cause| format!("after {}", cause.command)).unwrap_or_default();
        let listed_as = Some((id.clone(), note));
        if !versions.is_empty() {
            Delta {
                time: time + TICK,
                steps: Vec::new(),
                changes: versions,
                listed_as: listed_as.clone(),
            }
            .write(self.store);
        }
        if let Some(cause) = cause
            && !replaced.is_empty()
        {
            let steps = self.add_step(cause, time);
            Delta { time, steps, changes: replaced, listed_as }.write(self.store);
        }
        self.add_repos(&id, time, delta.repos);
    }

    /// Returns the step that the record's changes belong to, unless a snapshot has become that step.
    fn add_step(&mut self, cause: Cause, time: Time) -> Vec<Time> {
        let step_time = *self.steps.entry(cause.id.clone()).or_insert(time);
        let known: Option<Step> = self.store.record_at(step_time);
        if known.as_ref().is_some_and(|step| step.has_destroyed) {
            return Vec::new();
        }

        let mut step = known.unwrap_or_else(|| Step {
            notes: cause.uncovered.into_iter().map(Note::uncovered).collect(),
            ..self.new_step(cause.id, cause.command, time)
        });
        if !step.deltas.contains(&time) {
            step.deltas.push(time);
        }
        step.write(self.store);
        vec![step_time]
    }

    fn new_step(&self, id: Id, command: String, time: Time) -> Step {
        Step {
            id,
            time,
            command,
            project: self.project.clone(),
            worktree: self.top.clone(),
            has_ended: true,
            has_work: true,
            ..Step::default()
        }
    }

    fn add_repos(&mut self, id: &Id, time: Time, repos: Vec<(ExactPath, Option<SavedRepo>)>) {
        let mut staged = Vec::new();
        for (top, repo) in repos {
            let top = self.present(&top);
            let Some(repo) = repo else {
                self.repos.remove(&top);
                continue;
            };
            for file in &repo.staged {
                let (path, entry) = self.git_file(file, time);
                staged.push(Change::new(path, None, Some(entry)));
            }
            self.repos.insert(top, repo);
        }
        if !staged.is_empty() {
            // One record could list two contents of a path, so the staged one had the id reversed.
            let listed_as = Some((Id(id.as_str().chars().rev().collect()), "(staged)".to_owned()));
            Delta { time: time + 2 * TICK, steps: Vec::new(), changes: staged, listed_as }
                .write(self.store);
        }
    }

    /// Makes a step of what has gone since the last record, if a call was open or the worktree has vanished.
    fn catch_up(&mut self, calls: &Calls) {
        let open = calls
            .open
            .iter()
            .rfind(|call| ["running", "background"].contains(&call.phase.as_str()));
        let time = self.last_time + 3 * TICK;
        let mut step = match open {
            Some(call) => {
                let is_taken = self.steps.get(&call.id).is_some_and(|known| *known != time);
                let id =
                    if is_taken { Id::of(call.id.as_str().as_bytes()) } else { call.id.clone() };
                Step {
                    session: Some(call.session.clone()),
                    has_ended: false,
                    ..self.new_step(id, call.command.clone(), time)
                }
            }
            None if self.top.exists() => return,
            None => Step {
                kind: StepKind::Outside,
                ..self.new_step(Id::of(&time.0.to_le_bytes()), String::new(), time)
            },
        };
        let mut changes = Vec::new();
        for (path, before) in &self.files {
            let after = read_entry(path);
            if after.is_none() && before.file().is_some() {
                step.lost.push(Lost::deleted(path.clone()));
            }
            if !are_same(Some(before), after.as_ref()) {
                changes.push(Change::new(path.clone(), Some(before.clone()), after));
            }
        }
        let until = open.map_or(time, |call| call.started);
        for (top, repo) in std::mem::take(&mut self.repos) {
            step.histories.extend(self.history(top, &repo, until, &mut changes));
        }
        if changes.is_empty() {
            return;
        }
        step.is_loss = open.is_some()
            && (!step.lost.is_empty() || step.histories.iter().any(LostHistory::is_harmed));
        step.has_destroyed = true;
        step.deltas = vec![time];
        Delta { time, steps: vec![time], changes, listed_as: None }.write(self.store);
        step.write(self.store);
    }

    /// What is needed to bring back a repository's committed files, and the repository if it is gone.
    fn history(
        &mut self,
        top: PathBuf,
        repo: &SavedRepo,
        until: Time,
        changes: &mut Vec<Change>,
    ) -> Option<LostHistory> {
        let common_dir = self.present(&repo.common_dir);
        let is_removed = !top.join(".git").exists() || !common_dir.exists();
        // Git itself moves and removes a repository's other worktrees.
        if is_removed && common_dir.exists() && changes.is_empty() {
            return None;
        }
        let unsaved =
            self.files.keys().filter_map(|path| path.strip_prefix(&top).ok()).map(Path::to_owned);
        let except: BTreeSet<PathBuf> =
            unsaved.chain(repo.deleted.iter().map(|path| path.0.clone())).collect();
        let committed = repo.head.clone().map(|commit| CommittedFiles {
            top,
            commit,
            except,
            until,
            ..CommittedFiles::default()
        });
        let mut history =
            LostHistory { common_dir, is_removed, committed, ..LostHistory::default() };
        if !is_removed {
            return Some(history);
        }
        let files = repo.git_files.iter().map(|file| self.git_file(file, until)).collect();
        changes.extend(repository_files(self.store, &history.common_dir, files));
        for stored in &repo.packs {
            if let Content::Saved(key) = self.content(stored) {
                history.packs.push(key);
            }
        }
        if let Some(Content::Saved(key)) = repo.refs.as_ref().map(|stored| self.content(stored)) {
            history.refs = local_refs(&files::decode(&self.store.read(key).unwrap_or_default()));
        }
        Some(history)
    }
}

fn local_refs(list: &str) -> Vec<LostRef> {
    let mut refs = Vec::new();
    for (commit, name) in list.lines().filter_map(|line| line.split_once(' ')) {
        if let Some(message) = name.strip_prefix("stash ") {
            refs.push(LostRef::stash(message, commit));
        } else if name.starts_with("refs/")
            && !name.starts_with("refs/remotes/")
            && name != "refs/stash"
        {
            refs.push(LostRef::branch(name, commit));
        }
    }
    refs
}
