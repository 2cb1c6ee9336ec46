//! Works out what an undo would write, and what it has to leave.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::reverse::{Merged, Reversed, Reverser};
use super::select::Selection;
use super::{Caveat, Problem, Staying, UndoResult, lack_of_copy, renames};
use crate::change::Change;
use crate::entry::{Content, Entry, File, Gap, Stat, are_same};
use crate::loss::LostHistory;
use crate::{database, git};

/// Of a repository's own files, these say where its refs are and what is staged.
const REF_STATE: &[&str] = &["refs", "packed-refs", "reftable", "logs", "index"];

/// One path to write or to remove.
#[derive(Clone, Debug)]
pub struct Action {
    /// Absolute.
    pub path: PathBuf,
    /// What it is meant to hold.
    pub meant: Option<Entry>,
    /// What it holds now.
    pub now: Option<Entry>,
    /// It is one of a repository's own files.
    pub is_metadata: bool,
    /// What it is meant to hold has later edits merged in.
    pub is_merged: bool,
}

/// All that an undo would do, and all that it would not.
#[derive(Debug, Default)]
pub struct Plan {
    /// Sorted, so that a folder comes before what it holds.
    pub actions: Vec<Action>,
    /// The repositories that lack refs, each with only those.
    pub histories: Vec<LostHistory>,
    /// What cannot be brought back.
    pub problems: Vec<Problem>,
    /// What is left on purpose.
    pub caveats: Vec<Caveat>,
    /// The paths that are as they are meant to be already.
    pub(super) in_place: Vec<Action>,
    /// Something conflicts, so nothing is done.
    pub is_blocked: bool,
    /// The results of merges, which the store does not have yet.
    pub(super) merged: Merged,
}

/// What an undo can do about one change.
enum Remedy {
    /// Have the path hold this.
    Set(Option<Entry>),
    Leave,
}

impl Action {
    /// Whether only a file's mode is to be set. One that may not be read is known by its times.
    pub(super) fn keeps_bytes(&self) -> bool {
        let (Some(Entry::File(now)), Some(Entry::File(meant))) = (&self.now, &self.meant) else {
            return false;
        };
        match now.key() {
            Some(key) => meant.key() == Some(key),
            None => {
                now.stat.inode == meant.stat.inode
                    && now.stat.size == meant.stat.size
                    && now.stat.modified == meant.stat.modified
            }
        }
    }

    /// Whether it overwrites or removes one of the user's files or symlinks.
    pub(super) fn overwrites_file(&self) -> bool {
        !self.is_metadata && self.now.as_ref().is_some_and(|now| !now.is_folder())
    }

    fn removal(path: PathBuf, now: Option<Entry>) -> Self {
        Self { path, meant: None, now, is_metadata: false, is_merged: false }
    }

    /// Whether the disk now differs from what is meant. A folder that is not empty may stay.
    fn is_unmet(&self, disk: &dyn Disk) -> bool {
        let now = disk.entry_at(&self.path);
        let is_filled_folder = self.meant.is_none()
            && now.as_ref().is_some_and(Entry::is_folder)
            && !disk.is_empty_folder(&self.path);
        !is_filled_folder && !disk.has(&self.path, now.as_ref(), self.meant.as_ref())
    }

    /// Whether there is no file or symlink on either side.
    pub fn is_of_folder(&self) -> bool {
        self.meant.iter().chain(&self.now).all(Entry::is_folder)
    }
}

impl Plan {
    pub(super) fn new(selection: &Selection, disk: &dyn Disk) -> Self {
        let mut plan = Self {
            problems: selection.problems.clone(),
            caveats: selection.caveats.clone(),
            ..Self::default()
        };
        // A database and its journals come back together or not at all.
        let mut sets: BTreeMap<&Path, Vec<&Change>> = BTreeMap::new();
        for change in &selection.changes {
            sets.entry(database::main_file(&change.path)).or_default().push(change);
        }
        let mut replaced: BTreeSet<PathBuf> = BTreeSet::new();
        for (path, changes) in sets {
            let first = plan.actions.len();
            plan.add_set(path, &changes, selection, &replaced, disk);
            replaced.extend(
                plan.actions[first..]
                    .iter()
                    .filter(|action| action.now.is_some())
                    .map(|action| action.path.clone()),
            );
        }
        for caveat in plan.caveats.clone() {
            if let Caveat::Stays(path, Staying::Changed) = &caveat
                && plan.move_back(path, &selection.changes, disk)
            {
                plan.caveats.retain(|other| *other != caveat);
            }
        }
        for history in selection.histories.iter().filter(|history| history.is_harmed()) {
            plan.spare_refs(history);
        }
        plan.actions.sort_by(|one, other| one.path.cmp(&other.path));
        plan.keep_filled_folders(disk);
        plan.is_blocked =
            !selection.is_rescue && plan.conflicts().any(|path| !git::is_metadata_file(path));
        if plan.is_blocked {
            plan.actions.clear();
            plan.caveats.clear();
        }
        plan
    }

