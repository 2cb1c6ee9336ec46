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
    let folder = path.parent().unwrap_or(Path::new("."));
    let through = |place: &Path| {
        // A full disk ends a draft half way.
        let whole = |name: &Path| draft(name).inspect_err(|_| drop(fs::remove_file(name)));
        let mut made =
            tempfile::Builder::new().prefix(DRAFT).make_in(place, whole)?.into_temp_path();
        fs::create_dir_all(folder)?;
        take_owner(&made, path);
        fs::rename(&made, path)?;
        made.disable_cleanup(true);
        Ok(())
    };
    let state = Environment::Process.state_folder();
    if !path.starts_with(&state) {
        let git = || Some(Repo::containing(folder)?.git_dir().to_owned());
        let places = std::iter::once(state).chain(std::iter::once_with(git).flatten());
        // A sandbox or a mount may still stand in the way, which only the attempt shows.
        let mut usable = places.filter(|it| same_device(it, path)).filter_map(|it| drafts_in(&it));
        if usable.any(|place| through(&place).is_ok()) {
            return Ok(());
        }
    }
    fs::create_dir_all(folder)?;
    through(folder)
}

/// The private folder for drafts in `place`, cleared of what kills have left.
fn drafts_in(place: &Path) -> Option<PathBuf> {
    let folder = place.join("harnesskit-drafts");
    super::create_private(&folder).ok()?;
    for entry in fs::read_dir(&folder).ok()?.flatten() {
        let age = entry.metadata().ok().and_then(|found| found.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_file(entry.path());
        }
    }
    Some(folder)
}

#[cfg(unix)]
fn same_device(one: &Path, other: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let device = |path: &Path| path.ancestors().find_map(|it| Some(it.metadata().ok()?.dev()));
    device(one) == device(other)
}

#[cfg(not(unix))]
fn same_device(one: &Path, other: &Path) -> bool {
    let drive = |path: &Path| super::links::resolved(path).iter().next().map(ToOwned::to_owned);
    drive(one) == drive(other)
}

/// Gives the draft the old file's owner, or the group that a shared folder hands down.
#[cfg(unix)]
fn take_owner(draft: &Path, path: &Path) {
    use std::os::unix::fs::{MetadataExt, lchown};
    const SET_GROUP_ID: u32 = 0o2000;
    let shared = || path.parent()?.metadata().ok().filter(|it| it.mode() & SET_GROUP_ID != 0);
    let (user, group) = match path.symlink_metadata() {
        Ok(old) => (Some(old.uid()), Some(old.gid())),
        Err(_) => (None, shared().map(|folder| folder.gid())),
    };
    let differs = |new: fs::Metadata| {
        user.is_some_and(|it| it != new.uid()) || group.is_some_and(|it| it != new.gid())
    };
    // Only root may give a file away, but any member of a group may choose it.
    if draft.symlink_metadata().is_ok_and(differs) && lchown(draft, user, group).is_err() {
        let _ = lchown(draft, None, group);
    }
}

#[cfg(not(unix))]
fn take_owner(_: &Path, _: &Path) {}

/// Makes a rename or a removal in the folder of `path` outlast a power cut, where folders can be synced.
pub(super) fn sync_folder_of(path: &Path) {
    let _ = path.parent().map(|folder| fs::File::open(folder).and_then(|it| it.sync_all()));
}
