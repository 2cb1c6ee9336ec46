//! What has become of a file's content.

use std::path::{Path, PathBuf};

use harnesskit_guard::may_hold_secrets;

use super::{Evidence, Fate, Side, similarity};
use crate::change::{Change, Diff};
use crate::entry::{Entry, File, Gap, Unwatched};
use crate::{database, git};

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
    let is_behind = |(old, new): (&File, &File)| {
        old.has_same_bytes(new) && old.stat.modified < log.stat.modified
    };
    change.after.is_none()
        && database::is_log_with_rows(&change.path, log.stat.size)
        && database.old_file().zip(database.new_file()).is_some_and(is_behind)
}

/// Whether a folder such as `.jj` is gone from a worktree that is still there. Git's own has more checks.
pub(super) fn removes_other_repository(change: &Change, diff: &Diff) -> bool {
    change.is_metadata
        && change.after.is_none()
        && change.is_of_folder()
        && !change.path.ends_with(".git")
        && git::is_metadata(Path::new(change.path.file_name().unwrap_or_default()), true)
        && change
            .path
            .parent()
            .is_some_and(|top| diff.get(top).is_none() && !git::is_metadata(top, true))
}

/// `None` if the content is still at its path, edited or not.
pub(super) fn of(change: &Change, diff: &Diff, evidence: &dyn Evidence) -> Option<Fate> {
    let Some(old) = change.old_file() else {
        return Some(if change.after.is_some() { Fate::Thinned } else { Fate::Deleted });
    };
    let Some(new) = change.new_file() else { return Some(Fate::Deleted) };
    if old.has_same_bytes(new) {
        return None;
    }
    if new.stat.size == 0 {
        return Some(Fate::Emptied);
    }
    let contents = evidence
        .bytes(change, Side::Before)
        .and_then(|old| Some((old, evidence.bytes(change, Side::After)?)));
    let is_replaced = match &contents {
        Some((old, new)) if new.starts_with(old) || !similarity::differ(old, new) => return None,
        Some((old, new)) => {
            similarity::is_replaced(old, new)
                || (may_hold_secrets(&change.path) && similarity::lacks_values(old, new))
        }
        None => similarity::has_shrunk(old.stat.size, new.stat.size),
    };
    if is_replaced {
        Some(Fate::Replaced)
    } else if is_wiped(change, diff, evidence) {
        Some(Fate::Wiped)
    } else if evidence.is_reverted(change) {
        Some(Fate::Reverted)
    } else {
        None
    }
}

fn is_wiped(change: &Change, diff: &Diff, evidence: &dyn Evidence) -> bool {
    // What was deleted in a journal reaches the file only later, and was not this step's doing.
    let had_journal = |journal: &PathBuf| {
        diff.get(journal).and_then(Change::old_file).is_some_and(|file| file.stat.size > 0)
    };
    if !database::is_database(&change.path)
        || database::journals_of(&change.path).iter().any(had_journal)
    {
        return false;
    }
    let starts = evidence.start(change, Side::Before).zip(evidence.start(change, Side::After));
    starts.is_some_and(|(old, new)| database::is_wiped(&old, &new))
}
