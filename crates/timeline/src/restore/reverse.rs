//! Reverses the changes of one path, the latest first, and keeps what others have done in between.

use std::collections::BTreeMap;
use std::path::Path;

use super::disk::Disk;
use crate::change::Change;
use crate::entry::{Content, Entry, File, Gap, Stat, are_same};
use crate::store::{Key, key_of};
use crate::{database, scan};

/// The time that a merge takes grows with the square of this.
const MAX_MERGED_BYTES: u64 = 2 << 20;

/// Contents by their key.
pub(super) type Merged = BTreeMap<Key, Vec<u8>>;

/// What a path comes to.
pub(super) enum Reversed {
    /// What it held before the first change.
    Exactly,
    /// That, with the later edits.
    Merged(Entry),
    /// The first change has added it, and someone else has worked on it.
    Stays(Entry),
    /// Someone else has deleted it.
    Deleted,
    /// Someone else has changed the same lines, or it is no text.
    Conflict,
}

pub(super) struct Reverser<'a> {
    pub(super) disk: &'a dyn Disk,
    pub(super) merged: &'a mut Merged,
}

impl Reverser<'_> {
    /// `changes` has the earliest first. The path holds `now`, and held `oldest` before them.
    pub(super) fn all(
        &mut self,
        changes: &[&Change],
        now: Option<&Entry>,
        oldest: Option<&Entry>,
    ) -> Reversed {
        let mut state: Option<Entry> = now.cloned();
        for (at, change) in changes.iter().enumerate().rev() {
            let before = if at == 0 { oldest } else { change.before.as_ref() };
            let is_as_before = if state.as_ref() == now {
                self.disk.has(&change.path, now, before)
            } else {
                are_same(state.as_ref(), before)
            };
            if is_as_before || is_as_left(change, state.as_ref(), before) {
                state = before.cloned();
                continue;
            }
            match (state, before) {
                (None, _) => return Reversed::Deleted,
                (Some(entry), None) if at == 0 => return Reversed::Stays(entry),
                (Some(entry), _) => match self.merge(change, &entry, before) {
                    Some(merged) => state = Some(merged),
                    None => return Reversed::Conflict,
                },
            }
        }
        match state {
            Some(entry) if !are_same(Some(&entry), oldest) => Reversed::Merged(entry),
            _ => Reversed::Exactly,
        }
    }

    /// `current` without what the change has done to `before`: a three-way merge.
    fn merge(&mut self, change: &Change, current: &Entry, before: Option<&Entry>) -> Option<Entry> {
        if change.is_metadata || database::set_of(&change.path).is_some() {
            return None;
        }
        let base = change.new_file()?;
        let current = current.file()?;
        let before = before?.file()?;
        let mode =
            if current.stat.mode == base.stat.mode { before.stat.mode } else { current.stat.mode };
        let file = if current.has_same_bytes(base) {
            before.clone()
        } else if before.has_same_bytes(base) {
            current.clone()
        } else {
            let text = |file: &File| self.text(&change.path, file);
            let bytes = diffy::merge_bytes(&text(base)?, &text(current)?, &text(before)?).ok()?;
            let key = key_of(&mut &bytes[..]).ok()?;
            let stat = Stat { size: bytes.len() as u64, ..Stat::default() };
            self.merged.insert(key, bytes);
            File { content: Content::Saved(key), ..File::unread(stat) }
        };
        Some(Entry::File(File { stat: Stat { mode, ..file.stat }, ..file }))
    }

    fn text(&self, path: &Path, file: &File) -> Option<Vec<u8>> {
        let merged = file.key().and_then(|key| self.merged.get(&key)).cloned();
        let bytes = merged.or_else(|| self.disk.read(path, file, MAX_MERGED_BYTES))?;
        (!bytes.contains(&0)).then_some(bytes)
    }
}

/// Whether `state` is what the change has left, or holds nobody's work anyway.
fn is_as_left(change: &Change, state: Option<&Entry>, before: Option<&Entry>) -> bool {
    let is_unknown = change.new_file().is_some_and(|file| file.gap() == Some(Gap::Unknown));
    match (state, before) {
        // What the hooks write goes on changing.
        _ if scan::is_unlisted(&change.path) => true,
        (Some(Entry::Folder { .. }), Some(Entry::Folder { .. }) | None)
            if change.is_of_folder() =>
        {
            true
        }
        // Only the mode is left to do, as after an undo that was killed.
        (Some(Entry::File(now)), Some(Entry::File(before))) if now.has_same_bytes(before) => true,
        _ => is_unknown || are_same(state, change.after.as_ref()),
    }
}
