//! Where HEAD has been since a checkpoint.

use std::io::{Read, Seek, SeekFrom};

use harnesskit_project::git::Repo;

use super::store::RepoState;

/// One move of HEAD.
pub(super) struct Entry {
    /// Where it went.
    pub(super) commit: String,
    pub(super) seconds: Option<i64>,
    /// Such as `commit (amend)`.
    pub(super) action: String,
}

/// The moves since the repository was in the state `before`. `None` if it keeps no reflog.
pub(super) fn since(repo: &Repo, before: &RepoState) -> Option<Vec<Entry>> {
    let mut file = std::fs::File::open(repo.git_dir().join("logs/HEAD")).ok()?;
    let mut lines = Vec::new();
    file.seek(SeekFrom::Start(before.reflog_length)).ok()?;
    file.read_to_end(&mut lines).ok()?;
    // Each is `OLD NEW WHO SECONDS ZONE<tab>ACTION: SUBJECT`.
    let entry = |line: &str| {
        let (head, message) = line.split_once('\t')?;
        Some(Entry {
            commit: head.split(' ').nth(1)?.to_owned(),
            seconds: head.rsplit(' ').nth(1).and_then(|seconds| seconds.parse().ok()),
            action: message.split(':').next()?.to_owned(),
        })
    };
    Some(String::from_utf8_lossy(&lines).lines().filter_map(entry).collect())
}
