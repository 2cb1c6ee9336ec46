//! The full look: asks git what is unsaved, and brings the store up to date with all of it.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use harnesskit_guard::Facts;
use harnesskit_guard::unsaved::{self, Item, Standing, Survey};
use harnesskit_hook::debug;
use harnesskit_project::Project;
use harnesskit_project::git::{GitError, Repo, StatusEntry};
use harnesskit_project::snapshot::exact_path::ExactPath;

use super::files::{FileRecorder, RETRY_AFTER, Wanted};
use super::limits::{Limits, has_passed};
use super::repository::RepoRecorder;
use super::{coverage, index};
use crate::checkpoint::database::journals_of;
use crate::checkpoint::store::{
    Author, CLOCK_LAG, Delta, Held, IndexFacts, LeftOut, Listing, Reason, Saved, Stamp, Store,
    Window, now,
};
use crate::system_facts::SystemFacts;

/// How long git is not asked again after it has run out of time.
const STALL_PAUSE: Duration = Duration::from_secs(600);
/// How long a git that has run out of time gets for the simplest question.
const PROBE: Duration = Duration::from_secs(1);
/// A worktree inside this one has its own store, and each costs a `git status`. Once a look has
/// taken this long, such worktrees are left as they were, but for one look per pause.
const NESTED_PATIENCE: Duration = Duration::from_millis(25);
const NESTED_PAUSE: Duration = Duration::from_secs(300);

/// The folder that the project's checkpoints cover: its repository, or else its root. `None` for
/// the home folder and its kin, which hold far more than one project.
pub(crate) fn top_of(facts: &SystemFacts, project: &Project) -> Option<PathBuf> {
    let repo = facts.repo(&project.root).map(|repo| repo.top);
    let started = project.start_folder().filter(|folder| project.cwd.starts_with(folder));
    let candidates = [repo, Some(project.root.clone()), started, Some(project.cwd.clone())];
    // In a home folder that is a repository itself, the project is where the session started.
    let tried = if project.repo.is_some() { candidates.len() } else { 2 };
    candidates.into_iter().take(tried).flatten().find(|top| unsaved::can_be_project(facts, top))
}

/// Whether git is not to be asked at all. In a huge repository only `git status` is slow, so after a
/// timeout one simple question decides.
pub(crate) fn is_git_mute(store: &mut Store) -> bool {
    let calls = &mut store.calls;
    if calls.git_mute.is_some_and(|time| !has_passed(time, STALL_PAUSE)) {
        return true;
    }
    let is_doubted = calls.git_stalled.is_some() || calls.was_late;
    let is_silent = |repo: Repo| {
        matches!(repo.exchange(&["rev-parse", "--git-dir"], None, PROBE), Err(GitError::Silent))
    };
    calls.git_mute = (is_doubted && Repo::at(&calls.top).is_some_and(is_silent)).then(now);
    calls.git_mute.is_some()
}

/// Returns what has kept the look from being complete, beyond what the state records.
pub(crate) fn scan(
    store: &mut Store,
    facts: &SystemFacts,
    limits: &Limits,
) -> Option<&'static str> {
    let gap = record_all(store, facts, limits);
    store.calls.gap = gap.map(str::to_owned);
    gap
}

fn record_all(store: &mut Store, facts: &SystemFacts, limits: &Limits) -> Option<&'static str> {
    const STALLED: &str = "git gives no answer in time";
    let is_paused = store.calls.git_stalled.is_some_and(|time| !has_passed(time, STALL_PAUSE));
    if (is_paused && !limits.are_new) || limits.is_git_mute {
        return Some(STALLED);
    }
    facts.set_deadline(limits.deadline);
    let Ok((survey, passed_over)) = survey(store, facts, limits) else {
        store.calls.git_stalled = Some(now());
        return Some(STALLED);
    };
    (store.calls.git_stalled, store.calls.git_mute) = (None, None);
    let windows = store.calls.finished.clone();
    let mut delta = Delta::default();
    let is_retained = |path: &Path| path.ancestors().any(|folder| passed_over.contains(folder));
    let files = record_files(store, limits, &survey, &windows, &is_retained);
    delta.files = files.into_iter().map(|(path, saved)| (ExactPath(path), saved)).collect();

    let is_gone =
        |top: &&PathBuf| !survey.repos.iter().any(|repo| repo.top == **top) && !is_retained(top);
    delta
        .repos
        .extend(store.state.repos.keys().filter(is_gone).map(|top| (ExactPath(top.clone()), None)));
    for repo in &survey.repos {
        let mut recorder = RepoRecorder { store, limits };
        let mut state = recorder.record(repo);
        let status = facts.status(repo).unwrap_or_default();
        let is_deleted = |entry: &&StatusEntry| entry.unstaged == b'D' || entry.staged == b'D';
        state.deleted =
            status.iter().filter(is_deleted).map(|entry| ExactPath(entry.file.clone())).collect();
        let is_index_new = recorder
            .store
            .calls
            .indexes
            .iter()
            .any(|index| index.top.0 == repo.top && index.is_new);
        state.staged =
            index::staged_only(&mut recorder, repo, &status, &state.staged, is_index_new);
        let old = store.state.repos.get(&repo.top);
        if old.is_none() {
            let born = repo.top.join(".git/config").metadata().map(|found| Stamp::of(&found));
            state.author = born.ok().and_then(|stamp| made_in(&windows, stamp));
        }
        delta
            .repos
            .extend((old != Some(&state)).then(|| (ExactPath(repo.top.clone()), Some(state))));
    }
    debug!("checkpoint: {} unsaved paths, {} changed", survey.items.len(), delta.files.len());
    store.apply(delta, None);
    survey.gap
}

