//! The data that `uninstall` can erase.

use std::fs;
use std::path::{Path, PathBuf};

use harnesskit_base::files::{FileError, links};
use harnesskit_project::progress::{FEATURES, PROGRESS};
use harnesskit_project::{Project, config};
use serde::Serialize;

use super::git_files::Excludes;

/// What a store for undo holds.
pub(crate) const CHECKPOINTS: &str = "checkpoints";

/// One file or folder, with what a user needs to decide.
#[derive(Serialize)]
pub(crate) struct Data {
    pub(crate) path: PathBuf,
    pub(crate) holds: &'static str,
    pub(crate) files: usize,
    pub(crate) bytes: u64,
}

/// A project's data. Without `with_shared`, what the team has in common stays.
pub(crate) fn of_project(project: &Project, with_shared: bool) -> Vec<Data> {
    let mut all = Vec::new();
    if with_shared || !project.config_file().exists() {
        all.push((project.root.join(".harnesskit"), "config, logs and history"));
    }
    let own = Project::OWN_FILES.lines().map(|name| project.data(name.trim_end_matches('/')));
    // A linked worktree's records are the main checkout's.
    let own = own.filter(|_| project.root == project.main_root());
    all.extend(own.map(|path| (path, "your own settings or records")));
    let excludes = Excludes::of(project);
    let is_own =
        |path: &Path| with_shared || excludes.as_ref().is_some_and(|excludes| excludes.has(path));
    let notes = [(FEATURES, "features"), (PROGRESS, "notes")]
        .map(|(name, holds)| (project.root.join(name), holds));
    all.extend(notes.into_iter().filter(|(path, _)| is_own(path)));
    all.push((project.state(), "backups and the checks' state"));
    all.extend(store(project));
    measured(all)
}

/// All projects and worktrees of a repository share one store, which counts as the main checkout's.
fn store(project: &Project) -> Option<(PathBuf, &'static str)> {
    if project.checkout() != project.root {
        return None;
    }
    // What cannot be taken into a store is nobody's that is known.
    harnesskit_timeline::migrate(&project.root);
    Some((harnesskit_timeline::folder_of(&project.root), CHECKPOINTS))
}

/// The places that hold copies of a project's files.
pub(crate) fn copies_of_project(project: &Project) -> Vec<Data> {
    let mut all = Vec::from_iter(store(project));
    all.push((project.state().join("backup"), "backups of settings"));
    measured(all)
}

/// The same for all of the user's projects.
pub(crate) fn copies_of_user() -> Vec<Data> {
    measured(vec![(harnesskit_timeline::undo_folder(), CHECKPOINTS)])
}

/// What the user has outside all projects.
pub(crate) fn of_user(project: &Project) -> Vec<Data> {
    let state = (
        project.environment().state_folder(),
        "checkpoints, snapshots and backups of ALL your projects",
    );
    measured(
        config::user_file().map(|file| (file, "your config")).into_iter().chain([state]).collect(),
    )
}

fn measured(all: Vec<(PathBuf, &'static str)>) -> Vec<Data> {
    let mut found: Vec<Data> = Vec::new();
    for (path, holds) in all {
        // A link goes itself. What lies behind a link on the way there is not ours.
        let is_ours = path.parent().is_none_or(|folder| links::check(folder).is_ok())
            && (path.is_symlink() || links::check(&path).is_ok());
        if is_ours
            && path.symlink_metadata().is_ok()
            && !found.iter().any(|data| path.starts_with(&data.path))
        {
            let (files, bytes) = size(&path);
            found.push(Data { path, holds, files, bytes });
        }
    }
    found
}

fn size(path: &Path) -> (usize, u64) {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            let sizes =
                fs::read_dir(path).into_iter().flatten().flatten().map(|entry| size(&entry.path()));
            sizes.fold((0, 0), |sum, (files, bytes)| (sum.0 + files, sum.1 + bytes))
        }
        found => (1, found.map_or(0, |found| found.len())),
    }
}

impl Data {
    pub(crate) fn describe(&self, project: &Project) -> String {
        let (files, size) =
            (harnesskit_base::text::count(self.files, "file"), indicatif::DecimalBytes(self.bytes));
        format!("{}  ({}: {files}, {size})", project.name(&self.path), self.holds)
    }

    pub(crate) fn remove(&self) -> Result<(), FileError> {
        let removed = match self.path.symlink_metadata() {
            Ok(found) if found.is_dir() => fs::remove_dir_all(&self.path),
            Ok(_) => fs::remove_file(&self.path),
            Err(_) => Ok(()),
        };
        removed.map_err(|error| FileError::new(&self.path, error))
    }
}
