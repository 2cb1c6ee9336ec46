//! Detects renames: a file that one change deletes and another adds, perhaps with edits.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;

use super::disk::Disk;
use crate::change::Change;
use crate::entry::File;

/// How many files of another content are compared with one, and up to which size.
const MAX_COMPARED: usize = 50;
const MAX_BYTES: u64 = 1 << 20;

/// The new path of the file that `gone` deletes, if one of `changes` adds it.
pub(super) fn new_path<'a>(
    gone: &Change,
    changes: &'a [Change],
    disk: &dyn Disk,
) -> Option<&'a Path> {
    let added = changes.iter().filter(|change| change.before.is_none() && !change.is_metadata);
    let added =
        added.filter_map(|change| Some((change.path.as_path(), change.new_file()?))).collect();
    same_file((&gone.path, gone.old_file()?), added, disk)
}

/// The old path of the file that `added` adds, if one of `changes` deletes it.
pub(super) fn old_path<'a>(
    added: &Change,
    changes: &'a [Change],
    disk: &dyn Disk,
) -> Option<&'a Path> {
    let gone = changes.iter().filter(|change| change.after.is_none() && !change.is_metadata);
    let gone =
        gone.filter_map(|change| Some((change.path.as_path(), change.old_file()?))).collect();
    same_file((&added.path, added.new_file()?), gone, disk)
}

/// The only one of `others` with the same bytes, or else the only one that shares most lines.
fn same_file<'a>(
    (path, file): (&Path, &File),
    others: Vec<(&'a Path, &File)>,
    disk: &dyn Disk,
) -> Option<&'a Path> {
    if file.stat.size == 0 {
        return None;
    }
    let mut found: Vec<_> = others.iter().filter(|(_, other)| other.has_same_bytes(file)).collect();
    if found.is_empty() && (1..=MAX_COMPARED).contains(&others.len()) {
        let text = disk.read(path, file, MAX_BYTES)?;
        let is_alike = |(path, other): &&(&Path, &File)| {
            disk.read(path, other, MAX_BYTES).is_some_and(|other| share_most_lines(&text, &other))
        };
        found = others.iter().filter(is_alike).collect();
    }
    match found[..] {
        [(only, _)] => Some(only),
        _ => None,
    }
}

fn share_most_lines(one: &[u8], other: &[u8]) -> bool {
    let one: HashSet<&[u8]> = one.lines().collect();
    let other: HashSet<&[u8]> = other.lines().collect();
    2 * one.intersection(&other).count() > one.len().max(other.len())
}
