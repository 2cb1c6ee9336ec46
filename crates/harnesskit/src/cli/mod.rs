//! The `harnesskit` command line.
//!
//! A command parses its options, calls the crates that do the work, and words the result. Each has
//! a file or a folder of its name here; `jobs` has `test`, `lint`, `typecheck` and `dev`, and `undo`
//! has `redo` too. What several commands use is in `shared`.

mod allow;
mod apply;
mod audit;
mod bisect;
mod check;
mod destinations;
mod detect;
mod diff;
mod doctor;
mod export;
mod feature;
mod init;
mod insights;
mod jobs;
mod log;
mod replay;
mod report;
mod review;
mod rules;
mod shared;
mod status;
mod timeline;
mod undo;
mod uninstall;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use harnesskit_project::Project;
use output::Report;
use shared::{
    agent_option, changes, consent, describe, help, history, output, pager, paths, project_history,
    prompt, rule_checks, sandbox, turn_view, when,
};

use crate::timeline::killed_bisect;

/// Keeps a coding agent from losing your work: sets up the hooks, explains them, and undoes damage.
#[derive(Parser)]
#[command(
    name = "harnesskit",
    version,
    after_help = "Start with `harnesskit init` in a repository."
)]
enum Command {
    /// Set HarnessKit up in this project, or change its preset
    Init(init::Options),
    /// Take the hooks and generated text out again; your data stays
    Uninstall(uninstall::Options),
    /// Show each package's language, tools and commands
    Detect(detect::Options),
    /// Explain the verdict on a shell command, without running it
    Check(check::Options),
    /// List the rules and the gates, or apply the project's own rules to commits
    Rules(rules::Options),
    /// Lift one rule for one command
    Allow(allow::Options),
    /// List, add or forget the places that the agent may change without a question
    Destinations(destinations::Options),
    /// Prove that the hooks work; exit 1 if they do not
    Doctor(Report),
    /// Sum up the set-up and the project on one screen
    Status(Report),
    /// List your prompts, and the steps that each has led to
    Timeline(timeline::Options),
    /// Show what a turn or a step has changed
    Diff(diff::Options),
    /// Take back a loss, a step, a turn, or all since
    Undo(undo::Options),
    /// Take back the latest undo
    Redo(undo::RedoOptions),
    /// Find the step after which a command began to fail
    Bisect(bisect::Options),
    /// Show what the agents have done in each worktree, with the evidence
    Review(review::Options),
    /// List, add, start and finish features
    Feature(feature::Options),
    /// Show the records of the latest session, or search all sessions
    Log(log::Options),
    /// Show what the sessions have taught and cost, and propose changes
    Insights(insights::Options),
    /// Accept, reject or revert those proposals
    Apply(apply::Options),
    /// Write an HTML page on this project's sessions, or on a team's exports
    Report(report::Options),
    /// Print the sessions' figures for a team's report or an OpenTelemetry collector
    Export(export::Options),
    /// Show what each preset would have stopped in past transcripts
    Replay(replay::Options),
    /// Find the rot in Claude Code's settings, and prune it
    Audit(audit::Options),
    #[command(flatten)]
    Job(Job),
    /// Print the completions for a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man { folder: PathBuf },
}

#[derive(Subcommand)]
enum Job {
    /// Run the detected test command
    Test(jobs::Options),
    /// Run the detected linter
    Lint(jobs::Options),
    /// Run the detected type checker
    Typecheck(jobs::Options),
    /// Start the detected development server
    Dev(jobs::Options),
}

/// Runs the `harnesskit` command that the process's arguments name.
pub fn main() -> ExitCode {
    let matches = help::grouped(Command::command()).get_matches();
    match run(Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())) {
        Ok(code) => code,
        Err(error) => {
            output::warn(&format!("harnesskit: {error:#}"));
            if let Some(advice) = sandbox::advice(&error) {
                output::warn(&advice);
            }
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<ExitCode> {
    let project =
        &Project::find(&std::env::current_dir().context("the current folder cannot be read")?);
    if killed_bisect::is_here(project)
        && !matches!(command, Command::Bisect(_))
        && let Err(error) = bisect::put_back(project)
    {
        output::warn(&format!(
            "harnesskit: a killed bisect has left earlier versions of some files, and {error}. `harnesskit bisect --reset` puts them back."
        ));
    }
    match command {
        Command::Init(options) => init::run(project, &options),
        Command::Uninstall(options) => uninstall::run(project, &options),
        Command::Detect(options) => detect::run(project, &options),
        Command::Check(options) => check::run(project, &options),
        Command::Rules(options) => rules::run(project, &options),
        Command::Allow(options) => allow::run(project, &options),
        Command::Destinations(options) => destinations::run(project, &options),
        Command::Doctor(report) => doctor::run(project, report),
        Command::Status(report) => status::run(project, report),
        Command::Log(options) => log::run(project, &options),
        Command::Undo(options) => undo::run(project, &options),
        Command::Redo(options) => undo::redo(project, &options),
        Command::Timeline(options) => timeline::run(project, &options),
        Command::Diff(options) => diff::run(project, &options),
        Command::Bisect(options) => bisect::run(project, &options),
        Command::Review(options) => review::run(project, &options),
        Command::Feature(options) => feature::run(project, &options),
        Command::Insights(options) => insights::run(project, &options),
        Command::Apply(options) => apply::run(project, &options),
        Command::Report(options) => report::run(project, &options),
        Command::Export(options) => export::run(project, &options),
        Command::Replay(options) => replay::run(project, &options),
        Command::Audit(options) => audit::run(project, &options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "harnesskit", &mut script);
            output::raw(&script);
            Ok(ExitCode::SUCCESS)
        }
        Command::Man { folder } => {
            write_man_pages(&folder)
                .with_context(|| format!("cannot write into {}", folder.display()))?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Job(Job::Test(options)) => jobs::run(project, "test", &options),
        Command::Job(Job::Lint(options)) => jobs::run(project, "lint", &options),
        Command::Job(Job::Typecheck(options)) => jobs::run(project, "typecheck", &options),
        Command::Job(Job::Dev(options)) => jobs::run(project, "dev", &options),
    }
}

fn write_man_pages(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(Command::command(), folder)
}
