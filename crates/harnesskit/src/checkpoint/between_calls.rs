//! Brings the stores up to date for `harnesskit undo`, which runs outside any call.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use harnesskit_project::config::Config;
use harnesskit_project::files::FileError;
use harnesskit_project::snapshot::exact_path::ExactPath;
use harnesskit_project::{Project, moves, snapshot};

use super::before::BEFORE_CALL;
use super::look::Look;
use super::loss;
use super::store::{self, Calls, Delta, OpenCall, Phase, Store, now};
use super::take::Limits;

fn look_at<'a>(
    folder: &Path,
    project: &'a Project,
    config: &'a Config,
) -> Result<Look<'a>, FileError> {
    let store = Store::open(folder, BEFORE_CALL)?;
    let limits = Limits::new(project, config, Instant::now(), BEFORE_CALL).in_store(&store);
    Ok(Look { store, project, config, limits })
}

/// The projects that went while no call was open, and whose last checkpoint holds files or commits.
/// Only those that `is_wanted` accepts are looked at.
pub(crate) fn vanished(is_wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let is_gone = |calls: &Calls| {
        calls.top.is_absolute()
            && is_wanted(&calls.top)
            && !calls.top.exists()
            && !loss::is_project_moved(calls)
    };
    let holding_work = |folder: PathBuf| {
        let top = store::peek(&folder).filter(is_gone)?.top;
        let state = store::peek_state(&top);
        let own = state.repos.get(&top);
        // Git itself moves and removes a repository's other worktrees.
        let is_linked = own.is_some_and(|repo| !repo.common_dir.starts_with(&top));
        let holds_work = own.is_some_and(|repo| !repo.packs.is_empty())
            || state.files.values().any(|saved| saved.stored().is_some());
        (holds_work && !is_linked).then_some(top)
    };
    store::all_stores().into_iter().filter_map(holding_work).collect()
}

/// Makes a snapshot of the last checkpoint of a project that has [`vanished`].
pub(crate) fn note_vanished(
    project: &Project,
    config: &Config,
    top: &Path,
) -> Result<(), FileError> {
    let mut look = look_at(&store::folder_of(top), project, config)?;
    look.store.load()?;
    let (id, command) = (snapshot::new_id(), "(deleted while no hook was watching)".to_owned());
    let open = &mut look.store.calls.open;
    open.push(OpenCall { id: id.clone(), command, started: now(), ..OpenCall::default() });
    let at = open.len() - 1;
    look.compare(&[at], false)?;
    look.store.calls.open.pop();
    look.store.commit()?;
    look.store.save_calls(None)?;
    let Some(mut written) = snapshot::find(&id) else { return Ok(()) };
    written.uncovered.push("what was changed after the last call".into());
    written.write()
}

/// Compares on behalf of the calls that are still open in the stores that `is_near` accepts.
pub(crate) fn catch_up(
    project: &Project,
    config: &Config,
    is_near: impl Fn(&Path, &Path) -> bool,
) -> Vec<FileError> {
    let catch_up = |folder: PathBuf| {
        let Some(calls) =
            store::peek(&folder).filter(|calls| is_near(&calls.top, &calls.roots[1].0))
        else {
            return Ok(());
        };
        if !calls.open.iter().any(OpenCall::is_active) {
            return Ok(());
        }
        let mut look = look_at(&folder, project, config)?;
        // After a rename, its files have not gone, but are elsewhere.
        if !calls.top.exists() && moves::former_paths(&project.root).contains(&calls.roots[0].0) {
            return Ok(());
        }
        look.store.load()?;
        look.close(None, |call| (call.phase == Phase::Running).then_some(Phase::Abandoned))?;
        look.store.commit()?;
        look.store.save_calls(None)
    };
    store::all_stores().into_iter().filter_map(|folder| catch_up(folder).err()).collect()
}

/// Has the stores forget what these paths are, so that restoring them is no call's doing.
pub(crate) fn release(paths: &BTreeSet<&Path>) -> Result<(), FileError> {
    let holds_some = |top: &Path| paths.iter().any(|path| path.starts_with(top));
    for folder in store::all_stores()
        .iter()
        .filter(|folder| store::peek(folder).is_some_and(|calls| holds_some(&calls.top)))
    {
        let mut store = Store::open(folder, BEFORE_CALL)?;
        store.load()?;
        let known = paths.iter().filter(|path| store.state.files.contains_key(**path));
        let files = known.map(|path| (ExactPath(path.to_path_buf()), None)).collect();
        store.apply(Delta { files, repos: Vec::new() }, None);
        store.commit()?;
    }
    Ok(())
}
