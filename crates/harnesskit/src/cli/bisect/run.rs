//! Tries a command on earlier versions of the worktree, and names the step after which it fails.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use harnesskit_base::{process, text};
use harnesskit_checks::test_output;
use harnesskit_hook::clients;
use harnesskit_project::Project;
use harnesskit_timeline::{
    Bisection, Change, Diff, Problem, Step, StepKind, Suspect, Time, Timeline, Turn,
};
use serde_json::json;

use super::reset::{self, with_timeline};
use super::search;
use crate::cli::consent::Consent;
use crate::cli::history::files::Fate;
use crate::cli::history::{Found, History, prompt_of, title_of};
use crate::cli::output::{self, say};
use crate::cli::when;
use crate::timeline::{killed_bisect, words};

/// What a shell makes of Ctrl-C.
const INTERRUPTED: u8 = 130;
const MAX_FILES: usize = 10;

/// The user, or the client's time limit, has asked this process to end.
static IS_STOPPED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub(in crate::cli) struct Options {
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

/// What the search has come to.
enum Finding {
    PassesNow,
    /// It fails at each point that was tried, back to this time.
    FailedBefore(Time),
    /// It fails at the point that was given as good.
    FailedAtGood,
    /// The place of the step among the suspects, and what the command printed after it.
    FirstBad(usize, String),
}

/// A bisect at work.
struct Trial<'a> {
    project: &'a Project,
    options: &'a Options,
    label: &'a str,
    bisection: &'a Bisection,
    turns: &'a [Turn],
    /// The paths that stay as they are now.
    kept: BTreeSet<PathBuf>,
    /// By point, what the command has printed where it failed.
    outputs: Vec<(usize, String)>,
}

pub(in crate::cli) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let is_back = !killed_bisect::is_here(project) || reset::put_back(project)?;
    if options.reset || !is_back {
        return Ok(ExitCode::from(u8::from(!is_back)));
    }
    let Some(history) = History::open(project, |_| false)? else {
        bail!(History::nothing_on_record(project));
    };
    let good = options.good.as_deref().map(|id| history.named(id).map(end_of)).transpose()?;
    ensure_alone(project, &history.timeline, &history.top)?;
    let History { timeline, turns, .. } = history;
    drop(timeline);
    let line = text::one_line(&shlex::try_join(options.command.iter().map(String::as_str))?, 200);
    if options.consent.dry_run {
        say!("It would run `{line}` on earlier versions of your files, and then put them back.");
        return Ok(ExitCode::SUCCESS);
    }

    ctrlc::set_handler(|| IS_STOPPED.store(true, Ordering::Relaxed))?;
    let label = &format!("harnesskit bisect -- {line}");
    let bisection = with_timeline(project, label, Timeline::begin_bisect)?;
    if !bisection.unsaved.is_empty() {
        let names: Vec<String> = bisection.unsaved.iter().map(|path| project.name(path)).collect();
        output::warn(&format!(
            "It leaves {} alone, for want of earlier copies.",
            text::few(&names)
        ));
    }
    let mut trial = Trial {
        project,
        options,
        label,
        bisection: &bisection,
        turns: &turns,
        // A shell would be left in a folder that is gone.
        kept: project.cwd.ancestors().map(Path::to_owned).collect(),
        outputs: Vec::new(),
    };
    let finding = trial.run(good);
    let suspects = put_back(project, label, bisection)?;
    if IS_STOPPED.load(Ordering::Relaxed) {
        output::warn("Stopped. Your files are back.");
        return Ok(ExitCode::from(INTERRUPTED));
    }
    let finding = finding?;
    if options.consent.json {
        show_json(project, &finding, &suspects, &turns);
    } else {
        show(project, &line, &finding, &suspects, &turns);
    }
    Ok(ExitCode::SUCCESS)
}

fn end_of(found: Found) -> Time {
    match found {
        Found::Turn(turn) => turn.calls().map(Step::place).max().unwrap_or(turn.time),
        Found::Step(step) => step.place(),
    }
}

