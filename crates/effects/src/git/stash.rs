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
        let stash = |line: &str| {
            let [commit, time, message] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some(Self { commit: commit.into(), time: time.parse().ok()?, message: message.into() })
        };
        Ok(step.facts.git(repo, &args)?.lines().filter_map(stash).collect())
    }

    /// The branch that it was made on.
    pub fn branch(&self) -> Option<&str> {
        let rest = ["WIP on ", "On "].iter().find_map(|start| self.message.strip_prefix(start))?;
        Some(rest.split_once(':')?.0)
    }
}

impl Git<'_> {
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
