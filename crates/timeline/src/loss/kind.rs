//! Tells how content has gone from a file: by deletion, truncation, a revert or a rewrite.

use std::path::Path;

use harnesskit_effects::paths::names::{is_env_file, may_hold_secrets};

use super::{Evidence, LossKind, Side, blame, secret_values, similarity};
use crate::change::{Change, Diff};
use crate::entry::{Entry, Gap, Unwatched};
use crate::owner::is_generated;
use crate::steps::call::Call;
use crate::{database, git};

/// A larger file is data, and is judged by its size. To compare its lines would take seconds.
const MAX_COMPARED: u64 = 1 << 20;

/// A folder, a symlink or an empty file holds no work of its own, and an excluded file is not ours to mind.
pub(super) fn could_hold_work(change: &Change) -> bool {
    match &change.before {
        _ if change.is_metadata => false,
        Some(Entry::File(file)) => file.stat.size > 0 && file.gap() != Some(Gap::Excluded),
        Some(Entry::Unwatched(why)) => matches!(why, Unwatched::Crowded { .. }),
        _ => false,
    }
}

/// Whether a database's log has gone before its rows were moved into the database.
pub(super) fn drops_rows(change: &Change, diff: &Diff) -> bool {
    let database = database::database_of(&change.path).and_then(|path| diff.get(path));
    let Some((log, database)) = change.old_file().zip(database) else { return false };
    let Some((old, new)) = database.old_file().zip(database.new_file()) else { return false };
    change.after.is_none()
        && database::is_log_with_rows(&change.path, log.stat.size)
        && old.has_same_bytes(new)
        && old.stat.modified < log.stat.modified
}

/// Whether a folder such as `.jj` is gone from a worktree that is still there. Git's own has more checks.
pub(super) fn removes_other_repository(change: &Change, diff: &Diff) -> bool {
    change.is_metadata
        && change.after.is_none()
        && change.is_of_folder()
        && !change.path.ends_with(".git")
        && change.path.file_name().is_some_and(|name| git::is_metadata_folder(Path::new(name)))
        && change
            .path
            .parent()
            .is_some_and(|top| diff.get(top).is_none() && !git::is_metadata_folder(top))
}

/// `None` if all of the content is still at its path. [`LossKind::Cut`] only says that some lines are not.
pub(super) fn of(
    change: &Change,
    diff: &Diff,
    call: &Call,
    evidence: &dyn Evidence,
) -> Option<LossKind> {
    let Some(old) = change.old_file() else {
        return Some(if change.after.is_some() { LossKind::Thinned } else { LossKind::Deleted });
    };
    let Some(new) = change.new_file() else { return Some(LossKind::Deleted) };
    // A database may have changed in its log alone.
    if old.has_same_bytes(new)
        && !diff.get(&database::log_of(&change.path)).is_some_and(Change::is_real)
    {
        return None;
    }
    if new.stat.size == 0 {
        return Some(LossKind::Emptied);
    }
    match evidence.has_lost_rows(change) {
        Some(true) => return Some(LossKind::Wiped),
        _ if old.has_same_bytes(new) => return None,
        Some(false) => return evidence.is_reverted(change).then_some(LossKind::Reverted),
        None => {}
    }
    if old.stat.size > MAX_COMPARED {
        if 2 * new.stat.size < old.stat.size {
            return Some(LossKind::Replaced);
        }
        return evidence.is_reverted(change).then_some(LossKind::Reverted);
    }
    let contents = evidence
        .bytes(change, Side::Before)
        .and_then(|old| Some((old, evidence.bytes(change, Side::After)?)));
    let kind = match &contents {
        Some((old, new)) if new.starts_with(old) || !similarity::differ(old, new) => return None,
        Some((old, new)) => of_rewrite(change, call, old, new),
        None => has_shrunk(old.stat.size, new.stat.size).then_some(LossKind::Replaced),
    };
    if kind != Some(LossKind::Replaced) && evidence.is_reverted(change) {
        return Some(LossKind::Reverted);
    }
    kind
}

fn of_rewrite(change: &Change, call: &Call, old: &[u8], new: &[u8]) -> Option<LossKind> {
    if similarity::is_binary(old) {
        // The first bytes name a file's format.
        let is_other =
            has_shrunk(old.len() as u64, new.len() as u64) || old.get(..4) != new.get(..4);
        is_other.then_some(LossKind::Replaced)
    } else if (may_hold_secrets(&change.path) && secret_values::are_lacking(old, new))
        || (is_env_file(&change.path) && secret_values::has_lost_key(old, new))
    {
        Some(LossKind::Replaced)
    } else if is_generated(old) && is_generated(new) {
        None
    } else {
        blame::may_be_lost(change, call, old, new).then_some(LossKind::Cut)
    }
}

/// For contents that have no lines, or are too large to read: whether under a fifth is left.
fn has_shrunk(old: u64, new: u64) -> bool {
    5 * new < old
}
