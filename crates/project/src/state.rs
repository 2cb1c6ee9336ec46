//! What the hooks remember between calls. It is a cache: losing it costs one extra run or message.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Project;

/// The number is the format's version.
const FOLDER: &str = "checks-1";
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// The folder of one session's files.
pub fn folder(project: &Project, session: &str) -> PathBuf {
    project.state().join(FOLDER).join(files::safe_name(session))
}

/// A file that belongs to no one session.
pub fn shared(project: &Project, name: &str) -> PathBuf {
    project.state().join(FOLDER).join(files::safe_name(name) + ".json")
}

/// A file that all of the project's worktrees share.
pub fn across_worktrees(project: &Project, name: &str) -> PathBuf {
    project.main_state().join(name)
}

/// Takes the lock that guards `path`. It lasts until the result is dropped.
pub fn lock(path: &Path) -> Result<File, FileError> {
    lock_within(path, LOCK_PATIENCE)
}

/// The same, with another limit on the wait.
pub fn lock_within(path: &Path, patience: Duration) -> Result<File, FileError> {
    let file = lock_file(path)?;
    match files::try_lock(&file, patience) {
        Err(error) if error.kind() == ErrorKind::TimedOut => {
            Err(FileError::new(path, "another process holds its lock; try again"))
        }
        // On a file system without locks there is nothing to wait for.
        _ => Ok(file),
    }
}

/// The file that is locked for `path`. It is made if it is missing.
pub fn lock_file(path: &Path) -> Result<File, FileError> {
    files::create_private(path.parent().unwrap_or(path))?;
    File::create(path.with_extension("lock")).map_err(|error| FileError::io(path, &error))
}

/// Changes the value in a file, with no other process in between.
pub fn update<T: Default + Serialize + DeserializeOwned, R>(
    path: &Path,
    change: impl FnOnce(&mut T) -> R,
) -> Result<R, FileError> {
    let _lock = lock(path)?;
    let mut value = read(path);
    let result = change(&mut value);
    files::write_json(path, &value)?;
    Ok(result)
}

/// The value in a file, or else the default.
pub fn read<T: Default + DeserializeOwned>(path: &Path) -> T {
    files::read_json(path).ok().flatten().unwrap_or_default()
}

/// Whether this is the first time that the session asks about `key`.
pub fn is_first(project: &Project, session: &str, key: &str) -> bool {
    // An empty file can be made even on a full disk, and by only one process.
    let folder = folder(project, session);
    let mark = folder.join(format!("said-{:x}", files::digest(key.as_bytes())));
    let _ = files::create_private(&folder);
    !File::create_new(mark).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

/// Removes what sessions that ended long ago left behind.
pub fn prune(project: &Project) {
    for entry in files::entries_in(&project.state().join(FOLDER)) {
        if files::is_older_than(&entry, KEPT_FOR) {
            let _ = std::fs::remove_dir_all(entry.path())
                .or_else(|_| std::fs::remove_file(entry.path()));
        }
    }
}