/// Fails if a call is running in the worktree, other than the one that has started this bisect.
fn ensure_alone(project: &Project, timeline: &Timeline, worktree: &Path) -> Result<()> {
    let mut calls = timeline.running_calls(worktree);
    calls.retain(|call| call.kind == StepKind::Call);
    let session = clients::DEFAULT.session_id(project.environment());
    let names_bisect = |call: &&Step| call.says("harnesskit") && call.says("bisect");
    let is_of_own_session = |call: &&Step| session.is_some() && call.session == session;
    let own = calls.iter().rposition(names_bisect).or(calls.iter().rposition(is_of_own_session));
    if let Some(own) = own {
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

fn ensure_written(project: &Project, problems: &[Problem], what: &str) -> Result<()> {
    let name = |path: &Path| project.name(path);
    match problems.first() {
        Some(problem) => bail!("{what}: {}", words::problem(problem, &name, &name)),
        None => Ok(()),
    }
}

fn put_back(project: &Project, label: &str, bisection: Bisection) -> Result<Vec<Suspect>> {
    const FAILED: &str = "not all of your files are back; `harnesskit bisect --reset` tries again";
    let put_back =
        with_timeline(project, label, |timeline, undoing| timeline.end_bisect(&bisection, undoing));
    let put_back = put_back.context(FAILED)?;
    ensure_written(project, &put_back.problems, FAILED)?;
    if !put_back.overwritten.is_empty() {
        let names: Vec<String> =
            put_back.overwritten.iter().map(|path| project.name(path)).collect();
        output::warn(&format!(
            "What was written to {} meanwhile has been taken back too. `harnesskit undo --list --path FILE` has it.",
            text::few(&names)
        ));
    }
    Ok(bisection.suspects)
}

fn turn_of<'a>(turns: &'a [Turn], step: &Step) -> Option<&'a Turn> {
    let turn = turns.iter().find(|turn| Some(&turn.id) == step.turn.as_ref());
    turn.filter(|_| step.kind == StepKind::Call)
}

impl Trial<'_> {
    /// `good` is a time at which the command is said to have passed.
    fn run(&mut self, good: Option<Time>) -> Result<Finding> {
        let suspects = &self.bisection.suspects;
        if self.passes_at(suspects.len())? {
            return Ok(Finding::PassesNow);
        }
        let changed = suspects.iter().flat_map(|it| &it.changes).filter(|it| it.path.is_file());
        let changed = changed.map(|change| change.path.as_path()).collect();
        let named = search::named_files(&self.options.command, &self.project.cwd, changed);
        let finding = self.search(good)?;
        if matches!(finding, Finding::FirstBad(..)) || named.is_empty() {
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
        let start =
            good.map_or(0, |good| suspects.iter().take_while(|it| it.step.place() <= good).count());
        let belongs_to = |point: usize| (&suspects[point].step.turn, suspects[point].step.kind);
        let begins_turn =
            |point: &usize| *point == start || belongs_to(*point) != belongs_to(point - 1);
        let turns: Vec<usize> = (start..suspects.len()).filter(begins_turn).collect();
        let since = suspects.get(start).map_or_else(Time::now, |first| first.step.time);
        if good.is_some() && start < suspects.len() && !self.passes_at(start)? {
            return Ok(Finding::FailedAtGood);
        }
        let passes = |point: usize| match good {
            Some(_) if point == start => Ok(true),
            _ => self.passes_at(point),
        };
        let Some(bad) = search::first_bad(&turns, suspects.len(), passes)? else {
            return Ok(Finding::FailedBefore(since));
        };
        let output = self.outputs.drain(..).find(|(point, _)| *point == bad);
        Ok(Finding::FirstBad(bad - 1, output.map(|(_, output)| output).unwrap_or_default()))
    }

    /// Runs the command on the files as they were after this many suspects.
    fn passes_at(&mut self, point: usize) -> Result<bool> {
        let Self { project, bisection, .. } = *self;
        let is_stopped = || IS_STOPPED.load(Ordering::Relaxed);
        ensure!(!is_stopped(), "stopped");
        let place = match bisection.suspects.get(point) {
            Some(Suspect { step, .. }) => {
                let prompt = turn_of(self.turns, step)
                    .map(|turn| format!(", of {}", text::code(prompt_of(turn), 40)));
                format!(
                    "before {} ({}{})",
                    step.id,
                    text::code(title_of(step), 40),
                    prompt.unwrap_or_default()
                )
            }
            None => "as it is now".to_owned(),
        };
        output::warn(&format!("Trying it {place}…"));
        let problems = with_timeline(project, self.label, |timeline, undoing| {
            timeline.show_after(bisection, point, &self.kept, undoing)
        })?;
        ensure_written(project, &problems, "an earlier version could not be put in place")?;

        let (program, args) = self.options.command.split_first().context("no command")?;
        let is_now = point == bisection.suspects.len();
        // On Windows, `npm` is `npm.cmd`.
        let found = which::which_in(program, std::env::var_os("PATH"), &project.cwd);
        let mut command = Command::new(found.unwrap_or_else(|_| program.into()));
        let ran = process::run_tool_until(
            command.args(args).current_dir(&project.cwd),
            None,
            &is_stopped,
        );
        let (has_passed, printed) = match ran {
            Ok(ran) => (ran.status.success(), [ran.stdout, ran.stderr].concat()),
            Err(error) if error.kind() == ErrorKind::TimedOut => bail!("stopped"),
            Err(error) if is_now => bail!(
                "{program:?} cannot be started: {error}. For a line of shell, use `harnesskit bisect -- sh -c 'LINE'`"
            ),
            // The script may not have been written yet.
            Err(error) => (false, error.to_string().into_bytes()),
        };
        output::warn(if has_passed { "  passes" } else { "  fails" });
        if !has_passed {
            let printed = String::from_utf8_lossy(&printed);
            let printed = anstream::adapter::strip_str(&printed).to_string();
            self.outputs.push((point, test_output::excerpt(&printed).join("\n")));
        }
        Ok(has_passed)
    }
}

