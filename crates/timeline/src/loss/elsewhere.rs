//! Whether the work of dropped commits is still somewhere. After a squash merge or a `stash pop` it
//! is, although the commits are gone.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice, ByteVec};

use super::similarity::{Phrases, has_nul, phrases_of};
use super::surroundings::on_disk;
use crate::git::Git;
use crate::git::ask::{MAX_READ, in_revision};
use crate::scan::read_entry;
use crate::store::Key;

/// How many files of the commits are looked for, and how many of those that have no lines.
const MAX_FILES: usize = 5000;
const MAX_BINARIES: usize = 20;
/// How many bytes on disk are searched.
const MAX_SEARCHED: usize = 32_000_000;

/// Where the work may be.
pub(super) struct Places<'a> {
    pub(super) git: &'a Git,
    /// The tops of the repository's worktrees.
    pub(super) worktrees: Vec<PathBuf>,
    pub(super) revisions: Vec<&'a str>,
    /// The files that the call has made or changed. It may have renamed or edited what it popped.
    pub(super) written: BTreeSet<&'a Path>,
}

impl Places<'_> {
    /// Whether most of what the commits of `git log` add is in none of them. `log` starts from `commit`.
    pub(super) fn lack(&self, commit: &str, log: &[&str]) -> bool {
        let changed = self.git.changed_by(log, "", &[]);
        if changed.is_empty() {
            // Either git has pruned the commit already, or a ref still leads to it.
            return self.git.lacks(commit);
        }
        let is_deleted = |id: &str| id.bytes().all(|digit| digit == b'0');
        let kept = changed.into_iter().filter(|(path, id)| path.is_relative() && !is_deleted(id));
        // The first entry of a path has its latest blob.
        let files: BTreeMap<PathBuf, String> =
            Vec::from_iter(kept.take(MAX_FILES)).into_iter().rev().collect();
        let patch = self.patch(log);
        let added = added_phrases(&patch);
        let mut total = added.len();
        let mut missing = self.count_missing(added, &files);
        if patch.contains_str("\nBinary files ") {
            let (paths, ids): (Vec<PathBuf>, Vec<BString>) =
                files.into_iter().map(|(path, id)| (path, id.into())).unzip();
            let mut binaries = Vec::new();
            self.git.read_blobs(&ids, |at, blob| {
                if blob.content().is_none_or(has_nul) && binaries.len() < MAX_BINARIES {
                    binaries.push((at, blob.key()));
                }
            });
            total += binaries.len();
            binaries
                .retain(|(at, key)| !self.have_binary(&paths[*at], &ids[*at].to_string(), *key));
            missing += binaries.len();
        }
        2 * missing > total
    }

    fn patch(&self, log: &[&str]) -> Vec<u8> {
        let show = "log -p -U0 --root --no-color --no-renames --no-ext-diff --no-textconv --no-show-signature --format=";
        let args: Vec<&str> = show.split(' ').chain(log.iter().copied()).chain(["--"]).collect();
        let mut patch = Vec::new();
        let _ = self.git.stream(&args, b"", |output| output.take(MAX_READ).read_to_end(&mut patch));
        patch
    }

    /// How many of `phrases` are nowhere. It stops looking once half of them are found.
    fn count_missing(&self, mut phrases: Vec<u64>, files: &BTreeMap<PathBuf, String>) -> usize {
        let half = phrases.len() / 2;
        let in_worktrees =
            self.worktrees.iter().flat_map(|top| files.keys().map(|path| top.join(path)));
        let paths: BTreeSet<PathBuf> =
            in_worktrees.chain(self.written.iter().map(PathBuf::from)).collect();
        let mut present = Phrases::default();
        let mut searched = 0;
        for content in paths.iter().filter_map(|path| on_disk(path)) {
            present.add(&content);
            searched += content.len();
            if searched > MAX_SEARCHED {
                break;
            }
        }
        phrases.retain(|phrase| !present.take(*phrase));
        if phrases.len() > half {
            let mut names = Vec::new();
            for revision in &self.revisions {
                names.extend(
                    files.keys().map(|path| in_revision(revision, &Vec::from_path_lossy(path))),
                );
            }
            self.git.read_blobs(&names, |_, blob| present.add(blob.content().unwrap_or_default()));
            phrases.retain(|phrase| !present.take(*phrase));
        }
        phrases.len()
    }

    fn have_binary(&self, path: &Path, id: &str, key: Option<Key>) -> bool {
        let is_on_disk = |top: &PathBuf| {
            let file = top.join(path);
            self.written.contains(file.as_path())
                || read_entry(&file)
                    .is_some_and(|entry| entry.file().is_some_and(|it| it.key() == key))
        };
        let object = format!("--find-object={id}");
        let path = format!(":(literal){}", path.display());
        let search = ["log", "--all", "-1", "--format=%H", &object, "--", &path];
        // Without an answer, nothing is called lost.
        self.worktrees.iter().any(is_on_disk)
            || self.git.line(&search).is_none_or(|it| !it.is_empty())
    }
}

/// What a patch adds, and does not merely move.
fn added_phrases(patch: &[u8]) -> Vec<u64> {
    let (mut added, mut removed) = (Vec::new(), Phrases::default());
    for line in patch.lines() {
        match line {
            [b'+', text @ ..] if !text.starts_with(b"++ ") => added.extend(phrases_of(text)),
            [b'-', text @ ..] if !text.starts_with(b"-- ") => removed.add(text),
            _ => {}
        }
    }
    added.retain(|phrase| !removed.take(*phrase));
    added
}
