//! `harnesskit review`
//!
//! All that it says is a fact from the timeline, the log or git. `gather` reads those, `test_state`,
//! `concerns` and `weakened_checks` judge them, and `show` prints them.

mod concerns;
mod gather;
mod show;
mod test_state;
mod weakened_checks;

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_project::Project;
use harnesskit_timeline::Time;
use serde_json::json;

use super::history::{History, Rescan};
use super::output::{self, Report, say};
use super::{pager, when};

#[derive(clap::Args)]
pub(super) struct Options {
    /// From this time on: 20m, 2h, 14:05 or a date [default: the last day, and each worktree's latest session]
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Time>,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let reviews = match History::open(project, Rescan::AllWorktrees)? {
        Some(history) => gather::all(project, &history, options.since),
        None => Vec::new(),
    };
    if options.report.json {
        output::json(&json!({"worktrees": reviews}));
    } else if reviews.is_empty() {
        say!("{}", History::nothing_on_record(project));
    } else {
        pager::show(project, &show::all(project, &reviews));
    }
    Ok(ExitCode::SUCCESS)
}
