//! Finds, locks and writes a worktree's store.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_project::files::{self, FileError};
use harnesskit_project::{moves, snapshot};

use super::calls::{Calls, Phase};
use super::journal::{self, Extent, Record};
use super::packs::{PackWriter, Packs};
use super::state::{Author, Cause, Delta, Saved, Stamp, State};

/// The number is the format's version.
const STORES: &str = "checkpoints-1";
/// Holds a folder for each session, with an empty file for each store in which it has a call open.
/// So after a call that only read, one look into an empty folder shows that nothing is to be done.
const OPEN: &str = "open-1";
const CALLS: &str = "calls.json";

/// The store of the worktree at `top`, which need not exist yet.
pub(crate) fn folder_of(top: &Path) -> PathBuf {
    moves::adopt(top, |top| snapshot::folder(STORES).join(files::safe_name(&top.to_string_lossy())))
}

pub(crate) fn all_stores() -> Vec<PathBuf> {
    fs::read_dir(snapshot::folder(STORES))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

fn marks(session: &str) -> PathBuf {
    snapshot::folder(OPEN).join(files::safe_name(session))
}

/// The stores in which the session has a call open.
pub(crate) fn stores_of(session: &str) -> Vec<PathBuf> {
    let marks = fs::read_dir(marks(session)).into_iter().flatten().flatten();
    marks.map(|mark| snapshot::folder(STORES).join(mark.file_name())).collect()
}

/// A store's list of calls, without waiting for its lock.
pub(crate) fn peek(folder: &Path) -> Option<Calls> {
    parse(&fs::read(folder.join(CALLS)).ok()?)
}

/// The state of a worktree's last look, without waiting for its store's lock.
pub(crate) fn peek_state(top: &Path) -> State {
    journal::load(&folder_of(top), top).0
}

/// The files in the worktree at `top` that the session has created by name and that are still as
/// it left them, in order.
pub(crate) fn written_by(session: &str, top: &Path) -> Vec<PathBuf> {
    let own = files::digest(session.as_bytes());
    let is_own = |author: &Author| author.session == own && !author.is_output && !author.is_edit;
    let is_written = |(path, saved): &(PathBuf, Saved)| {
        saved.author.as_ref().is_some_and(is_own)
            && path
                .symlink_metadata()
                .is_ok_and(|found| saved.stamp.is_none_or(|stamp| stamp == Stamp::of(&found)))
    };
    peek_state(top).files.into_iter().filter(is_written).map(|(path, _)| path).collect()
}

fn parse(json: &[u8]) -> Option<Calls> {
    // A kill may have left the end of a longer text behind it.
    serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()
}

/// A store that this process has locked.
pub(crate) struct Store {
    pub(crate) folder: PathBuf,
    lock: File,
    pub(crate) calls: Calls,
    /// Empty until [`Store::load`].
    pub(crate) state: State,
    extent: Option<Extent>,
    pub(crate) packs: Packs,
    pub(crate) writer: PackWriter,
    /// Applied to `state`, and not yet in the journal.
    pending: Vec<Record>,
    /// Packs to delete once the journal no longer needs them.
    pub(crate) superseded: Vec<String>,
}

impl Store {
    /// Opens the store of the worktree at `top`, and makes it if there is none.
    pub(crate) fn create(top: &Path, patience: Duration) -> Result<Self, FileError> {
        let folder = folder_of(top);
        files::create_private(&folder.join("packs"))?;
        let mut store = Self::open(&folder, patience)?;
        if store.calls.top != top {
            // Calls that were open under another name of the folder know nothing of this one.
            store.calls = Calls {
                top: top.to_owned(),
                latest_session: store.calls.latest_session,
                ..Calls::default()
            };
        }
        Ok(store)
    }

    pub(crate) fn open(folder: &Path, patience: Duration) -> Result<Self, FileError> {
        let path = folder.join(CALLS);
        let failed = |error: io::Error| FileError::new(&path, error);
        let mut lock = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path)
            .map_err(failed)?;
        if files::try_lock(&lock, patience)
            .is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
        {
            return Err(FileError::new(&path, "another process holds its lock"));
        }
        let mut json = Vec::new();
        lock.read_to_end(&mut json).map_err(failed)?;
        let packs = Packs(folder.join("packs"));
        Ok(Self {
            folder: folder.to_owned(),
            lock,
            calls: parse(&json).unwrap_or_default(),
            state: State::default(),
            extent: None,
            writer: PackWriter::new(packs.clone()),
            packs,
            pending: Vec::new(),
            superseded: Vec::new(),
        })
    }

    /// Reads the state of the last look.
    pub(crate) fn load(&mut self) -> Result<(), FileError> {
        if self.extent.is_none() {
            let (state, extent) = journal::load(&self.folder, &self.calls.top);
            let extent = self.extent.insert(extent);
            self.state = state;
            if extent.needs_new_file() {
                self.rotate()?;
            }
        }
        Ok(())
    }

    /// Starts a new journal file, so that all before the present state can be deleted.
    pub(crate) fn rotate(&mut self) -> Result<(), FileError> {
        let Some(extent) = &mut self.extent else { return Ok(()) };
        let rotated = extent.rotate(&self.folder, &self.calls.top, &self.state);
        rotated.map_err(|error| FileError::new(&self.folder, error))
    }

    pub(crate) fn apply(&mut self, delta: Delta, cause: Option<Cause>) {
        if !delta.is_empty() {
            self.state.apply(delta.clone());
            self.pending.push(Record::new(delta, cause));
        }
    }

    /// Makes what has been applied durable, contents first.
    pub(crate) fn commit(&mut self) -> Result<(), FileError> {
        let Some(extent) = self.extent.as_mut().filter(|_| !self.pending.is_empty()) else {
            return Ok(());
        };
        let records = std::mem::take(&mut self.pending);
        let written = self.writer.sync().and_then(|()| extent.append(&self.folder, &records));
        written.map_err(|error| FileError::new(&self.folder, error))?;
        self.calls.unpruned += std::mem::take(&mut self.writer.written);
        for pack in self.superseded.drain(..) {
            if !self
                .state
                .files
                .values()
                .filter_map(|saved| saved.stored())
                .any(|stored| stored.pack == pack)
            {
                let _ = fs::remove_file(self.packs.file(&pack));
            }
        }
        Ok(())
    }

    /// Writes the list of calls, and keeps the mark of `session` in step with it.
    pub(crate) fn save_calls(&mut self, session: Option<&str>) -> Result<(), FileError> {
        self.calls.open.retain(|call| call.phase != Phase::Done || !call.notices.is_empty());
        let mut write = || {
            let json = serde_json::to_vec(&self.calls)?;
            self.lock.rewind()?;
            self.lock.write_all(&json)?;
            self.lock.set_len(json.len() as u64)?;
            let Some(session) = session else { return Ok(()) };
            let mark = marks(session).join(self.folder.file_name().unwrap_or_default());
            if !self.calls.open.iter().any(|call| call.session == session) {
                let _ = fs::remove_file(mark);
            } else if File::create(&mark).is_err() {
                fs::create_dir_all(marks(session))?;
                File::create(mark)?;
            }
            Ok(())
        };
        write().map_err(|error: io::Error| FileError::new(&self.folder, error))
    }

    /// Removes the marks that no longer stand for a call, and the folders of sessions without any.
    pub(crate) fn remove_old_marks(older_than: Duration) {
        for session in fs::read_dir(snapshot::folder(OPEN)).into_iter().flatten().flatten() {
            let age = session
                .metadata()
                .and_then(|found| found.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age.is_some_and(|age| age > older_than) {
                let _ = fs::remove_dir_all(session.path());
            }
        }
    }
}
