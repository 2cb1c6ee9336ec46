//! What the rules may ask about the world.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chrono::{DateTime, Utc};
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::git::{Change, GitError, Repo};
use harnesskit_project::sessions::Session;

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
    fn list(&self, folder: &Path) -> Vec<(OsString, FileKind)>;
    fn read(&self, file: &Path) -> Option<String>;
    /// The worktree that holds `path`.
    fn repo(&self, path: &Path) -> Option<Repo>;
    /// What differs from the last commit, ignored files included, in the order of their paths.
    fn status(&self, repo: &Repo) -> Result<Rc<[Change]>, GitError>;
    /// The output of a git command that only reads.
    fn git(&self, repo: &Repo, args: &[&str]) -> Result<String, GitError>;
    /// The top of each of the repository's worktrees, with its branch.
    fn worktrees(&self, repo: &Repo) -> Vec<(PathBuf, Option<String>)>;
    fn modified(&self, path: &Path) -> Option<DateTime<Utc>>;
    /// The sessions that have worked on the project lately.
    fn sessions(&self) -> &[Session];
    /// Whether no other session can be live.
    fn is_alone(&self) -> bool;
    /// The test command of each package that has one.
    fn test_commands(&self, config: &Config) -> &[String];
    /// Whether the time for this verdict has run out.
    fn is_late(&self) -> bool;
}
