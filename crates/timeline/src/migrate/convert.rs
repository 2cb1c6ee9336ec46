//! Turns the paths, contents and repositories of either old format into today's.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use harnesskit_base::files;
use harnesskit_base::git::Repo;
use harnesskit_project::moves;
use sha2::{Digest, Sha256};

use crate::change::Change;
use crate::entry::{self, Content, Entry, Gap, Stat};
use crate::store::Store;
use crate::time::Time;

pub(super) const OBJECTS: &str = "objects";
/// The name under which a journal that has been imported is removed.
pub(super) const REMOVED: &str = "imported";
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

pub(super) fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = files::entries_in(folder).map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The repository around a folder that still exists.
pub(super) fn repo_around(folder: &Path) -> Option<Repo> {
    if folder.exists() { Repo::containing(folder) } else { None }
}

/// The main checkout whose store takes what was kept for the project at `main_root`.
pub(super) fn home_of(main_root: &Path) -> PathBuf {
    repo_around(main_root)
        .map_or_else(|| main_root.to_owned(), |repo| repo.main_checkout().to_owned())
}

/// From where to where a project has moved since something was stored.
#[derive(Default)]
pub(super) struct Move(Option<(PathBuf, PathBuf)>);

impl Move {
    /// That of the folder at `root`, which had this identity.
    pub(super) fn of(root: &Path, identity: Option<&str>, here: &Path) -> Self {
        let present = match identity {
            Some(identity) => moves::present_path(identity),
            None if !root.exists()
                && moves::former_paths(here).iter().any(|former| former == root) =>
            {
                Some(here.to_owned())
            }
            None => None,
        };
        let Some(mut to) = present else { return Self(None) };
        let mut from = root.to_owned();
        // A repository above the root has moved with it, as far as the two paths end alike.
        while from.file_name().is_some()
            && from.file_name() == to.file_name()
            && from.parent().is_some_and(|parent| !parent.exists())
        {
            from.pop();
            to.pop();
        }
        Self(Some((from, to)))
    }

    pub(super) fn present(&self, path: &Path) -> PathBuf {
        self.0.as_ref().map_or_else(|| path.to_owned(), |(from, to)| moves::rebased(path, from, to))
    }
}

/// A reader that also hashes.
struct Hashing<R> {
    source: R,
    hash: Sha256,
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.hash.update(&buffer[..length]);
        Ok(length)
    }
}

/// Stores an old copy. One that is missing, or no longer has its SHA-256, is noted as gone.
pub(super) fn import_content(
    store: &mut Store,
    source: io::Result<impl Read>,
    sha256: &str,
) -> Content {
    let stored = source.and_then(|source| {
        let mut source = Hashing { source, hash: Sha256::new() };
        Ok((store.add_file(&mut source)?.0, hex::encode(source.hash.finalize())))
    });
    match stored {
        Ok((key, hash)) if hash == sha256 => Content::Saved(key),
        _ => Content::Missing { gap: Gap::Gone, older: None },
    }
}

pub(super) fn file_entry(
    content: Content,
    size: u64,
    mode: u32,
    modified: Time,
    shared_inode: Option<u64>,
) -> Entry {
    let inode = shared_inode.unwrap_or(0);
    let stat =
        Stat { mode, size, modified, inode, is_shared: shared_inode.is_some(), ..Stat::default() };
    Entry::File(entry::File { content, ..entry::File::unread(stat) })
}

/// The changes that put back git's own small files, and the folders without which `common_dir` is no repository.
pub(super) fn repository_files(
    store: &Store,
    common_dir: &Path,
    files: Vec<(PathBuf, Entry)>,
) -> Vec<Change> {
    let configs = files.iter().filter(|(path, _)| path.ends_with("config"));
    let mut texts = configs.filter_map(|(_, entry)| store.read(entry.file()?.key()?));
    let mut folders = vec!["objects", "refs"];
    if texts.any(|text| text.contains_str("reftable")) {
        folders.push("reftable");
    }
    let folders =
        folders.into_iter().map(|name| (common_dir.join(name), Entry::Folder { mode: 0o755 }));
    folders
        .chain(files)
        .map(|(path, entry)| Change { is_metadata: true, ..Change::new(path, Some(entry), None) })
        .collect()
}
