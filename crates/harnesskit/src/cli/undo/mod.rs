//! `harnesskit undo` and `harnesskit redo`

mod caveats;
mod choose;
mod forget;
mod list;
mod preview;
mod report;
mod restore;
mod search;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use harnesskit_project::Project;
use search::{Search, Target};

use super::consent::Consent;
use super::output;
use super::paths::real_path;
use super::when::{self, Point};

#[derive(clap::Args)]
pub(super) struct Options {
    /// A step's, a turn's or a version's id, or the start of one [default: the latest loss, or else one step further back]
    id: Option<String>,
    /// Take back this step or turn and all later ones. A time is 20m, 2h, 14:05 or a date
    #[arg(long, value_name = "ID|WHEN", value_parser = when::point, conflicts_with_all = ["id", "list"])]
    to: Option<Point>,
    /// Leave this file or folder as it is now
    #[arg(long, value_name = "PATH", conflicts_with = "list")]
    keep: Vec<PathBuf>,
    /// Restore only this file or folder, even if it has been worked on since
    #[arg(long)]
    path: Option<PathBuf>,
    /// Show the snapshots: when, which command and which files. With --path, that file's versions
    #[arg(long)]
    list: bool,
    /// Take in the snapshots of all projects, also of those that are gone
    #[arg(long)]
    all: bool,
    /// Erase every saved version of this file or folder
    #[arg(long, value_name = "PATH", conflicts_with_all = ["id", "to", "keep", "path", "list"])]
    forget: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

#[derive(clap::Args)]
pub(super) struct RedoOptions {
    /// Leave this file or folder as it is now
    #[arg(long, value_name = "PATH")]
    keep: Vec<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    output::migrate(project);
    let only = options.path.as_ref().or(options.forget.as_ref());
    let only = only.map(|typed| real_path(project, typed));
    let (id, target) = match &options.to {
        Some(Point::Id(id)) => (Some(id.as_str()), Target::AllSince),
        Some(Point::Time(time)) => (None, Target::AllAfter(*time)),
        None => (options.id.as_deref(), Target::One),
    };
    let search = Search {
        id,
        target,
        only: only.as_deref(),
        all: options.all,
        ..Search::new(project, &options.keep)
    };
    match &only {
        Some(path) if options.forget.is_some() => forget::run(&search, path, options.consent),
        _ if options.list => list::show(&search, options.consent.json),
        _ => restore::run(&search, options.consent),
    }
}

pub(super) fn redo(project: &Project, options: &RedoOptions) -> Result<ExitCode> {
    output::migrate(project);
    let search = Search { target: Target::LatestUndo, ..Search::new(project, &options.keep) };
    restore::run(&search, options.consent)
}
