//! The versions of a file that were only ever in git's index, which is saved like any other file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::BString;

use super::step::{Delta, Step};
use super::versions::{Version, VersionSource};
use crate::change::Diff;
use crate::entry::{Content, Entry, File, Stat};
use crate::git::command::{MAX_READ, literal_pathspec};
use crate::git::objects::ObjectFormat;
use crate::git::{Checkout, Git, Index, View, objects};
use crate::id::Id;
use crate::loss::DiffFacts;
use crate::scan::{disk, stat_entry};
use crate::store::Key;
use crate::time::Time;
use crate::timeline::Timeline;

const GIT_TIME: Duration = Duration::from_secs(10);
/// For how many files of one step git's history is searched.
const MAX_SEARCHES: usize = 50;

struct StagedBlob {
    /// When the index that had it was written.
    time: Time,
    path: PathBuf,
    id: String,
}

impl Timeline {
    /// The files for which the step has dropped a staged content that no file or commit had.
    pub(crate) fn unstaged_by(&self, step: &Step, diff: &Diff) -> Vec<PathBuf> {
        let facts = DiffFacts::new(&self.store, diff, &step.worktree, Instant::now() + GIT_TIME);
        let Some(checkout) = facts.checkout_of(&step.worktree.join("_")) else {
            return Vec::new();
        };
        let Some(change) = diff.get(&checkout.git_dir.join("index")) else { return Vec::new() };
        let format = facts.before.object_format(&checkout.common_dir);
        let Some(new) = facts.bytes_after(change).and_then(|bytes| Index::parse(bytes, format))
        else {
            return Vec::new();
        };
        let mut dropped = Vec::new();
        for (name, id) in facts.before.index(&checkout).blobs_within(b"") {
            let path = disk::join(&checkout.top, name.as_ref());

            if new.get(&name).is_none_or(|now| now.id != id)
                && !was_in_file(&facts, &path, &id, format)
            {
                dropped.push((path, id));
            }
        }
        let git = facts.git(&checkout);
        let searched = dropped.into_iter().take(MAX_SEARCHES);
        searched
            .filter(|(path, id)| is_in_no_commit(&git, path, id))
            .map(|(path, _)| path)
            .collect()
    }

    /// What the saved copies of git's index have had staged at or below `wanted`, the latest first.
    pub(super) fn staged_versions(&mut self, wanted: &Path) -> Vec<Version> {
        let Some(checkout) = View::now(&self.store).checkout_of(&wanted.join("_")) else {
            return Vec::new();
        };
        let git = Git::of(&checkout.common_dir, &[&checkout.top], Instant::now() + GIT_TIME);
        let (staged, loose) = self.staged_blobs(&checkout, wanted);
        // A repository may have no commit yet.
        let committed: BTreeSet<String> =
            git.tree("HEAD").unwrap_or_default().into_iter().map(|file| file.id).collect();
        let staged: Vec<_> =
            staged.into_iter().filter(|blob| !committed.contains(&blob.id)).collect();
        let mut contents: BTreeMap<usize, Vec<u8>> = BTreeMap::new();
        let ids: Vec<BString> = staged.iter().map(|blob| blob.id.as_str().into()).collect();
        git.read_blobs(&ids, |at, blob| {
            if let Some(content) = blob.content() {
                contents.insert(at, content.to_vec());
            }
        });

        let mut versions = Vec::new();
        for (at, StagedBlob { time, path, id }) in staged.into_iter().enumerate() {
            // Git may have cleared the blob away since.
            let content = contents.remove(&at).or_else(|| {
                let key = loose.get(&objects::loose_path(&checkout.common_dir, &id))?;
                objects::inflate(&self.store.read(*key)?, MAX_READ as usize)
            });
            let Some(content) = content else { continue };
            let Ok((key, size)) = self.store.add_file(&mut &content[..]) else { continue };
            let on_disk = stat_entry(&path).ok().flatten();
            let mode = on_disk.as_ref().and_then(Entry::file).map_or(0o644, |file| file.stat.mode);
            let stat = Stat { mode, size, modified: time, ..Stat::default() };
            let entry = Entry::File(File { content: Content::Saved(key), ..File::unread(stat) });
            versions.push(Version {
                id: Id::of(id.as_bytes()),
                time,
                path,
                entry,
                origin: VersionSource::Staged,
                is_current: false,
                journals: Vec::new(),
            });
        }
        versions
    }

    /// Each blob that was staged, and the keys of the loose objects that have been deleted.
    fn staged_blobs(
        &self,
        checkout: &Checkout,
        wanted: &Path,
    ) -> (Vec<StagedBlob>, BTreeMap<PathBuf, Key>) {
        let index_path = checkout.git_dir.join("index");
        let view = View::now(&self.store);
        let mut loose = BTreeMap::new();
        let mut staged = Vec::new();
        let mut seen = BTreeSet::new();
        let prefix = checkout.name_of(wanted);
        let mut add_index = |time: Time, bytes: Option<Vec<u8>>| {
            let index = bytes
                .and_then(|bytes| Index::parse(bytes, view.object_format(&checkout.common_dir)));
            let Some(index) = index else { return };
            for (name, id) in index.blobs_within(&prefix) {
                if seen.insert((name.clone(), id.clone())) {
                    let path = disk::join(&checkout.top, name.as_ref());
                    staged.push(StagedBlob { time, path, id });
                }
            }
        };
        add_index(Time::now(), view.read(&index_path));
        for change in self.store.records::<Delta>(Time::START).rev().flat_map(|delta| delta.changes)
        {
            let Some(file) = change.old_file() else { continue };
            let Some(key) = file.key() else { continue };
            if change.path == index_path {
                add_index(file.stat.modified, self.store.read(key));
            } else if change.is_metadata && change.after.is_none() {
                loose.insert(change.path.clone(), key);
            }
        }
        (staged, loose)
    }
}

/// Whether the worktree had the blob at `path` before the step. A symlink or a folder is taken to.
fn was_in_file(facts: &DiffFacts, path: &Path, id: &String, format: ObjectFormat) -> bool {
    match facts.before.entry(path) {
        Some(Entry::File(file)) => {
            facts.staged_id_of(path, &file).is_some()
                || facts.before.read(path).is_some_and(|bytes| format.blob_ids(&bytes).contains(id))
        }
        other => other.is_some(),
    }
}

/// Whether git says that no commit has ever had the blob at `path`.
fn is_in_no_commit(git: &Git, path: &Path, id: &str) -> bool {
    let object = format!("--find-object={id}");
    let path = literal_pathspec(path);
    let search = ["log", "--all", "--reflog", "-1", "--format=%H", &object, "--", &path];
    git.line(&search).is_some_and(|commit| commit.is_empty())
}
