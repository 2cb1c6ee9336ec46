//! `harnesskit log`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use harnesskit_project::log::{self, Kind, Record};
use harnesskit_project::{Project, text};

use super::output::{self, Report, say};

#[derive(clap::Args)]
pub(super) struct Options {
    /// A session's id, or the start of one [default: the latest session]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let file = match &options.session {
        Some(id) => Some(named(project, id)?),
        None => log::all(project).pop(),
    };
    let Some(file) = file else {
        output::warn(if project.is_set_up() {
            "No session has been logged here yet."
        } else {
            "Nothing is logged here until you run `harnesskit init`."
        });
        return Ok(ExitCode::SUCCESS);
    };
    let mut title = !options.report.json;
    let damaged = log::read(&file, |record, line| {
        if std::mem::take(&mut title) {
            say!("Session {}, {} (UTC)", record.session_id, record.time.format("%Y-%m-%d"));
        }
        match options.report.json {
            true => drop(writeln!(std::io::stdout(), "{line}")),
            false => say!("{}  {}", record.time.format("%H:%M:%S"), describe(&record)),
        }
    })?;
    if damaged > 0 {
        output::warn(&format!(
            "harnesskit: skipped {} in {}",
            text::count(damaged, "damaged line"),
            output::name(project, &file)
        ));
    }
    Ok(ExitCode::SUCCESS)
}

fn named(project: &Project, id: &str) -> Result<PathBuf> {
    let exact = log::file(project, id);
    let starts = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id))
    };
    match &log::all(project).into_iter().filter(starts).collect::<Vec<_>>()[..] {
        _ if exact.is_file() => Ok(exact),
        [only] => Ok(only.clone()),
        [] => bail!("no session {id:?} is logged here; the logs are in .harnesskit/sessions"),
        several => bail!("{} sessions start with {id:?}; give more of the id", several.len()),
    }
}

fn describe(record: &Record) -> String {
    let outcome = match (record.kind, record.action) {
        (Kind::Start, _) => return "start".into(),
        (_, Some(action)) => action.name(),
        _ if record.ok == Some(false) => "failed",
        _ => "ok",
    };
    let subject = record.command.as_ref().or(record.path.as_ref()).or(record.name.as_ref());
    let cause =
        record.error.clone().or((!record.rules.is_empty()).then(|| record.rules.join(", ")));
    let cause = cause
        .or(record.exit_code.map(|code| format!("exit code {code}")))
        .map(|it| format!("  [{it}]"));
    let tool = record.tool.as_deref().unwrap_or_default();
    format!(
        "{outcome:6}  {tool} {}{}",
        text::one_line(subject.map_or("", String::as_str), 100),
        cause.unwrap_or_default()
    )
}
