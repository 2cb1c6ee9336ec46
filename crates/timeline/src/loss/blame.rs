//! Finds the unsaved lines that have gone from a file, and who had written each.

use std::collections::BTreeMap;

use bstr::BString;

use super::lost_lines::{AuthorLines, Hint, LostLines};
use super::similarity::{self, Words, lacking};
use super::{Evidence, LossKind, PossibleLoss, Side};
use crate::change::Change;
use crate::entry::File;
use crate::owner::{Author, Provenance};
use crate::steps::call::Call;

/// A program that takes fewer lines out of a file is at its job, as a linter's fix is.
const MIN_BY_PROGRAM: usize = 3;
/// How many earlier versions of one file are read.
const MAX_LAYERS: usize = 12;

/// How many unsaved lines one author had in a file, and those that are gone.
#[derive(Default)]
struct Tally<'a> {
    total: usize,
    gone: Vec<&'a [u8]>,
}

/// The items whose flag is set.
fn flagged<T: Copy>(items: &[T], flags: &[bool]) -> Vec<T> {
    items.iter().zip(flags).filter(|(_, flag)| **flag).map(|(item, _)| *item).collect()
}

/// The lines of `lines` that `other` lacks.
fn missing_from<'a>(other: &[&[u8]], lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    flagged(lines, &lacking(lines, other))
}

/// Whether it is worth finding out whose the lines are that `new` lacks.
pub(super) fn may_be_lost(change: &Change, call: &Call, old: &[u8], new: &[u8]) -> bool {
    let old = similarity::as_utf8(old);
    let new = similarity::as_utf8(new);
    let old = similarity::lines(&old);
    let new = similarity::lines(&new);
    let mut missing = missing_from(&new, &old);
    missing.retain(|line| !call.quotes.names(line));
    if missing.is_empty() {
        return false;
    }
    if call.names(&change.path) {
        return true;
    }
    let mut fresh = Words::of(&missing_from(&old, &new));
    missing.iter().filter(|line| !fresh.consume_edit_of(line)).count() >= MIN_BY_PROGRAM
}

/// Whether lines have gone, and the call names each of them.
pub(super) fn are_all_quoted(change: &Change, call: &Call, evidence: &dyn Evidence) -> bool {
    let Some((old, new)) = texts(change, evidence) else { return false };
    let missing = missing_from(&similarity::lines(&new), &similarity::lines(&old));
    !missing.is_empty() && missing.iter().all(|line| call.quotes.names(line))
}

/// How many lines an agent has written into a file that has gone whole.
pub(super) fn count_unsaved(
    change: &Change,
    provenance: &Provenance,
    evidence: &dyn Evidence,
) -> usize {
    let Some(old) = text(evidence.bytes(change, Side::Before)) else { return 0 };
    let own = provenance.layers.iter().rfind(|layer| layer.author == Author::Turn);
    let start = own.and_then(|layer| earlier_text(layer.before.as_ref(), evidence));
    missing_from(&similarity::lines(&start.unwrap_or_default()), &similarity::lines(&old)).len()
}

fn text(bytes: Option<Vec<u8>>) -> Option<Vec<u8>> {
    bytes
        .filter(|bytes| !similarity::is_binary(bytes))
        .map(|bytes| similarity::as_utf8(&bytes).into_owned())
}

fn texts(change: &Change, evidence: &dyn Evidence) -> Option<(Vec<u8>, Vec<u8>)> {
    Some((text(evidence.bytes(change, Side::Before))?, text(evidence.bytes(change, Side::After))?))
}

/// Empty where there was no file.
fn earlier_text(version: Option<&File>, evidence: &dyn Evidence) -> Option<Vec<u8>> {
    version.map_or(Some(Vec::new()), |version| text(evidence.bytes_of(version)))
}

/// The version that git has. Empty if there is none.
fn saved_text(change: &Change, provenance: &Provenance, evidence: &dyn Evidence) -> Vec<u8> {
    let stored =
        provenance.layer_on_saved().and_then(|layer| earlier_text(layer.before.as_ref(), evidence));
    stored.or_else(|| text(evidence.bytes_in_git(change))).unwrap_or_default()
}

/// For each line, the place of the layer that has brought it. `None` for one that is older than all.
fn layers_of(
    lines: &[&[u8]],
    provenance: &Provenance,
    evidence: &dyn Evidence,
) -> Vec<Option<usize>> {
    let mut places = vec![None; lines.len()];
    let mut open: Vec<usize> = (0..lines.len()).collect();
    for (place, layer) in provenance.layers.iter().enumerate().take(MAX_LAYERS) {
        let Some(before) = earlier_text(layer.before.as_ref(), evidence) else { break };
        let open_lines: Vec<&[u8]> = open.iter().map(|at| lines[*at]).collect();
        let is_new = lacking(&open_lines, &similarity::lines(&before));
        for at in flagged(&open, &is_new) {
            places[at] = Some(place);
        }
        open.retain(|at| places[*at].is_none());
    }
    places
}

