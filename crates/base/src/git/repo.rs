//! Where a repository is and what it has checked out, read from its files.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::files::{entries_in, spelling};

/// Longer than any path or name of a branch.
const MAX_LINE: u64 = 64 << 10;

/// One worktree of a repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repo {
    /// The top folder of the worktree.
    pub top: PathBuf,
    git_dir: PathBuf,
    /// The `.git` folder that all its worktrees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The worktree whose top is exactly `folder`.
    pub fn at(folder: &Path) -> Option<Self> {
        let top = folder.to_owned();
        let dot_git = folder.join(".git");
        if fs::metadata(&dot_git).ok()?.is_dir() {
            return Some(Self { top, git_dir: dot_git.clone(), common_dir: dot_git });
        }
        let git_dir = folder.join(first_line(&dot_git)?.strip_prefix("gitdir: ")?);
        // A submodule has no such file, and shares its folder with no other worktree.
        let common = first_line(&git_dir.join("commondir")).unwrap_or_default();
        Some(Self { top, common_dir: spelling::real(git_dir.join(common)).ok()?, git_dir })
    }

    /// A worktree that need not exist, for tests that have no disk.
    pub fn imagined(top: &Path, common_dir: &Path) -> Self {
        Self { top: top.into(), git_dir: common_dir.into(), common_dir: common_dir.into() }
    }

    /// The repository in `git_dir`, for commands that need no worktree.
    pub fn bare(git_dir: &Path) -> Self {
        Self::imagined(git_dir, git_dir)
    }

    /// The worktree that holds `path`.
    pub fn containing(path: &Path) -> Option<Self> {
        path.ancestors().find_map(Self::at)
    }

    /// The top of the checkout that a linked worktree was made from.
    pub fn main_checkout(&self) -> &Path {
        match self.common_dir.parent() {
            Some(checkout) if self.common_dir.ends_with(".git") => checkout,
            _ => &self.top,
        }
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        self.symbolic(&self.git_dir, "HEAD", "refs/heads/")
    }

    /// Whether a merge waits for its commit.
    pub fn is_merging(&self) -> bool {
        self.git_dir.join("MERGE_HEAD").exists()
    }

    /// The branch that the remote's HEAD names, if git has recorded it.
    pub fn default_branch(&self, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        self.symbolic(&self.common_dir, &format!("{prefix}HEAD"), &prefix)
    }

    /// What the symbolic ref `name` in `folder` points to, without `prefix`.
    fn symbolic(&self, folder: &Path, name: &str, prefix: &str) -> Option<String> {
        let target = if self.common_dir.join("reftable").is_dir() {
            self.run(&["symbolic-ref", "-q", name], Duration::from_millis(500)).ok()?
        } else {
            first_line(&folder.join(name))?.strip_prefix("ref: ")?.to_owned()
        };
        target.trim_end().strip_prefix(prefix).map(str::to_owned)
    }

    /// The top of every worktree, with the branch that it has checked out.
    pub fn worktrees(&self) -> Vec<(PathBuf, Option<String>)> {
        let tops = entries_in(&self.common_dir.join("worktrees")).filter_map(|entry| {
            let dot_git = entry.path().join(first_line(&entry.path().join("gitdir"))?);
            spelling::real(dot_git.parent()?).ok()
        });
        let repos = tops.chain([self.main_checkout().to_owned()]).filter_map(|top| Self::at(&top));
        repos.map(|repo| (repo.top.clone(), repo.branch())).collect()
    }

    /// The folder of what is this worktree's own, such as its index and its HEAD.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }
}

/// Not through `files::read`, which itself asks where the repository is.
fn first_line(path: &Path) -> Option<String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return None;
    }
    let file = fs::File::open(path).ok()?;
    BufReader::new(file.take(MAX_LINE)).lines().next()?.ok()
}
