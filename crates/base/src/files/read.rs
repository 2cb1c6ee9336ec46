//! Reading files as people save them: in any encoding that a BOM names, or not there at all.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;

use super::{FileError, entries_in, links};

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
    let Some(text) = read(path)?.filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    serde_json::from_str(&text).map(Some).map_err(|error| FileError::json(path, &error))
}

/// The JSON of a file that people edit, who may leave comments and trailing commas in it.
pub fn read_jsonc(path: &Path) -> Result<Option<serde_json::Value>, FileError> {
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

/// Opens a file of the project with `options`.
pub fn open(path: &Path, options: &fs::OpenOptions) -> io::Result<fs::File> {
    links::check(path).map_err(|refusal| io::Error::other(refusal.cause))?;
    options.open(path)
}

/// The files in `folder` with this extension, each with the time of its last change; oldest first.
pub fn by_age(folder: &Path, extension: &str) -> Vec<(SystemTime, PathBuf)> {
    if links::check(folder).is_err() {
        return Vec::new();
    }
    let mut all = Vec::new();
    for entry in entries_in(folder) {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) && links::check(&path).is_err() {
            continue;
        }
        if path.extension().is_some_and(|found| found == extension)
            && let Ok(time) = entry.metadata().and_then(|found| found.modified())
        {
            all.push((time, path));
        }
    }
    all.sort();
    all
}

/// When the file was last changed.
pub fn modified(path: &Path) -> Option<DateTime<Utc>> {
    Some(fs::metadata(path).ok()?.modified().ok()?.into())
}
