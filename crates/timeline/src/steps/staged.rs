//! The versions of a file that were only ever in git's index, which is saved like any other file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::BString;

use super::step::{Delta, Step};
use super::versions::{Origin, Version};
use crate::change::Diff;
use crate::entry::{Content, Entry, File, Stat};
use crate::git::ask::MAX_READ;
use crate::git::{Checkout, Git, Index, View, objects};
use crate::id::Id;
use crate::loss::Surroundings;
use crate::scan::{disk, look_at};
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
        let around =
            Surroundings::new(&self.store, diff, &step.worktree, Instant::now() + GIT_TIME);
        let Some(checkout) = around.checkout_of(&step.worktree.join("_")) else {
            return Vec::new();
        };
        let Some(change) = diff.get(&checkout.git_dir.join("index")) else { return Vec::new() };
        let format = around.before.object_format(&checkout.common_dir);
        let Some(new) = around.bytes_after(change).and_then(|it| Index::parse(it, format)) else {
            return Vec::new();
        };
        let mut dropped = Vec::new();
        for (name, id) in around.before.index(&checkout).blobs_within(b"") {
            let path = disk::join(&checkout.top, name.as_ref());
            let was_in_file = || match around.before.entry(&path) {
                Some(Entry::File(file)) => {
                    around.staged_id_of(&path, &file).is_some()
                        || around
                            .before
                            .read(&path)
                            .is_some_and(|it| format.blob_ids(&it).contains(&id))
                }
                other => other.is_some(),
            };
            if new.get(&name).is_none_or(|now| now.id != id) && !was_in_file() {
                dropped.push((path, id));
            }
        }
        let git = around.git(&checkout);
        let is_in_no_commit = |(path, id): &(PathBuf, String)| {
            let (object, path) =
                (format!("--find-object={id}"), format!(":(literal){}", path.display()));
            let search = ["log", "--all", "--reflog", "-1", "--format=%H", &object, "--", &path];
            git.line(&search).is_some_and(|commit| commit.is_empty())
        };
        dropped
            .into_iter()
            .take(MAX_SEARCHES)
            .filter(is_in_no_commit)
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
        let committed: BTreeSet<String> =
            git.tree("HEAD").unwrap_or_default().into_iter().map(|it| it.id).collect();
        let staged: Vec<_> =
            staged.into_iter().filter(|blob| !committed.contains(&blob.id)).collect();
        let mut contents: BTreeMap<usize, Vec<u8>> = BTreeMap::new();
        let ids: Vec<BString> = staged.iter().map(|blob| blob.id.as_str().into()).collect();
        git.read_blobs(&ids, |at, blob| {
            contents.extend(blob.content().map(|it| (at, it.to_vec())))
        });

        let mut versions = Vec::new();
        for (at, StagedBlob { time, path, id }) in staged.into_iter().enumerate() {
            // Git may have cleared the blob away since.
            let saved = || {
                objects::inflate(
                    &self
                        .store
                        .read(*loose.get(&objects::loose_path(&checkout.common_dir, &id))?)?,
                    MAX_READ as usize,
                )
            };
            let Some(content) = contents.remove(&at).or_else(saved) else { continue };
            let Ok((key, size)) = self.store.add_file(&mut &content[..]) else { continue };
            let on_disk = look_at(&path).ok().flatten();
            let mode = on_disk.as_ref().and_then(Entry::file).map_or(0o644, |file| file.stat.mode);
            let stat = Stat { mode, size, modified: time, ..Stat::default() };
            let entry = Entry::File(File { content: Content::Saved(key), ..File::unread(stat) });
            versions.push(Version {
                id: Id::of(id.as_bytes()),
                time,
                path,
                entry,
                origin: Origin::Staged,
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
        let (index_path, view) = (checkout.git_dir.join("index"), View::now(&self.store));
        let mut loose = BTreeMap::new();
        let mut staged = Vec::new();
        let mut seen = BTreeSet::new();
        let prefix = checkout.name_of(wanted);
        let mut take = |time: Time, bytes: Option<Vec<u8>>| {
            let index =
                bytes.and_then(|it| Index::parse(it, view.object_format(&checkout.common_dir)));
            for (name, id) in index.iter().flat_map(|index| index.blobs_within(&prefix)) {
                if seen.insert((name.clone(), id.clone())) {
                    staged.push(StagedBlob {
                        time,
                        path: disk::join(&checkout.top, name.as_ref()),
                        id,
                    });
                }
            }
        };
        take(Time::now(), view.read(&index_path));
        for change in
            self.store.records::<Delta>(Time::default()).rev().flat_map(|delta| delta.changes)
        {
            let Some((file, key)) = change.old_file().and_then(|file| Some((file, file.key()?)))
            else {
                continue;
            };
            if change.path == index_path {
                take(file.stat.modified, self.store.read(key));
            } else if change.is_metadata && change.after.is_none() {
                loose.insert(change.path.clone(), key);
            }
        }
        (staged, loose)
    }
}
