//! Whether a commit or a stash holds content that has gone from its path.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use crate::change::Change;
use crate::entry::File;
use crate::git::command::{Blob, in_revision};
use crate::git::{Checkout, Git, objects, reflog};
use crate::loss::diff_facts::RefsBeforeAndNow;
use crate::loss::{CallContext, PossibleLoss, similarity};

/// How many files of how many revisions are looked up in all.
const MAX_LOOKUPS: usize = 20_000;
/// With how many files of its name one that was committed is compared.
const MAX_NAMESAKES: usize = 100;
/// A rebase or a merge that has stopped keeps the edits in a stash of its own.
const AUTOSTASHES: [&str; 3] =
    ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];
/// Git LFS commits a pointer in place of the content.
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// Keeps those of `gone` that git has not got.
pub(super) fn drop_those_in_git(gone: &mut Vec<PossibleLoss>, context: &CallContext) {
    drop_snapshotted(gone, context);
    let checkouts: BTreeSet<Rc<Checkout>> =
        gone.iter().filter_map(|gone| context.facts.checkout_of(&gone.change.path)).collect();
    for checkout in checkouts.iter().filter(|checkout| checkout.common_dir.join("HEAD").exists()) {
        let search = Search {
            context,
            checkout,
            git: context.facts.git(checkout),
            refs: context.refs(&checkout.common_dir),
        };
        search.drop_committed(gone);
        search.drop_known(gone);
    }
}

/// jj commits the files before each of its commands, and its own log keeps those commits.
fn drop_snapshotted(gone: &mut Vec<PossibleLoss>, context: &CallContext) {
    let facts = &context.facts;
    let jj = facts.worktree.join(".jj");
    if facts.diff.within(&jj).is_empty() {
        return;
    }
    for common_dir in [facts.worktree.join(".git"), jj.join("repo/store/git")] {
        let format = facts.now.object_format(&common_dir);
        gone.retain(|gone| {
            let id = facts.bytes_before(gone.change).map(|old| format.blob_id(&old));
            id.is_none_or(|id| !objects::exists(&common_dir, &id))
        });
    }
}

struct Search<'a> {
    context: &'a CallContext<'a>,
    checkout: &'a Checkout,
    git: Git,
    refs: Rc<RefsBeforeAndNow>,
}

/// A stash's untracked files are in a commit of their own.
fn with_untracked(stash: &str) -> [String; 2] {
    [stash.to_owned(), format!("{stash}^3")]
}

