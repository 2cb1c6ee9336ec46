//! The state of a worktree's code, as far as tests can tell one from another.

use std::path::PathBuf;
use std::time::Duration;

use chrono::{DateTime, Utc};
use harnesskit_project::git::{Repo, StatusEntry};
use harnesskit_project::{detect, files, progress};

/// The time for one git command.
pub(crate) const GIT_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Tree {
    /// Stands for the last commit and for the contents of `changed`. Staging does not alter it.
    pub(crate) digest: u64,
    /// The code that differs from the last commit.
    pub(crate) changed: Vec<PathBuf>,
    /// Untracked files that are not source. Most often a test run has left them, but tests may read them.
    loose: Vec<PathBuf>,
    /// Worktrees and clones inside this one, whose tests are not its own.
    pub(crate) checkouts: Vec<PathBuf>,
}

impl Tree {
    /// `None` if git gives no answer within `limit`.
    pub(crate) fn of(repo: &Repo, limit: Duration) -> Option<Self> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignored=matching"];
        let mut entries = StatusEntry::parse(repo.exchange(&args, None, limit).ok()?);
        entries.sort_by(|one, other| one.path.cmp(&other.path));
        let mut summary = repo.run(&["rev-parse", "HEAD"], limit).unwrap_or_default();
        let worktrees = repo.worktrees().into_iter().map(|(top, _)| top);
        let mut checkouts: Vec<PathBuf> =
            worktrees.filter(|top| *top != repo.top && top.starts_with(&repo.top)).collect();
        let (mut changed, mut loose) = (Vec::new(), Vec::new());
        for entry in entries {
            let file = repo.top.join(&entry.file);
            if !entry.is_tracked() && entry.path.ends_with('/') {
                let below = std::fs::read_dir(&file).into_iter().flatten().flatten().take(100);
                let folders = below.map(|entry| entry.path()).chain([file]);
                checkouts.extend(folders.filter(|folder| folder.join(".git").exists()));
            } else if entry.is_ignored() || !progress::is_code(&entry.file) {
            } else if entry.is_untracked() && !detect::is_source(&file) {
                loose.push(file);
            } else {
                summary += &format!("{}\0{}\0", entry.path, content(&file, limit));
                changed.push(file);
            }
        }
        checkouts.sort();
        checkouts.dedup();
        Some(Self { digest: files::digest(summary.as_bytes()), changed, loose, checkouts })
    }

    /// Whether a file that the digest leaves out has been written after `time`.
    pub(crate) fn has_loose_change_since(&self, time: DateTime<Utc>) -> bool {
        self.loose.iter().any(|file| {
            files::modified(file).is_some_and(|written| (written - time).num_milliseconds() > 0)
        })
    }
}

fn content(file: &std::path::Path, limit: Duration) -> String {
    match files::read_bytes(file) {
        Ok(bytes) => format!("{:?}", bytes.as_deref().map(files::digest)),
        // A submodule has a tree of its own, and a huge file is known by its time.
        Err(_) => format!(
            "{:?} {:?}",
            Repo::at(file).and_then(|inner| Tree::of(&inner, limit)).map(|inner| inner.digest),
            files::modified(file)
        ),
    }
}
