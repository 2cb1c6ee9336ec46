//! Turns a folder that has been read and saved into its listing, its changes and its summary.

use std::io;
use std::path::Path;

use bstr::ByteSlice;

use super::disk::{self, NO_STAMP};
use super::tree::{Folder, Listing, Summary, Tree};
use super::walk::{Draft, Row};
use super::{rank, save};
use crate::change::{Change, add_companions};
use crate::entry::{Entry, File, Gap, Rank, Unwatched, are_same};
use crate::store::Store;

/// How many of a folder's files without a copy are named to the user.
const MAX_GAPS: usize = 4;

/// Puts the draft into the tree, and adds to `changes`. Says whether its listing is a new one.
pub(super) fn folder(
    store: &mut Store,
    tree: &mut Tree,
    draft: Draft,
    changes: &mut Vec<Change>,
) -> io::Result<bool> {
    let absolute = tree.absolute(&draft.path);
    let mut summary = summarize(&draft);
    if absolute.ends_with("objects") && tree.root.is_metadata_folder(&absolute) {
        // The user is not told of git's objects that have no copy, nor of their unlisted folders.
        summary.gaps.clear();
    }
    if tree.root.holds_loose_objects(&absolute) {
        let all = std::mem::take(&mut summary.stamps);
        summary.objects = Some(all.iter().fold(0, |sum, (_, stamp)| sum.wrapping_add(stamp)));
        if let Some((name, stamp)) = all.iter().next() {
            summary.stamps.push(name, stamp);
        }
    }
    let entries = draft.rows.into_iter().map(|row| (row.name, row.entry)).collect();
    let listing = Listing { entries, is_tools: draft.is_tools };
    let is_new = !tree.cache.folders.contains_key(&draft.path);
    if let Some(old) = &draft.old {
        changes.append(&mut compare(&absolute, old, &listing, is_new));
    }
    if draft.old.as_ref().is_some_and(|old| has_only_settled(old, &listing))
        && let Some(known) = tree.cache.folders.get_mut(&draft.path)
    {
        known.summary = summary;
        return Ok(false);
    }
    let key = store.add_list(&postcard::to_stdvec(&listing).map_err(io::Error::other)?)?;
    let replaced = tree.cache.folders.insert(draft.path, Folder { listing: key, summary });
    Ok(replaced.is_none_or(|old| old.listing != key))
}

/// Whether the only difference is that some files are no longer racy. That needs no new listing,
/// since the cache keeps it.
fn has_only_settled(old: &Listing, new: &Listing) -> bool {
    old.is_tools == new.is_tools
        && old.entries.len() == new.entries.len()
        && old.entries.iter().zip(&new.entries).all(|((old_name, old), (new_name, new))| {
            old_name == new_name && is_same_or_settled(old, new)
        })
}

fn is_same_or_settled(old: &Entry, new: &Entry) -> bool {
    match (old, new) {
        _ if old == new => true,
        (Entry::File(old), Entry::File(new)) => File { is_racy: false, ..old.clone() } == *new,
        _ => false,
    }
}

fn compare(folder: &Path, old: &Listing, new: &Listing, is_new: bool) -> Vec<Change> {
    let mut changes = Vec::new();
    for (name, after) in &new.entries {
        let before = old.get(name.as_bstr());
        // The hooks make their own folder when they first need it.
        let is_hooks_own = name == ".harnesskit" && before.is_none() && !is_new;
        if !are_same(before, Some(after)) && !is_hooks_own {
            let path = disk::join(folder, name.as_bstr());
            changes.push(Change::new(path, before.cloned(), Some(after.clone())));
        }
    }
    for (name, before) in &old.entries {
        if new.get(name.as_bstr()).is_none() {
            changes.push(Change::new(
                disk::join(folder, name.as_bstr()),
                Some(before.clone()),
                None,
            ));
        }
    }
    add_companions(&mut changes, |path| new.get(disk::inside(folder, path)?.as_bstr()).cloned());
    changes
}

fn summarize(draft: &Draft) -> Summary {
    let mut summary = Summary {
        is_known: true,
        mode: draft.mode,
        stamp: draft.stamp,
        is_tools: draft.is_tools,
        ..Summary::default()
    };
    for row in &draft.rows {
        match &row.entry {
            Entry::File(file) => {
                add_file(&mut summary, row, file);
                let stamp = if file.is_racy { NO_STAMP } else { file.stat.stamp() };
                if file.rank == Rank::Committed && !file.is_racy {
                    summary.committed.push(&row.name, stamp);
                } else {
                    summary.stamps.push(&row.name, stamp);
                }
            }
            Entry::Link(_) => summary.stamps.push(&row.name, row.stamp),
            Entry::Folder { .. } => {}
            Entry::Unwatched(why) => {
                summary.stamps.push(&row.name, row.stamp);
                summary.unwatched.push((row.name.clone(), *why));
                summary.is_unfinished |= *why == Unwatched::Unlisted;
                if let Some(gap) = why.gap()
                    && gap != Gap::Excluded
                {
                    summary.gaps.push((row.name.clone(), gap));
                }
            }
        }
    }
    summary
}

fn add_file(summary: &mut Summary, row: &Row, file: &File) {
    let rank = file.rank as usize;
    let size = file.stat.size;
    summary.files += 1;
    if file.key().is_some() {
        summary.saved[rank] += size;
    } else if file.gap() == Some(Gap::Busy) {
        summary.is_unfinished = true;
    } else if save::is_waiting(file) {
        summary.waiting[rank] = Some(summary.waiting[rank].map_or(size, |least| least.min(size)));
    }
    let is_worth_a_word = file.rank != Rank::History && !rank::is_litter(&row.name.to_path_lossy());
    if let Some(gap) = file.gap()
        && !matches!(gap, Gap::Excluded | Gap::Unknown)
        && is_worth_a_word
        && summary.gaps.len() < MAX_GAPS
    {
        summary.gaps.push((row.name.clone(), gap));
    }
}
