//! Which changes of one or several steps an undo takes back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Caveat, Problem, Staying};
use crate::change::{Blame, Change, Diff, joined};
use crate::entry::Entry;
use crate::loss::LostHistory;
use crate::steps::Version;
use crate::steps::step::{Step, StepKind};
use crate::time::Time;
use crate::timeline::Timeline;
use crate::{database, git};

/// Of a repository's own files, these are settings. They are taken back like any other file.
const SETTINGS: &[&str] =
    &["config", "config.worktree", "description", "hooks", "info/exclude", "info/attributes"];

/// How the user has chosen the steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// It is one step, which was picked for them.
    Latest,
    /// It is one step, by its id.
    Step,
    /// It is a turn, or all since some point.
    Range,
}

/// What is to be brought back.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// HEAD has moved since the steps began, and an undo leaves it where it is.
    pub has_moved_head: bool,
    /// The latest first. Empty for versions.
    pub steps: Vec<Step>,
    /// When the earliest began.
    pub(crate) time: Time,
    /// To reverse these gives each path what it is meant to hold. One path's are in order.
    pub(crate) changes: Vec<Change>,
    pub(crate) histories: Vec<LostHistory>,
    /// The user has named this path, so it is restored even if it has been worked on since.
    pub(crate) forced: Option<PathBuf>,
    /// It is a loss, so all of it that can come back does, even if something conflicts.
    pub(crate) is_rescue: bool,
    pub(crate) problems: Vec<Problem>,
    pub(crate) caveats: Vec<Caveat>,
}

/// Those of the steps' changes that an undo reverses, unless a path is named.
pub(crate) fn taken_back<'a>(
    steps: &[Step],
    changes: &'a [Change],
    choice: Choice,
) -> Vec<&'a Change> {
    let lost: BTreeSet<&Path> = steps.iter().flat_map(Step::lost_paths).collect();
    let chosen = |least_sure: Blame| -> Vec<&Change> {
        changes
            .iter()
            .filter(|change| change.blame <= least_sure || is_harmless(change, &lost, choice))
            .collect()
    };
    // A call whose end nobody saw shares its last changes with whoever came after it.
    if let [step] = steps
        && !step.has_ended
        && choice == Choice::Latest
        && step.kind == StepKind::Call
    {
        let sure = chosen(Blame::Swept);
        if sure.iter().any(|change| !change.is_metadata) || !step.histories.is_empty() {
            return sure;
        }
    }
    chosen(Blame::Sole)
}

/// Whether it costs nobody any work to reverse the change, whoever has made it.
fn is_harmless(change: &Change, lost: &BTreeSet<&Path>, choice: Choice) -> bool {
    (change.after.is_none() && choice != Choice::Range)
        || lost.contains(database::main_file(&change.path))
        || change.is_metadata
}

/// Whether the step has destroyed something that its user is now after.
fn is_rescue(step: &Step) -> bool {
    step.is_loss
        || !step.lost.is_empty()
        || !step.histories.is_empty()
        || step.kind == StepKind::Bisect
        || (step.has_destroyed && (step.kind == StepKind::Outside || !step.has_ended))
}

/// Whether an undo of `only` concerns the path: it lies in there, or is a folder on the way or a journal.
fn concerns(only: &Path, path: &Path) -> bool {
    database::main_file(path).starts_with(only) || only.starts_with(path)
}

/// Whether a file that the history holds only by its commit may lie at or below `path`.
fn has_committed_file_in(history: &LostHistory, path: &Path) -> bool {
    history.committed.as_ref().is_some_and(|files| files.concerns(path))
}

/// The folders of repositories and of linked worktrees that have to be put back as they were.
fn revived_folders<'a>(diff: &'a Diff, histories: &'a [LostHistory]) -> BTreeSet<&'a Path> {
    let mut revived: BTreeSet<&Path> = histories
        .iter()
        .filter(|history| history.is_harmed())
        .map(|history| history.common_dir.as_path())
        .collect();
    for change in
        diff.changes().iter().filter(|change| change.is_metadata && change.after.is_none())
    {
        if change.path.ends_with("commondir") {
            revived.extend(change.path.parent());
        } else if !git::is_metadata_file(&change.path) && change.is_of_folder() {
            // Such as `.jj`, which comes back only if all of it went.
            revived.insert(&change.path);
        }
    }
    revived
}

/// Leaves a repository's own files alone unless it was harmed, so that no commit is ever dropped.
fn keep_needed_metadata(changes: &mut Vec<&Change>, diff: &Diff, histories: &[LostHistory]) {
    let revived = revived_folders(diff, histories);
    changes.retain(|change| {
        if !change.is_metadata {
            return true;
        }
        let path = change.path.as_path();
        change.before.is_some()
            && (path.ancestors().any(|folder| revived.contains(folder))
                || (is_setting(path) && change.blame <= Blame::Sole)
                || (change.after.is_none() && is_needed_object(path, histories)))
    });
}

