//! Reading files as people save them, and writing them so that a kill loses nothing.

mod error;
mod folder;
pub mod links;
mod replace;
pub mod spelling;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::{DateTime, Utc};
pub use error::{FaultKind, FileError};
pub use folder::{create_private, identity};
pub use replace::replace;
use replace::sync_folder_of;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// No file that we read as a whole is meant to be larger.
const MAX_MIB: u64 = 32;

/// The file's bytes, or `None` if there is no such file.
pub fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>, FileError> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let found = fs::metadata(path);
    match &found {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(None),
        _ => links::check(path)?,
    }
    match found {
        // Opening a pipe would wait for ever.
        Ok(found) if !found.is_file() => Err(FileError::new(path, "not a regular file")),
        Ok(found) if found.len() > MAX_MIB << 20 => {
            Err(FileError::new(path, format!("larger than {MAX_MIB} MiB")))
        }
        _ => fs::read(path).map(Some).map_err(|error| FileError::new(path, error)),
    }
}

/// The bytes as text. A BOM picks the encoding, else it is UTF-8, and what is invalid is replaced.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// The file's text, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, FileError> {
    Ok(read_bytes(path)?.as_deref().map(decode))
}

/// The file's JSON, or `None` if the file is missing or blank.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, FileError> {
    let text = read(path)?.filter(|text| !text.trim().is_empty());
    text.map(|text| serde_json::from_str(&text).map_err(|e| FileError::json(path, &e))).transpose()
}

/// The JSON of a file that people edit, who may leave comments and trailing commas in it.
pub fn read_typed_json(path: &Path) -> Result<Option<serde_json::Value>, FileError> {
    let Some(text) = read(path)? else { return Ok(None) };
    Ok(crate::json::tree(path, &text)?.map(serde_json::Value::from))
}

/// One of our own files, unless a later release wrote it: its `v` is above `newest`.
pub fn read_versioned<T: DeserializeOwned>(
    path: &Path,
    newest: u32,
) -> Result<Option<T>, FileError> {
    ensure_not_newer(path, newest)?;
    read_json(path)
}

/// Fails if a later release wrote this file of ours, which is then to be left alone.
pub fn ensure_not_newer(path: &Path, newest: u32) -> Result<(), FileError> {
    #[derive(serde::Deserialize)]
    struct Head {
        v: u32,
    }
    match read_json::<Head>(path) {
        Ok(Some(head)) if head.v > newest => Err(FileError::too_new(path)),
        _ => Ok(()),
    }
}

/// Replaces the file in one step. Its mode is kept, and a symlink of the user's is written through.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_and(path, bytes, |_| Ok(())).map(drop)
}

/// The same for a user's file, or for what takes a change back: it is on the disk when this returns.
pub fn write_synced(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_and(path, bytes, fs::File::sync_all).map(|real| sync_folder_of(&real))
}

/// The same for a file that only its owner may read, whatever mode it had.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = |mut file: &fs::File| {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        file.write_all(bytes)
    };
    write_and(path, b"", write).map(drop)
}

/// Returns the file's real path.
fn write_and(
    path: &Path,
    bytes: &[u8],
    finish: impl Fn(&fs::File) -> io::Result<()>,
) -> Result<PathBuf, FileError> {
    links::check(path)?;
    let real = links::resolved(path);
    let draft = |name: &Path| {
        let mut file = fs::File::create_new(name)?;
        if let Ok(old) = fs::metadata(&real) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        finish(&file)
    };
    replace(&real, draft).map_err(|error| FileError::io(path, &error))?;
    Ok(real)
}

/// Removes a user's file. If it is a symlink, only the link goes.
pub fn remove(path: &Path) -> Result<(), FileError> {
    path.parent().map(links::check).transpose()?;
    fs::remove_file(path).map_err(|error| FileError::new(path, error))?;
    sync_folder_of(path);
    Ok(())
}

/// Opens a file of the project with `options`.
pub fn open(path: &Path, options: &fs::OpenOptions) -> io::Result<fs::File> {
    links::check(path).map_err(|refusal| io::Error::other(refusal.cause))?;
    options.open(path)
}

/// Replaces the file with `value` as indented JSON, in one step. It is private, as the log is that
/// most such files are made from.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), FileError> {
    let json = serde_json::to_string_pretty(value).map_err(|error| FileError::new(path, error))?;
    write_private(path, (json + "\n").as_bytes())
}

/// Takes an exclusive lock, or gives up after `patience`. It lasts until the file is closed.
pub fn lock(file: &fs::File, patience: std::time::Duration) -> bool {
    try_lock(file, patience).is_ok()
}

/// The same with the cause: `TimedOut` if another process holds the lock.
pub fn try_lock(file: &fs::File, patience: std::time::Duration) -> io::Result<()> {
    let start = std::time::Instant::now();
    while let Err(error) = file.try_lock() {
        if let fs::TryLockError::Error(error) = error {
            return Err(error);
        }
        if start.elapsed() >= patience {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    Ok(())
}

/// The files in `folder` with this extension, each with the time of its last change; oldest first.
pub fn by_age(folder: &Path, extension: &str) -> Vec<(SystemTime, PathBuf)> {
    let entries = links::check(folder).ok().and_then(|()| fs::read_dir(folder).ok());
    let may_use = |entry: &fs::DirEntry| {
        !entry.file_type().is_ok_and(|it| it.is_symlink()) || links::check(&entry.path()).is_ok()
    };
    let entries = entries.into_iter().flatten().flatten().filter(may_use);
    let wanted = entries.filter(|entry| entry.path().extension().is_some_and(|it| it == extension));
    let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut all: Vec<_> = wanted.filter_map(dated).collect();
    all.sort();
    all
}

/// When the file was last changed.
pub fn modified(path: &Path) -> Option<DateTime<Utc>> {
    Some(fs::metadata(path).ok()?.modified().ok()?.into())
}

/// A file name that stands for `id`, whatever `id` holds.
pub fn safe_name(id: &str) -> String {
    let is_safe = |c: &char| c.is_ascii_alphanumeric() || "-_".contains(*c);
    let kept: String = id.chars().filter(is_safe).take(80).collect();
    if kept == id && !id.is_empty() {
        kept
    } else {
        format!("{kept}-{:016x}", digest(id.as_bytes()))
    }
}

/// FNV-1a. Stored names depend on it, so it must not change with the Rust version.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, b| (hash ^ u64::from(*b)).wrapping_mul(0x100_0000_01b3))
}
