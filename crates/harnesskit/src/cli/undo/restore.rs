//! Shows an undo, asks, and carries it out.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use harnesskit_project::log;
use harnesskit_timeline::{Access, Error, Plan, Timeline, UndoResult, Undoing};

use super::choose::{Chosen, Doubt};
use super::report::{Applied, Report};
use super::search::{Search, Target};
use crate::cli::consent::Consent;
use crate::cli::prompt;

pub(super) fn run(search: &Search, consent: Consent) -> Result<ExitCode> {
    let must_wait = consent.dry_run || consent.can_ask();
    let (mut timeline, chosen) =
        search.find(if must_wait { Access::Read } else { Access::Write })?;
    let plan = timeline.plan(&chosen.selection);
    let report = Report::new(search.project, consent, &timeline, &chosen, &plan);
    if plan.is_empty() || must_wait {
        // The hooks must not wait for whoever reads this, nor for the answer.
        drop(timeline);
        report.show_plan();
        if plan.is_empty() || consent.dry_run || !agrees(&chosen)? {
            return Ok(report.finish(&plan.into_outcome(), Applied::No));
        }
        return apply_as_shown(search, consent, &report);
    }
    report.show_plan();
    if !consent.yes {
        refuse_if_in_doubt(&chosen)?;
    }
    Ok(report.finish(&apply(search, timeline, &chosen, plan)?, Applied::Yes))
}

/// Takes the lock again and carries the undo out, provided that it is still what the user has seen.
fn apply_as_shown(search: &Search, consent: Consent, shown: &Report) -> Result<ExitCode> {
    let (mut timeline, chosen) = search.find(Access::Write)?;
    let plan = timeline.plan(&chosen.selection);
    ensure!(
        Report::new(search.project, consent, &timeline, &chosen, &plan).is_same(shown),
        "files have changed while you were asked, so nothing was restored; run it again"
    );
    Ok(shown.finish(&apply(search, timeline, &chosen, plan)?, Applied::Yes))
}

fn refuse_if_in_doubt(chosen: &Chosen) -> Result<()> {
    match chosen.doubt {
        Some(Doubt::NoLoss) => bail!(
            "no loss is on record for the latest session; this is the latest call that changed files. Add --yes to take it back"
        ),
        Some(Doubt::Range) => bail!(
            "nothing was changed, since there is no terminal to ask on. `{} --yes` takes this back",
            chosen.command
        ),
        None => Ok(()),
    }
}

fn agrees(chosen: &Chosen) -> Result<bool> {
    match chosen.doubt {
        Some(Doubt::NoLoss) => prompt::confirm(
            "No loss is on record for the latest session. Take back this change instead?",
            false,
        ),
        Some(Doubt::Range) => prompt::confirm("Take these back?", true),
        None => prompt::confirm("Restore these?", true),
    }
}

fn apply(
    search: &Search,
    mut timeline: Timeline,
    chosen: &Chosen,
    plan: Plan,
) -> Result<UndoResult> {
    let project = search.project;
    let undoing = Undoing {
        project: &project.root,
        worktree: &search.here.top,
        command: if search.target == Target::LatestUndo {
            "harnesskit redo"
        } else {
            &chosen.command
        },
        around_write: &|path, write| log::keeping_records(project, path, write),
    };
    match timeline.restore(&chosen.selection, plan, &undoing) {
        Err(error @ Error::Bisecting(_)) => bail!("{error}; try again once it has ended"),
        Err(error @ Error::DiskFull(_)) => bail!(
            "the undo could not be recorded, since {error}. What was saved is still there: free some space, then run it again"
        ),
        restored => {
            restored.context("the undo could not be recorded. What was saved is still there")
        }
    }
}
