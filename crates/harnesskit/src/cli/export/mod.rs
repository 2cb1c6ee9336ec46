//! `harnesskit export`

pub(super) mod figures;
mod otlp;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use chrono::NaiveDate;
use figures::Export;
use harnesskit_project::Project;
use serde_json::json;

use super::output;
use super::project_history::ProjectHistory;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For `harnesskit report --from`
    Json,
    /// OTLP/JSON logs, for an OpenTelemetry collector
    Otlp,
}

#[derive(clap::Args)]
pub(super) struct Options {
    /// The form of the output
    #[arg(long, default_value = "json", ignore_case = true)]
    format: Format,
    /// Leave out the sessions that ended before this day, such as 2026-03-01
    #[arg(long, value_name = "DATE", value_parser = super::day::parse)]
    since: Option<NaiveDate>,
    /// Add the commands and error lines of lessons and verdicts, but for any that may hold a secret
    #[arg(long)]
    details: bool,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let mut history = ProjectHistory::load(project, &output::config(project));
    let mut export = Export::of(project, &mut history).for_sharing(options.details);
    output::skipped(project, &history.skipped);
    options.since.into_iter().for_each(|day| export.keep_since(day));
    match options.format {
        Format::Json => output::json(&json!(export)),
        // The collector's file receiver takes one request a line.
        Format::Otlp => drop(writeln!(std::io::stdout(), "{}", otlp::logs(&export))),
    }
    Ok(ExitCode::SUCCESS)
}
