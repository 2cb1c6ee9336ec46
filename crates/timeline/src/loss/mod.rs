//! Decides whether a step has destroyed work, and who has to hear of it. That has no bearing on what is saved.
//!
//! For each file, `fate` says how content has gone, and `weigh` whose it was, with `lines` and
//! `shares` where the file is still there. What lives on under another name, in a commit or in a stash is no loss.
//!
//! | A call destroys | Who is told |
//! |---|---|
//! | Scratch that it names, or a build's output | Nobody |
//! | Scratch by a sweep, or a great deal of it | The model |
//! | The user's work | Both |
//!
//! [`classify`] holds the logic for files, and asks [`Evidence`] for each fact, the cheapest first.
//! So a step that loses nothing starts no process, and the logic is tested without a disk.

mod answers;
mod commits;
mod damage;
mod dropped;
mod edited_copy;
mod elsewhere;
mod evidence;
mod fate;
mod in_git;
mod lines;
mod lost;
mod moved;
mod ordinary;
mod scene;
mod secret_values;
mod shares;
mod similarity;
mod surroundings;
#[cfg(test)]
mod tests;
mod weigh;

use std::path::PathBuf;

pub(crate) use commits::{lost_histories, pack_lost_commits};
pub use elsewhere::is_in_other_commits;
pub(crate) use elsewhere::with_stash_log;
use evidence::{Evidence, Gone, Side};
pub(crate) use lost::CommittedFiles;
pub use lost::{Audience, Fate, Lost, LostHistory, LostRef};
pub(crate) use moved::is_moved;
pub(crate) use scene::Scene;
use shares::Stake;
pub(crate) use similarity::Quotes;
pub(crate) use surroundings::Surroundings;

use crate::change::Diff;
use crate::steps::call::Call;
use crate::steps::step::Step;

/// So many changes of one step are judged whatever the time.
const ALWAYS_JUDGED: usize = 20_000;
/// So many lines of scratch are worth a word to the model, even where it has named them.
const A_GREAT_DEAL: usize = 200;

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
        diff.changes().iter().filter(|change| fate::could_hold_work(change)).enumerate()
    {
        if at > ALWAYS_JUDGED && evidence.is_late() {
            break;
        }
        if (ordinary::is_no_work_by_name(change, diff) && !fate::drops_rows(change, diff))
            || (call.exact_edits.contains(&change.path) && change.after.is_some())
            || (change.is_real() && evidence.was_committed(change))
        {
            continue;
        }
        if let Some(fate) = fate::of(change, diff, call, evidence) {
            gone.extend(weigh::loss(change, fate, call, overlapping, evidence));
        }
    }
    drop_little_scratch(&mut gone);
    let heirs = if gone.is_empty() { Vec::new() } else { evidence.drop_kept(&mut gone) };
    drop_little_scratch(&mut gone);

    let mut lost: Vec<Lost> = gone.iter().map(Gone::as_lost).collect();
    for change in diff.changes().iter().filter(|it| fate::removes_other_repository(it, diff)) {
        lost.push(Lost::deleted(change.path.clone()));
    }
    Losses { lost, heirs }
}

fn drop_little_scratch(gone: &mut Vec<Gone>) {
    let mut total = 0;
    for gone in gone.iter() {
        if let Stake::NamedScratch { lines } = gone.stake {
            total += lines;
        }
    }
    if total < A_GREAT_DEAL {
        gone.retain(|gone| !matches!(gone.stake, Stake::NamedScratch { .. }));
    }
}
