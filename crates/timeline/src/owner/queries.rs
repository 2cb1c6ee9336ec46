//! What the rules ask before a call, and the checks after one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use harnesskit_base::files;
use harnesskit_base::git::Repo;
use harnesskit_effects::facts::{Dropped, Removal, UsersPart};

use super::author::{Aim, is_generated};
use super::provenance::Owners;
use crate::change::{Blame, Change, Diff};
use crate::database;
use crate::entry::{Entry, File};
use crate::error::Error;
use crate::git::Git;
use crate::git::command::MAX_READ;
use crate::loss::{self, DiffFacts};
use crate::scan::{read_entry, stat_entry};
use crate::steps::step::{Step, StepKind};
use crate::time::Time;
use crate::timeline::Timeline;

/// How many of the files that others have changed are read.
const MAX_OTHERS: usize = 200;

/// The call for which a rule asks.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    /// The id of its session.
    pub session: &'a str,
    /// The client's id for its turn.
    pub prompt_id: Option<&'a str>,
    /// Until when git is asked.
    pub deadline: Instant,
}

/// A change that a session has not written itself.
pub struct OthersEdit {
    /// Absolute.
    pub path: PathBuf,
    /// Empty if there was no file, or its text is not known.
    pub before: String,
    /// Empty in the same cases.
    pub after: String,
}

impl Timeline {
    fn owners_for<'a>(&'a self, asker: Asker<'a>) -> Owners<'a> {
        let session = self.state.sessions.get(asker.session);
        let session = session.filter(|session| !session.is_past_turn(asker.prompt_id));
        Owners::new(self, Some(asker.session), session.and_then(|session| session.turn.as_ref()))
    }

    /// Takes out of `files` those that hold no work of the user's, as they are on disk now.
    pub fn keep_users_work(&mut self, asker: Asker, files: &mut Vec<PathBuf>, removal: Removal) {
        // In a large worktree, the last command's edits may not have been looked for yet.
        if self.scan_for_ended(|call| call.step.is_in_session(asker.session)).is_err() {
            return;
        }
        let owners = self.owners_for(asker);
        let nothing = Diff::default();
        let facts = DiffFacts::new(&self.store, &nothing, self.home(), asker.deadline);
        let is_saved = |path: &Path, file: &File| {
            if removal.takes_staged {
                facts.is_in_old_commit(path, file)
            } else {
                facts.staged_id_of(path, file).is_some()
            }
        };
        let aim = if removal.is_sweep { Aim::Sweep } else { Aim::Deliberate };
        let is_users = |path: &Path| {
            let version = owners.recorded_version(path);
            version.is_none_or(|file| {
                owners.provenance(path, &file, Time::END, &is_saved).is_users(aim)
            })
        };
        files.retain(|path| {
            let log = database::log_of(path);
            Instant::now() > asker.deadline || is_users(path) || (has_bytes(&log) && is_users(&log))
        });
    }

    /// What the user has in a file that the asking turn has changed last. `None` for any other file.
    pub fn users_part(&mut self, asker: Asker, path: &Path) -> Option<UsersPart> {
        self.scan_for_ended(|call| call.step.is_in_session(asker.session)).ok()?;
        let owners = self.owners_for(asker);
        let file = owners.recorded_version(path)?;
        let since = owners.provenance(path, &file, Time::END, &|_, _| false).scratch_since?;
        let Some(then) = owners.rows_at(path, since) else {
            let text = self.store.read(owners.version_at(path, since)?.key()?)?;
            return Some(UsersPart::Text(files::decode(&text)));
        };
        let log = database::log_of(path);
        if has_bytes(&log) && owners.recorded_version(&log).is_none() {
            return None;
        }
        let now = owners.rows_at(path, Time::END)?;
        // Rows may have moved to a table of another name.
        let is_kept =
            then.lost_in(&now).is_empty() && then.filled().all(|table| now.has_table(table));
        is_kept.then(|| UsersPart::Tables(then.filled().cloned().collect()))
    }

    /// Whether these commits hold nothing but the scratch of the turn that asks.
    pub fn are_scratch(&self, asker: Asker, repo: &Repo, dropped: Dropped) -> bool {
        let git = Git::new(repo.clone(), asker.deadline);
        match dropped {
            Dropped::Commits { commits, .. } => self.owners_for(asker).are_scratch(&git, commits),
            Dropped::Stash(commit) => {
                loss::with_stash_log(commit, |log| self.owners_for(asker).are_scratch(&git, log))
            }
        }
    }

    /// What the user, other sessions and generators have changed below `folder` since this time.
    pub fn edits_by_others(
        &mut self,
        session: &str,
        folder: &Path,
        since: Time,
        is_wanted: fn(&Path) -> bool,
    ) -> Result<Vec<OthersEdit>, Error> {
        self.catch_up(|root| folder.starts_with(root))?;
        let mut steps: BTreeMap<Time, Option<Step>> = BTreeMap::new();
        let mut edits = Vec::new();
        for delta in self.deltas_since(since).rev() {
            let step =
                steps.entry(delta.steps[0]).or_insert_with_key(|at| self.store.record_at(*at));
            let own = step
                .as_ref()
                .filter(|step| step.kind == StepKind::Call && step.is_in_session(session));
            for change in &delta.changes {
                let is_in = change.path.starts_with(folder) && !change.is_metadata;
                if !is_in || !is_wanted(&change.path) || edits.len() >= MAX_OTHERS {
                    continue;
                }
                if own.is_none_or(|step| self.is_generators(step, change)) {
                    let before = self.text_of(change.old_file());
                    let after = self.text_of(change.new_file());
                    edits.push(OthersEdit { path: change.path.clone(), before, after });
                }
            }
        }
        Ok(edits)
    }

    /// Whether a generator that the step has run has written the file, so that nobody should edit it.
    pub(crate) fn is_generators(&self, step: &Step, change: &Change) -> bool {
        if change.blame == Blame::Named {
            return false;
        }
        if change.before.is_none() && step.generates() {
            return true;
        }
        let start = change.new_file().and_then(|file| self.store.read_start(file.key()?));
        start.is_some_and(|start| is_generated(&start))
    }

    /// Empty if there is no file, no copy, or too large a one.
    fn text_of(&self, file: Option<&File>) -> String {
        let file = file.filter(|file| file.stat.size <= MAX_READ);
        let bytes = file.and_then(|file| self.store.read(file.key()?)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn has_bytes(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.len() > 0)
}

impl Owners<'_> {
    /// The file as the last step has left it, if that is what the disk still holds.
    fn recorded_version(&self, path: &Path) -> Option<File> {
        let edit = self.history.last_before(path, Time::END)?;
        let left = edit.change.new_file()?;
        let found = stat_entry(path).ok()??;
        let stat = found.file()?.stat;
        let is_same = (stat == left.stat && !left.is_racy)
            || (stat.size == left.stat.size
                && matches!(read_entry(path), Some(Entry::File(now)) if now.has_same_bytes(left)));
        is_same.then(|| left.clone())
    }
}
