//! The files that a session's commands have edited, each with its text before, for the checks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_guard::unsaved::{GitState, WorkLikelihood};

use super::end::CallRef;
use super::state::State;
use super::step::Step;
use crate::change::{Blame, Change, Diff};
use crate::entry::File;
use crate::error::Error;
use crate::git::command::{MAX_READ, in_revision};
use crate::git::{Checkout, objects, reflog};
use crate::loss::DiffFacts;
use crate::store::location;
use crate::time::Time;
use crate::timeline::Timeline;

/// The hook at the end of a turn has 10 s for this and all else.
const GIT_TIME: Duration = Duration::from_secs(4);
/// With one of these, git or `gh` writes files whose content is not the caller's.
const BRINGING_VERBS: &[&str] = &[
    "checkout",
    "switch",
    "restore",
    "reset",
    "stash",
    "pull",
    "merge",
    "rebase",
    "cherry-pick",
    "revert",
    "bisect",
    "submodule",
];

/// One file that a command has changed, created or deleted.
pub struct Edited {
    /// Absolute.
    pub path: PathBuf,
    /// Empty if the command created it. `None` if the file is gone, is generated, or its text is not known.
    pub before: Option<String>,
    /// Git's index had it before.
    pub was_tracked: bool,
}

/// What one command has edited.
pub struct CommandEdits {
    /// When it began.
    pub started: Time,
    /// When it wrote the last of the files.
    pub last_write: Time,
    /// Those that `is_source` accepts come first.
    pub files: Vec<Edited>,
    /// It has edited more source files than were asked for.
    pub has_more: bool,
}

/// How HEAD has moved in a step.
#[derive(Default)]
struct Moves {
    /// The commit that the command's own edits started from, if HEAD has moved other than by a commit.
    jumped_to: Option<String>,
    /// The files in the commits that it has made.
    committed: Vec<PathBuf>,
}

/// A change that is the command's own edit, and not one that git has brought.
struct OwnEdit<'a> {
    change: &'a Change,
    /// The worktree and the commit to which HEAD had jumped before the edit, if it had.
    base: Option<(Checkout, String)>,
}

/// Whether the session has a call open, or commands that wait for [`Timeline::take_edits`]. It takes no lock.
pub fn may_have_edits(home: &Path, session: &str) -> bool {
    let folder = location::folder_of(home);
    match State::read(&folder) {
        Some(state) => {
            state.has_call_of(session)
                || state.sessions.get(session).is_some_and(|session| !session.unchecked.is_empty())
        }
        None => State::exists(&folder),
    }
}

impl Timeline {
    /// The edits of the session's commands that have ended since this was last asked, with at most
    /// `most` files for each. An untracked file counts only if `is_source` accepts it, since any
    /// other is most often a program's output.
    pub fn take_edits(
        &mut self,
        session: &str,
        most: usize,
        is_source: fn(&Path) -> bool,
    ) -> Result<Vec<CommandEdits>, Error> {
        self.scan_for_ended(|call| call.step.is_in_session(session))?;
        let Some(session) = self.state.sessions.get_mut(session) else { return Ok(Vec::new()) };
        let times = std::mem::take(&mut session.unchecked);
        let steps = times.into_iter().filter_map(|time| self.store.record_at::<Step>(time));
        Ok(steps.filter_map(|step| self.edits_of(&step, most, is_source)).collect())
    }

    /// The step of the latest call by this name, with at most `most` of the files that it has edited.
    pub fn edits_of_call(
        &mut self,
        call: &CallRef,
        most: usize,
    ) -> Result<Option<(Step, Vec<Edited>)>, Error> {
        /// Other calls may have begun since.
        const MAX_LATER: usize = 50;
        self.scan_for_ended(|open| open.step.is_by(call.session, call.agent))?;
        let mut latest = self.store.records::<Step>(Time::START).rev().take(MAX_LATER);
        let step = latest
            .find(|step| step.is_by(call.session, call.agent) && step.command == call.command);
        Ok(step.map(|step| {
            let files = self.edits_of(&step, most, |_| true).map(|edits| edits.files);
            (step, files.unwrap_or_default())
        }))
    }

    fn edits_of(
        &self,
        step: &Step,
        most: usize,
        is_source: fn(&Path) -> bool,
    ) -> Option<CommandEdits> {
        let diff = self.diff_of(step);
        let facts = DiffFacts::new(&self.store, &diff, &step.worktree, Instant::now() + GIT_TIME);
        let mut own = own_edits(&facts, step, is_source);
        own.sort_by_key(|edit| !is_source(&edit.change.path));
        let has_more = own.get(most).is_some_and(|edit| is_source(&edit.change.path));
        own.truncate(most);
        let write_times = own
            .iter()
            .map(|edit| edit.change.new_file().map_or(step.time, |file| file.stat.changed));
        let last_write = write_times.max()?.max(step.time);
        let mut files: Vec<Edited> = own.iter().map(|edit| edited(&facts, edit.change)).collect();
        use_bases(&facts, &own, &mut files);
        for (edit, file) in own.iter().zip(&mut files) {
            if self.is_generators(step, edit.change) {
                file.before = None;
            }
        }
        Some(CommandEdits { started: step.time, last_write, files, has_more })
    }
}