fn is_setting(path: &Path) -> bool {
    let git_dir = path.ancestors().find(|folder| folder.ends_with(".git"));
    git_dir.is_some_and(|git_dir| SETTINGS.iter().any(|name| path.starts_with(git_dir.join(name))))
}

/// Whether it is a file of Git LFS, or an object that may belong to lost commits.
fn is_needed_object(path: &Path, histories: &[LostHistory]) -> bool {
    // Where git has pruned the commits in the same step, no pack of them could be made.
    let mut unpacked =
        histories.iter().filter(|history| history.is_news() && history.packs.is_empty());
    unpacked.any(|history| path.starts_with(history.common_dir.join("objects")))
        || path.ancestors().any(|folder| folder.ends_with("lfs/objects"))
}

/// The folders that the step has added with a repository in them, as by a clone. They stay whole.
fn added_repositories(diff: &Diff) -> Vec<&Path> {
    let is_added = |path: &Path| diff.get(path).is_some_and(|change| change.before.is_none());
    let dot_gits = diff
        .changes()
        .iter()
        .filter(|change| change.before.is_none() && change.path.ends_with(".git"));
    dot_gits.filter_map(|change| change.path.parent()).filter(|top| is_added(top)).collect()
}

impl Selection {
    /// All of the steps that is surely their own, or with `only` all that they have done at and
    /// below that path. `diffs` has each step's, and `files` all of their changes to files, in order.
    pub(crate) fn of(
        steps: &[Step],
        diffs: &[Diff],
        files: Vec<Change>,
        only: Option<&Path>,
        choice: Choice,
    ) -> Self {
        let mut selection = Self {
            time: steps.iter().map(|step| step.time).min().unwrap_or_default(),
            steps: steps.to_vec(),
            forced: only.map(Path::to_owned),
            is_rescue: choice != Choice::Range && steps.iter().any(is_rescue),
            ..Self::default()
        };
        selection.add_files(&joined(files), choice);
        let mut metadata = Vec::new();
        for (step, diff) in steps.iter().zip(diffs).rev() {
            metadata.append(&mut selection.add_repositories(step, diff, choice));
            selection.add_gaps(step, diff);
        }
        selection.changes.append(&mut joined(metadata));
        for top in diffs.iter().flat_map(added_repositories) {
            let is_there =
                selection.changes.iter().any(|change| change.path == top && change.after.is_some());
            if is_there {
                selection.leave_out(top);
                selection.caveats.push(Caveat::Stays(top.to_owned(), Staying::Repository));
            }
        }
        selection
    }

    fn add_files(&mut self, files: &[Change], choice: Choice) {
        if let Some(only) = &self.forced {
            self.changes =
                files.iter().filter(|change| concerns(only, &change.path)).cloned().collect();
            return;
        }
        let mut taken = taken_back(&self.steps, files, choice).into_iter().peekable();
        for change in files {
            if taken.next_if(|next| std::ptr::eq(*next, change)).is_some() {
                self.changes.push(change.clone());
            } else if !change.is_of_folder() && change.is_real() {
                self.caveats.push(Caveat::Unsure(change.path.clone()));
            }
        }
    }

    /// Adds the repositories that one step has harmed, and returns the changes to their own files
    /// that have to be reversed. That is decided step by step, so that no other step's commit is dropped.
    fn add_repositories(&mut self, step: &Step, diff: &Diff, choice: Choice) -> Vec<Change> {
        let mut histories = step.histories.clone();
        let mut changes: Vec<&Change> =
            diff.changes().iter().filter(|change| change.is_metadata).collect();
        if let Some(only) = &self.forced {
            // A worktree is none without its folder in `.git`.
            let is_worktree =
                diff.get(&only.join(".git")).is_some_and(|change| change.old_file().is_some());
            changes.retain(|change| is_worktree || concerns(only, &change.path));
            histories.retain(|history| {
                history.common_dir.starts_with(only) || history.committed.is_some()
            });
        }
        if choice == Choice::Range {
            // Nobody is after a branch that was merged. What a stash has brought goes with the files.
            for history in
                histories.iter_mut().filter(|history| !history.is_news() && !history.is_harmed())
            {
                history.refs.retain(|lost| lost.is_stash);
            }
            histories.retain(|history| !history.refs.is_empty() || history.is_harmed());
        }
        keep_needed_metadata(&mut changes, diff, &histories);
        self.histories.append(&mut histories);
        changes.into_iter().cloned().collect()
    }

    /// Whether it is about something at or below `path`.
    pub fn reaches(&self, path: &Path) -> bool {
        let has_change = self.changes.iter().any(|change| {
            change.path.starts_with(path) || database::database_of(&change.path) == Some(path)
        });
        has_change
            || self.histories.iter().any(|history| {
                history.common_dir.starts_with(path) || has_committed_file_in(history, path)
            })
    }

