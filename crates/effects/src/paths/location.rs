//! Where a path lies, as far as losing it is concerned.

use std::path::{Component, Path, PathBuf};

use harnesskit_base::Environment;
use harnesskit_base::files::spelling;

use crate::facts::Facts;
use crate::paths::names;

const TEMP_VARIABLE: &str = if cfg!(windows) { "TEMP" } else { "TMPDIR" };
const TEMP: &[&str] = &[
    "/tmp",
    "/var/tmp",
    "/dev/shm",
    "/private/tmp",
    "/private/var/tmp",
    "/var/cache",
    "/private/var/cache",
];
const HOME_CACHES: &[&str] = &[
    ".cache",
    ".npm",
    ".pnpm-store",
    ".yarn/cache",
    ".yarn/berry/cache",
    ".bun/install/cache",
    ".local/share/pnpm/store",
    ".cargo/registry",
    ".cargo/git",
    ".gradle/caches",
    ".m2/repository",
    ".nuget/packages",
    "go/pkg/mod",
    ".claude/plugins/cache",
    "AppData/Local/npm-cache",
    "AppData/Local/pip/cache",
    "AppData/Local/Yarn/Cache",
    "AppData/Local/pnpm/store",
    "AppData/Local/NuGet/v3-cache",
    "Library/Caches",
    "Library/pnpm/store",
    "Library/Developer/Xcode/DerivedData",
];
const SYSTEM: &[&str] = &[
    "/",
    "/usr",
    "/usr/local",
    "/etc",
    "/var",
    "/opt",
    "/home",
    "/Users",
    "/bin",
    "/lib",
    "/boot",
    "/System",
    "/Library",
    "/Applications",
    "/private",
    "/Volumes",
];

/// Where a path lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// Inside the project, or inside another worktree of it.
    Project,
    /// Inside a temp or cache folder.
    Scratch,
    /// The project's own folder.
    ProjectRoot,
    /// A temp folder itself, which other programs are using.
    TempRoot,
    /// Anywhere else.
    Outside,
}

/// Where a real path lies.
pub fn of(facts: &dyn Facts, path: &Path) -> Location {
    let project = facts.project();
    let home = facts.home();
    let temp = temp_folder(path)
        .or_else(|| facts.folder_in(TEMP_VARIABLE).filter(|temp| path.starts_with(temp)));
    let can_be_root = |root: &&Path| temp.as_deref() != Some(root) && !is_shared_folder(home, root);
    let roots = || [&project.root, project.main_root()].into_iter().filter(can_be_root);
    let in_home = home.and_then(|home| path.strip_prefix(home).ok());
    // The innermost folder decides, as the project or the home folder may lie in a temp folder.
    let temp_is_inner =
        |outer: &Path| temp.as_ref().is_some_and(|temp| temp.starts_with(outer) && temp != outer);
    if roots().any(|root| root == path) {
        Location::ProjectRoot
    } else if temp.as_deref() == Some(path) {
        Location::TempRoot
    } else if roots().any(|root| root.starts_with(path))
        || home.is_some_and(|home| home.starts_with(path))
    {
        Location::Outside
    } else if roots().any(|root| path.starts_with(root) && !temp_is_inner(root)) {
        Location::Project
    } else if in_home
        .is_some_and(|inside| HOME_CACHES.iter().any(|cache| inside.starts_with(cache)))
    {
        Location::Scratch
    } else if is_inside_worktree(facts, path) {
        Location::Project
    } else if temp.is_some() && (in_home.is_none() || home.is_some_and(temp_is_inner)) {
        Location::Scratch
    } else {
        Location::Outside
    }
}

/// Whether `path` lies below the top of one of the project's worktrees.
fn is_inside_worktree(facts: &dyn Facts, path: &Path) -> bool {
    let (Some(repo), Some(own)) = (facts.repo(path), &facts.project().repo) else { return false };
    repo.common_dir == own.common_dir
        && repo.top != path
        && Some(repo.top.as_path()) != facts.home()
}

