//! Recognises a project after its folder has been renamed or moved.
//!
//! What the state folder holds is filed under a project's path. So each folder's identity, which a
//! rename keeps, is noted with the paths at which it has been seen.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use harnesskit_base::files::identity;
use harnesskit_base::{Environment, files};

/// The number is the format's version.
const FOLDER: &str = "folders-1";

fn notes(identity: &str) -> PathBuf {
    Environment::Process.state_folder().join(FOLDER).join(identity)
}

fn seen_at(identity: &str) -> Vec<PathBuf> {
    let Ok(text) = fs::read_to_string(notes(identity)) else { return Vec::new() };
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Notes where `folder` is now. If that fails, only a later rename goes unrecognised.
pub fn note(folder: &Path) {
    let Some(identity) = identity(folder) else { return };
    if seen_at(&identity).iter().any(|seen| seen == folder) {
        return;
    }
    let path = notes(&identity);
    let _ = files::create_private(path.parent().unwrap_or(&path));
    if let Ok(mut file) = fs::File::options().create(true).append(true).open(path)
        && let Ok(line) = serde_json::to_string(folder)
    {
        let _ = file.write_all(format!("{line}\n").as_bytes());
    }
}

/// The paths that `folder` has had before, the latest first.
pub fn former_paths(folder: &Path) -> Vec<PathBuf> {
    let Some(identity) = identity(folder) else { return Vec::new() };
    let mut paths = seen_at(&identity);
    paths.retain(|path| path != folder);
    paths.reverse();
    paths
}

/// Where the folder with this identity is now, if it has been seen there.
pub fn present_path(wanted: &str) -> Option<PathBuf> {
    let seen = seen_at(&files::safe_name(wanted));
    seen.into_iter().rfind(|path| identity(path).as_deref() == Some(wanted))
}

/// `path`, if what lay in `from` now lies in `to`.
pub fn rebased(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or(path.to_owned(), |inside| to.iter().chain(inside).collect())
}

/// Where the state of `folder` is kept, by `filed_under`. After a rename, the old state is moved there.
pub fn adopt(folder: &Path, filed_under: impl Fn(&Path) -> PathBuf) -> PathBuf {
    let own = filed_under(folder);
    if own.symlink_metadata().is_err() {
        for path in former_paths(folder) {
            // Another project may live at the old path by now, and use that state.
            if !path.exists() && fs::rename(filed_under(&path), &own).is_ok() {
                break;
            }
        }
    }
    own
}
