//! Whose work has gone with one change, and whether the call meant it.

use super::lost_lines::LostLines;
use super::{Evidence, LossKind, PossibleLoss, WorkKind, blame, disposable};
use crate::change::{Blame, Change};
use crate::owner::{Aim, Author, Base, Provenance};
use crate::steps::call::Call;
use crate::steps::step::Step;

/// `None` if nobody has to hear of it.
pub(super) fn possible_loss<'a>(
    change: &'a Change,
    kind: LossKind,
    call: &Call,
    overlapping: &[Step],
    evidence: &dyn Evidence,
) -> Option<PossibleLoss<'a>> {
    let provenance = evidence.provenance(change);
    let owner = provenance.owner()?;
    let suspects = if change.blame >= Blame::Likely { overlapping } else { &[] };
    if owner == Author::Build
        || (!provenance.is_heir && disposable::is_disposable(change, kind, owner, call, evidence))
        || suspects.iter().chain([&call.step]).any(|step| is_run_again(step, &provenance))
    {
        return None;
    }
    // Whatever runs a statement on a database has been told which.
    let is_meant =
        is_meant(change, call, &provenance) || (kind == LossKind::Wiped && !call.is_sweep);
    let aim = if is_meant { Aim::Deliberate } else { Aim::Sweep };
    if kind == LossKind::Cut
        || (kind == LossKind::Reverted && is_edited_back(change, call, owner, evidence))
    {
        let mut lines = LostLines::of_rewrite(change, call, &provenance, evidence)?;
        let work = lines.keep_what_counts(aim)?;
        let kind =
            if kind == LossKind::Cut && lines.are_most_of_file { LossKind::Replaced } else { kind };
        return Some(PossibleLoss { change, kind, work, lines: Some(lines) });
    }
    let work = if owner.is_users(aim) {
        WorkKind::UsersWork
    } else if owner != Author::Turn {
        // Programs clear away what programs have written.
        if is_meant || !call.is_sweep {
            return None;
        }
        WorkKind::SweptScratch
    } else if is_meant {
        WorkKind::NamedScratch { lines: blame::count_unsaved(change, &provenance, evidence) }
    } else {
        WorkKind::SweptScratch
    };
    Some(PossibleLoss { change, kind, work, lines: None })
}

/// Whether the call knows what it destroys.
fn is_meant(change: &Change, call: &Call, provenance: &Provenance) -> bool {
    // Another agent of the session may not know what it writes over.
    let is_anothers = |step: &Step| step.turn == call.step.turn && !step.has_same_agent(&call.step);
    if change.after.is_some() && provenance.last_step.as_deref().is_some_and(is_anothers) {
        return false;
    }
    call.picks(&change.path)
        || (provenance.owner() == Some(Author::Scaffold) && call.step.generates())
}

/// Whether the call has edited a file until it is what git has, as opposed to discarding its changes.
fn is_edited_back(change: &Change, call: &Call, owner: Author, evidence: &dyn Evidence) -> bool {
    let is_rewritten = owner < Author::User && call.is_file_tool;
    is_rewritten || blame::are_all_quoted(change, call, evidence)
}

/// Whether the command that made the file has written it anew, or cleared it away.
fn is_run_again(step: &Step, provenance: &Provenance) -> bool {
    provenance.base == Base::Nothing
        && provenance.owner().is_some_and(Author::is_program)
        && provenance.last_step.as_ref().is_some_and(|last| last.command == step.command)
}