/// A session started in the home folder or in `/` does not make all of that a project.
fn is_shared_folder(home: Option<&Path>, folder: &Path) -> bool {
    Some(folder) == home
        || SYSTEM.iter().any(|tree| Path::new(tree) == folder)
        || is_windows_system(folder)
}

/// The names below a Windows drive, in lower case. WSL has drive C at `/mnt/c`.
fn below_drive(path: &Path) -> Option<Vec<String>> {
    let mount = path.strip_prefix("/mnt").ok().and_then(|inside| inside.iter().next());
    let skipped = match path.components().next()? {
        // `C:` and the root.
        Component::Prefix(_) => 2,
        // The root, `mnt` and the letter.
        _ if mount.is_some_and(|name| name.len() == 1) => 3,
        _ => return None,
    };
    Some(path.iter().skip(skipped).map(|part| part.to_string_lossy().to_lowercase()).collect())
}

/// A drive, one of Windows' own folders on it, or a user's home folder there.
fn is_windows_system(folder: &Path) -> bool {
    const SYSTEM: &[&str] =
        &["users", "windows", "program files", "program files (x86)", "programdata"];
    below_drive(folder).is_some_and(|names| match &names[..] {
        [] => true,
        [name] => SYSTEM.contains(&name.as_str()),
        [above, _] => above == "users",
        _ => false,
    })
}

/// `C:\Windows\Temp`, `C:\Temp` or a user's `AppData\Local\Temp`, if it holds `path`.
fn windows_temp(path: &Path) -> Option<&Path> {
    let names = below_drive(path)?;
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let inside = match &names[..] {
        ["temp" | "tmp", inside @ ..]
        | ["windows", "temp", inside @ ..]
        | ["users", _, "appdata", "local", "temp", inside @ ..] => inside,
        _ => return None,
    };
    path.ancestors().nth(inside.len())
}

/// Whether `folder` is narrow enough to be one project: no home, system or temp folder.
pub fn can_be_project(environment: Environment, folder: &Path) -> bool {
    let real = |path: PathBuf| spelling::real(&path).unwrap_or(path);
    let home = environment.home().map(real);
    let chosen_temp = || environment.path(TEMP_VARIABLE).map(real);
    !home.as_ref().is_some_and(|home| home.starts_with(folder))
        && !is_shared_folder(home.as_deref(), folder)
        && temp_folder(folder).or_else(chosen_temp).is_none_or(|temp| temp != folder)
}

/// Whether a path on another machine holds nothing to keep. Only its name can tell.
pub fn is_disposable_remotely(path: &Path) -> bool {
    let is_output = path.iter().skip(2).any(|part| names::is_build_output(&part.to_string_lossy()));
    is_output
        || temp_folder(path).is_some_and(|temp| temp != path)
        || path.starts_with("/var/lib/apt/lists")
}

/// Whether a folder on another machine belongs to one service or site, going by its name.
pub fn is_one_service(path: &Path) -> bool {
    const PARENTS: &[&str] =
        &["/opt", "/srv", "/data", "/mnt", "/var/log", "/var/lib", "/var/run", "/run"];
    let is_below = |parent: &&str| path.starts_with(parent) && path != Path::new(parent);
    let in_home = path.starts_with("/home") && path.iter().count() > 3 && !path.ends_with(".ssh");
    !path.ends_with("*")
        && (in_home
            || PARENTS.iter().any(is_below)
            || ["/var/www", "/app"].iter().any(|folder| path.starts_with(folder)))
}

/// The well-known temp folder that holds `path`.
fn temp_folder(path: &Path) -> Option<PathBuf> {
    let known = TEMP.iter().map(Path::new).find(|temp| path.starts_with(temp));
    known
        .or_else(|| path.ancestors().find(|folder| is_macos_user_temp(folder)))
        .or_else(|| windows_temp(path))
        .map(Path::to_owned)
}

/// macOS has a temp folder for each user, such as `/var/folders/ab/cd/T`.
fn is_macos_user_temp(folder: &Path) -> bool {
    let above = folder.ancestors().nth(3).unwrap_or(folder);
    above == Path::new("/var/folders") || above == Path::new("/private/var/folders")
}
