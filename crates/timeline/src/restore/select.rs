//! Which of a step's changes an undo takes back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Caveat, Problem, lack_of_copy};
use crate::change::{Blame, Change, Diff};
use crate::database;
use crate::entry::Entry;
use crate::git;
use crate::id::Id;
use crate::loss::LostHistory;
use crate::steps::Version;
use crate::steps::step::{Step, StepKind};
use crate::time::Time;
use crate::timeline::Timeline;

/// Of a repository's own files, these are settings. They are taken back like any other file.
const SETTINGS: &[&str] =
    &["config", "config.worktree", "description", "hooks", "info/exclude", "info/attributes"];

/// What is to be brought back.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The step's or the version's.
    pub id: Id,
    /// When that was.
    pub time: Time,
    /// The step has moved HEAD, which an undo leaves where it is.
    pub has_moved_head: bool,
    /// The time of the step, if all of it is meant.
    pub(crate) whole_step: Option<Time>,
    /// Each path is meant to hold what it did before its change.
    pub(crate) changes: Vec<Change>,
    pub(crate) histories: Vec<LostHistory>,
    /// The user has named this path, so it is restored even if it has been worked on since.
    pub(crate) forced: Option<PathBuf>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) caveats: Vec<Caveat>,
}

/// The changes that taking the step back reverses, unless a path is named. `is_named` says that
/// the user has given the step's id.
pub(crate) fn taken_back<'a>(step: &Step, diff: &'a Diff, is_named: bool) -> Vec<&'a Change> {
    let lost = step.lost_paths();
    // To bring back what was deleted or lost costs nobody any work.
    let is_harmless = |change: &Change| {
        let path = database::database_of(&change.path).unwrap_or(&change.path);
        change.after.is_none() || lost.contains(path) || change.is_metadata
    };
    let chosen = |least_sure: Blame| -> Vec<&Change> {
        diff.changes().iter().filter(|it| it.blame <= least_sure || is_harmless(it)).collect()
    };
    // A call whose end nobody saw shares its last changes with whoever came after it.
    if !step.has_ended && !is_named && step.kind == StepKind::Call {
        let sure = chosen(Blame::Swept);
        if sure.iter().any(|change| !change.is_metadata) || !step.histories.is_empty() {
            return sure;
        }
    }
    chosen(Blame::Sole)
}

/// Whether an undo of `only` concerns the path: it lies in there, or is a folder on the way or a journal.
fn concerns(only: &Path, path: &Path) -> bool {
    database::database_of(path).unwrap_or(path).starts_with(only) || only.starts_with(path)
}

/// The folders of repositories and of linked worktrees that have to be put back as they were.
fn revived_folders<'a>(diff: &'a Diff, histories: &'a [LostHistory]) -> BTreeSet<&'a Path> {
    let mut revived: BTreeSet<&Path> =
        histories.iter().filter(|it| it.is_harmed()).map(|it| it.common_dir.as_path()).collect();
    for change in diff.changes().iter().filter(|it| it.is_metadata && it.after.is_none()) {
        if change.path.ends_with("commondir") {
            revived.extend(change.path.parent());
        } else if !git::is_metadata(&change.path, false) && change.is_of_folder() {
            // Such as `.jj`, which comes back only if all of it went.
            revived.insert(&change.path);
        }
    }
    revived
}

