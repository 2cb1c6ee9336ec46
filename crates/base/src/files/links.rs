//! Which symlinks HarnessKit follows. Each use of its own files, and of those that it edits, asks here.
//!
//! A repository can hold a link to anywhere, so a link is followed only while it stays in the
//! project. A link that git does not track is the user's own, and may lead out, unless it stands
//! for a file that the hooks use unasked.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use super::FileError;
use crate::Environment;
use crate::git::Repo;

/// The list of features, from the project's root.
pub const FEATURES: &str = "docs/feature_list.json";
/// The progress notes.
pub const PROGRESS: &str = "progress/claude-progress.txt";
const OURS: &str = ".harnesskit";
const REFUSAL: &str = "it is a symlink that HarnessKit does not follow, since a repository could \
    aim it at any file of yours; put a real file or folder in its place";

/// Callers drop many errors, as they can do without the file. The user still has to hear of these.
static REFUSED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Fails if `path` leads through a symlink that must not be followed. The error names the link.
pub fn check(path: &Path) -> Result<(), FileError> {
    let mut links = path.ancestors().filter(|above| above.is_symlink());
    let Some(link) = links.find(|link| !may_follow(link, path)) else { return Ok(()) };
    if let Ok(mut refused) = REFUSED.lock()
        && !refused.iter().any(|known| known == link)
    {
        refused.push(link.to_owned());
    }
    Err(FileError::new(link, REFUSAL))
}

/// The links that this process has refused so far.
pub fn refused() -> Vec<FileError> {
    let Ok(refused) = REFUSED.lock() else { return Vec::new() };
    refused.iter().map(|link| FileError::new(link, REFUSAL)).collect()
}

fn may_follow(link: &Path, path: &Path) -> bool {
    let (Some(folder), Some(name)) = (link.parent().map(resolved), link.file_name()) else {
        return true;
    };
    let is_config = path.ends_with("config.json") || path.ends_with("config.local.json");
    // The hooks make all that lies there, and they make no link.
    if !is_config && link.ancestors().skip(1).any(|above| above.ends_with(OURS)) {
        return false;
    }
    let used_unasked = root_of_notes(path).is_some_and(|root| !root.starts_with(link));
    // A home folder that is a repository of dotfiles is the user's own work.
    let home = Environment::Process.home().map(|home| resolved(&home));
    let repo = Repo::containing(&folder).filter(|repo| home.as_ref() != Some(&repo.top));
    let bounds = match (&repo, root_of_notes(path)) {
        (Some(repo), _) => vec![repo.top.clone(), repo.main_checkout().to_owned()],
        (None, Some(root)) if used_unasked => vec![resolved(root)],
        (None, _) => return true,
    };
    let target = resolved(link);
    for top in &bounds {
        // Git runs what lies in `.git`, and the notes are shown to the model, which `.env` must not be.
        if let Ok(inside) = target.strip_prefix(top)
            && !inside.iter().any(|part| part.eq_ignore_ascii_case(".git"))
            && !(used_unasked && inside.iter().any(is_env_file))
        {
            return true;
        }
    }
    !used_unasked && repo.is_some_and(|repo| is_untracked(&repo, &folder.join(name)))
}

fn is_env_file(name: &OsStr) -> bool {
    name.to_string_lossy().starts_with(".env")
}

/// The project's root, if `path` is its progress file or its list of features.
fn root_of_notes(path: &Path) -> Option<&Path> {
    let name = [PROGRESS, FEATURES].into_iter().find(|name| path.ends_with(name))?;
    path.ancestors().nth(Path::new(name).iter().count())
}

fn is_untracked(repo: &Repo, link: &Path) -> bool {
    // On some file systems, a link that is committed in other letter case is the same file.
    let name = super::spelling::name_in(&repo.top, link);
    let listed =
        repo.run(&["ls-files", "--", &format!(":(literal,icase){name}")], Duration::from_secs(2));
    listed.is_ok_and(|names| names.is_empty())
}

/// Where `path` leads, also if the end of it does not exist yet.
pub(super) fn resolved(path: &Path) -> PathBuf {
    /// Ends a loop of links, at the same count as Linux.
    const MAX_LINKS: u8 = 40;
    let mut links_left = MAX_LINKS;
    follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), &mut links_left)
}

fn follow(path: &Path, links_left: &mut u8) -> PathBuf {
    if let Ok(real) = super::spelling::real(path) {
        return real;
    }
    let Some(parent) = path.parent() else { return path.to_owned() };
    let folder = follow(parent, links_left);
    let Some(Component::Normal(name)) = path.components().next_back() else {
        // The path ends in `..`.
        return folder.parent().unwrap_or(&folder).to_owned();
    };
    match fs::read_link(folder.join(name)) {
        Ok(target) if *links_left > 0 => {
            *links_left -= 1;
            follow(&folder.join(target), links_left)
        }
        _ => folder.join(name),
    }
}
