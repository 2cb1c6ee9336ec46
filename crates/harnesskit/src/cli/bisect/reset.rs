//! Writes a worktree's files for a bisect, and puts them back after one that was killed.

use std::path::Path;

use anyhow::{Result, bail};
use harnesskit_project::{Project, log};
use harnesskit_timeline::{Error, Problem, ProjectLocation, Timeline, Undoing};

use crate::cli::history::LOCK_WAIT;
use crate::cli::{output, paths};
use crate::timeline::words;

/// Has `work` done on the project's timeline, which is locked for only that long.
pub(super) fn with_timeline<T>(
    project: &Project,
    command: &str,
    work: impl FnOnce(&mut Timeline, &Undoing) -> Result<T, Error>,
) -> Result<T, Error> {
    let here = ProjectLocation::of(project);
    let undoing = Undoing {
        project: &project.root,
        worktree: &here.top,
        command,
        around_write: &|path, write| log::keeping_records(project, path, write),
    };
    work(&mut Timeline::create(&here.home(), LOCK_WAIT)?, &undoing)
}

/// Fails with `what` and the first of the problems, if there is any.
pub(super) fn ensure_written(project: &Project, problems: &[Problem], what: &str) -> Result<()> {
    let name = |path: &Path| project.name(path);
    match problems.first() {
        Some(problem) => bail!("{what}: {}", words::problem(problem, &name, &name)),
        None => Ok(()),
    }
}

/// Says what it has done on standard error, and returns whether all is back.
pub(crate) fn put_back(project: &Project) -> Result<bool> {
    let reset = with_timeline(project, "harnesskit bisect --reset", Timeline::reset_bisect)?;
    let Some((step, outcome)) = reset else { return Ok(true) };
    let name = |path: &Path| project.name(path);
    let command =
        |path: &Path| format!("harnesskit undo {step} --path {}", paths::as_typed(project, path));
    let how = if outcome.problems.is_empty() { "Your files are back." } else { "Not all is back:" };
    output::warn(&format!(
        "harnesskit: a bisect was killed while it tried earlier versions. {how}"
    ));
    for problem in &outcome.problems {
        output::warn(&format!("harnesskit: {}.", words::problem(problem, &name, &command)));
    }
    Ok(outcome.problems.is_empty())
}
