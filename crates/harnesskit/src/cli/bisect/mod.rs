//! `harnesskit bisect`
//!
//! `trial` runs the command on earlier versions of the worktree, `show` names the step after which
//! it fails, and `reset` cleans up after a bisect that was killed.

mod reset;
mod show;
mod trial;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use harnesskit_base::text;
use harnesskit_hook::clients;
use harnesskit_project::Project;
use harnesskit_timeline::{Bisection, Step, StepKind, StepOrTurn, Suspect, Timeline};
pub(super) use reset::put_back;
use reset::{ensure_written, with_timeline};
use trial::Trial;

use super::consent::Consent;
use super::history::{History, Rescan};
use super::output::{self, say};
use super::{prompt, when};
use crate::timeline::killed_bisect;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A step or turn after which the command passed [default: it is searched for]
    #[arg(long, value_name = "ID")]
    good: Option<String>,
    /// Only put the files back after a bisect that was killed
    #[arg(long, conflicts_with_all = ["good", "command"])]
    reset: bool,
    #[command(flatten)]
    consent: Consent,
    /// The program and its arguments, after `--`. It fails with any exit code but 0
    #[arg(required_unless_present = "reset", trailing_var_arg = true)]
    command: Vec<String>,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    if options.consent.dry_run && killed_bisect::is_here(project) {
        return Ok(dry_run(options, "It would put back the files that a killed bisect has left."));
    }
    let is_back = !killed_bisect::is_here(project) || reset::put_back(project)?;
    if options.reset || !is_back {
        return Ok(output::failure_if(!is_back));
    }
    let Some(history) = History::open(project, Rescan::ThisWorktree)? else {
        bail!(History::nothing_on_record(project));
    };
    let good =
        options.good.as_deref().map(|id| history.named(id)).transpose()?.map(StepOrTurn::end);
    ensure_alone(project, &history.timeline, &history.top)?;
    let History { timeline, turns, .. } = history;
    // From here on, the lock is held only while files are written.
    drop(timeline);
    let line = text::one_line(&shlex::try_join(options.command.iter().map(String::as_str))?, 200);
    if options.consent.dry_run {
        let plan = format!(
            "It would run `{line}` on earlier versions of your files, and then put them back."
        );
        return Ok(dry_run(options, &plan));
    }

    trial::stop_on_interrupt()?;
    let label = &format!("harnesskit bisect -- {line}");
    let bisection = with_timeline(project, label, Timeline::begin_bisect)?;
    if !bisection.unsaved.is_empty() {
        let names = few_names(project, &bisection.unsaved);
        output::warn(&format!("It leaves {names} alone, for want of earlier copies."));
    }
    let finding = Trial::new(project, &options.command, label, &bisection, &turns).run(good);
    let suspects = finish(project, label, bisection)?;
    if trial::is_stopped() {
        output::warn("Stopped. Your files are back.");
        return Ok(ExitCode::from(prompt::INTERRUPTED));
    }
    let finding = finding?;
    if options.consent.json {
        show::as_json(project, &finding, &suspects, &turns);
    } else {
        show::as_text(project, &line, &finding, &suspects, &turns);
    }
    Ok(ExitCode::SUCCESS)
}

fn dry_run(options: &Options, plan: &str) -> ExitCode {
    if options.consent.json {
        output::json(&serde_json::json!({"applied": false, "plan": plan}));
    } else {
        say!("{plan}");
    }
    ExitCode::SUCCESS
}

fn few_names<'a>(project: &Project, paths: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let names: Vec<String> = paths.into_iter().map(|path| project.name(path)).collect();
    text::few(&names)
}

/// Fails if a call is running in the worktree, other than the one that has started this bisect.
fn ensure_alone(project: &Project, timeline: &Timeline, worktree: &Path) -> Result<()> {
    let mut calls = timeline.running_calls(worktree);
    calls.retain(|call| call.kind == StepKind::Call);
    let session = clients::DEFAULT.session_id(project.environment());
    if let Some(own) = own_call(&calls, session.as_deref()) {
        calls.remove(own);
    }
    match calls.first() {
        Some(other) => bail!(
            "another session's call is open in this worktree ({}, since {}), and a bisect would change its files. Try again once it has ended",
            text::code(&other.command, 60),
            when::brief(other.time)
        ),
        None => Ok(()),
    }
}

/// The index of the call that has started this bisect: one that names it, or else one of its session.
fn own_call(calls: &[&Step], session: Option<&str>) -> Option<usize> {
    let named = calls.iter().rposition(|call| call.says("harnesskit") && call.says("bisect"));
    named.or_else(|| {
        calls.iter().rposition(|call| session.is_some() && call.session.as_deref() == session)
    })
}

/// Puts the present files back.
fn finish(project: &Project, label: &str, bisection: Bisection) -> Result<Vec<Suspect>> {
    const FAILED: &str = "not all of your files are back; `harnesskit bisect --reset` tries again";
    let put_back =
        with_timeline(project, label, |timeline, undoing| timeline.end_bisect(&bisection, undoing));
    let put_back = put_back.context(FAILED)?;
    ensure_written(project, &put_back.problems, FAILED)?;
    if !put_back.overwritten.is_empty() {
        let names = few_names(project, &put_back.overwritten);
        output::warn(&format!(
            "What was written to {names} meanwhile has been taken back too. `harnesskit undo --list --path FILE` has it."
        ));
    }
    Ok(bisection.suspects)
}
