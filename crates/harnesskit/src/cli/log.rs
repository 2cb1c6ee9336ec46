//! `harnesskit log`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use harnesskit_base::text;
use harnesskit_insights::failures::{FailureLedger, fingerprint_of};
use harnesskit_project::Project;
use harnesskit_project::log::{self, Record, RecordKind, UNSAVED_RULE};
use harnesskit_timeline::{Access, PATIENCE, ProjectLocation, Step, Time, Timeline};

use super::output::{self, Report, say};
use super::when;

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

/// Which records are shown.
struct Filter {
    rule: Option<String>,
    only_failed: bool,
    fingerprint: Option<String>,
    since: Option<Time>,
    until: Option<Time>,
}

impl Filter {
    fn new(project: &Project, options: &Options) -> Result<Self> {
        let fingerprint =
            options.failure.as_deref().map(|id| fingerprint(project, id)).transpose()?;
        let rule = match options.rule.as_deref() {
            // The log names it like a rule, though it is none.
            Some(UNSAVED_RULE) | None => options.rule.clone(),
            Some(given) => Some(super::rules::named(&project.config(), given)?),
        };
        let Options { failed, since, until, .. } = *options;
        Ok(Self { rule, only_failed: failed, fingerprint, since, until })
    }

    fn is_set(&self) -> bool {
        self.rule.is_some()
            || self.only_failed
            || self.fingerprint.is_some()
            || self.since.is_some()
            || self.until.is_some()
    }

    fn accepts(&self, record: &Record) -> bool {
        let time = Time::from(record.time);
        self.rule.as_ref().is_none_or(|rule| record.rules.contains(rule))
            && (!self.only_failed || record.has_failed())
            && (self.fingerprint.is_none() || fingerprint_of(record) == self.fingerprint)
            && self.since.is_none_or(|since| time >= since)
            && self.until.is_none_or(|until| time < until)
    }
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let filter = Filter::new(project, options)?;
    let mut all = log::all(project).into_iter().map(|(_, file)| file);
    let files = match &options.session {
        Some(id) => vec![named(project, id)?],
        None if filter.is_set() => all.collect(),
        None => Vec::from_iter(all.next_back()),
    };
    let losses = losses(project);
    let mut last_heading = None;
    for file in &files {
        read(project, file, |record, line| {
            if !filter.accepts(&record) {
                return;
            }
            let loss = loss_of(&record, &losses);
            if options.report.json {
                print_json(line, loss);
            } else {
                show_heading(&record, &mut last_heading);
                show(project, &record, loss);
            }
        });
    }
    if files.is_empty() && project.is_set_up() {
        output::warn("No session has been logged here yet.");
    } else if files.is_empty() {
        output::warn("Nothing is logged here until you run `harnesskit init`.");
    } else if last_heading.is_none() && !options.report.json {
        output::warn("No record matches.");
    }
    Ok(ExitCode::SUCCESS)
}

/// Gives `each` every record with its line, and warns of what cannot be read.
fn read(project: &Project, file: &Path, each: impl FnMut(Record, &str)) {
    match log::read(file, each) {
        Ok(0) => {}
        Ok(damaged) => output::warn(&format!(
            "harnesskit: skipped {} in {}",
            text::count(damaged, "damaged line"),
            project.name(file)
        )),
        Err(error) => {
            output::skipped(project, &[error]);
        }
    }
}

/// Prints the line as it was logged, with the id of its loss as one more field.
fn print_json(line: &str, loss: Option<&Step>) {
    match (loss, line.strip_suffix('}')) {
        (Some(step), Some(fields)) => {
            output::raw(format!("{fields},\"loss\":\"{}\"}}\n", step.id).as_bytes());
        }
        _ => output::raw(format!("{line}\n").as_bytes()),
    }
}