fn show_json(project: &Project, finding: &Finding, suspects: &[Suspect], turns: &[Turn]) {
    let failed_before = matches!(finding, Finding::FailedBefore(_) | Finding::FailedAtGood);
    let mut json = json!({"firstBad": null, "failedBefore": failed_before});
    if let Finding::FirstBad(at, _) = finding {
        let Suspect { step, changes } = &suspects[*at];
        let turn = turn_of(turns, step);
        let file = |change: &Change| json!({"path": project.name(&change.path), "change": Fate::of(change)});
        json["firstBad"] = json!(step.id);
        json["command"] = title_of(step).into();
        json["turn"] = json!(turn.map(|turn| &turn.id));
        json["prompt"] = json!(turn.map(|turn| &turn.prompt));
        json["files"] = Diff::of(changes.clone()).into_files().iter().map(file).collect();
    }
    output::json(&json);
}

fn show(project: &Project, line: &str, finding: &Finding, suspects: &[Suspect], turns: &[Turn]) {
    let (at, printed) = match finding {
        Finding::PassesNow => return say!("`{line}` passes now, so there is nothing to find."),
        Finding::FailedBefore(time) => {
            return say!(
                "`{line}` failed before: at each point that was tried, back to {}. Your files are back.",
                when::brief(*time)
            );
        }
        Finding::FailedAtGood => {
            return say!(
                "`{line}` failed before: also at the point given as good. Your files are back."
            );
        }
        Finding::FirstBad(at, printed) => (*at, printed),
    };
    let Suspect { step, changes } = &suspects[at];
    say!("`{line}` began to fail after this step:\n");
    if let Some(turn) = turn_of(turns, step) {
        say!("{}  {}  {}", turn.id, when::brief(turn.time), text::one_line(prompt_of(turn), 200));
    }
    say!("  {}  {}  {}", step.id, when::brief(step.time), text::one_line(title_of(step), 200));
    let files = Diff::of(changes.clone()).into_files();
    for change in files.iter().take(MAX_FILES) {
        say!(
            "    {} {}",
            Fate::of(change).word(),
            text::one_line(&project.name(&change.path), 200)
        );
    }
    if let Some(more) = output::more(files.len(), MAX_FILES) {
        say!("    {more}");
    }
    if !printed.is_empty() {
        say!("\nIt then printed:\n  {}", printed.replace('\n', "\n  "));
    }
    say!(
        "\nYour files are back. `harnesskit diff {0}` shows the step, and `harnesskit undo {0}` takes it back.",
        step.id
    );
}
