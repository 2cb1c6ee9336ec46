//! Puts a new file in the place of an old one in one step, so that a kill leaves one or the other.
//!
//! The new file is drafted outside the project where the file system allows it. A draft that a
//! kill leaves beside `.env` would otherwise go into the next `git add -A`.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use crate::Environment;
use crate::git::Repo;

const DRAFT: &str = ".harnesskit-draft";
/// A draft that nothing has written to for this long was left by a kill.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

/// Has `draft` make a file or a link under the new name that it is given, and moves that to `path`.
pub fn replace(path: &Path, draft: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let folder = folder_of(path);
    let state = Environment::Process.state_folder();
    if !path.starts_with(&state) {
        if try_draft_in(&state, path, &draft) {
            return Ok(());
        }
        if let Some(repo) = Repo::containing(folder)
            && try_draft_in(repo.git_dir(), path, &draft)
        {
            return Ok(());
        }
    }
    fs::create_dir_all(folder)?;
    draft_and_rename(folder, path, &draft)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}

/// Whether `path` could be replaced through a draft below `place`. A sandbox or a mount may stand
/// in the way, which only the attempt shows.
fn try_draft_in(place: &Path, path: &Path, draft: &impl Fn(&Path) -> io::Result<()>) -> bool {
    same_device(place, path)
        && drafts_in(place).is_some_and(|drafts| draft_and_rename(&drafts, path, draft).is_ok())
}

fn draft_and_rename(
    drafts: &Path,
    path: &Path,
    draft: &impl Fn(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let made = tempfile::Builder::new().prefix(DRAFT).make_in(drafts, |name| {
        let result = draft(name);
        // A full disk ends a draft half way.
        if result.is_err() {
            let _ = fs::remove_file(name);
        }
        result
    })?;
    let mut made = made.into_temp_path();
    fs::create_dir_all(folder_of(path))?;
    inherit_owner(&made, path);
    fs::rename(&made, path)?;
    made.disable_cleanup(true);
    Ok(())
}

/// The private folder for drafts in `place`, cleared of what kills have left.
fn drafts_in(place: &Path) -> Option<PathBuf> {
    let folder = place.join("harnesskit-drafts");
    super::create_private(&folder).ok()?;
    for entry in fs::read_dir(&folder).ok()?.flatten() {
        if super::is_older_than(&entry, ABANDONED_AFTER) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Some(folder)
}

fn same_device(one: &Path, other: &Path) -> bool {
    device(one) == device(other)
}

/// The device of `path`, or of the nearest folder above it that exists.
#[cfg(unix)]
fn device(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    path.ancestors().find_map(|above| Some(above.metadata().ok()?.dev()))
}

/// The drive that `path` leads to.
#[cfg(not(unix))]
fn device(path: &Path) -> Option<std::ffi::OsString> {
    super::links::resolved(path).iter().next().map(ToOwned::to_owned)
}

/// Gives the draft the old file's owner, or the group that a shared folder hands down.
#[cfg(unix)]
fn inherit_owner(draft: &Path, path: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};
    let (user, group) = match path.symlink_metadata() {
        Ok(old) => (Some(old.uid()), Some(old.gid())),
        Err(_) => (None, path.parent().and_then(group_handed_down)),
    };
    let Ok(new) = draft.symlink_metadata() else { return };
    let differs =
        user.is_some_and(|user| user != new.uid()) || group.is_some_and(|group| group != new.gid());
    // Only root may give a file away, but any member of a group may choose it.
    if differs && lchown(draft, user, group).is_err() {
        let _ = lchown(draft, None, group);
    }
}

#[cfg(not(unix))]
fn inherit_owner(_: &Path, _: &Path) {}

#[cfg(unix)]
fn group_handed_down(folder: &Path) -> Option<u32> {
    use std::os::unix::fs::MetadataExt;
    const SET_GROUP_ID: u32 = 0o2000;
    let found = folder.metadata().ok()?;
    (found.mode() & SET_GROUP_ID != 0).then(|| found.gid())
}

/// Makes a rename or a removal in the folder of `path` outlast a power cut, where folders can be synced.
pub(super) fn sync_folder_of(path: &Path) {
    if let Some(folder) = path.parent()
        && let Ok(folder) = fs::File::open(folder)
    {
        let _ = folder.sync_all();
    }
}
