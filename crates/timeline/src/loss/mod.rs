//! Decides whether a step has destroyed work, and who has to hear of it. That has no bearing on what
//! is saved.
//!
//! Each changed file goes through these stages, and any of them may find that nothing is lost:
//!
//! 1. `kind` tells how content has gone, such as by a deletion or a rewrite.
//! 2. `ownership` tells whose it was. `disposable` rules out build output and the like. For a file
//!    that is still there, `blame` finds the author of each missing line, and `lost_lines` says
//!    whether enough are gone.
//! 3. `copies` looks for the content under another name, in a commit or in a stash.
//!
//! `repository` does the same for branches, stashes and whole repositories.
//!
//! | A call destroys | Who is told |
//! |---|---|
//! | Scratch that it names, or a build's output | Nobody |
//! | Scratch by a sweep, or a great deal of it | The model |
//! | The user's work | Both |
//!
//! [`classify`] holds the logic for files, and asks [`Evidence`] for each fact, the cheapest first.
//! So a step that loses nothing starts no process, and the logic is tested without a disk.

mod blame;
mod context;
mod copies;
mod diff_facts;
mod disposable;
mod evidence;
mod kind;
mod lookup;
mod lost;
mod lost_lines;
mod ownership;
mod repository;
mod secret_values;
mod similarity;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub(crate) use context::CallContext;
pub(crate) use copies::is_moved;
pub(crate) use diff_facts::DiffFacts;
use evidence::{Evidence, PossibleLoss, Side};
pub(crate) use lost::CommittedFiles;
pub use lost::{Audience, LossKind, Lost, LostHistory, LostRef};
use lost_lines::WorkKind;
pub use repository::is_in_other_commits;
pub(crate) use repository::{lost_histories, pack_lost_commits, with_stash_log};
pub(crate) use similarity::Quotes;

use crate::change::Diff;
use crate::steps::call::Call;
use crate::steps::step::Step;

/// So many changes of one step are judged whatever the time.
const ALWAYS_JUDGED: usize = 20_000;
/// So many lines of scratch are worth a word to the model, even where it has named them.
const MANY_SCRATCH_LINES: usize = 200;

/// What a step has done to the work in files.
pub(crate) struct Losses {
    pub(crate) lost: Vec<Lost>,
    /// The files that now hold what would otherwise be lost of the user's work.
    pub(crate) heirs: Vec<PathBuf>,
}

/// `overlapping` are the steps of the other calls that may have made some of the changes of `call`.
pub(crate) fn classify(
    diff: &Diff,
    call: &Call,
    overlapping: &[Step],
    evidence: &dyn Evidence,
) -> Losses {
    let mut gone = Vec::new();
    for (at, change) in
        diff.changes().iter().filter(|change| kind::could_hold_work(change)).enumerate()
    {
        if at > ALWAYS_JUDGED && evidence.is_late() {
            break;
        }
        if (disposable::is_disposable_by_name(change, diff) && !kind::drops_rows(change, diff))
            || (call.exact_edits.contains(&change.path) && change.after.is_some())
            || (change.is_real() && evidence.was_committed(change))
        {
            continue;
        }
        if let Some(kind) = kind::of(change, diff, call, evidence)
            && let Some(loss) = ownership::possible_loss(change, kind, call, overlapping, evidence)
        {
            gone.push(loss);
        }
    }
    drop_little_scratch(&mut gone);
    let heirs = if gone.is_empty() { Vec::new() } else { evidence.drop_kept(&mut gone) };
    drop_little_scratch(&mut gone);

    let mut lost: Vec<Lost> = gone.iter().map(PossibleLoss::as_lost).collect();
    for change in
        diff.changes().iter().filter(|change| kind::removes_other_repository(change, diff))
    {
        lost.push(Lost::deleted(change.path.clone()));
    }
    Losses { lost, heirs }
}

/// Scratch that the call names is a loss only if there is much of it in all.
fn drop_little_scratch(gone: &mut Vec<PossibleLoss>) {
    let mut total = 0;
    for gone in gone.iter() {
        if let WorkKind::NamedScratch { lines } = gone.work {
            total += lines;
        }
    }
    if total < MANY_SCRATCH_LINES {
        gone.retain(|gone| !matches!(gone.work, WorkKind::NamedScratch { .. }));
    }
}
