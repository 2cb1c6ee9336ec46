//! Puts a worktree's files back after a bisect that was killed.

use std::path::Path;

use anyhow::Result;
use harnesskit_base::files::spelling;
use harnesskit_project::{Project, log};
use harnesskit_timeline::{Error, Timeline, Undoing, Whereabouts};

use crate::cli::history::PATIENCE;
use crate::cli::output;
use crate::timeline::words;

/// Has `work` done on the project's timeline, which is locked for only that long.
pub(super) fn with_timeline<T>(
    project: &Project,
    command: &str,
    work: impl FnOnce(&mut Timeline, &Undoing) -> Result<T, Error>,
) -> Result<T, Error> {
    let here = Whereabouts::of(project);
    let undoing = Undoing {
        project: &project.root,
        worktree: &here.top,
        command,
        around_write: &|path, write| log::keeping_records(project, path, write),
    };
    work(&mut Timeline::create(&here.home(), PATIENCE)?, &undoing)
}

/// Says what it has done on standard error, and returns whether all is back.
pub(in crate::cli) fn put_back(project: &Project) -> Result<bool> {
    let reset = with_timeline(project, "harnesskit bisect --reset", Timeline::reset_bisect)?;
    let Some((step, outcome)) = reset else { return Ok(true) };
    let name = |path: &Path| project.name(path);
    let command = |path: &Path| {
        let path = spelling::for_shell(path.strip_prefix(&project.cwd).unwrap_or(path));
        format!("harnesskit undo {step} --path {}", shlex::try_quote(&path).unwrap_or_default())
    };
    let how = if outcome.problems.is_empty() { "Your files are back." } else { "Not all is back:" };
    output::warn(&format!(
        "harnesskit: a bisect was killed while it tried earlier versions. {how}"
    ));
    for problem in &outcome.problems {
        output::warn(&format!("harnesskit: {}.", words::problem(problem, &name, &command)));
    }
    Ok(outcome.problems.is_empty())
}
