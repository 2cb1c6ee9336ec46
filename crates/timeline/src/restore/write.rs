//! Puts paths back, each in one step and never through a symlink.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use harnesskit_base::files;

use super::plan::{Action, Plan};
use crate::database;
use crate::entry::{Entry, File};
use crate::scan::disk::{self, FileKind};
use crate::store::Store;

/// Gets a file's path and the function that replaces the file. It has to call that, and may do more
/// before and after.
pub type WriteWrapper<'a> = &'a dyn Fn(&Path, &dyn Fn() -> io::Result<()>) -> io::Result<()>;

const OWNER_MAY_WRITE: u32 = 0o700;
/// A file has this mode while it is written, since it may hold secrets.
const PRIVATE: u32 = 0o600;

/// Carries out a plan's actions, and returns the error of each that has failed. A path that is in
/// place is written only if a removal has taken it along, as on a disk that ignores case.
pub(super) fn all(
    store: &Store,
    plan: &Plan,
    around: WriteWrapper,
) -> BTreeMap<PathBuf, io::Error> {
    let Plan { actions, in_place, .. } = plan;
    let mut errors = BTreeMap::new();
    let mut note = |path: &Path, outcome: io::Result<()>| {
        if let Err(error) = outcome {
            errors.entry(path.to_owned()).or_insert(error);
        }
    };
    let mut modes = open_folders(actions);
    for action in actions.iter().rev() {
        note(&action.path, clear(action));
    }
    let has_removed = actions.iter().any(|action| action.meant.is_none());
    let is_taken_along = |action: &&Action| {
        has_removed && action.meant.is_some() && disk::find(&action.path).is_err()
    };
    for action in actions.iter().chain(in_place.iter().filter(is_taken_along)) {
        let path = action.path.as_path();
        match &action.meant {
            Some(Entry::Folder { mode }) => {
                note(path, make_folder(path, mode | OWNER_MAY_WRITE));
                modes.insert(path.to_owned(), *mode);
            }
            Some(Entry::Link(target)) => note(path, replace(path, &|draft| symlink(target, draft))),
            Some(Entry::File(file)) => {
                note(path, around(path, &|| write_file(store, action, file)))
            }
            Some(Entry::Unwatched(_)) | None => {}
        }
    }
    // A folder's own mode comes last, since it may not let anything in.
    for (folder, mode) in
        modes.iter().rev().filter(|(folder, _)| folder.exists() && is_reached_directly(folder))
    {
        note(folder, set_mode(folder, *mode));
    }
    errors
}

/// Lets the owner write to the folders in which something is to happen. Returns the modes that they had.
fn open_folders(actions: &[Action]) -> BTreeMap<PathBuf, u32> {
    let mut modes = BTreeMap::new();
    let mut folders: Vec<&Path> =
        actions.iter().filter_map(|action| action.path.parent()).collect();
    folders.dedup();
    for folder in folders.into_iter().filter(|folder| is_reached_directly(folder)) {
        if let Ok(found) = disk::find(folder)
            && found.stat.mode & OWNER_MAY_WRITE != OWNER_MAY_WRITE
            && set_mode(folder, found.stat.mode | OWNER_MAY_WRITE).is_ok()
        {
            modes.insert(folder.to_owned(), found.stat.mode);
        }
    }
    modes
}

/// Whether no part of the path that exists is anything but a folder.
fn is_reached_directly(folder: &Path) -> bool {
    folder
        .ancestors()
        .all(|part| disk::find(part).ok().is_none_or(|found| found.kind == FileKind::Folder))
}

fn ensure_reached_directly(folder: &Path) -> io::Result<()> {
    if is_reached_directly(folder) {
        Ok(())
    } else {
        Err(io::Error::other("a folder above it is now a file or a symlink"))
    }
}

/// Removes what is at the path, unless the new thing can take its place in one step.
fn clear(action: &Action) -> io::Result<()> {
    let Some(now) = &action.now else { return Ok(()) };
    let path = &action.path;
    match (now.is_folder(), action.meant.as_ref().map(Entry::is_folder)) {
        (true, None | Some(false)) => fs::remove_dir(path),
        // Windows keeps a link to a folder as a folder.
        (false, None | Some(true)) => {
            fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error))
        }
        (true, Some(true)) | (false, Some(false)) => Ok(()),
    }
}

fn make_folder(path: &Path, mode: u32) -> io::Result<()> {
    ensure_reached_directly(path)?;
    fs::create_dir_all(path)?;
    set_mode(path, mode)
}

fn replace(path: &Path, draft: &dyn Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    ensure_reached_directly(path.parent().unwrap_or(path))?;
    // Windows replaces no file that is marked as read-only.
    if cfg!(windows) && disk::find(path).is_ok_and(|found| found.kind == FileKind::File) {
        set_mode(path, 0o644)?;
    }
    files::replace(path, draft)
}

fn write_file(store: &Store, action: &Action, file: &File) -> io::Result<()> {
    let key = file.key().ok_or_else(|| io::Error::other("git no longer has it"))?;
    let copy_to = |path: &Path| {
        let mut copy = fs::File::create(path)?;
        set_mode(path, PRIVATE)?;
        store.copy(key, &mut copy)?;
        set_mode(path, file.stat.mode)
    };
    if database::is_in_use_as_database(&action.path) {
        // It describes the log that is being replaced, and SQLite makes it again.
        let _ = fs::remove_file(database::shared_memory_of(&action.path));
    }
    match action.now.as_ref().and_then(Entry::file) {
        Some(_) if action.keeps_bytes() && disk::find(&action.path).is_ok() => {
            set_mode(&action.path, file.stat.mode)
        }
        // A new file would leave the other names of this one with the damage.
        Some(now)
            if now.stat.is_shared && file.stat.is_shared && now.stat.inode == file.stat.inode =>
        {
            // A write in place cannot be taken back, so the copy is checked first.
            store.copy(key, &mut io::sink())?;
            set_mode(&action.path, PRIVATE)?;
            copy_to(&action.path)
        }
        _ => replace(&action.path, &copy_to),
    }
}

#[cfg(unix)]
use std::os::unix::fs::symlink;

#[cfg(windows)]
fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    if target.is_dir() {
        std::os::windows::fs::symlink_dir(target, link)
    } else {
        std::os::windows::fs::symlink_file(target, link)
    }
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    let mut permissions = fs::metadata(path)?.permissions();
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions)
}
