//! Follows a call's paths that lie in no root, from its beginning to its end.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::call::Call;
use super::step::Delta;
use crate::change::{Blame, Change, add_companions};
use crate::entry::{Entry, Unwatched, are_same};
use crate::limits::Exclude;
use crate::scan::{self, Budget, Listing, Loose, disk};
use crate::time::Time;
use crate::timeline::Timeline;

impl Timeline {
    /// The innermost of the call's roots that `path` lies in, unless its scans pass over the path.
    pub(crate) fn watching_root<'a>(&self, call: &'a Call, path: &Path) -> Option<&'a Path> {
        let root = call.all_roots().filter(|root| path.starts_with(root)).max()?;
        let is_seen = match self.trees.get(root)?.unwatched(path) {
            // What is excluded must not be saved as a loose path either.
            Some(why) => why == Unwatched::Excluded,
            None => !scan::is_unlisted(path),
        };
        is_seen.then_some(root)
    }

    pub(super) fn excludes(&self) -> Vec<Exclude> {
        self.trees.values().flat_map(|tree| &tree.root.excludes).cloned().collect()
    }

    /// Saves these paths, and returns the times of the deltas that say what they hold.
    pub(crate) fn save_loose(
        &mut self,
        loose: &mut Loose,
        budget: Budget,
        named: &BTreeSet<PathBuf>,
        excludes: &[Exclude],
    ) -> Vec<Time> {
        loose.save(&mut self.store, budget, &Loose::default(), named, excludes);
        self.write_loose(loose)
    }

    fn write_loose(&mut self, loose: &Loose) -> Vec<Time> {
        let unchanged = loose
            .0
            .iter()
            .map(|(path, entry)| Change::new(path.clone(), entry.clone(), entry.clone()));
        self.write_deltas(&[], unchanged.collect())
    }

    /// Looks again at the loose paths of the call at this place in the list, and records their changes.
    pub(super) fn refresh_loose(&mut self, at: usize, budget: Budget) {
        let call = &self.state.calls[at];
        let mut before = Loose::default();
        for delta in call.loose.iter().filter_map(|time| self.store.record_at::<Delta>(*time)) {
            before.0.extend(delta.changes.into_iter().map(|change| (change.path, change.after)));
        }
        let mut now = Loose::default();
        for path in before.0.keys() {
            now.add(path);
        }
        let excludes = self.excludes();
        now.save(&mut self.store, budget, &before, &BTreeSet::new(), &excludes);

        let call = &self.state.calls[at];
        let mut changes = Vec::new();
        for (path, old) in before.0 {
            let Some(new) = now.0.get(&path) else { continue };
            if !are_same(old.as_ref(), new.as_ref()) && !is_hooks_own_doing(&path, &old, new) {
                let blame = if call.names(&path) { Blame::Named } else { Blame::Swept };
                changes.push(Change { blame, ..Change::new(path, old, new.clone()) });
            }
        }
        add_companions(&mut changes, |path| now.0.get(path)?.clone());
        if !changes.is_empty() {
            self.record_for_calls(&[call.step.time], changes);
            self.state.calls[at].loose = self.write_loose(&now);
        }
    }
}

/// The hooks go on writing their records while a call is open, so only their loss is the call's.
fn is_hooks_own_doing(path: &Path, old: &Option<Entry>, new: &Option<Entry>) -> bool {
    let old = old.as_ref().and_then(Entry::file);
    let new = new.as_ref().and_then(Entry::file);
    scan::is_unlisted(path)
        && match (old, new) {
            (Some(old), Some(new)) => {
                new.stat.size >= old.stat.size && new.stat.inode == old.stat.inode
            }
            (Some(_), None) => false,
            (None, _) => true,
        }
}

/// What the checkpoint before a call has at each path. It is quick for paths that come in order.
pub(crate) struct Entries<'a> {
    timeline: &'a Timeline,
    call: &'a Call,
    loose: &'a Loose,
    last_folder: Option<(PathBuf, Listing)>,
}

impl<'a> Entries<'a> {
    pub(crate) fn new(timeline: &'a Timeline, call: &'a Call, loose: &'a Loose) -> Self {
        Self { timeline, call, loose, last_folder: None }
    }

    pub(crate) fn get(&mut self, path: &Path) -> Option<Entry> {
        if let Some(entry) = self.loose.0.get(path) {
            return entry.clone();
        }
        let folder = path.parent()?;
        if self.last_folder.as_ref().is_none_or(|(last, _)| last != folder) {
            let tree = self.timeline.trees.get(self.timeline.watching_root(self.call, path)?)?;
            self.last_folder =
                Some((folder.to_owned(), tree.listing(&self.timeline.store, folder)?));
        }
        let name = disk::inside(folder, path)?;
        self.last_folder.as_ref()?.1.get(name.as_ref()).cloned()
    }
}