/// The step's edits of tracked files and of new source files.
fn own_edits<'a>(
    facts: &DiffFacts<'a>,
    step: &Step,
    is_source: fn(&Path) -> bool,
) -> Vec<OwnEdit<'a>> {
    let may_bring =
        (step.says("git") || step.says("gh")) && BRINGING_VERBS.iter().any(|verb| step.says(verb));
    let mut moves: BTreeMap<Checkout, Moves> = BTreeMap::new();
    let mut own = Vec::new();
    for change in facts.diff.changes().iter().filter(|change| is_edit(step, change)) {
        let status = facts.status(&change.path);
        let is_tracked = status.git_state == GitState::Edited;
        let is_new_source = status.git_state != GitState::Ignored
            && status.value == Some(WorkLikelihood::Work)
            && is_source(&change.path);
        if !is_tracked && !is_new_source {
            continue;
        }
        let Some(checkout) = facts.now.checkout_of(&change.path) else {
            own.push(OwnEdit { change, base: None });
            continue;
        };
        let moves =
            moves.entry(Checkout::clone(&checkout)).or_insert_with(|| moves_in(facts, &checkout));
        let is_gits = (may_bring || moves.jumped_to.is_some())
            && !moves.committed.contains(&change.path)
            && is_from_git(facts, &checkout, change);
        if !is_gits {
            let base = moves.jumped_to.clone().map(|commit| (Checkout::clone(&checkout), commit));
            own.push(OwnEdit { change, base });
        }
    }
    own
}

fn is_edit(step: &Step, change: &Change) -> bool {
    let is_only_mode =
        change.old_file().zip(change.new_file()).is_some_and(|(old, new)| old.has_same_bytes(new));
    !change.is_metadata
        && change.blame != Blame::Possible
        && change.path.starts_with(&step.project)
        && (change.old_file().is_some() || change.new_file().is_some())
        && !is_only_mode
}

fn moves_in(facts: &DiffFacts, checkout: &Checkout) -> Moves {
    let log = checkout.git_dir.join("logs/HEAD");
    if facts.diff.get(&log).is_none() {
        return Moves::default();
    }
    let mut moves = Moves::default();
    let mut commits = String::new();
    for entry in reflog::gained(&facts.before, &facts.now, &log).unwrap_or_default() {
        if entry.is_plain_commit() {
            commits += &format!("{}\n", entry.commit);
        } else if commits.is_empty() || moves.jumped_to.is_none() {
            moves.jumped_to = Some(entry.commit);
        }
    }
    if !commits.is_empty() {
        let files = facts.git(checkout).changed_by(&["--no-walk"], &commits, &[]);
        moves.committed = files.into_iter().map(|(path, _)| checkout.top.join(path)).collect();
    }
    moves
}

/// Whether git has what the file holds now: in a commit, in a stash, or as the result of a merge.
fn is_from_git(facts: &DiffFacts, checkout: &Checkout, change: &Change) -> bool {
    let Some(file) = change.new_file() else { return true };
    let staged = facts.now.staged(checkout, &change.path);
    let format = facts.now.object_format(&checkout.common_dir);
    if staged.is_some_and(|staged| staged.matches(&file.stat)) {
        return true;
    }
    let Some(bytes) = facts.bytes_after(change) else { return false };
    format.blob_ids(&bytes).iter().any(|id| objects::exists(&checkout.common_dir, id))
}

fn edited(facts: &DiffFacts, change: &Change) -> Edited {
    let before = match (&change.before, change.new_file()) {
        (_, None) => None,
        (None, Some(file)) if is_renamed(facts.diff, file) => None,
        (None, Some(_)) => Some(Vec::new()),
        (Some(_), Some(file)) if file.stat.size > MAX_READ => None,
        (Some(_), Some(_)) => facts.bytes_before(change),
    };
    let before = before.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let checkout = facts.before.checkout_of(&change.path);
    let was_tracked = checkout.is_some_and(|checkout| facts.before.tracks(&checkout, &change.path));
    Edited { path: change.path.clone(), before, was_tracked }
}

/// Whether the diff deletes a file with the bytes of this new one.
fn is_renamed(diff: &Diff, new: &File) -> bool {
    let deleted = diff.changes().iter().filter(|change| change.after.is_none());
    deleted.filter_map(Change::old_file).any(|old| old.stat.size > 0 && old.has_same_bytes(new))
}

/// After a switch of branches, an edit started from the file on the new branch.
fn use_bases(facts: &DiffFacts, own: &[OwnEdit], files: &mut [Edited]) {
    let mut by_base: BTreeMap<&(Checkout, String), Vec<usize>> = BTreeMap::new();
    for (at, OwnEdit { change, base }) in own.iter().enumerate() {
        let was_clean = change.before.is_none() || facts.staged_id_before(change).is_some();
        if let Some(base) = base
            && was_clean
            && change.after.is_some()
        {
            by_base.entry(base).or_default().push(at);
        }
    }
    for ((checkout, commit), places) in by_base {
        let git = facts.git(checkout);
        let names: Vec<_> = places
            .iter()
            .map(|at| in_revision(commit, &checkout.name_of(&files[*at].path)))
            .collect();
        git.read_blobs(&names, |at, blob| {
            files[places[at]].before =
                blob.content().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        });
    }
}
