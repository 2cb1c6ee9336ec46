//! Whether the changes of dropped commits have been applied somewhere else, much as `git cherry`
//! asks. After a cherry-pick, a squash merge or a `stash pop` they have, although the commits are gone.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bstr::{BString, ByteSlice, ByteVec};
use harnesskit_base::git::Repo;
use harnesskit_effects::facts::Dropped;

use crate::entry::Entry;
use crate::git::Git;
use crate::git::command::{MAX_READ, in_revision, literal_pathspec};
use crate::loss::diff_facts::on_disk;
use crate::loss::similarity::{Phrases, has_nul, phrases_of};
use crate::scan::read_entry;
use crate::store::Key;

/// How many files of the commits are looked for, and how many of those that have no lines.
const MAX_FILES: usize = 5000;
const MAX_BINARIES: usize = 20;
/// How many bytes on disk are searched.
const MAX_SEARCHED: usize = 32_000_000;
/// How many of the commits that stay are searched, and for how many paths.
const MAX_OTHERS: &str = "--max-count=200";
const MAX_PATHS: usize = 100;
/// Starts each commit in a patch. No line of a diff looks like it.
const NEXT_COMMIT: &str = "commit";

/// Where the work may be.
pub(super) struct CherrySearch<'a> {
    pub(super) git: &'a Git,
    /// The tops of the repository's worktrees.
    pub(super) worktrees: Vec<PathBuf>,
    pub(super) revisions: Vec<&'a str>,
    /// The files that the call has made or changed. It may have renamed or edited what it popped.
    pub(super) written: BTreeSet<&'a Path>,
    /// The arguments for which `git log` lists the commits that stay, from where the dropped ones have branched off.
    pub(super) others: &'a [&'a str],
}

/// What has become of the work of some commits.
#[derive(Debug, PartialEq)]
pub(super) enum Survival {
    Kept,
    /// Most of what one of them adds is nowhere. They have this many lines in all.
    Lost {
        lines: usize,
    },
    /// They add nothing that could be looked for.
    Untraceable,
}

/// Calls `ask` with the arguments for which `git log` shows all that a stash holds.
pub(crate) fn with_stash_log<T>(commit: &str, ask: impl FnOnce(&[&str]) -> T) -> T {
    let untracked = format!("{commit}^3");
    ask(&["--no-walk", "--first-parent", "-m", "--ignore-missing", commit, &untracked])
}

/// Whether what a call is about to drop is in commits that stay or, for a stash, in the worktree.
pub fn is_in_other_commits(repo: &Repo, dropped: Dropped, deadline: Instant) -> bool {
    let git = &Git::new(repo.clone(), deadline);
    let found = match dropped {
        Dropped::Commits { commits, others } => CherrySearch::new(git, others).find(commits),
        Dropped::Stash(commit) => {
            let others = ["--branches", "--not", commit];
            let search = CherrySearch {
                worktrees: vec![repo.top.clone()],
                ..CherrySearch::new(git, &others)
            };
            with_stash_log(commit, |log| search.find(log))
        }
    };
    found == Survival::Kept && !git.time_left().is_zero()
}

