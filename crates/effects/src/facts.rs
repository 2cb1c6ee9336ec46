//! What the rules may ask about the world.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chrono::{DateTime, Utc};
use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::log::TestRecord;
use harnesskit_project::sessions::Session;

use crate::destination::Destination;

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// A regular file, a device or a pipe.
    File,
    /// A folder.
    Folder,
    /// A symlink.
    Link,
}

/// How a call destroys files.
#[derive(Clone, Copy, Debug, Default)]
pub struct Removal {
    /// It names neither them, nor a folder or a glob.
    pub is_sweep: bool,
    /// What is staged is not taken to be safe.
    pub takes_staged: bool,
}

/// What a file held before the turn that asks began to change it.
#[derive(Debug)]
pub enum UsersPart {
    /// Its text.
    Text(String),
    /// The tables of a database that had rows.
    Tables(Vec<String>),
}

/// Commits that a call would drop.
#[derive(Clone, Copy, Debug)]
pub enum Dropped<'a> {
    /// Those that `commits` lists for `git log`. The same for `others` lists those that stay.
    Commits {
        /// Such as `topic --not main`.
        commits: &'a [&'a str],
        /// Such as `main --not topic`.
        others: &'a [&'a str],
    },
    /// The stash with this commit.
    Stash(&'a str),
}

/// The disk, the environment and git. All paths are absolute.
pub trait Facts {
    /// The project that the call runs in.
    fn project(&self) -> &Project;
    /// The user's home folder, with symlinks resolved.
    fn home(&self) -> Option<&Path>;
    /// The folder that an environment variable names, with symlinks resolved.
    fn folder_in(&self, variable: &str) -> Option<PathBuf>;
    /// What is at `path` itself; a symlink is not followed.
    fn kind(&self, path: &Path) -> Option<FileKind>;
    /// `path` without `..` and symlinks, as far as it exists.
    fn real(&self, path: &Path) -> PathBuf;
    /// What a folder holds, sorted by name.
    fn list(&self, folder: &Path) -> Vec<(OsString, FileKind)>;
    /// A file's text.
    fn read(&self, file: &Path) -> Option<String>;
    /// The worktree that holds `path`.
    fn repo(&self, path: &Path) -> Option<Repo>;
    /// What differs from the last commit, ignored files included, in the order of their paths.
    fn status(&self, repo: &Repo) -> Result<Rc<[StatusEntry]>, GitError>;
    /// The output of a git command that only reads.
    fn git(&self, repo: &Repo, args: &[&str]) -> Result<String, GitError>;
    /// The top of each of the repository's worktrees, with its branch.
    fn worktrees(&self, repo: &Repo) -> Vec<(PathBuf, Option<String>)>;
    /// When a file was last changed.
    fn modified(&self, path: &Path) -> Option<DateTime<Utc>>;
    /// The sessions that have worked on the project lately.
    fn sessions(&self) -> &[Session];
    /// Whether no other session can be live.
    fn is_alone(&self) -> bool;
    /// The test command of each package that has one.
    fn test_commands(&self, config: &Config) -> &[String];
    /// The runs of tests in this worktree.
    fn test_record(&self) -> TestRecord;
    /// Whether the time for this verdict has run out.
    fn is_late(&self) -> bool;
    /// Whether the session that asks has been told that the snapshot with this id holds a loss.
    fn was_told_of(&self, snapshot: &str) -> bool;
    /// What `harnesskit` would take back if it ran in `folder` with these arguments, as the rest of
    /// a sentence about it.
    fn undo_preview(&self, folder: &Path, args: &[&str]) -> Option<String>;
    /// Takes out of `files`, which git cannot restore, the scratch of the turn that asks and what a build has made.
    fn keep_users_work(&self, files: &mut Vec<PathBuf>, removal: Removal);
    /// `None` unless the turn that asks has made the file's last change.
    fn users_part(&self, file: &Path) -> Option<UsersPart>;
    /// Whether it is known that no work of the user's goes with these commits: it is in other
    /// commits too, or they are the scratch of the turn that asks.
    fn can_spare(&self, repo: &Repo, dropped: Dropped) -> bool;
    /// The name as `folder` lists it, where the disk takes `name` for a file that is spelt otherwise.
    fn name_on_disk(&self, folder: &Path, name: &std::ffi::OsStr) -> Option<OsString>;
    /// A file's length in bytes, for a reader that would pass over a large one.
    fn size(&self, file: &Path) -> Option<u64>;
    /// The branch that is checked out; `None` on a detached HEAD.
    fn branch(&self, repo: &Repo) -> Option<String>;
    /// The branch that the remote's HEAD names, if git has recorded it.
    fn default_branch(&self, repo: &Repo, remote: &str) -> Option<String>;
    /// Whether the user has approved a call to this destination, or names it in an allow rule of their own.
    fn is_known(&self, destination: &Destination) -> bool;
    /// The commands that the session that asks has run.
    fn own_commands(&self) -> Vec<String>;
    /// Whether `[REDACTED:NAME]` with this name stands for a real secret.
    fn is_masked(&self, name: &str) -> bool;
    /// Whether a merge waits for its commit.
    fn is_merging(&self, repo: &Repo) -> bool;
}
