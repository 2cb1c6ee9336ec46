//! The data that `uninstall` can erase.

use std::fs;
use std::path::{Path, PathBuf};

use harnesskit_base::files::{self, FileError, links};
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
    // A linked worktree's records are the main checkout's.
    if project.root == project.main_root() {
        for name in Project::OWN_FILES.lines() {
            all.push((project.data(name.trim_end_matches('/')), "your own settings or records"));
        }
    }
    for (name, holds) in [(FEATURES, "features"), (PROGRESS, "notes")] {
        let path = project.root.join(name);
        if with_shared || Excludes::has_in(project, &path) {
            all.push((path, holds));
        }
    }
    all.push((project.state(), "backups and the checks' state"));
    if let Some(store) = store(project) {
        all.push((store, CHECKPOINTS));
    }
    measured(all)
}

/// All projects and worktrees of a repository share one store, which counts as the main checkout's.
fn store(project: &Project) -> Option<PathBuf> {
    if project.checkout() != project.root {
        return None;
    }
    // Stores of earlier releases move into it first. One that cannot be moved is left out.
    harnesskit_timeline::migrate(&project.root);
    Some(harnesskit_timeline::folder_of(&project.root))
}

/// The places that hold copies of a project's files.
pub(crate) fn copies_of_project(project: &Project) -> Vec<Data> {
    let mut all = Vec::new();
    if let Some(store) = store(project) {
        all.push((store, CHECKPOINTS));
    }
    all.push((project.state().join("backup"), "backups of settings"));
    measured(all)
}

/// The same for all of the user's projects.
pub(crate) fn copies_of_user(project: &Project) -> Vec<Data> {
    let mut all = vec![(harnesskit_timeline::undo_folder(), CHECKPOINTS)];
    for entry in files::entries_in(&project.environment().state_folder()) {
        all.push((entry.path().join("backup"), "backups of settings"));
    }
    measured(all)
}

/// What the user has outside all projects.
pub(crate) fn of_user(project: &Project) -> Vec<Data> {
    let mut all = Vec::new();
    if let Some(file) = config::user_file() {
        all.push((file, "your config"));
    }
    let state = project.environment().state_folder();
    all.push((state, "checkpoints, snapshots and backups of ALL your projects"));
    measured(all)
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
            let mut data = Data { path: path.clone(), holds, files: 0, bytes: 0 };
            data.count(&path);
            found.push(data);
        }
    }
    found
}

impl Data {
    /// Adds the files at or below `path`. Links are not followed.
    fn count(&mut self, path: &Path) {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                for entry in files::entries_in(path) {
                    self.count(&entry.path());
                }
            }
            found => {
                self.files += 1;
                self.bytes += found.map_or(0, |found| found.len());
            }
        }
    }

    pub(crate) fn describe(&self, project: &Project) -> String {
        let files = harnesskit_base::text::count(self.files, "file");
        let size = indicatif::DecimalBytes(self.bytes);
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
