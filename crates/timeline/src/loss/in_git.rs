//! Whether a commit or a stash holds content that has gone from its path.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::surroundings::RefsAround;
use super::{Gone, Scene, similarity};
use crate::change::Change;
use crate::entry::File;
use crate::git::ask::{Blob, in_revision};
use crate::git::{Checkout, Git, objects, reflog};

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
pub(super) fn drop_those_in_git(gone: &mut Vec<Gone>, scene: &Scene) {
    drop_snapshotted(gone, scene);
    let checkouts: BTreeSet<Rc<Checkout>> =
        gone.iter().filter_map(|gone| scene.around.checkout_of(&gone.change.path)).collect();
    for checkout in checkouts.iter().filter(|checkout| checkout.common_dir.join("HEAD").exists()) {
        let search = Search {
            scene,
            checkout,
            git: scene.around.git(checkout),
            refs: scene.refs(&checkout.common_dir),
        };
        search.drop_committed(gone);
        search.drop_known(gone);
    }
}

/// jj commits the files before each of its commands, and its own log keeps those commits.
fn drop_snapshotted(gone: &mut Vec<Gone>, scene: &Scene) {
    let around = &scene.around;
    let jj = around.worktree.join(".jj");
    if around.diff.within(&jj).is_empty() {
        return;
    }
    for common_dir in [around.worktree.join(".git"), jj.join("repo/store/git")] {
        let format = around.now.object_format(&common_dir);
        gone.retain(|gone| {
            let id = around.bytes_before(gone.change).map(|old| format.blob_id(&old));
            id.is_none_or(|id| !objects::exists(&common_dir, &id))
        });
    }
}

struct Search<'a> {
    scene: &'a Scene<'a>,
    checkout: &'a Checkout,
    git: Git,
    refs: Rc<RefsAround>,
}

/// A stash's untracked files are in a commit of their own.
fn with_untracked(stash: &str) -> [String; 2] {
    [stash.to_owned(), format!("{stash}^3")]
}

impl Search<'_> {
    /// The commits that were checked out before the step and after it.
    fn heads(&self) -> [Option<String>; 2] {
        let (around, git_dir) = (&self.scene.around, &self.checkout.git_dir);
        [
            self.refs.before.checked_out(&around.before, git_dir),
            self.refs.now.checked_out(&around.now, git_dir),
        ]
    }

    /// The commits and stashes that the step has made, and that can still be reached.
    fn commits_made(&self) -> Vec<String> {
        let (around, git_dir) = (&self.scene.around, &self.checkout.git_dir);
        let mut made: Vec<String> =
            match reflog::gained(&around.before, &around.now, &git_dir.join("logs/HEAD")) {
                Some(moves) => moves
                    .into_iter()
                    .filter(reflog::Move::makes_commit)
                    .map(|it| it.commit)
                    .collect(),
                None => {
                    let [old, new] = self.heads();
                    new.filter(|new| Some(new) != old.as_ref()).into_iter().collect()
                }
            };
        if !made.is_empty() {
            // A commit that the call has made and then reset away keeps nothing.
            let args = ["rev-list", "--ignore-missing", "--stdin", "--not", "--all"];
            let unreachable = self.git.exchange(&args, Some((made.join("\n") + "\n").as_bytes()));
            let unreachable = unreachable.unwrap_or_default();
            made.retain(|commit| !unreachable.contains_str(commit));
        }
        let new_stashes =
            self.refs.now.stashes.iter().filter(|it| !self.refs.before.has_stash(&it.commit));
        made.extend(new_stashes.flat_map(|stash| with_untracked(&stash.commit)));
        made.extend(
            AUTOSTASHES.iter().filter_map(|name| around.now.first_line(&git_dir.join(name))),
        );
        made
    }

    /// What the call itself has committed or stashed may have been renamed or formatted on the way.
    fn drop_committed(&self, gone: &mut Vec<Gone>) {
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
        for (at, Gone { change, .. }) in gone.iter().enumerate() {
            by_name.entry(change.path.file_name()).or_default().push(at);
        }
        let old_index = self.scene.around.before.index(self.checkout);
        let mut keys = HashSet::new();
        let mut held: BTreeSet<PathBuf> = BTreeSet::new();
        self.git.read_blobs(&ids, |at, blob| {
            let key = blob.key();
            keys.extend(key);
            // That is the file without the changes that had not been staged.
            if old_index.get(&self.checkout.name_of(&paths[at])).is_some_and(|it| ids[at] == it.id)
            {
                return;
            }
            for namesake in
                by_name.get(&paths[at].file_name()).into_iter().flatten().take(MAX_NAMESAKES)
            {
                let gone = &mut gone[*namesake];
                let is_same = gone.change.old_file().and_then(File::key) == key;
                if !is_same && self.is_committed_as(gone, &paths[at], &blob) {
                    held.insert(gone.change.path.clone());
                }
            }
        });
        gone.retain(|Gone { change, .. }| {
            !held.contains(&change.path)
                && change.old_file().and_then(File::key).is_none_or(|key| !keys.contains(&key))
        });
    }

    fn is_committed_as(&self, gone: &mut Gone, path: &Path, blob: &Blob) -> bool {
        let is_text =
            |content: &&[u8]| !content.starts_with(LFS_POINTER) && !similarity::is_binary(content);
        if let Some(content) = blob.content().filter(is_text) {
            gone.find_in(&similarity::lines(&similarity::as_utf8(content)), self.scene);
            if gone.lines.is_some() {
                return gone.is_found();
            }
        }
        gone.change.path == path
    }

    /// Drops what HEAD, a stash or a branch has at the same path.
    fn drop_known(&self, gone: &mut Vec<Gone>) {
        let is_inside = |change: &&Change| change.path.starts_with(&self.checkout.top);
        let inside: Vec<&Change> = gone.iter().map(|gone| gone.change).filter(is_inside).collect();
        let refs = &self.refs.now;
        let stashes = refs.stashes.iter().flat_map(|stash| with_untracked(&stash.commit));
        let branches = refs.under("refs/heads/").chain(refs.under("refs/remotes/"));
        let mut seen = BTreeSet::new();
        let mut names = Vec::new();
        for revision in self
            .heads()
            .into_iter()
            .flatten()
            .chain(stashes)
            .chain(branches.map(|(_, it)| it.to_owned()))
        {
            if names.len() < MAX_LOOKUPS && seen.insert(revision.clone()) {
                names.extend(
                    inside
                        .iter()
                        .map(|it| in_revision(&revision, &self.checkout.name_of(&it.path))),
                );
            }
        }
        let mut held = BTreeSet::new();
        self.git.read_blobs(&names, |at, blob| {
            let change = inside[at % inside.len()];
            let is_held = match blob.content().zip(self.scene.around.bytes_before(change)) {
                Some((content, old)) => !similarity::differ(&old, content),
                None => {
                    blob.key().is_some_and(|key| change.old_file().and_then(File::key) == Some(key))
                }
            };
            if is_held {
                held.insert(&change.path);
            }
        });
        gone.retain(|gone| !held.contains(&gone.change.path));
    }
}
