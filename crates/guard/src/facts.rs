//! What the rules may ask about the world.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_project::Project;
use harnesskit_project::git::{Change, GitError, Repo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
}

/// The disk, the environment and git. All paths are absolute.
pub trait Facts {
    fn project(&self) -> &Project;
    /// The user's home folder, with symlinks resolved.
    fn home(&self) -> Option<&Path>;
    /// The folder that an environment variable names, with symlinks resolved.
    fn folder_in(&self, variable: &str) -> Option<PathBuf>;
    /// What is at `path` itself; a symlink is not followed.
    fn kind(&self, path: &Path) -> Option<FileKind>;
    /// `path` without `..` and symlinks, as far as it exists.
    fn real(&self, path: &Path) -> PathBuf;
    fn list(&self, folder: &Path) -> Vec<(String, FileKind)>;
    fn read(&self, file: &Path) -> Option<String>;
    /// The worktree that holds `path`.
    fn repo(&self, path: &Path) -> Option<Repo>;
    /// What differs from the last commit, ignored files included.
    fn status(&self, repo: &Repo) -> Result<Rc<[Change]>, GitError>;
    /// The output of a git command that only reads.
    fn git(&self, repo: &Repo, args: &[&str]) -> Result<String, GitError>;
    /// Whether the time for this verdict has run out.
    fn is_late(&self) -> bool;
}