impl Search<'_> {
    /// The commits that were checked out before the step and after it.
    fn heads(&self) -> [Option<String>; 2] {
        let facts = &self.context.facts;
        let git_dir = &self.checkout.git_dir;
        [
            self.refs.before.checked_out(&facts.before, git_dir),
            self.refs.now.checked_out(&facts.now, git_dir),
        ]
    }

    /// The commits and stashes that the step has made, and that can still be reached.
    fn commits_made(&self) -> Vec<String> {
        let facts = &self.context.facts;
        let git_dir = &self.checkout.git_dir;
        let mut made: Vec<String> =
            match reflog::gained(&facts.before, &facts.now, &git_dir.join("logs/HEAD")) {
                Some(moves) => moves
                    .into_iter()
                    .filter(reflog::Move::makes_commit)
                    .map(|entry| entry.commit)
                    .collect(),
                None => {
                    let [old, new] = self.heads();
                    match new {
                        Some(new) if Some(&new) != old.as_ref() => vec![new],
                        _ => Vec::new(),
                    }
                }
            };
        if !made.is_empty() {
            // A commit that the call has made and then reset away keeps nothing.
            let args = ["rev-list", "--ignore-missing", "--stdin", "--not", "--all"];
            let unreachable = self.git.exchange(&args, Some((made.join("\n") + "\n").as_bytes()));
            if let Ok(unreachable) = unreachable {
                made.retain(|commit| !unreachable.contains_str(commit));
            }
        }
        let new_stashes =
            self.refs.now.stashes.iter().filter(|stash| !self.refs.before.has_stash(&stash.commit));
        made.extend(new_stashes.flat_map(|stash| with_untracked(&stash.commit)));
        made.extend(
            AUTOSTASHES.iter().filter_map(|name| facts.now.first_line(&git_dir.join(name))),
        );
        made
    }

    /// What the call itself has committed or stashed may have been renamed or formatted on the way.
    fn drop_committed(&self, gone: &mut Vec<PossibleLoss>) {
        let made = if gone.is_empty() { Vec::new() } else { self.commits_made() };
        if made.is_empty() {
            return;
        }
        let log = ["--no-walk", "--ignore-missing", "-m", "--diff-filter=d"];
        let files = self.git.changed_by(&log, &(made.join("\n") + "\n"), &[]);
        let files: BTreeSet<(PathBuf, String)> =
            files.into_iter().map(|(path, id)| (self.checkout.top.join(path), id)).collect();
        let (paths, ids): (Vec<PathBuf>, Vec<BString>) =
            files.into_iter().map(|(path, id)| (path, id.into())).unzip();
        let mut by_name: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (at, PossibleLoss { change, .. }) in gone.iter().enumerate() {
            by_name.entry(change.path.file_name()).or_default().push(at);
        }
        let old_index = self.context.facts.before.index(self.checkout);
        let mut keys = HashSet::new();
        let mut kept: BTreeSet<PathBuf> = BTreeSet::new();
        self.git.read_blobs(&ids, |at, blob| {
            let key = blob.key();
            keys.extend(key);
            // That is the file without the changes that had not been staged.
            if old_index
                .get(&self.checkout.name_of(&paths[at]))
                .is_some_and(|staged| ids[at] == staged.id)
            {
                return;
            }
            for namesake in
                by_name.get(&paths[at].file_name()).into_iter().flatten().take(MAX_NAMESAKES)
            {
                let gone = &mut gone[*namesake];
                let is_same = gone.change.old_file().and_then(File::key) == key;
                if !is_same && self.is_committed_as(gone, &paths[at], &blob) {
                    kept.insert(gone.change.path.clone());
                }
            }
        });
        gone.retain(|PossibleLoss { change, .. }| {
            !kept.contains(&change.path)
                && change.old_file().and_then(File::key).is_none_or(|key| !keys.contains(&key))
        });
    }

    fn is_committed_as(&self, gone: &mut PossibleLoss, path: &Path, blob: &Blob) -> bool {
        if let Some(content) = blob.content()
            && !content.starts_with(LFS_POINTER)
            && !similarity::is_binary(content)
        {
            gone.find_in(&similarity::lines(&similarity::as_utf8(content)), self.context);
            if gone.lines.is_some() {
                return gone.is_found();
            }
        }
        gone.change.path == path
    }

    /// HEAD before and after the step, then the stashes, then the branches.
    fn known_revisions(&self) -> Vec<String> {
        let refs = &self.refs.now;
        let mut revisions: Vec<String> = self.heads().into_iter().flatten().collect();
        revisions.extend(refs.stashes.iter().flat_map(|stash| with_untracked(&stash.commit)));
        let branches = refs.under("refs/heads/").chain(refs.under("refs/remotes/"));
        revisions.extend(branches.map(|(_, commit)| commit.to_owned()));
        revisions
    }

    /// Drops what HEAD, a stash or a branch has at the same path.
    fn drop_known(&self, gone: &mut Vec<PossibleLoss>) {
        let changes = gone.iter().map(|gone| gone.change);
        let inside: Vec<&Change> =
            changes.filter(|change| change.path.starts_with(&self.checkout.top)).collect();
        let mut seen = BTreeSet::new();
        let mut names = Vec::new();
        for revision in self.known_revisions() {
            if names.len() < MAX_LOOKUPS && seen.insert(revision.clone()) {
                for change in &inside {
                    names.push(in_revision(&revision, &self.checkout.name_of(&change.path)));
                }
            }
        }
        let mut kept = BTreeSet::new();
        self.git.read_blobs(&names, |at, blob| {
            let change = inside[at % inside.len()];
            let is_kept = match blob.content().zip(self.context.facts.bytes_before(change)) {
                Some((content, old)) => !similarity::differ(&old, content),
                None => {
                    blob.key().is_some_and(|key| change.old_file().and_then(File::key) == Some(key))
                }
            };
            if is_kept {
                kept.insert(&change.path);
            }
        });
        gone.retain(|gone| !kept.contains(&gone.change.path));
    }
}
