//! Erases the saved versions that the user wants gone, and says where their content still is.

use std::collections::{BTreeSet, HashSet};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::change::Change;
use crate::database;
use crate::entry::{Entry, File};
use crate::error::Error;
use crate::git::{Checkout, Git, View, objects};
use crate::id::Id;
use crate::scan::{Tree, disk};
use crate::steps::step::{Delta, Step};
use crate::store::Key;
use crate::time::Time;
use crate::timeline::Timeline;

const GIT_TIME: Duration = Duration::from_secs(60);

/// What came of forgetting a path.
#[derive(Debug, Default)]
pub struct Forgotten {
    /// How many versions were erased.
    pub versions: usize,
    /// Where the store still has the content of some.
    pub remnants: BTreeSet<Remnant>,
}

/// A place in the store that holds forgotten content as part of something else.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remnant {
    /// A version of this other file has the same bytes.
    OtherFile(PathBuf),
    /// The saved copy of this repository has it, in a commit, a stash or a pack.
    Repository(PathBuf),
    /// The dropped commits that this step's undo brings back have it.
    DroppedCommits(Id),
}

/// The ids under which git may have the forgotten contents.
struct Blobs {
    checkout: Checkout,
    ids: BTreeSet<String>,
}

fn copies(change: &Change) -> impl Iterator<Item = Key> {
    let files = change.entries().filter_map(Entry::file);
    files.filter_map(File::last_copy).map(|copy| copy.key)
}

impl Timeline {
    /// Erases every saved version of the files at or below `path`.
    pub fn forget(&mut self, path: &Path) -> Result<Forgotten, Error> {
        let versions = self.versions(path);
        let is_named = |other: &Path| database::main_file(other).starts_with(path) || other == path;
        let mut contents: HashSet<Key> =
            versions.iter().filter_map(|version| version.entry.file()?.key()).collect();
        for change in self.all_changes() {
            if is_named(&change.path) {
                contents.extend(copies(&change));
            }
        }
        if versions.is_empty() && contents.is_empty() {
            return Ok(Forgotten::default());
        }
        let blobs = self.blobs_of(path, &contents);
        let loose: BTreeSet<PathBuf> = blobs
            .iter()
            .flat_map(|blobs| {
                blobs.ids.iter().map(|id| objects::loose_path(&blobs.checkout.common_dir, id))
            })
            .collect();
        // An object that git still has is part of the repository, whose copy would be broken without it.
        let is_meant = |other: &Path| is_named(other) || (loose.contains(other) && !other.exists());

        self.drop_changes(&is_meant);
        self.store.drop_tree_caches();
        self.trees.clear();
        for number in self.retain(&|other| !is_meant(other))? {
            self.store.repack(number)?;
        }
        let mut remnants = self.other_files_with(&contents, &is_meant);
        if let Some(blobs) = &blobs {
            remnants.extend(self.commits_with(blobs));
        }
        Ok(Forgotten { versions: versions.len(), remnants })
    }

    fn blobs_of(&self, path: &Path, contents: &HashSet<Key>) -> Option<Blobs> {
        let view = View::now(&self.store);
        let checkout = match view.checkout_of(path) {
            Some(checkout) => Checkout::clone(&checkout),
            None if path.starts_with(self.home()) => Checkout {
                top: self.home().to_owned(),
                git_dir: self.state.git_dir.clone(),
                common_dir: self.state.git_dir.clone(),
            },
            None => return None,
        };
        let format = view.object_format(&checkout.common_dir);
        let bytes = contents.iter().filter_map(|key| self.store.read(*key));
        let mut ids: BTreeSet<String> = bytes.flat_map(|bytes| format.blob_ids(&bytes)).collect();
        // Git may have versions that no scan has seen.
        let git = Git::of(&checkout.common_dir, &[&checkout.top], Instant::now() + GIT_TIME);
        let name = format!(":(literal,top){}", checkout.name_of(path));
        let committed = git.changed_by(
            &["--all", "--reflog", "-m", "--full-history", "--diff-filter=d"],
            "",
            &[&name],
        );
        ids.extend(committed.into_iter().map(|(_, id)| id));
        Some(Blobs { checkout, ids })
    }

