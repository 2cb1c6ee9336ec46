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

/// The same for as long as the folder exists, whatever its name.
#[cfg(unix)]
pub fn identity(folder: &Path) -> Option<String> {
    let found = fs::metadata(folder).ok()?;
    let number = std::os::unix::fs::MetadataExt::ino(&found);
    // A new folder may get the number of a deleted one, but not its time of birth.
    let born =
        found.created().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    Some(format!("{number:x}-{:x}", born.unwrap_or_default().as_nanos()))
}

/// The same on Windows, where a file's index includes how often its slot has been reused.
#[cfg(windows)]
pub fn identity(folder: &Path) -> Option<String> {
    let handle = winapi_util::Handle::from_path_any(folder).ok()?;
    let found = winapi_util::file::information(handle).ok()?;
    Some(format!("{:x}-{:x}", found.file_index(), found.volume_serial_number()))
}
