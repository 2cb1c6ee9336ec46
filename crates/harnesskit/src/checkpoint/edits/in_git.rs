//! What git did in one repository while a call ran, and what it holds of the files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_project::files::spelling;
use harnesskit_project::git::Repo;

use crate::checkpoint::reflog;
use crate::checkpoint::store::{RepoState, Window};
use crate::checkpoint::take::{Limits, blobs};

/// With one of these, git or `gh` writes files whose content is not the caller's.
const BRINGING_VERBS: &[&str] = &[
    "checkout",
    "switch",
    "restore",
    "reset",
    "stash",
    "pull",
    "merge",
    "rebase",
    "cherry-pick",
    "revert",
    "bisect",
    "submodule",
];

/// Whether the line may have had git write files.
pub(super) fn may_bring_files(line: &str) -> bool {
    let words = || line.split(|c: char| !c.is_alphanumeric() && c != '-');
    words().any(|word| word == "git" || word == "gh")
        && words().any(|word| BRINGING_VERBS.contains(&word))
}

/// How HEAD has moved since a call began.
pub(super) struct Moves<'a> {
    repo: Repo,
    limits: &'a Limits,
    /// The commit that the call's own edits started from.
    base: Option<String>,
    /// HEAD has moved other than by a commit while the call ran.
    pub(super) has_jumped: bool,
    /// The files in the commits that the call, or a later one, has made.
    pub(super) committed: BTreeSet<PathBuf>,
}

impl<'a> Moves<'a> {
    pub(super) fn since(
        repo: Repo,
        before: &RepoState,
        window: &Window,
        limits: &'a Limits,
    ) -> Self {
        let (mut base, mut has_jumped, mut made) = (before.head.clone(), false, String::new());
        for entry in reflog::since(&repo, before).unwrap_or_default() {
            let reflog::Entry { commit, seconds, action } = entry;
            if action.starts_with("commit") && !action.starts_with("commit (merge)") {
                made += &format!("{commit}\n");
            } else if seconds.is_none_or(|seconds| seconds <= window.end / 1_000_000_000) {
                has_jumped = true;
                base = if made.is_empty() { Some(commit) } else { base };
            }
        }
        let list = ["diff-tree", "--stdin", "-r", "--root", "--no-commit-id", "--name-only", "-z"];
        let names = (!made.is_empty())
            .then(|| limits.git(&repo, &list, Some(made.as_bytes())))
            .flatten()
            .unwrap_or_default();
        let named = names.split_str("\0").filter(|name| !name.is_empty());
        let committed = named.map(|name| repo.top.join(name.to_path_lossy())).collect();
        Self { repo, limits, base, has_jumped, committed }
    }

    fn inside<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.repo.top).unwrap_or(path)
    }

    /// Those of `paths` whose present content git has: in a commit, in a stash, or as the result of a merge.
    pub(super) fn known(&self, paths: &[&'a Path]) -> BTreeSet<PathBuf> {
        let names: String = paths
            .iter()
            .map(|path| format!("{}\n", spelling::for_shell(self.inside(path))))
            .collect();
        let ask = |args: &[&str], input: &[u8]| self.limits.git(&self.repo, args, Some(input));
        let ids = ask(&["hash-object", "--stdin-paths"], names.as_bytes());
        // Without an answer, nothing is put down to the call.
        let Some(kinds) = ids.and_then(|ids| ask(&["cat-file", "--batch-check"], &ids)) else {
            return paths.iter().map(|path| path.to_path_buf()).collect();
        };
        let answers = paths.iter().zip(kinds.lines());
        answers
            .filter(|(_, kind)| !kind.ends_with(b"missing"))
            .map(|(path, _)| path.to_path_buf())
            .collect()
    }

    /// The committed content of those of `paths` that have one. `None` for one that is too large.
    pub(super) fn contents(&self, paths: &[&Path]) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let mut contents = BTreeMap::new();
        let Some(base) = &self.base else { return contents };
        let names: Vec<Vec<u8>> =
            paths.iter().map(|path| blobs::name(base, self.inside(path))).collect();
        blobs::read(&self.repo, &names, self.limits, |at, blob| {
            contents.insert(paths[at].to_owned(), blob.content().map(<[u8]>::to_vec));
        });
        contents
    }
}
