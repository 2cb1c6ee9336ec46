//! Whose config applies, and whose programs run.
//!
//! The user trusts the repository in which they opened the client, with its worktrees, and any
//! folder in which they have run `init`. What a session merely enters is only data.

use std::path::Path;
use std::time::Duration;

use harnesskit_base::files::{FileError, spelling};
use harnesskit_base::git::Repo;
use harnesskit_base::opened::{self, grant_file, is_granted};
use harnesskit_base::{Environment, files};
use harnesskit_hook::clients;

/// Folders that hold other people's code, even where the repository commits it.
const VENDORED: &[&str] = &[
    "node_modules",
    "bower_components",
    "vendor",
    "vendored",
    "third_party",
    "third-party",
    "3rdparty",
    "site-packages",
];

/// Where the user opened the client, if a client started this process.
pub(crate) fn start_folder() -> Option<&'static Path> {
    if let Some(inherited) = clients::DEFAULT.start_folder(Environment::Process)
        && opened::folder().is_none()
        && inherited.exists()
    {
        opened::set_folder(&inherited);
    }
    opened::folder()
}

/// Trusts `folder` from now on, wherever a session starts.
pub fn grant(folder: &Path) -> Result<(), FileError> {
    grant_in(&Environment::Process.state_folder(), folder)
}

/// The same for the processes that use another state folder.
pub fn grant_in(state: &Path, folder: &Path) -> Result<(), FileError> {
    let Some(file) = grant_file(state, folder) else {
        return Err(FileError::new(folder, "it cannot be read"));
    };
    files::create_private(file.parent().unwrap_or(state))?;
    files::write(&file, folder.to_string_lossy().as_bytes())
}

/// Takes the grant back, if there is one.
pub fn revoke(folder: &Path) {
    if let Some(file) = grant_file(&Environment::Process.state_folder(), folder) {
        let _ = std::fs::remove_file(file);
    }
}

/// Whether the config in `folder` applies to a session that was opened in `start`.
pub(crate) fn trusts_config(start: &Path, folder: &Path) -> bool {
    let is_own = if start.starts_with(folder) {
        Repo::containing(start).is_some_and(|opened| folder.starts_with(opened.top))
            || has_same_owner(start, folder)
    } else {
        is_project_code(start, folder) && is_committed(folder)
    };
    is_own || is_granted(folder)
}

/// Whether programs may be run for `path`, such as the linter of the package that holds it.
pub(crate) fn trusts_path(start: &Path, path: &Path) -> bool {
    let repo = Repo::containing(path);
    let folders = path
        .ancestors()
        .take_while(|folder| repo.as_ref().is_none_or(|repo| folder.starts_with(&repo.top)));
    let is_own = is_project_code(start, path)
        || folders.clone().any(|folder| is_granted(folder) && !is_vendored(path, folder));
    let mut below_start = folders.filter(|folder| !start.starts_with(folder));
    is_own && !below_start.any(|folder| has_untrusted_config(start, folder))
}

fn has_untrusted_config(start: &Path, folder: &Path) -> bool {
    folder.join(".harnesskit/config.json").exists() && !trusts_config(start, folder)
}

/// Whether `path` is in the opened repository or folder, and not in another's code within it.
fn is_project_code(start: &Path, path: &Path) -> bool {
    let Some(repo) = Repo::containing(path) else {
        return path.starts_with(start) && !is_vendored(path, start);
    };
    // Vendored code is the project itself for a session that was opened in it.
    let is_opened_there = path.starts_with(start) && !is_vendored(path, start);
    repo.is_opened(start) && (is_opened_there || !is_vendored(path, &repo.top))
}

fn is_vendored(path: &Path, top: &Path) -> bool {
    let inside = path.strip_prefix(top).unwrap_or(Path::new(""));
    inside.iter().any(|part| VENDORED.iter().any(|name| part.eq_ignore_ascii_case(name)))
}

/// Whether the config in `folder` is the repository's own, and not out of an unpacked archive.
fn is_committed(folder: &Path) -> bool {
    let Some(repo) = Repo::containing(folder) else { return false };
    if folder == repo.top || is_granted(folder) {
        return true;
    }
    let inside = spelling::name_in(&repo.top, folder);
    let file = format!("HEAD:{inside}/.harnesskit/config.json");
    let is_in_head = repo.run(&["cat-file", "-e", &file], Duration::from_secs(1)).is_ok();
    if is_in_head {
        // The grant spares later calls that process. Like any other, it lasts.
        let _ = grant(folder);
    }
    is_in_head
}

/// Whether the user, or whoever owns the opened folder, owns the config above it.
#[cfg(unix)]
fn has_same_owner(start: &Path, folder: &Path) -> bool {
    if folder == start {
        return true;
    }
    let own = [owner(start), Environment::Process.home().and_then(|home| owner(&home.join(".")))];
    [".harnesskit", ".harnesskit/config.json", ".harnesskit/config.local.json"]
        .iter()
        .filter_map(|part| owner(&folder.join(part)))
        .all(|user| own.contains(&Some(user)))
}

#[cfg(unix)]
fn owner(path: &Path) -> Option<u32> {
    Some(std::os::unix::fs::MetadataExt::uid(&path.symlink_metadata().ok()?))
}

/// Windows keeps other users out of the home folder, but lets anyone add to the top of a drive.
#[cfg(not(unix))]
fn has_same_owner(start: &Path, folder: &Path) -> bool {
    folder == start || folder.parent().is_some()
}
