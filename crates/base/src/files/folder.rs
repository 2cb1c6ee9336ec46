//! Making a folder, and knowing it again.

use std::fs;
use std::path::Path;

use super::FileError;

/// Creates a folder, and any above it, that only this user can enter.
pub fn create_private(folder: &Path) -> Result<(), FileError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| FileError::io(folder, &error))
}

/// An id that stays the same for as long as the folder exists, whatever its name.
#[cfg(unix)]
pub fn identity(folder: &Path) -> Option<String> {
    let found = fs::metadata(folder).ok()?;
    let number = std::os::unix::fs::MetadataExt::ino(&found);
    // A new folder may get the number of a deleted one, but not its time of birth.
    // Where the file system keeps no such time, the number has to do.
    let born = found.created().unwrap_or(std::time::UNIX_EPOCH);
    let nanoseconds = born.duration_since(std::time::UNIX_EPOCH).map_or(0, |age| age.as_nanos());
    Some(format!("{number:x}-{nanoseconds:x}"))
}

/// The same on Windows, where a file's index includes how often its slot has been reused.
#[cfg(windows)]
pub fn identity(folder: &Path) -> Option<String> {
    let handle = winapi_util::Handle::from_path_any(folder).ok()?;
    let found = winapi_util::file::information(handle).ok()?;
    Some(format!("{:x}-{:x}", found.file_index(), found.volume_serial_number()))
}
