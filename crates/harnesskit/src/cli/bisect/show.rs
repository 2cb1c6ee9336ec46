//! Prints what a bisect has found.

use harnesskit_base::text;
use harnesskit_project::Project;
use harnesskit_timeline::patch::ChangeKind;
use harnesskit_timeline::{Diff, Suspect, Turn};
use serde_json::json;

use super::trial::{Finding, turn_of};
use crate::cli::history::title_of;
use crate::cli::output::{self, say};
use crate::cli::when;

const MAX_FILES: usize = 10;

pub(super) fn as_json(project: &Project, finding: &Finding, suspects: &[Suspect], turns: &[Turn]) {
    let failed_before = matches!(finding, Finding::FailedBefore(_) | Finding::FailedAtGood);
    let mut json = json!({"firstBad": null, "failedBefore": failed_before});
    if let Finding::FirstBad { suspect, .. } = finding {
        let Suspect { step, changes } = &suspects[*suspect];
        let turn = turn_of(turns, step);
        json["firstBad"] = json!(step.id);
        json["command"] = title_of(step).into();
        json["turn"] = json!(turn.map(|turn| &turn.id));
        json["prompt"] = json!(turn.map(|turn| &turn.prompt));
        json["files"] = Diff::of(changes.clone())
            .into_files()
            .iter()
            .map(|change| json!({"path": project.name(&change.path), "change": ChangeKind::of(change)}))
            .collect();
    }
    output::json(&json);
}

/// `line` is the command that was tried.
pub(super) fn as_text(
    project: &Project,
    line: &str,
    finding: &Finding,
    suspects: &[Suspect],
    turns: &[Turn],
) {
    match finding {
        Finding::PassesNow => say!("`{line}` passes now, so there is nothing to find."),
        Finding::FailedBefore(time) => say!(
            "`{line}` failed before: at each point that was tried, back to {}. Your files are back.",
            when::brief(*time)
        ),
        Finding::FailedAtGood => {
            say!("`{line}` failed before: also at the point given as good. Your files are back.");
        }
        Finding::FirstBad { suspect, printed } => {
            say!("`{line}` began to fail after this step:\n");
            first_bad(project, &suspects[*suspect], printed, turns);
        }
    }
}

fn first_bad(project: &Project, suspect: &Suspect, printed: &str, turns: &[Turn]) {
    let Suspect { step, changes } = suspect;
    if let Some(turn) = turn_of(turns, step) {
        say!("{}  {}  {}", turn.id, when::brief(turn.time), text::one_line(turn.title(), 200));
    }
    say!("  {}  {}  {}", step.id, when::brief(step.time), text::one_line(title_of(step), 200));
    let files = Diff::of(changes.clone()).into_files();
    for change in files.iter().take(MAX_FILES) {
        say!(
            "    {} {}",
            ChangeKind::of(change).name(),
            text::one_line(&project.name(&change.path), 200)
        );
    }
    if let Some(more) = output::more(files.len(), MAX_FILES) {
        say!("    {more}");
    }
    if !printed.is_empty() {
        say!("\nIt then printed:\n  {}", printed.replace('\n', "\n  "));
    }
    say!(
        "\nYour files are back. `harnesskit diff {0}` shows the step, and `harnesskit undo {0}` takes it back.",
        step.id
    );
}
