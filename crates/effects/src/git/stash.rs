//! The entries of the stash list.

use harnesskit_base::git::{GitError, Repo, StatusEntry};

use super::Git;
use crate::line::Step;

/// One entry in the list of stashes.
pub struct Stash {
    /// Its commit.
    pub commit: String,
    /// In seconds since 1970.
    pub time: i64,
    /// As `git stash list` shows it.
    pub message: String,
}

impl Stash {
    /// The latest first.
    pub fn all(step: Step, repo: &Repo) -> Result<Vec<Self>, GitError> {
        let args = [
            "log",
            "-g",
            "--no-show-signature",
            "--format=%H %ct %gs",
            "--ignore-missing",
            "refs/stash",
            "--",
        ];
        Ok(step.facts.git(repo, &args)?.lines().filter_map(Self::parse).collect())
    }

    fn parse(line: &str) -> Option<Self> {
        let (commit, rest) = line.split_once(' ')?;
        let (time, message) = rest.split_once(' ')?;
        Some(Self { commit: commit.into(), time: time.parse().ok()?, message: message.into() })
    }

    /// The branch that it was made on.
    pub fn branch(&self) -> Option<&str> {
        let rest = ["WIP on ", "On "].iter().find_map(|start| self.message.strip_prefix(start))?;
        Some(rest.split_once(':')?.0)
    }
}

impl Git<'_> {
    /// Whether it is a `git stash pop` or a `git stash drop`.
    pub fn takes_stash_off_list(&self) -> bool {
        self.is("stash") && matches!(self.args.operand(0), "pop" | "drop")
    }

    /// Whether this `git stash` takes that kind of change out of the worktree.
    pub fn stash_takes(&self, change: &StatusEntry) -> bool {
        match change.staged {
            b'!' => self.args.has("-a --all"),
            b'?' => self.args.has("-u --include-untracked -a --all"),
            b' ' => !self.args.has("-S --staged"),
            _ => true,
        }
    }
}
