//! Finds lines that have moved to another file, or were split over several.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::change::Change;
use crate::git::command::MAX_READ;
use crate::loss::diff_facts::on_disk;
use crate::loss::{CallContext, Evidence, PossibleLoss, WorkKind, similarity};

/// How many files that went are looked for, and in how many others.
pub(super) const MAX_COMPARED: usize = 50;
const MAX_SEARCHED: usize = 100;
/// A file that holds fewer of the lines may do so by chance.
const MIN_INHERITED: usize = 2;

/// The files that the step has written, and then those that the session has before it.
fn recent_work(gone: &[PossibleLoss], context: &CallContext) -> Vec<PathBuf> {
    let mut seen: BTreeSet<PathBuf> = gone.iter().map(|gone| gone.change.path.clone()).collect();
    let mut files = Vec::new();
    // Says whether there is room for more.
    let mut add = |change: &Change| {
        if !change.is_metadata && change.new_file().is_some() && seen.insert(change.path.clone()) {
            files.push(change.path.clone());
        }
        files.len() < MAX_SEARCHED
    };
    // Among many new files, the likeliest have the name of one that went.
    let mut own: Vec<&Change> = context.facts.diff.changes().iter().collect();
    let stems: BTreeSet<_> = gone.iter().map(|gone| gone.change.path.file_stem()).collect();
    own.sort_by_key(|change| !stems.contains(&change.path.file_stem()));
    if own.into_iter().all(&mut add) {
        for step in context.owners.recent_steps().iter().filter(|step| step.has_work) {
            let diff = context.timeline.diff_of(step);
            if !diff.changes().iter().take(MAX_COMPARED).all(&mut add) {
                break;
            }
        }
    }
    files
}

/// Keeps those of `gone` whose lines are not in the session's recent work. Returns the files that
/// have got the user's.
pub(super) fn drop_found(gone: &mut Vec<PossibleLoss>, context: &CallContext) -> Vec<PathBuf> {
    let mut holders: Vec<Vec<PathBuf>> = vec![Vec::new(); gone.len()];
    let mut room = 2 * MAX_READ as usize;
    for path in recent_work(gone, context) {
        let Some(text) = on_disk(&path).filter(|text| !similarity::is_binary(text)) else {
            continue;
        };
        let cost = text.len() * gone.len();
        if cost > room || context.is_late() {
            continue;
        }
        room -= cost;
        let text = similarity::as_utf8(&text);
        let lines = similarity::lines(&text);
        for (gone, holders) in
            gone.iter_mut().zip(&mut holders).filter(|(gone, _)| !gone.is_found())
        {
            if gone.find_in(&lines, context) >= MIN_INHERITED || gone.is_found() {
                holders.push(path.clone());
            }
        }
    }
    let mut heirs = Vec::new();
    for (gone, mut holders) in gone.iter().zip(holders) {
        if gone.is_found() && gone.work == WorkKind::UsersWork {
            heirs.append(&mut holders);
        }
    }
    gone.retain(|gone| !gone.is_found());
    heirs
}
