//! `harnesskit review`
//!
//! The `checks` crate makes the reviews, and `show` prints them.

mod show;

use std::process::ExitCode;

use anyhow::Result;
use harnesskit_checks::review::{self, Recorded};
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
        Some(History { timeline, turns, top }) => {
            let recorded = Recorded { timeline: &timeline, turns: &turns, top: &top };
            review::all(project, &recorded, options.since)
        }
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
