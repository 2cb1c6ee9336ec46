//! `harnesskit export`

use std::process::ExitCode;

use anyhow::Result;
use chrono::NaiveDate;
use harnesskit_insights::export::{Sharing, otlp};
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
    #[arg(long, value_name = "DATE", value_parser = super::when::parse_day)]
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
    let sharing = if options.details { Sharing::Texts } else { Sharing::Figures };
    let mut export = history.export(project).for_sharing(sharing);
    output::skipped(project, &history.skipped);
    if let Some(day) = options.since {
        export.keep_since(day);
    }
    match options.format {
        Format::Json => output::json(&json!(export)),
        // The collector's file receiver takes one request a line.
        Format::Otlp => output::raw(format!("{}\n", otlp::logs(&export)).as_bytes()),
    }
    Ok(ExitCode::SUCCESS)
}