    /// The files in which later work stands in the way.
    pub fn conflicts(&self) -> impl Iterator<Item = &Path> {
        self.problems.iter().filter_map(|problem| match problem {
            Problem::WorkedOn(path) => Some(path.as_path()),
            _ => None,
        })
    }

    /// Whether there is nothing to do.
    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.histories.is_empty()
    }

    /// Whether all is in place, and nothing is known to be missing.
    pub fn is_settled(&self) -> bool {
        self.is_empty() && self.problems.is_empty()
    }

    /// The actions that a user wants to see: not those on a repository's own files, nor on a folder
    /// that goes without saying.
    pub fn shown_actions(&self) -> impl Iterator<Item = &Action> {
        (0..self.actions.len()).filter(|at| self.is_shown(*at)).map(|at| &self.actions[at])
    }

    fn is_shown(&self, at: usize) -> bool {
        let action = &self.actions[at];
        let holds_next =
            self.actions.get(at + 1).is_some_and(|next| next.path.starts_with(&action.path));
        let goes_without_saying = action.is_of_folder() && holds_next;
        !action.is_metadata && !goes_without_saying
    }

    /// The repositories of which it puts back some of their own files.
    pub fn repositories(&self) -> BTreeSet<&Path> {
        let harmed = self.histories.iter().filter(|history| history.is_harmed());
        let mut all: BTreeSet<&Path> = harmed.map(|history| history.common_dir.as_path()).collect();
        for action in self.actions.iter().filter(|action| action.is_metadata) {
            let outermost =
                action.path.ancestors().filter(|folder| git::is_metadata_folder(folder)).last();
            all.extend(outermost);
        }
        all
    }

    /// What it comes to if it is not carried out.
    pub fn into_outcome(self) -> UndoResult {
        UndoResult { problems: self.problems, caveats: self.caveats, ..UndoResult::default() }
    }

    /// Splits off what has to be done to repositories' own files.
    pub(super) fn take_repositories(&mut self) -> Self {
        let is_gits = |action: &mut Action| action.is_metadata || action.path.ends_with(".git");
        Self {
            actions: self.actions.extract_if(.., is_gits).collect(),
            in_place: self.in_place.extract_if(.., is_gits).collect(),
            ..Self::default()
        }
    }

    /// Adds one path, or a database with its journals. `replaced` are the paths that earlier actions clear.
    fn add_set(
        &mut self,
        path: &Path,
        changes: &[&Change],
        selection: &Selection,
        replaced: &BTreeSet<PathBuf>,
        disk: &dyn Disk,
    ) {
        let is_forced = selection.forced.as_ref().is_some_and(|only| {
            path.starts_with(only) || database::database_of(only) == Some(path)
        });
        let mut due = Vec::new();
        let mut is_worked_on = false;
        for of_path in changes.chunk_by(|one, other| one.path == other.path) {
            let earliest = of_path[0];
            let Remedy::Set(oldest) = self.remedy_for(earliest, disk) else { continue };
            let mut action = Action {
                path: earliest.path.clone(),
                meant: oldest,
                now: disk.entry_at(&earliest.path),
                is_metadata: earliest.is_metadata,
                is_merged: false,
            };
            if !is_forced {
                is_worked_on |= !self.keep_later_work(&mut action, of_path, selection, disk);
            }
            if disk.has(&action.path, action.now.as_ref(), action.meant.as_ref()) {
                self.in_place.push(action);
            } else {
                due.push(action);
            }
        }
        let is_database_meant =
            changes.iter().any(|change| change.path == path && change.before.is_some());
        if is_database_meant && (!due.is_empty() || is_forced) {
            // A newer journal would be played into the older database.
            for stray in stray_journals(path, changes, disk) {
                is_worked_on |=
                    stray.now.as_ref().and_then(Entry::file).is_some_and(|file| file.stat.size > 0);
                due.push(stray);
            }
        }
        let Some(first) = due.first() else { return };
        if let Some(process) = disk.user_of(path) {
            self.problems.push(Problem::InUse { path: path.to_owned(), process });
        } else if is_worked_on && !is_forced {
            self.leave(path, &due);
        } else if let Some(problem) = obstacle(first, replaced, disk) {
            self.problems.push(problem);
        } else {
            self.actions.append(&mut due);
        }
    }

    /// Merges what others have done since into the action, which so far is meant to give its path
    /// the oldest version. Says whether that is possible.
    fn keep_later_work(
        &mut self,
        action: &mut Action,
        changes: &[&Change],
        selection: &Selection,
        disk: &dyn Disk,
    ) -> bool {
        let mut reverser = Reverser { disk, merged: &mut self.merged };
        match reverser.all(changes, action.now.as_ref(), action.meant.as_ref()) {
            Reversed::Exactly => {}
            Reversed::Merged(entry) => {
                action.meant = Some(entry);
                action.is_merged = true;
            }
            Reversed::Stays(entry) if database::set_of(&action.path).is_none() => {
                self.caveats.push(Caveat::Stays(action.path.clone(), Staying::Changed));
                action.meant = Some(entry);
            }
            Reversed::Deleted if selection.is_rescue || action.is_metadata => {}
            Reversed::Deleted => {
                if !action.is_of_folder() {
                    self.caveats.push(Caveat::Deleted(action.path.clone()));
                }
                action.meant = None;
            }
            Reversed::Stays(_) | Reversed::Conflict => {
                return disk.has(&action.path, action.now.as_ref(), action.meant.as_ref());
            }
        }
        true
    }

    /// If the steps have moved a file to `path`, this takes the later edits along to its old place.
    /// Says whether it has.
    fn move_back(&mut self, path: &Path, changes: &[Change], disk: &dyn Disk) -> bool {
        let mut own: Vec<&Change> = changes.iter().filter(|change| change.path == path).collect();
        let Some(old_path) = own.first().and_then(|added| renames::old_path(added, changes, disk))
        else {
            return false;
        };
        let Some(back) =
            self.actions.iter_mut().find(|action| action.path == old_path && action.now.is_none())
        else {
            return false;
        };
        let as_edit = Change { before: back.meant.clone(), ..own[0].clone() };
        own[0] = &as_edit;
        let now = disk.entry_at(path);
        let mut reverser = Reverser { disk, merged: &mut self.merged };
        let Reversed::Merged(merged) = reverser.all(&own, now.as_ref(), as_edit.before.as_ref())
        else {
            return false;
        };
        back.meant = Some(merged);
        back.is_merged = true;
        self.actions.retain(|action| action.path != path);
        self.in_place.retain(|action| action.path != path);
        self.actions.push(Action::removal(path.to_owned(), now));
        true
    }

    /// If the path has to be left, or cannot be given what it had, this notes why.
    fn remedy_for(&mut self, change: &Change, disk: &dyn Disk) -> Remedy {
        let path = change.path.clone();
        match (&change.before, &change.after) {
            // What tools install is theirs to install again, or to leave.
            (Some(Entry::Unwatched(why)), _) | (None, Some(Entry::Unwatched(why)))
                if why.gap().is_none() =>
            {
                return Remedy::Leave;
            }
            (None, Some(Entry::Unwatched(_))) => return self.stays(path),
            (None, Some(Entry::File(file))) if file.gap() == Some(Gap::Excluded) => {
                return self.stays(path);
            }
            _ => {}
        }
        let Some(problem @ Problem::NoCopy { gap, has_older, .. }) =
            lack_of_copy(change, &|key| disk.holds(key))
        else {
            return Remedy::Set(change.before.clone());
        };
        let old = change.old_file();
        if old.is_some() && are_same(disk.entry_at(&path).as_ref(), change.before.as_ref()) {
            return Remedy::Leave;
        }
        if gap == Gap::Excluded || old.is_some_and(|file| file.is_output() && gap != Gap::Gone) {
            self.caveats.push(Caveat::NotSaved(path, gap));
        } else {
            self.problems.push(problem);
        }
        match old.map(|file| (file.stat, file.last_copy())) {
            Some((stat, Some(older))) if has_older => {
                let file = File::unread(Stat { size: older.size, ..stat });
                Remedy::Set(Some(Entry::File(File { content: Content::Saved(older.key), ..file })))
            }
            // The older copy of its database had no such journal.
            Some((_, None))
                if gap == Gap::Busy && database::database_of(&change.path).is_some() =>
            {
                Remedy::Set(None)
            }
            _ => Remedy::Leave,
        }
    }

    fn stays(&mut self, path: PathBuf) -> Remedy {
        self.caveats.push(Caveat::Stays(path, Staying::NoCopy));
        Remedy::Leave
    }

    fn leave(&mut self, path: &Path, due: &[Action]) {
        let is_output = |entry: &Entry| entry.file().is_some_and(File::is_output);
        if due.iter().all(|action| action.meant.as_ref().is_none_or(is_output)) {
            self.caveats.push(Caveat::Stays(path.to_owned(), Staying::Changed));
        } else {
            self.problems.push(Problem::WorkedOn(path.to_owned()));
        }
    }

    /// A folder that the step has added stays for as long as it holds something that has to.
    fn keep_filled_folders(&mut self, disk: &dyn Disk) {
        let mut emptied: BTreeSet<PathBuf> = BTreeSet::new();
        let mut kept = Vec::new();
        for action in std::mem::take(&mut self.actions).into_iter().rev() {
            let is_removal = action.meant.is_none();
            if is_removal
                && action.is_of_folder()
                && !emptied.contains(&action.path)
                && !disk.is_empty_folder(&action.path)
            {
                continue;
            }
            if is_removal {
                emptied.extend(action.path.parent().map(Path::to_owned));
            }
            kept.push(action);
        }
        kept.reverse();
        self.actions = kept;
    }

    /// Writes no ref over a repository that has gone on since, nor one whose commits would be missing.
    /// Git then brings each back by itself, where it can.
    fn spare_refs(&mut self, history: &LostHistory) {
        let git_dir = history.common_dir.as_path();
        let objects = git_dir.join("objects");
        let is_worked_on = |problem: &Problem| matches!(problem, Problem::WorkedOn(path) if path.starts_with(git_dir));
        let lacks_object = |problem: &Problem| matches!(problem, Problem::NoCopy { path, .. } if path.starts_with(&objects));
        let has_gone_on = history.has_new_commits || self.problems.iter().any(is_worked_on);
        if !has_gone_on && !self.problems.iter().any(lacks_object) {
            return;
        }
        // An index of a pack that is not there would only make git warn.
        let mut lost_packs = BTreeSet::new();
        for problem in &self.problems {
            if let Problem::NoCopy { path, .. } = problem {
                lost_packs.insert(path.with_extension(""));
            }
        }
        // Whether any of that has cost a commit shows when the refs are brought back.
        self.problems.retain(|problem| !is_worked_on(problem) && !lacks_object(problem));
        let is_spared = |action: &Action| {
            REF_STATE.iter().any(|name| action.path.starts_with(git_dir.join(name)))
                || lost_packs.contains(&action.path.with_extension(""))
                || (has_gone_on && action.now.is_some() && !git::is_object(&action.path))
        };
        self.actions.retain(|action| {
            !action.path.starts_with(git_dir) || action.is_of_folder() || !is_spared(action)
        });
        self.in_place.retain(|action| !action.path.starts_with(git_dir));
    }

    /// The paths that do not hold what they are meant to. This alone decides whether all is back.
    pub(super) fn differences(&self, disk: &dyn Disk) -> Vec<PathBuf> {
        let all = self.actions.iter().chain(&self.in_place);
        all.filter(|action| action.is_unmet(disk)).map(|action| action.path.clone()).collect()
    }
}

/// Removes the journals that lie beside the database, and that none of `changes` is about.
fn stray_journals(database: &Path, changes: &[&Change], disk: &dyn Disk) -> Vec<Action> {
    let mut removals = Vec::new();
    for journal in database::journals_of(database) {
        if changes.iter().all(|change| change.path != journal)
            && let Some(now) = disk.entry_at(&journal)
        {
            removals.push(Action::removal(journal, Some(now)));
        }
    }
    removals
}

/// What stands where a folder above the path has to be.
fn obstacle(action: &Action, replaced: &BTreeSet<PathBuf>, disk: &dyn Disk) -> Option<Problem> {
    if action.now.is_some() {
        return None;
    }
    let (above, entry) =
        action.path.ancestors().skip(1).find_map(|above| Some((above, disk.entry_at(above)?)))?;
    if entry.is_folder() || replaced.contains(above) {
        return None;
    }
    let is_link = matches!(entry, Entry::Link(_));
    Some(Problem::InTheWay { path: action.path.clone(), obstacle: above.to_owned(), is_link })
}