/// Also returns the folders that it did not enter, whose state stays as it is.
fn survey(
    store: &mut Store,
    facts: &SystemFacts,
    limits: &Limits,
) -> Result<(Survey, BTreeSet<PathBuf>), GitError> {
    let (top, started) = (store.calls.top.clone(), Instant::now());
    let known_indexes = std::mem::take(&mut store.calls.indexes);
    let indexes: RefCell<Vec<IndexFacts>> = RefCell::default();
    let status = |repo: &Repo| -> Result<Rc<[StatusEntry]>, GitError> {
        let known = known_indexes.iter().find(|index| index.top.0 == repo.top);
        let (status, index) = index::alongside(repo, known, limits, || facts.status(repo));
        let status = index::with_overlooked(status?, &index);
        indexes.borrow_mut().push(index);
        Ok(status)
    };

    let is_crowded = |saved: &Saved| {
        saved.left_out.is_some_and(|it| {
            it.reason == Reason::TooManyFiles && !limits.may_retry(it, RETRY_AFTER)
        })
    };
    let crowded: BTreeSet<&Path> = store
        .state
        .files
        .iter()
        .filter(|(_, saved)| is_crowded(saved))
        .map(|(path, _)| &**path)
        .collect();
    let own = store.state.repos.get(&top).map(|repo| &repo.common_dir);
    let nested = store
        .state
        .repos
        .iter()
        .filter(|(path, repo)| **path != top && Some(&repo.common_dir) == own);
    let nested: Vec<&Path> = nested.map(|(path, _)| &**path).collect();
    let is_due = has_passed(store.calls.nested_looked, NESTED_PAUSE);
    let (passed_over, has_skipped) = (RefCell::new(BTreeSet::new()), Cell::new(false));
    let met: RefCell<Vec<PathBuf>> = RefCell::default();
    let flooded: RefCell<BTreeMap<PathBuf, Item>> = RefCell::default();
    let is_wanted = |path: &Path| {
        let can_wait = nested.contains(&path) && !is_due && started.elapsed() > NESTED_PATIENCE;
        has_skipped.set(has_skipped.get() || can_wait);
        if can_wait || crowded.contains(path) {
            passed_over.borrow_mut().insert(path.to_owned());
            return false;
        }
        if flooded.borrow().contains_key(path) {
            return false;
        }
        met.borrow_mut().push(path.to_owned());
        !limits.excludes(path)
    };
    let mut survey = unsaved::survey(facts, &top, &status, &is_wanted);
    while let Ok(found) = &mut survey {
        let largest = coverage::largest_folders(found, !flooded.borrow().is_empty());
        // Half of the time is kept for saving.
        if largest.is_empty() || limits.time_left() < limits.time / 2 {
            store.calls.never_saved = coverage::never_saved(met.take(), found, limits);
            found.crowded.extend(flooded.take().into_values());
            break;
        }
        let known = largest.into_iter().chain(found.crowded.drain(..));
        flooded.borrow_mut().extend(known.map(|item| (item.path.clone(), item)));
        drop((met.take(), indexes.take()));
        survey = unsaved::survey(facts, &top, &status, &is_wanted);
    }
    if !has_skipped.get() {
        store.calls.nested_looked = now();
    }
    store.calls.indexes = indexes.into_inner();
    Ok((survey?, passed_over.into_inner()))
}

fn record_files(
    store: &mut Store,
    limits: &Limits,
    survey: &Survey,
    windows: &[Window],
    is_retained: &dyn Fn(&Path) -> bool,
) -> BTreeMap<PathBuf, Option<Saved>> {
    let listed: BTreeSet<&Path> = survey.items.iter().map(|item| &*item.path).collect();
    let journals: BTreeSet<PathBuf> = listed.iter().flat_map(|path| journals_of(path)).collect();
    let is_stale = |path: &&PathBuf| {
        !listed.contains(path.as_path()) && !journals.contains(*path) && !is_retained(path)
    };
    let mut changes: BTreeMap<PathBuf, Option<Saved>> =
        store.state.files.keys().filter(is_stale).map(|path| (path.clone(), None)).collect();

    let author = |wanted: &Wanted, old: Option<&Saved>, stamp: Stamp| {
        let is_edit = wanted.standing == Standing::Edited;
        let author = made_in(windows, stamp).filter(|_| old.is_none())?;
        Some(Author { is_edit, is_output: !is_edit, ..author })
    };
    let wanted = |Item { path, standing, value }: &Item| Wanted {
        path: path.clone(),
        standing: *standing,
        value: *value,
    };
    changes.append(&mut FileRecorder::record(
        store,
        limits,
        &author,
        survey.items.iter().map(wanted),
    ));
    for Item { path, standing, value } in &survey.crowded {
        let left_out = Some(LeftOut { reason: Reason::TooManyFiles, since: now() });
        let saved = Saved {
            left_out,
            listing: Listing::of(path),
            ..Saved::new(Held::Nothing, *standing, *value)
        };
        changes.insert(path.clone(), Some(saved));
    }
    changes
}

/// The author of what was written while one of these calls ran.
fn made_in(windows: &[Window], stamp: Stamp) -> Option<Author> {
    let covers =
        |window: &&Window| (window.start - CLOCK_LAG..window.end).contains(&stamp.modified);
    windows.iter().rfind(covers).map(|window| window.author.clone())
}
