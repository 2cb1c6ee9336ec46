//! `harnesskit log`

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use harnesskit_base::text;
use harnesskit_insights::failures::{FailureLedger, fingerprint_of};
use harnesskit_project::Project;
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_timeline::{Access, PATIENCE, Step, Time, Timeline, Whereabouts};

use super::output::{self, Report, say};
use super::when;
use crate::timeline::words;

#[derive(clap::Args)]
pub(super) struct Options {
    /// A session's id, or the start of one [default: the latest session]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only the verdicts of this rule. Like each filter below, it searches all sessions
    #[arg(long)]
    rule: Option<String>,
    /// Only the calls that failed
    #[arg(long)]
    failed: bool,
    /// Only the calls that had this failure, such as fail-001
    #[arg(long, value_name = "ID")]
    failure: Option<String>,
    /// From this time on: 20m, 2h, 14:05 or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Time>,
    /// Up to this time, or to the end of this day
    #[arg(long, value_name = "WHEN", value_parser = when::parse_end)]
    until: Option<Time>,
    #[command(flatten)]
    report: Report,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let Options { rule, failed, since, until, .. } = options;
    let failure = options.failure.as_deref().map(|id| fingerprint(project, id)).transpose()?;
    let rule = rule
        .as_deref()
        .filter(|it| *it != "snapshot")
        .map(|it| super::rules::named(&project.config(), it))
        .transpose()?
        .or(rule.clone());
    let is_search = rule.is_some() || *failed || failure.is_some() || since.or(*until).is_some();
    let mut all = log::all(project).into_iter().map(|(_, file)| file);
    let files = match &options.session {
        Some(id) => vec![named(project, id)?],
        None if is_search => all.collect(),
        None => Vec::from_iter(all.next_back()),
    };
    let is_wanted = |record: &Record| {
        let time = Time::from(record.time);
        rule.as_ref().is_none_or(|rule| record.rules.contains(rule))
            && (!failed || record.has_failed())
            && failure.as_ref().is_none_or(|it| fingerprint_of(record).as_ref() == Some(it))
            && since.is_none_or(|since| time >= since)
            && until.is_none_or(|until| time < until)
    };
    let (mut heading, losses) = (String::new(), losses(project));
    for file in &files {
        let damaged = log::read(file, |record, line| match options.report.json {
            _ if !is_wanted(&record) => {}
            true => {
                let line = match (loss_in(&record, &losses), line.strip_suffix('}')) {
                    (Some(step), Some(fields)) => &format!("{fields},\"loss\":\"{}\"}}", step.id),
                    _ => line,
                };
                let _ = writeln!(std::io::stdout(), "{line}");
            }
            false => {
                let own = format!(
                    "Session {}, {}",
                    text::one_line(&record.session_id, 80),
                    when::local_of(record.time, "%F")
                );
                if std::mem::replace(&mut heading, own) != heading {
                    say!("{heading}");
                }
                say!("{}  {}", when::local_of(record.time, "%T"), describe(&record));
                if let Some(step) = loss_in(&record, &losses) {
                    let deeds = words::deeds(step, &|path| project.name(path));
                    let back = if step.is_undone { "has brought" } else { "brings" };
                    say!(
                        "          loss    it {deeds}; `harnesskit undo {}` {back} that back",
                        step.id
                    );
                }
            }
        });
        match damaged {
            Ok(0) => {}
            Ok(lines) => output::warn(&format!(
                "harnesskit: skipped {} in {}",
                text::count(lines, "damaged line"),
                project.name(file)
            )),
            Err(error) => drop(output::skipped(project, &[error])),
        }
    }
    match files.first() {
        None if project.is_set_up() => output::warn("No session has been logged here yet."),
        None => output::warn("Nothing is logged here until you run `harnesskit init`."),
        Some(_) if heading.is_empty() && !options.report.json => output::warn("No record matches."),
        Some(_) => {}
    }
    Ok(ExitCode::SUCCESS)
}

/// The steps that have lost work.
fn losses(project: &Project) -> Vec<Step> {
    let timeline = Timeline::of(&Whereabouts::of(project).home(), Access::Read, PATIENCE);
    let mut steps = timeline.ok().flatten().map(|timeline| timeline.steps()).unwrap_or_default();
    steps.retain(|step| step.is_loss);
    steps
}

/// The loss of the call that a record is about. It is found as the record is written.
fn loss_in<'a>(record: &Record, losses: &'a [Step]) -> Option<&'a Step> {
    let logged = Time::from(record.time) + Duration::from_millis(1);
    let label = || {
        [&record.tool, &record.path].into_iter().flatten().cloned().collect::<Vec<_>>().join(" ")
    };
    losses.iter().filter(|_| record.kind == RecordKind::Tool).find(|step| {
        step.session.as_ref() == Some(&record.session_id)
            && (step.time..=step.place() + Duration::from_millis(1)).contains(&logged)
            && step.command == record.command.clone().unwrap_or_else(label)
    })
}

fn fingerprint(project: &Project, id: &str) -> Result<String> {
    let failure =
        FailureLedger::read(project)?.all().into_iter().find(|it| it.id.eq_ignore_ascii_case(id));
    Ok(failure
        .with_context(|| {
            format!("there is no failure {id:?}; .harnesskit/failures.json lists them")
        })?
        .fingerprint)
}

fn named(project: &Project, id: &str) -> Result<PathBuf> {
    let exact = log::file(project, id);
    let starts = |file: &PathBuf| {
        file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id))
    };
    match &log::all(project).into_iter().map(|(_, file)| file).filter(starts).collect::<Vec<_>>()[..]
    {
        _ if exact.is_file() => Ok(exact),
        [only] => Ok(only.clone()),
        [] => bail!("no session {id:?} is logged here; the logs are in .harnesskit/sessions"),
        several => bail!("{} sessions start with {id:?}; give more of the id", several.len()),
    }
}

fn describe(record: &Record) -> String {
    let outcome = match (record.kind, record.action) {
        (RecordKind::Start, _) => return "start".into(),
        (RecordKind::End, _) => return "end".into(),
        (RecordKind::Edit, _) => return describe_edits(record),
        (RecordKind::Skill, _) => "skill",
        (RecordKind::Check, _) => "slow",
        (RecordKind::Tests, _)
            if record.test_result.as_ref().is_some_and(|it| it.passed == Some(false)) =>
        {
            "failed"
        }
        (RecordKind::Tests, _)
            if record.test_result.as_ref().is_some_and(|it| it.passed.is_none()) =>
        {
            "ran"
        }
        (RecordKind::Tests, _) => "passed",
        (_, Some(action)) => action.name(),
        _ if record.has_failed() => "failed",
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
        "{outcome:6}  {}{}",
        text::one_line(&format!("{tool} {}", subject.map_or("", String::as_str)), 110),
        cause.unwrap_or_default()
    )
}

fn describe_edits(record: &Record) -> String {
    let edited: Vec<&String> =
        record.changed.iter().filter(|it| !record.deleted.contains(it)).collect();
    match (text::few(&edited), text::few(&record.deleted)) {
        (edited, deleted) if deleted.is_empty() => format!("edited  {edited}"),
        (edited, deleted) if edited.is_empty() => format!("deleted {deleted}"),
        (edited, deleted) => format!("edited  {edited}; deleted {deleted}"),
    }
}