    /// Rewrites the records without these paths.
    fn drop_changes(&mut self, is_meant: &dyn Fn(&Path) -> bool) {
        let mut deltas: Vec<Delta> = self
            .store
            .records(Time::START)
            .filter(|delta: &Delta| delta.changes.iter().any(|change| is_meant(&change.path)))
            .collect();
        let times: BTreeSet<Time> = deltas.iter().map(|delta| delta.time).collect();
        for delta in &mut deltas {
            delta.changes.retain(|change| !is_meant(&change.path));
            delta.write(&mut self.store);
        }
        for mut step in self
            .steps()
            .into_iter()
            .filter(|step| step.deltas.iter().any(|time| times.contains(time)))
        {
            step.lost.retain(|lost| !is_meant(&lost.path));
            if self.diff_of(&step).changes().iter().all(Change::is_of_folder)
                && step.histories.is_empty()
            {
                step = Step { is_loss: false, has_work: false, has_destroyed: false, ..step };
            }
            step.write(&mut self.store);
        }
        for mut step in self.steps() {
            let before = step.histories.len();
            step.histories.retain(|history| !is_meant(&history.common_dir));
            if step.histories.len() < before {
                step.write(&mut self.store);
            }
        }
    }

    fn other_files_with(
        &self,
        contents: &HashSet<Key>,
        is_meant: &dyn Fn(&Path) -> bool,
    ) -> BTreeSet<Remnant> {
        let is_left = |key: Key| contents.contains(&key) && self.holds_any_bytes_of(key);
        let mut paths = BTreeSet::new();
        for change in self.all_changes() {
            if copies(&change).any(is_left) {
                paths.insert(change.path);
            }
        }
        for root in self.roots() {
            Tree::load(&self.store, root.clone()).for_each_entry(
                &self.store,
                &root.path,
                &mut |path, entry| {
                    if entry.file().and_then(File::key).is_some_and(is_left) {
                        paths.insert(path);
                    }
                },
            );
        }
        paths.into_iter().filter(|path| !is_meant(path)).map(Remnant::OtherFile).collect()
    }

    /// Whether the store has all of this content, and that is not empty.
    fn holds_any_bytes_of(&self, key: Key) -> bool {
        self.store.holds(key) && self.store.chunks(key).is_some_and(|chunks| !chunks.is_empty())
    }

    fn commits_with(&self, Blobs { checkout, ids }: &Blobs) -> Vec<Remnant> {
        let lists_one = |index: Vec<u8>| {
            ids.iter().any(|id| objects::lists(&mut Cursor::new(&index), id) == Some(true))
        };
        let changes = self.all_changes();
        let mut old_indexes =
            changes.filter(|change| change.is_metadata && objects::is_pack_index(&change.path));
        let mut remnants = Vec::new();
        if ids.iter().any(|id| objects::exists(&checkout.common_dir, id))
            || old_indexes
                .any(|change| copies(&change).filter_map(|key| self.store.read(key)).any(lists_one))
        {
            remnants.push(Remnant::Repository(checkout.common_dir.clone()));
        }
        for step in self.steps() {
            let mut packs = step.histories.iter().flat_map(|history| &history.packs);
            // What cannot be searched is named too.
            if packs.any(|pack| {
                self.store.holds(*pack) && self.index_of(*pack, checkout).is_none_or(lists_one)
            }) {
                remnants.push(Remnant::DroppedCommits(step.id));
            }
        }
        remnants
    }

    /// The index that git makes for a saved pack.
    fn index_of(&self, pack: Key, checkout: &Checkout) -> Option<Vec<u8>> {
        let scratch = tempfile::tempdir_in(self.store.cache_file("")).ok()?;
        let path = scratch.path().join("saved.pack");
        self.store.copy(pack, &mut std::fs::File::create(&path).ok()?).ok()?;
        Git::of(&checkout.common_dir, &[&checkout.top], Instant::now() + GIT_TIME)
            .run(&["index-pack", path.to_str()?])
            .ok()?;
        disk::read_file(&path.with_extension("idx"))
    }
}