/// Leaves a repository's own files alone unless it was harmed, so that no commit is ever dropped.
fn keep_needed_metadata(changes: &mut Vec<&Change>, diff: &Diff, histories: &[LostHistory]) {
    let revived = revived_folders(diff, histories);
    let is_setting = |path: &Path| {
        let git_dir = path.ancestors().find(|folder| folder.ends_with(".git"));
        git_dir
            .is_some_and(|git_dir| SETTINGS.iter().any(|name| path.starts_with(git_dir.join(name))))
    };
    // Git has cleared the commits away in the same step, so no pack of them could be made.
    let has_lost_commits = |path: &Path| {
        histories.iter().any(|it| {
            it.is_news() && it.packs.is_empty() && path.starts_with(it.common_dir.join("objects"))
        })
    };
    let is_of_lfs = |path: &Path| path.ancestors().any(|folder| folder.ends_with("lfs/objects"));
    changes.retain(|change| {
        let path = change.path.as_path();
        !change.is_metadata
            || (change.before.is_some()
                && (path.ancestors().any(|folder| revived.contains(folder))
                    || (is_setting(path) && change.blame <= Blame::Sole)
                    || ((has_lost_commits(path) || is_of_lfs(path)) && change.after.is_none())))
    });
}

/// The folders that the step has added with a repository in them, as by a clone. They stay whole.
fn added_repositories(diff: &Diff) -> Vec<&Path> {
    let is_added = |path: &Path| diff.get(path).is_some_and(|change| change.before.is_none());
    let dot_gits =
        diff.changes().iter().filter(|it| it.before.is_none() && it.path.ends_with(".git"));
    dot_gits.filter_map(|change| change.path.parent()).filter(|top| is_added(top)).collect()
}

impl Selection {
    /// All of a step that is surely its own, or with `only` all that it has done at and below that path.
    pub(crate) fn of(step: &Step, diff: &Diff, only: Option<&Path>, is_named: bool) -> Self {
        let mut selection = Self {
            id: step.id.clone(),
            time: step.time,
            forced: only.map(Path::to_owned),
            histories: step.histories.clone(),
            ..Self::default()
        };
        let mut changes: Vec<&Change>;
        if let Some(only) = only {
            // A worktree is none without its folder in `.git`.
            let is_worktree =
                diff.get(&only.join(".git")).is_some_and(|it| it.old_file().is_some());
            changes = diff
                .changes()
                .iter()
                .filter(|it| concerns(only, &it.path) || (is_worktree && it.is_metadata))
                .collect();
            selection
                .histories
                .retain(|it| it.common_dir.starts_with(only) || it.committed.is_some());
        } else {
            selection.whole_step = Some(step.time);
            changes = taken_back(step, diff, is_named);
            let taken: BTreeSet<&Path> =
                changes.iter().map(|change| change.path.as_path()).collect();
            let left = diff
                .changes()
                .iter()
                .filter(|it| !taken.contains(it.path.as_path()) && !it.is_of_folder());
            selection.caveats.extend(left.map(|change| Caveat::Unsure(change.path.clone())));
        }
        keep_needed_metadata(&mut changes, diff, &selection.histories);
        for top in added_repositories(diff)
            .into_iter()
            .filter(|top| only.is_none_or(|only| concerns(only, top)))
        {
            changes.retain(|change| !change.path.starts_with(top));
            selection.caveats.push(Caveat::Stays(top.to_owned()));
        }
        let moves_head = |change: &Change| {
            let reflogs = change.old_file().zip(change.new_file());
            change.is_metadata
                && change.path.ends_with("logs/HEAD")
                && reflogs.is_some_and(|(old, new)| new.stat.size > old.stat.size)
        };
        selection.has_moved_head = !step.histories.iter().any(LostHistory::is_harmed)
            && diff.changes().iter().any(moves_head);
        selection.changes = changes.into_iter().cloned().collect();
        selection.add_gaps(step, diff);
        selection
    }

