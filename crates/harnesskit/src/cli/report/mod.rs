//! `harnesskit report`

mod turns;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use chrono::Utc;
use harnesskit_base::{files, text};
use harnesskit_insights::export::{Export, report};
use harnesskit_insights::proposals::decisions;
use harnesskit_insights::sessions::Unfinished;
use harnesskit_project::Project;
use minijinja::{AutoEscape, filters};
use serde_json::{Value, json};

use super::consent::Consent;
use super::insights::describe_impact;
use super::output::{self, say};
use super::project_history::ProjectHistory;

/// No text on the page needs more, whatever an export holds.
const MAX_TEXT: usize = 500;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Make the page from these files of `harnesskit export`, such as a team's
    #[arg(long, num_args = 1.., value_name = "FILE")]
    from: Vec<PathBuf>,
    /// Where to write the page [default: .harnesskit/report.html; with --from, team-report.html]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    consent: Consent,
}

pub(super) fn run(project: &Project, options: &Options) -> Result<ExitCode> {
    let (mut data, usual_path) = match &options.from[..] {
        [] => (of_project(project), project.data("report.html")),
        exports => (of_team(exports)?, project.cwd.join("team-report.html")),
    };
    let path = options.output.as_ref().map_or(usual_path, |path| project.cwd.join(path));
    make_printable(&mut data);
    data["path"] = json!(path.to_string_lossy());
    data["today"] = json!(Utc::now().date_naive());
    // Code and prompts are for the page alone.
    let sessions = if options.from.is_empty() { turns::sessions(project)? } else { Vec::new() };
    // The name's ending switches escaping on, for every value.
    let page = engine().render_named_str(
        "report.html",
        include_str!(concat!(env!("TEMPLATES"), "/report.html")),
        minijinja::context! {timeline => sessions, ..minijinja::Value::from_serialize(&data)},
    )?;
    let is_foreign = files::read(&path)?
        .is_some_and(|old| !old.is_empty() && !old.contains(": HarnessKit report</title>"));
    ensure!(!is_foreign, "{} exists and is no report; choose another name", project.name(&path));
    if !options.consent.dry_run {
        files::write_private(&path, page.as_bytes())?;
        if options.output.is_none() && options.from.is_empty() {
            project.ignore_own_files();
        }
    }
    if options.consent.json {
        output::json(&data);
    } else if options.consent.dry_run {
        say!("Would write {}", project.name(&path));
    } else {
        say!("Wrote {}", project.name(&path));
    }
    Ok(ExitCode::SUCCESS)
}

fn of_project(project: &Project) -> Value {
    let mut history = ProjectHistory::load(project, &output::config(project));
    let export = history.export(project);
    let name = export.project.clone();
    let mut data = report::data(&[(String::new(), export)]);
    let outcomes = decisions::impacts(&history.decisions, &history.sessions);
    data["project"] = json!(name);
    data["analysis"] = json!(history.analysis);
    data["outcomes"] = outcomes
        .iter()
        .map(|impact| json!({"summary": impact.summary, "result": describe_impact(impact)}))
        .collect();
    // A ledger that cannot be read is among the skipped files already.
    data["openFailures"] = json!(Unfinished::read(project, None).unwrap_or_default().failures);
    data["skipped"] = json!(output::skipped(project, &history.skipped));
    data
}

fn of_team(paths: &[PathBuf]) -> Result<Value> {
    let mut exports = Vec::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().display().to_string();
        exports.push((name, Export::read(path)?));
    }
    let projects: BTreeSet<&str> =
        exports.iter().map(|(_, export)| export.project.as_str()).collect();
    let mut data = report::data(&exports);
    data["project"] = json!(text::few(&Vec::from_iter(projects)));
    data["isTeam"] = json!(true);
    Ok(data)
}

fn make_printable(value: &mut Value) {
    match value {
        Value::String(shown) => *shown = text::printable(&text::clip(shown, MAX_TEXT)),
        Value::Array(items) => {
            for item in items {
                make_printable(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                make_printable(field);
            }
        }
        _ => {}
    }
}

/// A template engine that escapes all text, and has only the filters and tests that the page uses.
fn engine() -> minijinja::Environment<'static> {
    let mut engine = minijinja::Environment::empty();
    engine.set_auto_escape_callback(|_name| AutoEscape::Html);
    engine.add_filter("capitalize", filters::capitalize);
    engine.add_filter("first", filters::first);
    engine.add_filter("last", filters::last);
    engine.add_filter("length", filters::length);
    engine.add_filter("list", filters::list);
    engine.add_filter("rejectattr", filters::rejectattr);
    engine.add_filter("round", filters::round);
    engine.add_filter("split", filters::split);
    engine.add_filter("sum", filters::sum);
    engine.add_filter("trim", filters::trim);
    engine.add_test("eq", minijinja::tests::is_eq);
    engine.add_test("odd", minijinja::tests::is_odd);
    engine
}