impl<'a> CherrySearch<'a> {
    /// Only the commits that stay.
    fn new(git: &'a Git, others: &'a [&'a str]) -> Self {
        Self { git, worktrees: Vec::new(), revisions: Vec::new(), written: BTreeSet::new(), others }
    }

    /// Looks for what the commits add that `git log` lists for `log`.
    pub(super) fn find(&self, log: &[&str]) -> Survival {
        let is_deleted = |id: &str| id.bytes().all(|digit| digit == b'0');
        let mut changed = self.git.changed_by(log, "", &[]);
        changed.retain(|(path, id)| path.is_relative() && !is_deleted(id));
        changed.truncate(MAX_FILES);
        if changed.is_empty() {
            return Survival::Untraceable;
        }
        // The first entry of a path has its latest blob.
        let files: BTreeMap<PathBuf, String> = changed.into_iter().rev().collect();
        let patch = self.patch(log, &[]);
        let mut additions = additions(&patch);
        let mut binaries = Vec::new();
        if patch.contains_str("\nBinary files ") {
            binaries = self.binaries_among(&files);
        }
        if additions.is_empty() && binaries.is_empty() {
            return Survival::Untraceable;
        }
        if self.have_text(&mut additions, &files) && self.have_binaries(&binaries, &files) {
            return Survival::Kept;
        }
        Survival::Lost { lines: patch.lines().filter(|line| added_text(line).is_some()).count() }
    }

    fn patch(&self, log: &[&str], paths: &[String]) -> Vec<u8> {
        let show = "log -p -U0 --root --no-color --no-renames --no-ext-diff --no-textconv --no-show-signature";
        let format = format!("--format=tformat:{NEXT_COMMIT}");
        let mut args: Vec<&str> = show.split(' ').collect();
        args.extend([format.as_str()].iter().chain(log).chain(&["--"]));
        args.extend(paths.iter().map(String::as_str));
        let mut patch = Vec::new();
        let _ = self.git.stream(&args, b"", |output| output.take(MAX_READ).read_to_end(&mut patch));
        patch
    }

    /// Whether half of what each commit adds is somewhere. The cheapest places are searched first.
    fn have_text(&self, additions: &mut Vec<Addition>, files: &BTreeMap<PathBuf, String>) -> bool {
        let searches = [Self::on_disk, Self::in_revisions, Self::in_other_commits];
        for search in searches {
            if additions.is_empty() {
                break;
            }
            let mut present = search(self, files);
            for addition in additions.iter_mut() {
                addition.missing.retain(|phrase| !present.consume(*phrase));
            }
            additions.retain(|addition| 2 * addition.missing.len() > addition.total);
        }
        additions.is_empty()
    }

    fn on_disk(&self, files: &BTreeMap<PathBuf, String>) -> Phrases {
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
        present
    }

    fn in_revisions(&self, files: &BTreeMap<PathBuf, String>) -> Phrases {
        let mut names = Vec::new();
        for revision in &self.revisions {
            names.extend(
                files.keys().map(|path| in_revision(revision, &Vec::from_path_lossy(path))),
            );
        }
        let mut present = Phrases::default();
        self.git.read_blobs(&names, |_, blob| present.add(blob.content().unwrap_or_default()));
        present
    }

    fn in_other_commits(&self, files: &BTreeMap<PathBuf, String>) -> Phrases {
        let mut paths: Vec<String> = files.keys().map(|path| literal_pathspec(path)).collect();
        if paths.len() > MAX_PATHS {
            paths.clear();
        }
        let patch = self.patch(&[&[MAX_OTHERS], self.others].concat(), &paths);
        let mut present = Phrases::default();
        present.add(&bstr::join("\n", patch.lines().filter_map(added_text)));
        present
    }

    fn binaries_among<'f>(
        &self,
        files: &'f BTreeMap<PathBuf, String>,
    ) -> Vec<(&'f PathBuf, Option<Key>)> {
        let (paths, ids): (Vec<&PathBuf>, Vec<BString>) =
            files.iter().map(|(path, id)| (path, id.as_str().into())).unzip();
        let mut binaries = Vec::new();
        self.git.read_blobs(&ids, |at, blob| {
            if blob.content().is_none_or(has_nul) && binaries.len() < MAX_BINARIES {
                binaries.push((paths[at], blob.key()));
            }
        });
        binaries
    }

    /// Whether half of the binary files are somewhere.
    fn have_binaries(
        &self,
        binaries: &[(&PathBuf, Option<Key>)],
        files: &BTreeMap<PathBuf, String>,
    ) -> bool {
        let missing = binaries.iter().filter(|(path, key)| {
            !self.is_binary_on_disk(path, *key) && !self.is_in_other_commit(path, &files[*path])
        });
        2 * missing.count() <= binaries.len()
    }

    fn is_binary_on_disk(&self, path: &Path, key: Option<Key>) -> bool {
        self.worktrees.iter().map(|top| top.join(path)).any(|file| {
            self.written.contains(file.as_path())
                || matches!(read_entry(&file), Some(Entry::File(found)) if found.key() == key)
        })
    }

    /// Whether a commit that stays has this blob at `path`.
    fn is_in_other_commit(&self, path: &Path, id: &str) -> bool {
        let object = format!("--find-object={id}");
        let path = literal_pathspec(path);
        let search = [&["log", "-1", "--format=%H", &object], self.others, &["--", &path]].concat();
        // Without an answer, nothing is called lost.
        self.git.line(&search).is_none_or(|commit| !commit.is_empty())
    }
}

/// What one commit adds, and neither merely moves nor loses again to a later one.
struct Addition {
    total: usize,
    /// The phrases that have not been found.
    missing: Vec<u64>,
}

fn added_text(line: &[u8]) -> Option<&[u8]> {
    line.strip_prefix(b"+").filter(|text| !text.starts_with(b"++ "))
}

/// `patch` has the latest commit first.
fn additions(patch: &[u8]) -> Vec<Addition> {
    let mut all = Vec::new();
    let mut removed = Phrases::default();
    for commit in patch.split_str(&format!("\n{NEXT_COMMIT}\n")) {
        let mut added = Vec::new();
        for line in commit.lines() {
            if let Some(text) = added_text(line) {
                added.extend(phrases_of(text));
            }
            if let Some(text) = line.strip_prefix(b"-").filter(|text| !text.starts_with(b"-- ")) {
                removed.add(text);
            }
        }
        added.retain(|phrase| !removed.consume(*phrase));
        if !added.is_empty() {
            all.push(Addition { total: added.len(), missing: added });
        }
    }
    all
}
