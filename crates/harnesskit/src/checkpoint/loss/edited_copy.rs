//! Finds content that was edited on its way to another file, or split over several.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::fate::{self, Changed, Fate};
use super::likeness::{self, Phrases, Sample};
use crate::checkpoint::store::{OpenCall, Packs, Saved, State, Store};
use crate::checkpoint::take::blobs::MAX_READ;

/// How many new files are compared with how many that went.
pub(super) const MAX_COMPARED: usize = 50;
/// A shorter content may turn up in another file by chance.
const MIN_SPLIT: usize = 100;

/// The files that may be the parts of one that was split, end to end. These calls may have written
/// them, or earlier ones of their sessions.
pub(super) fn recent_work(
    calls: &[&OpenCall],
    before: &State,
    store: &Store,
    gone: &BTreeSet<&Path>,
) -> Vec<u8> {
    let sessions: Vec<u64> = calls.iter().map(|call| call.author(false).session).collect();
    let is_recent = |(path, saved): &(&PathBuf, &Saved)| {
        !before.files.contains_key(*path)
            || saved.author.as_ref().is_some_and(|author| sessions.contains(&author.session))
    };
    let mut recent: Vec<_> = store.state.files.iter().filter(is_recent).collect();
    recent.sort_by_key(|(_, saved)| Reverse(saved.time));
    recent.truncate(MAX_COMPARED);
    recent.sort_by_key(|(path, _)| *path);
    let mut parts = Vec::new();
    for (path, _) in recent.iter().filter(|(path, _)| !gone.contains(path.as_path())) {
        let fits = |part: &Vec<u8>| (parts.len() + part.len()) as u64 <= MAX_READ;
        parts.extend(fate::on_disk(path).filter(fits).unwrap_or_default());
    }
    parts
}

/// Keeps those of `gone` that are neither in `parts` nor in one of the new files.
pub(super) fn drop_found<'a>(
    gone: &mut Vec<(&Changed, Fate)>,
    new_files: impl Iterator<Item = &'a PathBuf>,
    parts: &[u8],
    packs: &Packs,
) {
    let mut new_files = new_files.peekable();
    if parts.is_empty() && new_files.peek().is_none() {
        return;
    }
    let mut samples = BTreeMap::new();
    let in_parts = std::cell::LazyCell::new(|| Phrases::of(parts));
    gone.retain(|(change, _)| {
        let Some(old) = change.old_content(packs) else { return true };
        let sample = samples.entry(change.path.clone()).or_insert_with(|| Sample::of(&old));
        !((old.len() > MIN_SPLIT && parts.contains_str(&old))
            || (sample.may_be_in(&in_parts) && likeness::is_mostly_in(&old, parts)))
    });

    let (mut compared, mut room) = (0, 2 * MAX_READ as usize);
    for other in new_files {
        let is_akin = |(change, fate): &(&Changed, Fate)| {
            *fate != Fate::Deleted
                || other.extension() == change.path.extension()
                || other.file_stem() == change.path.file_stem()
        };
        let Some(new) = gone.iter().any(is_akin).then(|| fate::on_disk(other)).flatten() else {
            continue;
        };
        let phrases = Phrases::of(&new);
        let is_in_new = |change: &Changed| {
            samples.get(&change.path).is_some_and(|sample| sample.may_be_in(&phrases))
                && change.old_content(packs).is_some_and(|old| likeness::is_mostly_in(&old, &new))
        };
        gone.retain(|lost| !(is_akin(lost) && is_in_new(lost.0)));
        (compared, room) = (compared + 1, room.saturating_sub(new.len()));
        // Each of the files that went may have a kind of its own.
        if compared >= 2 * MAX_COMPARED || room == 0 {
            break;
        }
    }
}
