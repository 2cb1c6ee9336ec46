//! Compares two versions of a text, line by line.

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, DiffOp, DiffTag};

/// After this, the rest of a diff is still right, but no longer the shortest.
const DIFF_DEADLINE: Duration = Duration::from_secs(1);
/// How many unchanged lines stand around a hunk.
const CONTEXT: usize = 3;
/// How many bytes are compared at once, in the search for a common start and end.
const BLOCK: usize = 128;

/// How many lines a change has added and removed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LineCount {
    /// Those that only the new text has.
    pub added: usize,
    /// Those that only the old text has.
    pub removed: usize,
}

/// As git counts them: a lone carriage return ends no line.
fn lines(text: &[u8]) -> Vec<&[u8]> {
    text.lines_with_terminator().collect()
}

fn compare(old: &[&[u8]], new: &[&[u8]]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(
        Algorithm::Myers,
        old,
        new,
        Some(Instant::now() + DIFF_DEADLINE),
    )
}

/// Both texts without most of the lines that they share at the start and at the end. A listing
/// compares thousands, and a block of bytes is far quicker to compare than its lines.
fn differing_parts<'a>(old: &'a [u8], new: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    let same = old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)).take_while(|(a, b)| a == b);
    let start = old[..same.count() * BLOCK].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let old = &old[start..];
    let new = &new[start..];
    let same = old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK)).take_while(|(a, b)| a == b);
    let shared = &old[old.len() - same.count() * BLOCK..];
    let end = shared.find_byte(b'\n').map_or(0, |at| shared.len() - at - 1);
    (&old[..old.len() - end], &new[..new.len() - end])
}

pub(super) fn count(old: &[u8], new: &[u8]) -> LineCount {
    let (old, new) = differing_parts(old, new);
    let mut count = LineCount::default();
    for op in compare(&lines(old), &lines(new)).iter().filter(|op| op.tag() != DiffTag::Equal) {
        count.removed += op.old_range().len();
        count.added += op.new_range().len();
    }
    count
}

/// The hunks of a unified diff.
pub(super) fn hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    let old = lines(old);
    let new = lines(new);
    let mut text = Vec::new();
    // The lines before the hunk, and how many more of them the new text has.
    let mut old_start = 0;
    let mut shift = 0;
    for group in similar::group_diff_ops(compare(&old, &new), CONTEXT) {
        let old_length: usize = group.iter().map(|op| op.old_range().len()).sum();
        let new_length: usize = group.iter().map(|op| op.new_range().len()).sum();
        if let Some(first) = group.iter().map(DiffOp::old_range).find(|range| !range.is_empty()) {
            old_start = first.start;
        }
        let new_start = old_start.saturating_add_signed(shift);
        shift += new_length.cast_signed() - old_length.cast_signed();
        let from = range(old_start, old_length);
        let to = range(new_start, new_length);
        text.extend(format!("@@ -{from} +{to} @@\n").bytes());
        for op in group {
            if op.tag() == DiffTag::Equal {
                add_lines(&mut text, b' ', &old[op.old_range()]);
            } else {
                // The empty side of an insertion or a deletion may lie past its text's end.
                add_lines(&mut text, b'-', old.get(op.old_range()).unwrap_or_default());
                add_lines(&mut text, b'+', new.get(op.new_range()).unwrap_or_default());
            }
        }
    }
    text
}

/// An empty range has the number of the line before it.
fn range(start: usize, length: usize) -> String {
    format!("{},{length}", start + usize::from(length > 0))
}

fn add_lines(text: &mut Vec<u8>, mark: u8, lines: &[&[u8]]) {
    for line in lines {
        text.push(mark);
        text.extend(*line);
        if !line.ends_with(b"\n") {
            text.extend(b"\n\\ No newline at end of file\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_anywhere_in_a_long_text_is_counted_by_its_lines() {
        let line = |n: usize| format!("line {n}\n");
        let old: String = (0..200).map(line).collect();
        for at in 0..200 {
            for (with, added) in [("", 0), ("other\n", 1), ("one\ntwo\n", 2)] {
                let new = old.replacen(&line(at), with, 1);
                assert!(
                    count(old.as_bytes(), new.as_bytes()) == LineCount { added, removed: 1 },
                    "{at}"
                );
            }
        }
    }
}
