//! Finds the work that has left its path, and still exists somewhere else.
//!
//! `renames` looks for whole files, `moved_lines` for lines that are in another file now, and
//! `in_git` in commits and stashes.

mod in_git;
mod moved_lines;
mod renames;

use std::path::PathBuf;

pub(crate) use renames::is_moved;

use super::{CallContext, PossibleLoss};

/// Takes out of `gone` what has a copy. Returns the files that now hold the user's work.
pub(super) fn drop_kept(gone: &mut Vec<PossibleLoss>, context: &CallContext) -> Vec<PathBuf> {
    let heirs = renames::drop_moved(gone, context);
    in_git::drop_those_in_git(gone, context);
    heirs
}
