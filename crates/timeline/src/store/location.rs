//! Where the stores are, and whose each is.
//!
//! All worktrees of a repository share one store, which is filed under the main checkout's path.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::{Environment, files};
use harnesskit_project::moves;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::exact_path;

/// The number is the format's version.
const STORES: &str = "timelines-1";
/// Holds a folder for each session, with an empty file for each store that waits to hear from it.
/// So after a call that only read, one look into an empty folder shows that nothing is to be done.
const MARKS: &str = "waiting-1";
const IDENTITY: &str = "identity.json";

#[derive(Deserialize, Serialize)]
struct Identity {
    v: u32,
    #[serde(with = "exact_path")]
    home: PathBuf,
}

/// The folder that holds all that `harnesskit undo` can restore.
pub fn undo_folder() -> PathBuf {
    Environment::Process.state_folder().join("undo")
}

/// The store of the main checkout at `home`, which need not exist yet.
pub fn folder_of(home: &Path) -> PathBuf {
    let stores = undo_folder().join(STORES);
    moves::adopt(home, |home| stores.join(files::safe_name(&home.to_string_lossy())))
}

/// Makes the store of `home` if there is none, and returns its folder.
pub(crate) fn create(home: &Path) -> Result<PathBuf, Error> {
    let folder = folder_of(home);
    if home_of(&folder).as_deref() != Some(home) {
        files::create_private(&folder)?;
        let identity = Identity { v: 1, home: home.to_owned() };
        let json =
            serde_json::to_vec(&identity).map_err(|error| Error::at(&folder, &error.into()))?;
        files::write_synced(&folder.join(IDENTITY), &json)?;
        moves::note(home);
    }
    Ok(folder)
}

/// The main checkout whose store lies in `folder`.
pub(crate) fn home_of(folder: &Path) -> Option<PathBuf> {
    let identity: Identity = serde_json::from_slice(&fs::read(folder.join(IDENTITY)).ok()?).ok()?;
    Some(identity.home)
}

fn names_in(folder: &Path) -> impl Iterator<Item = std::ffi::OsString> + use<> {
    files::entries_in(folder).map(|entry| entry.file_name())
}

/// The folders of all this user's stores.
pub fn all_stores() -> Vec<PathBuf> {
    let stores = undo_folder().join(STORES);
    names_in(&stores).map(|name| stores.join(name)).collect()
}

fn marks_of(session: &str) -> PathBuf {
    undo_folder().join(MARKS).join(files::safe_name(session))
}

/// The folders of the stores in which the session has a call open, or a notice to hear.
pub fn stores_waiting_for(session: &str) -> Vec<PathBuf> {
    names_in(&marks_of(session)).map(|name| undo_folder().join(STORES).join(name)).collect()
}

/// Makes the session's next event look at the store of `home`, in which its call could not be opened.
pub fn await_end_of_call(home: &Path, session: &str) {
    let _ = mark(&folder_of(home), session);
}

fn mark_file(folder: &Path, session: &str) -> PathBuf {
    marks_of(session).join(folder.file_name().unwrap_or_default())
}

/// Notes that the store in `folder` waits to hear from the session.
pub(crate) fn mark(folder: &Path, session: &str) -> io::Result<()> {
    let mark = mark_file(folder, session);
    if File::create(&mark).is_err() {
        fs::create_dir_all(marks_of(session))?;
        File::create(mark)?;
    }
    Ok(())
}

/// Notes that it no longer does.
pub(crate) fn unmark(folder: &Path, session: &str) {
    let _ = fs::remove_file(mark_file(folder, session));
}

/// Removes the marks of the sessions that have made no call for this long.
pub(crate) fn remove_marks_older_than(age: Duration) {
    let marks = undo_folder().join(MARKS);
    for folder in names_in(&marks).map(|name| marks.join(name)) {
        if files::modified(&folder).is_some_and(|time| time + age < chrono::Utc::now()) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}
