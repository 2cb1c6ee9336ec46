//! Writing and removing files so that a kill loses nothing.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::replace::{replace, sync_folder_of};
use super::{FileError, links};

/// Replaces the file in one step. Its mode is kept, and a symlink of the user's is written through.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_with(path, |mut file| file.write_all(bytes))?;
    Ok(())
}

/// The same for a user's file, or for what takes a change back: it is on the disk when this returns.
pub fn write_synced(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let real = write_with(path, |mut file| {
        file.write_all(bytes)?;
        file.sync_all()
    })?;
    sync_folder_of(&real);
    Ok(())
}

/// The same for a file that only its owner may read, whatever mode it had.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_with(path, |mut file| {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        file.write_all(bytes)
    })?;
    Ok(())
}

/// Replaces the file with a draft that has its mode and that `fill` writes. Returns its real path.
fn write_with(
    path: &Path,
    fill: impl Fn(&fs::File) -> io::Result<()>,
) -> Result<PathBuf, FileError> {
    links::check(path)?;
    let real = links::resolved(path);
    replace(&real, |name| {
        let file = fs::File::create_new(name)?;
        if let Ok(old) = fs::metadata(&real) {
            file.set_permissions(old.permissions())?;
        }
        fill(&file)
    })
    .map_err(|error| FileError::io(path, &error))?;
    Ok(real)
}

/// Removes a user's file. If it is a symlink, only the link goes.
pub fn remove(path: &Path) -> Result<(), FileError> {
    if let Some(folder) = path.parent() {
        links::check(folder)?;
    }
    fs::remove_file(path).map_err(|error| FileError::io(path, &error))?;
    sync_folder_of(path);
    Ok(())
}

/// Replaces the file with `value` as indented JSON, in one step. It is private, as the log is that
/// most such files are made from.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), FileError> {
    let json = serde_json::to_string_pretty(value).map_err(|error| FileError::new(path, error))?;
    write_private(path, (json + "\n").as_bytes())
}
