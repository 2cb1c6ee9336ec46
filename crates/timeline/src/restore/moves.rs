//! Finds where a file has gone that one change deletes and another adds, also with edits on the way.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;

use super::disk::Disk;
use crate::change::Change;
use crate::entry::File;

/// How many files of another content are compared with one, and up to which size.
const MAX_COMPARED: usize = 50;
const MAX_BYTES: u64 = 1 << 20;

/// The path among `changes` at which the file is that `gone` deletes.
pub(super) fn arrival<'a>(
    gone: &Change,
    changes: &'a [Change],
    disk: &dyn Disk,
) -> Option<&'a Path> {
    let added = changes.iter().filter(|it| it.before.is_none() && !it.is_metadata);
    let added = added.filter_map(|it| Some((it.path.as_path(), it.new_file()?))).collect();
    same_file((&gone.path, gone.old_file()?), added, disk)
}

/// The path among `changes` that the file had which `added` adds.
pub(super) fn origin<'a>(
    added: &Change,
    changes: &'a [Change],
    disk: &dyn Disk,
) -> Option<&'a Path> {
    let gone = changes.iter().filter(|it| it.after.is_none() && !it.is_metadata);
    let gone = gone.filter_map(|it| Some((it.path.as_path(), it.old_file()?))).collect();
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
    let (one, other): (HashSet<&[u8]>, HashSet<&[u8]>) =
        (one.lines().collect(), other.lines().collect());
    2 * one.intersection(&other).count() > one.len().max(other.len())
}