    /// Adds what the step's checkpoint did not cover.
    fn add_gaps(&mut self, step: &Step, diff: &Diff) {
        let only = self.forced.clone();
        let is_wanted = |path: &Path| only.as_ref().is_none_or(|only| concerns(only, path));
        self.caveats.extend(
            step.unwatched.iter().filter(|it| is_wanted(it)).cloned().map(Caveat::Unwatched),
        );
        let unsure = step.unsure.iter().filter(|it| is_wanted(it));
        self.caveats.extend(unsure.cloned().map(Caveat::Unsure));
        // One saved file needs nothing else, and no gap concerns it.
        let is_one_file =
            only.as_ref().and_then(|only| diff.get(only)).is_some_and(|it| it.old_file().is_some());
        if is_one_file {
            self.histories.clear();
        } else if step.kind == StepKind::Outside && step.has_destroyed {
            self.caveats.push(Caveat::AfterLastCall);
        }
        for note in step
            .notes
            .iter()
            .filter(|it| it.path.as_ref().map_or(!is_one_file, |path| is_wanted(&path.0)))
        {
            if note.is_missing {
                self.problems.push(Problem::Noted(note.text.clone()));
            } else {
                self.caveats.push(Caveat::Noted(note.text.clone()));
            }
        }
    }

    /// These versions, each of another path at or below `only`.
    pub fn of_versions(versions: &[Version], only: &Path) -> Self {
        let wanted =
            |path: &PathBuf, entry: &Entry| Change::new(path.clone(), Some(entry.clone()), None);
        let mut changes = Vec::new();
        for version in versions {
            changes.push(wanted(&version.path, &version.entry));
            changes.extend(version.journals.iter().map(|(path, entry)| wanted(path, entry)));
        }
        let (id, time) = versions.first().map(|it| (it.id.clone(), it.time)).unwrap_or_default();
        Self { id, time, changes, forced: Some(only.to_owned()), ..Self::default() }
    }
}

/// What can be had back of one step.
#[derive(Default)]
pub struct Holdings {
    /// The files and repositories that it has changed or deleted, and of which there is a copy.
    pub files: Vec<PathBuf>,
    /// What has none.
    pub missing: Vec<Problem>,
}

impl Timeline {
    /// What can be had back of the step, whatever the disk holds now.
    pub fn holdings(&self, step: &Step) -> Holdings {
        let selection = Selection::of(step, &self.diff_of(step), None, true);
        let mut holdings = Holdings { missing: selection.problems, ..Holdings::default() };
        for history in &selection.histories {
            holdings.files.extend(history.is_harmed().then(|| history.common_dir.clone()));
            holdings.files.append(&mut history.committed_files());
        }
        for change in selection.changes.iter().filter(|change| !change.is_metadata) {
            match lack_of_copy(change, &|key| self.store.holds(key)) {
                Some(problem) => holdings.missing.push(problem),
                None if change.before.as_ref().is_none_or(Entry::is_folder) => {}
                None => holdings.files.push(change.path.clone()),
            }
        }
        holdings
    }

    /// Whether the step has added, changed or deleted something at or below `path`.
    pub fn has_changed(&self, step: &Step, path: &Path) -> bool {
        self.has_replaced(step, path) || !self.diff_of(step).within(path).is_empty()
    }

    /// What taking `step` back means. With `only`, just that file or folder is meant. `is_named` says
    /// that the user has given the step's id.
    pub fn select(&self, step: &Step, only: Option<&Path>, is_named: bool) -> Selection {
        let diff = self.diff_of(step);
        let mut selection = Selection::of(step, &diff, only, is_named);
        if only.is_none() && !step.histories.iter().any(LostHistory::is_harmed) {
            selection
                .caveats
                .extend(self.unstaged_by(step, &diff).into_iter().map(Caveat::Unstaged));
        }
        if !self.is_whole(step) {
            selection.problems.push(Problem::RecordGone);
        }
        selection
    }

    /// Whether the step has changed or deleted something at or below `path`.
    pub fn has_replaced(&self, step: &Step, path: &Path) -> bool {
        let is_committed =
            |history: &LostHistory| history.committed.as_ref().is_some_and(|it| it.concerns(path));
        let diff = self.diff_of(step);
        let journals = database::journals_of(path);
        let mut changes =
            diff.within(path).iter().chain(journals.iter().filter_map(|it| diff.get(it)));
        changes.any(|change| change.before.is_some()) || step.histories.iter().any(is_committed)
    }
}