impl LostLines {
    /// For a file that the call has written anew. `None` if it is no text.
    pub(super) fn of_rewrite(
        change: &Change,
        call: &Call,
        provenance: &Provenance,
        evidence: &dyn Evidence,
    ) -> Option<Self> {
        let (old, new) = texts(change, evidence)?;
        let saved = saved_text(change, provenance, evidence);
        let [old, new, saved] = [&old, &new, &saved].map(|text| similarity::lines(text));
        let is_missing = lacking(&old, &new);
        let is_unsaved = lacking(&old, &saved);
        // A line that is back as git has it is no edit of the line that it has displaced.
        let fresh = missing_from(&saved, &missing_from(&old, &new));
        let mut fresh_words = Words::of(&fresh);
        let mut edited = 0;

        // The lines of one edit by hand are judged together, and so are all of earlier turns.
        let mut tallies: BTreeMap<(Author, Option<usize>), Tally> = BTreeMap::new();
        for (at, place) in layers_of(&old, provenance, evidence).into_iter().enumerate() {
            if !is_unsaved[at] {
                continue;
            }
            let is_gone =
                is_missing[at] && !call.quotes.names(old[at]) && !similarity::is_request(old[at]);
            let author = place.map_or(Author::User, |place| provenance.layers[place].author);
            let users_edit = if author == Author::User { place } else { None };
            let Tally { total, gone } = tallies.entry((author, users_edit)).or_default();
            *total += 1;
            if is_gone && fresh_words.consume_edit_of(old[at]) {
                edited += 1;
            } else if is_gone {
                gone.push(old[at]);
            }
        }
        let gone = flagged(&old, &is_missing);
        let hint = if fresh.iter().any(|line| similarity::is_elision(line)) {
            Hint::Elision
        } else if call.is_file_tool && similarity::imports_from(&fresh, &gone) {
            Hint::Import
        } else {
            Hint::None
        };
        let by_author = tallies
            .iter()
            .map(|((author, _), Tally { total, gone })| AuthorLines::new(*author, *total, gone));
        Some(Self {
            by_author: by_author.collect(),
            fresh: fresh.len().saturating_sub(edited),
            hint,
            is_whole: false,
            are_most_of_file: 5 * gone.len() > 4 * old.len(),
        })
    }

    /// For a file that has gone whole. `None` if it has no lines to look for.
    fn of_whole(gone: &PossibleLoss, evidence: &dyn Evidence) -> Option<Self> {
        let old = text(evidence.bytes(gone.change, Side::Before))?;
        let saved = match gone.kind {
            LossKind::Reverted => {
                text(evidence.bytes(gone.change, Side::After)).unwrap_or_default()
            }
            _ => saved_text(gone.change, &evidence.provenance(gone.change), evidence),
        };
        let old = similarity::lines(&old);
        let mut unsaved = missing_from(&similarity::lines(&saved), &old);
        // Its unsaved change was in punctuation alone, so the file has to be found as a whole.
        if unsaved.is_empty() {
            unsaved = old;
        }
        if unsaved.is_empty() {
            return None;
        }
        Some(Self {
            by_author: vec![AuthorLines::new(Author::User, unsaved.len(), &unsaved)],
            fresh: 0,
            hint: Hint::None,
            is_whole: true,
            are_most_of_file: true,
        })
    }
}

impl PossibleLoss<'_> {
    /// Strikes off the missing lines that `other` has, and returns their number.
    pub(super) fn find_in(&mut self, other: &[&[u8]], evidence: &dyn Evidence) -> usize {
        if self.lines.is_none() {
            self.lines = LostLines::of_whole(self, evidence);
        }
        let mut found = 0;
        for lines in self.lines.iter_mut().flat_map(|lines| &mut lines.by_author) {
            let gone: Vec<&[u8]> = lines.gone.iter().map(|line| line.as_slice()).collect();
            let left: Vec<BString> =
                missing_from(other, &gone).into_iter().map(BString::from).collect();
            found += lines.gone.len() - left.len();
            lines.gone = left;
        }
        found
    }

    /// Whether so many of its lines have been found elsewhere that it is no loss.
    pub(super) fn is_found(&self) -> bool {
        self.lines.as_ref().is_some_and(|lines| !lines.is_loss())
    }
}