    /// Takes out all that lies at or below `path`.
    pub fn leave_out(&mut self, path: &Path) {
        let is_inside = |other: &Path| database::main_file(other).starts_with(path);
        self.changes.retain(|change| !is_inside(&change.path));
        self.histories.retain(|history| !is_inside(&history.common_dir));
    }

    /// Adds what the step's checkpoint did not cover.
    fn add_gaps(&mut self, step: &Step, diff: &Diff) {
        let only = self.forced.clone();
        let is_wanted = |path: &Path| only.as_ref().is_none_or(|only| concerns(only, path));
        self.caveats.extend(
            step.unwatched.iter().filter(|path| is_wanted(path)).cloned().map(Caveat::Unwatched),
        );
        let unsure = step.unsure.iter().filter(|path| is_wanted(path));
        self.caveats.extend(unsure.cloned().map(Caveat::Unsure));
        // One saved file needs nothing else, and no gap concerns it.
        let is_one_file = only
            .as_ref()
            .and_then(|only| diff.get(only))
            .is_some_and(|change| change.old_file().is_some());
        if is_one_file {
            self.histories.clear();
        } else if step.kind == StepKind::Outside && step.has_destroyed {
            self.caveats.push(Caveat::AfterLastCall);
        }
        for note in &step.notes {
            let is_relevant = match &note.path {
                Some(path) => is_wanted(&path.0),
                None => !is_one_file,
            };
            if !is_relevant {
                continue;
            }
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
        let time = versions.first().map(|version| version.time).unwrap_or_default();
        Self { time, changes, forced: Some(only.to_owned()), ..Self::default() }
    }
}

/// What can be had back of one step.
#[derive(Default)]
pub struct Recoverable {
    /// The files and repositories that it has changed or deleted, and of which there is a copy.
    pub files: Vec<PathBuf>,
    /// What has none.
    pub missing: Vec<Problem>,
}

impl Timeline {
    /// What can be had back of the step, whatever the disk holds now.
    pub fn recoverable(&self, step: &Step) -> Recoverable {
        let steps = std::slice::from_ref(step);
        let diff = self.diff_of(step);
        let files = diff.changes().iter().filter(|change| !change.is_metadata).cloned().collect();
        let selection = Selection::of(steps, &[diff], files, None, Choice::Step);
        let mut recoverable = Recoverable { missing: selection.problems, ..Recoverable::default() };
        for history in &selection.histories {
            if history.is_harmed() {
                recoverable.files.push(history.common_dir.clone());
            }
            recoverable.files.append(&mut history.committed_files());
        }
        for change in selection.changes.iter().filter(|change| !change.is_metadata) {
            match self.lack_of_copy(change) {
                Some(problem) => recoverable.missing.push(problem),
                None if change.before.as_ref().is_none_or(Entry::is_folder) => {}
                None => recoverable.files.push(change.path.clone()),
            }
        }
        recoverable
    }

    /// Whether the step has added, changed or deleted something at or below `path`.
    pub fn has_changed(&self, step: &Step, path: &Path) -> bool {
        self.has_replaced(step, path) || !self.diff_of(step).within(path).is_empty()
    }

    /// What taking the steps back means, the latest first. With `only`, just that file or folder is meant.
    pub fn select(&self, steps: &[Step], only: Option<&Path>, choice: Choice) -> Selection {
        let diffs: Vec<Diff> = steps.iter().map(|step| self.diff_of(step)).collect();
        let (files, moved_away) = self.file_changes(steps, only.is_none());
        let mut selection = Selection::of(steps, &diffs, files, only, choice);
        selection
            .caveats
            .extend(moved_away.into_iter().map(|path| Caveat::Stays(path, Staying::Moved)));
        if choice == Choice::Range {
            let passing = self.stashes_made_in(&diffs);
            for history in selection.histories.iter_mut().filter(|history| !history.is_harmed()) {
                history.refs.retain(|lost| lost.is_news || !passing.contains(&lost.commit));
            }
            for path in self.passing_repositories(&diffs) {
                selection.leave_out(&path);
            }
        } else if only.is_none()
            && let [step] = steps
            && let [diff] = &diffs[..]
            && !step.histories.iter().any(LostHistory::is_harmed)
        {
            let unstaged = self.unstaged_by(step, diff);
            selection.caveats.extend(unstaged.into_iter().map(Caveat::Unstaged));
        }
        selection.has_moved_head =
            !selection.histories.iter().any(LostHistory::is_harmed) && self.has_moved_head(steps);
        if !steps.iter().all(|step| self.is_whole(step)) {
            selection.problems.push(Problem::RecordGone);
        }
        selection
    }

    /// Whether the step has changed or deleted something at or below `path`.
    pub fn has_replaced(&self, step: &Step, path: &Path) -> bool {
        let diff = self.diff_of(step);
        let journals = database::journals_of(path);
        let mut changes =
            diff.within(path).iter().chain(journals.iter().filter_map(|journal| diff.get(journal)));
        changes.any(|change| change.before.is_some())
            || step.histories.iter().any(|history| has_committed_file_in(history, path))
    }
}
