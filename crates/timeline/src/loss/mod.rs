//! Decides whether a step has destroyed work. That has no bearing on what is saved.
//!
//! Work is *lost* when unsaved content is gone (deleted, emptied, reverted or mostly replaced) and
//! is not under another name, in a commit or in a stash. A notice about anything else would cry wolf.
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
mod lost;
mod moved;
mod ordinary;
mod scene;
mod similarity;
mod surroundings;
#[cfg(test)]
mod tests;

pub(crate) use commits::{lost_histories, pack_lost_commits};
use evidence::{Evidence, Gone, Side};
pub(crate) use lost::CommittedFiles;
pub use lost::{Fate, Lost, LostHistory, LostRef};
pub(crate) use moved::is_moved;
pub(crate) use scene::Scene;
pub(crate) use surroundings::Surroundings;

use crate::change::Diff;
use crate::steps::call::Call;
use crate::steps::step::Step;

/// So many changes of one step are judged whatever the time.
const ALWAYS_JUDGED: usize = 20_000;

/// The files whose work `call` has destroyed. `overlapping` are the steps of the other calls that may
/// have made some of its changes.
pub(crate) fn classify(
    diff: &Diff,
    call: &Call,
    overlapping: &[Step],
    evidence: &dyn Evidence,
) -> Vec<Lost> {
    let mut gone = Vec::new();
    for (at, change) in
        diff.changes().iter().filter(|change| fate::could_hold_work(change)).enumerate()
    {
        if at > ALWAYS_JUDGED && evidence.is_late() {
            break;
        }
        if (ordinary::is_no_work_by_name(&change.path) && !fate::drops_rows(change, diff))
            || (call.is_exact_edit && change.after.is_some())
            || evidence.was_committed(change)
        {
            continue;
        }
        if let Some(fate) = fate::of(change, diff, evidence)
            && !ordinary::is_ordinary(Gone { change, fate }, call, overlapping, evidence)
        {
            gone.push(Gone { change, fate });
        }
    }
    if !gone.is_empty() {
        evidence.drop_kept(&mut gone);
    }
    let repositories =
        diff.changes().iter().filter(|change| fate::removes_other_repository(change, diff));
    gone.extend(repositories.map(|change| Gone { change, fate: Fate::Deleted }));
    gone.iter().map(|gone| Lost { path: gone.change.path.clone(), fate: gone.fate }).collect()
}
