//! Finds content that was edited on its way to another file, or split over several.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;

use super::similarity::{self, Phrases, Sample};
use super::surroundings::on_disk;
use super::{Fate, Gone, Scene};
use crate::git::ask::MAX_READ;

/// How many new files are compared with how many that went.
pub(super) const MAX_COMPARED: usize = 50;
/// A shorter content may turn up in another file by chance.
const MIN_SPLIT: usize = 100;

/// The files that may be the parts of one that was split, end to end. The step may have written
/// them, or an earlier one of its session.
fn recent_work(new_files: &[&Path], all_gone: &BTreeSet<&Path>, scene: &Scene) -> Vec<u8> {
    let session = &scene.call.step.session;
    let mut earlier: Vec<_> =
        scene.authors().iter().filter(|(_, it)| it.step.session == *session).collect();
    earlier.sort_by_key(|(_, author)| Reverse(author.step.time));
    let recent =
        new_files.iter().copied().chain(earlier.into_iter().map(|(path, _)| path.as_path()));
    let mut parts = Vec::new();
    for path in recent.take(MAX_COMPARED).collect::<BTreeSet<&Path>>().difference(all_gone) {
        let fits = |part: &Vec<u8>| (parts.len() + part.len()) as u64 <= MAX_READ;
        parts.extend(on_disk(path).filter(fits).unwrap_or_default());
    }
    parts
}

/// Keeps those of `gone` that are neither in the session's recent work nor in one of the new files.
pub(super) fn drop_found(
    gone: &mut Vec<Gone>,
    new_files: &[&Path],
    all_gone: &BTreeSet<&Path>,
    scene: &Scene,
) {
    let parts = recent_work(new_files, all_gone, scene);
    if parts.is_empty() && new_files.is_empty() {
        return;
    }
    let mut samples = BTreeMap::new();
    let in_parts = LazyCell::new(|| Phrases::of(&parts));
    gone.retain(|Gone { change, .. }| {
        let Some(old) = scene.around.bytes_before(change) else { return true };
        let sample = samples.entry(change.path.clone()).or_insert_with(|| Sample::of(&old));
        !((old.len() > MIN_SPLIT && parts.contains_str(&old))
            || (sample.may_be_in(&in_parts) && similarity::is_mostly_in(&old, &parts)))
    });

    let mut compared = 0;
    let mut room = 2 * MAX_READ as usize;
    for other in new_files {
        let is_akin = |Gone { change, fate }: &Gone| {
            *fate != Fate::Deleted
                || other.extension() == change.path.extension()
                || other.file_stem() == change.path.file_stem()
        };
        if !gone.iter().any(is_akin) {
            continue;
        }
        let Some(new) = on_disk(other) else { continue };
        let phrases = Phrases::of(&new);
        let is_in_new = |Gone { change, .. }: &Gone| {
            samples.get(&change.path).is_some_and(|sample| sample.may_be_in(&phrases))
                && scene
                    .around
                    .bytes_before(change)
                    .is_some_and(|old| similarity::is_mostly_in(&old, &new))
        };
        gone.retain(|lost| !(is_akin(lost) && is_in_new(lost)));
        compared += 1;
        room = room.saturating_sub(new.len());
        // Each of the files that went may have a kind of its own.
        if compared >= 2 * MAX_COMPARED || room == 0 {
            break;
        }
    }
}
