//! Whether the work of dropped commits is still somewhere. After a squash merge or a `stash pop` it
//! is, although the commits are gone.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_project::git::Repo;
use harnesskit_project::{process, snapshot};

use super::fate;
use super::likeness::{Phrases, has_nul, phrases_of};
use crate::checkpoint::take::{Limits, blobs};

/// How many files of the commits are looked for, and how many of those that have no lines.
const MAX_FILES: usize = 5000;
const MAX_BINARIES: usize = 20;
/// How many bytes on disk are searched.
const MAX_SEARCHED: usize = 32_000_000;

/// Where the work may be.
pub(super) struct Places<'a> {
    pub(super) repo: &'a Repo,
    pub(super) worktrees: &'a [(PathBuf, Option<String>)],
    pub(super) revisions: &'a [&'a str],
    /// The files that the call has made or changed. It may have renamed or edited what it popped.
    pub(super) written: &'a BTreeSet<&'a PathBuf>,
    pub(super) limits: &'a Limits,
}

impl Places<'_> {
    /// Whether most of what the commits of `git log` add is in none of them.
    pub(super) fn lack(&self, log: &[&str]) -> bool {
        let Self { repo, limits, .. } = self;
        let changed = blobs::changed_by(repo, log, "", limits);
        if changed.is_empty() {
            // Either git has pruned the commit already, or a ref still leads to it.
            let commit =
                log.iter().find(|word| !word.starts_with('-')).copied().unwrap_or_default();
            return !limits.time_for_git().is_zero()
                && limits.git(repo, &["cat-file", "-e", commit], None).is_none();
        }
        let is_deleted = |id: &[u8]| id.iter().all(|digit| *digit == b'0');
        let kept = changed.into_iter().filter(|(path, id)| path.is_relative() && !is_deleted(id));
        // The first entry of a path has its latest blob.
        let files: BTreeMap<PathBuf, Vec<u8>> =
            Vec::from_iter(kept.take(MAX_FILES)).into_iter().rev().collect();
        let patch = self.patch(log);
        let added = added_phrases(&patch);
        let (mut total, mut missing) = (added.len(), self.count_missing(added, &files));
        if patch.contains_str("\nBinary files ") {
            let (paths, ids): (Vec<_>, Vec<_>) = files.into_iter().unzip();
            let mut binaries = Vec::new();
            blobs::read(repo, &ids, limits, |at, blob| {
                if blob.content().is_none_or(has_nul) && binaries.len() < MAX_BINARIES {
                    binaries.push((at, blob.sha256()));
                }
            });
            total += binaries.len();
            binaries.retain(|(at, sha256)| !self.have_binary(&paths[*at], &ids[*at], sha256));
            missing += binaries.len();
        }
        2 * missing > total
    }

    fn patch(&self, log: &[&str]) -> Vec<u8> {
        let show = "log -p -U0 --root --no-color --no-renames --no-ext-diff --no-textconv --no-show-signature --format=";
        let args: Vec<&str> = show.split(' ').chain(log.iter().copied()).chain(["--"]).collect();
        let mut patch = Vec::new();
        let read = |output: &mut dyn Read| output.take(blobs::MAX_READ).read_to_end(&mut patch);
        let _ =
            process::stream(&mut self.repo.command(&args), b"", self.limits.time_for_git(), read);
        patch
    }

    /// How many of `phrases` are nowhere. It stops looking once half of them are found.
    fn count_missing(&self, mut phrases: Vec<u64>, files: &BTreeMap<PathBuf, Vec<u8>>) -> usize {
        let half = phrases.len() / 2;
        let in_worktrees =
            self.worktrees.iter().flat_map(|(top, _)| files.keys().map(|path| top.join(path)));
        let paths: BTreeSet<PathBuf> =
            in_worktrees.chain(self.written.iter().copied().cloned()).collect();
        let (mut present, mut searched) = (Phrases::default(), 0);
        for content in paths.iter().filter_map(|path| fate::on_disk(path)) {
            present.add(&content);
            searched += content.len();
            if searched > MAX_SEARCHED {
                break;
            }
        }
        phrases.retain(|phrase| !present.take(*phrase));
        if phrases.len() > half {
            let names = self
                .revisions
                .iter()
                .flat_map(|revision| files.keys().map(|path| blobs::name(revision, path)));
            blobs::read(self.repo, &names.collect::<Vec<_>>(), self.limits, |_, blob| {
                present.add(blob.content().unwrap_or_default())
            });
            phrases.retain(|phrase| !present.take(*phrase));
        }
        phrases.len()
    }

    fn have_binary(&self, path: &Path, id: &[u8], sha256: &str) -> bool {
        let is_on_disk = |(top, _): &(PathBuf, _)| {
            let file = top.join(path);
            self.written.contains(&file) || snapshot::fingerprint(&file) == sha256
        };
        self.worktrees.iter().any(is_on_disk)
            || fate::has_commit_with(self.repo, path, &id.to_str_lossy(), self.limits)
                != Some(false)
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