/// Names the record's session and day, unless the `last` heading has done that.
fn show_heading(record: &Record, last: &mut Option<String>) {
    let session = text::one_line(&record.session_id, 80);
    let heading = format!("Session {session}, {}", when::local_of(record.time, "%F"));
    if last.as_ref() != Some(&heading) {
        say!("{heading}");
        *last = Some(heading);
    }
}

fn show(project: &Project, record: &Record, loss: Option<&Step>) {
    say!("{}  {}", when::local_of(record.time, "%T"), describe(record));
    if let Some(step) = loss {
        let deeds = step.describe_losses(&|path| project.name(path));
        let back = if step.is_undone { "has brought" } else { "brings" };
        say!("          loss    it {deeds}; `harnesskit undo {}` {back} that back", step.id);
    }
}

/// The steps that have lost work. The log is worth showing even if they cannot be read.
fn losses(project: &Project) -> Vec<Step> {
    let home = ProjectLocation::of(project).home();
    let Ok(Some(timeline)) = Timeline::of(&home, Access::Read, PATIENCE) else { return Vec::new() };
    timeline.steps().into_iter().filter(|step| step.is_loss).collect()
}

/// The loss of the call that a record is about. The record was written while that step was open.
fn loss_of<'a>(record: &Record, losses: &'a [Step]) -> Option<&'a Step> {
    /// The log's times are cut off at this precision.
    const PRECISION: Duration = Duration::from_millis(1);
    if record.kind != RecordKind::Tool {
        return None;
    }
    let logged = Time::from(record.time) + PRECISION;
    losses.iter().find(|step| {
        step.session.as_ref() == Some(&record.session_id)
            && (step.time..=step.place() + PRECISION).contains(&logged)
            && step.command == record.label()
    })
}

fn fingerprint(project: &Project, id: &str) -> Result<String> {
    let failures = FailureLedger::read(project)?.all();
    let failure = failures.into_iter().find(|failure| failure.id.eq_ignore_ascii_case(id));
    let failure = failure.with_context(|| {
        format!("there is no failure {id:?}; .harnesskit/failures.json lists them")
    })?;
    Ok(failure.fingerprint)
}

/// The log of the session whose id is `id`, or starts so.
fn named(project: &Project, id: &str) -> Result<PathBuf> {
    let exact = log::file(project, id);
    if exact.is_file() {
        return Ok(exact);
    }
    let mut files: Vec<PathBuf> = log::all(project).into_iter().map(|(_, file)| file).collect();
    files
        .retain(|file| file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(id)));
    match &files[..] {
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
        (RecordKind::Tests, _) => match record.test_result.as_ref().map(|result| result.passed) {
            Some(Some(false)) => "failed",
            Some(None) => "ran",
            Some(Some(true)) | None => "passed",
        },
        (_, Some(action)) => action.name(),
        _ if record.has_failed() => "failed",
        _ => "ok",
    };
    let tool = record.tool.as_deref().unwrap_or("");
    let subject = record.command.as_ref().or(record.path.as_ref()).or(record.name.as_ref());
    let call = text::one_line(&format!("{tool} {}", subject.map_or("", String::as_str)), 110);
    match cause(record) {
        Some(cause) => format!("{outcome:6}  {call}  [{cause}]"),
        None => format!("{outcome:6}  {call}"),
    }
}

/// Why the call failed, or which rules judged it.
fn cause(record: &Record) -> Option<String> {
    if record.error.is_some() {
        record.error.clone()
    } else if !record.rules.is_empty() {
        Some(record.rules.join(", "))
    } else {
        record.exit_code.map(|code| format!("exit code {code}"))
    }
}

fn describe_edits(record: &Record) -> String {
    let edited: Vec<&String> =
        record.changed.iter().filter(|path| !record.deleted.contains(path)).collect();
    let edited = text::few(&edited);
    let deleted = text::few(&record.deleted);
    if deleted.is_empty() {
        format!("edited  {edited}")
    } else if edited.is_empty() {
        format!("deleted {deleted}")
    } else {
        format!("edited  {edited}; deleted {deleted}")
    }
}
