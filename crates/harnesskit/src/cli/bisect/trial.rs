//! Tries a command on earlier versions of the worktree.
//!
//! A point is a number of suspects: at 0, the files are as they were before the first.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use harnesskit_base::{process, text};
use harnesskit_checks::test_output;
use harnesskit_project::Project;
use harnesskit_timeline::{Bisection, Step, StepKind, Suspect, Time, Turn, bisect_search};

use super::reset::{ensure_written, with_timeline};
use crate::cli::history::title_of;
use crate::cli::output;

/// The user, or the client's time limit, has asked this process to end.
static IS_STOPPED: AtomicBool = AtomicBool::new(false);

/// What the search has come to.
pub(super) enum Finding {
    PassesNow,
    /// It fails at each point that was tried, back to this time.
    FailedBefore(Time),
    /// It fails at the point that was given as good.
    FailedAtGood,
    FirstBad {
        /// The step's index among the suspects.
        suspect: usize,
        /// What the command printed after it.
        printed: String,
    },
}

/// A bisect at work.
pub(super) struct Trial<'a> {
    project: &'a Project,
    command: &'a [String],
    /// What the timeline calls the bisect.
    label: &'a str,
    bisection: &'a Bisection,
    turns: &'a [Turn],
    /// The paths that stay as they are now.
    kept: BTreeSet<PathBuf>,
    /// By point, what the command has printed where it failed.
    outputs: Vec<(usize, String)>,
}

/// Has Ctrl-C end the trial and not the process, which still has to put the files back.
pub(super) fn stop_on_interrupt() -> Result<()> {
    Ok(ctrlc::set_handler(|| IS_STOPPED.store(true, Ordering::Relaxed))?)
}

pub(super) fn is_stopped() -> bool {
    IS_STOPPED.load(Ordering::Relaxed)
}

/// The turn in which a call was made. `None` for any other step.
pub(super) fn turn_of<'a>(turns: &'a [Turn], step: &Step) -> Option<&'a Turn> {
    if step.kind != StepKind::Call {
        return None;
    }
    turns.iter().find(|turn| Some(&turn.id) == step.turn.as_ref())
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        project: &'a Project,
        command: &'a [String],
        label: &'a str,
        bisection: &'a Bisection,
        turns: &'a [Turn],
    ) -> Self {
        // A shell would be left in a folder that is gone.
        let kept = project.cwd.ancestors().map(Path::to_owned).collect();
        Self { project, command, label, bisection, turns, kept, outputs: Vec::new() }
    }

    /// `good` is a time at which the command is said to have passed.
    pub(super) fn run(&mut self, good: Option<Time>) -> Result<Finding> {
        let suspects = &self.bisection.suspects;
        if self.passes_at(suspects.len())? {
            return Ok(Finding::PassesNow);
        }
        let changes = suspects.iter().flat_map(|suspect| &suspect.changes);
        let changed = changes.map(|change| change.path.as_path()).filter(|path| path.is_file());
        let named = bisect_search::named_files(self.command, &self.project.cwd, changed.collect());
        let finding = self.search(good)?;
        if matches!(finding, Finding::FirstBad { .. }) || named.is_empty() {
            return Ok(finding);
        }
        // The check may have been written after the fault that it shows.
        let names: Vec<String> = named.iter().map(|path| self.project.name(path)).collect();
        output::warn(&format!("Once more, with the present {} at each point.", text::few(&names)));
        self.kept.extend(named.into_iter().map(Path::to_owned));
        self.outputs.retain(|(point, _)| *point == suspects.len());
        self.search(good)
    }

    fn search(&mut self, good: Option<Time>) -> Result<Finding> {
        let suspects = &self.bisection.suspects;
        let start = good.map_or(0, |good| {
            suspects.iter().take_while(|suspect| suspect.step.place() <= good).count()
        });
        let since = suspects.get(start).map_or_else(Time::now, |first| first.step.time);
        if good.is_some() && start < suspects.len() && !self.passes_at(start)? {
            return Ok(Finding::FailedAtGood);
        }
        let turns = bisect_search::turn_starts(suspects, start);
        let bad = bisect_search::first_bad(&turns, suspects.len(), |point| {
            if good.is_some() && point == start { Ok(true) } else { self.passes_at(point) }
        })?;
        let Some(bad) = bad else { return Ok(Finding::FailedBefore(since)) };
        let output = self.outputs.drain(..).find(|(point, _)| *point == bad);
        let printed = output.map_or_else(String::new, |(_, printed)| printed);
        Ok(Finding::FirstBad { suspect: bad - 1, printed })
    }

    /// Runs the command on the files as they were at this point.
    fn passes_at(&mut self, point: usize) -> Result<bool> {
        ensure!(!is_stopped(), "stopped");
        output::warn(&format!("Trying it {}…", self.describe(point)));
        let problems = with_timeline(self.project, self.label, |timeline, undoing| {
            timeline.show_after(self.bisection, point, &self.kept, undoing)
        })?;
        ensure_written(self.project, &problems, "an earlier version could not be put in place")?;

        let Some(printed) = self.failure_at(point)? else {
            output::warn("  passes");
            return Ok(true);
        };
        output::warn("  fails");
        let printed = String::from_utf8_lossy(&printed);
        let printed = anstream::adapter::strip_str(&printed).to_string();
        self.outputs.push((point, test_output::excerpt(&printed).join("\n")));
        Ok(false)
    }

    fn describe(&self, point: usize) -> String {
        let Some(Suspect { step, .. }) = self.bisection.suspects.get(point) else {
            return "as it is now".to_owned();
        };
        let mut title = text::code(title_of(step), 40);
        if let Some(turn) = turn_of(self.turns, step) {
            title += &format!(", of {}", text::code(turn.title(), 40));
        }
        format!("before {} ({title})", step.id)
    }

    /// Runs the command, and returns what it has printed if it fails.
    fn failure_at(&self, point: usize) -> Result<Option<Vec<u8>>> {
        let (program, args) = self.command.split_first().context("no command")?;
        let cwd = &self.project.cwd;
        // On Windows, `npm` is `npm.cmd`.
        let found = which::which_in(program, std::env::var_os("PATH"), cwd);
        let mut command = Command::new(found.unwrap_or_else(|_| program.into()));
        let is_now = point == self.bisection.suspects.len();
        match process::run_tool_until(command.args(args).current_dir(cwd), None, &is_stopped) {
            Ok(ran) if ran.status.success() => Ok(None),
            Ok(ran) => Ok(Some([ran.stdout, ran.stderr].concat())),
            Err(error) if error.kind() == ErrorKind::TimedOut => bail!("stopped"),
            Err(error) if is_now => bail!(
                "{program:?} cannot be started: {error}. For a line of shell, use `harnesskit bisect -- sh -c 'LINE'`"
            ),
            // The script may not have been written yet.
            Err(error) => Ok(Some(error.to_string().into_bytes())),
        }
    }
}
