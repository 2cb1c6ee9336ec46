//! Shows a plan's diffs without flooding the terminal.

use harnesskit_base::text;
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_project::Project;

use super::{output, pager};
use crate::setup::plan::{FileChange, Plan};

/// How much of a diff is shown where it is cut short.
const SHOWN_LINES: usize = 12;

/// Pages the diffs if they do not fit the terminal, and prints them otherwise.
pub(crate) fn show(project: &Project, plan: &Plan) {
    let diffs: Vec<String> =
        plan.changes.iter().map(|change| change.diff(&project.name(&change.path)) + "\n").collect();
    if pager::page(project, &diffs.concat()) {
        return;
    }
    for (change, diff) in plan.changes.iter().zip(diffs) {
        let shown = if is_generated(change) { cut_short(diff) } else { diff };
        for line in shown.lines() {
            output::line(line);
        }
    }
}

/// A new file of our handlers holds nothing of the user's, so little is lost by cutting it.
fn is_generated(change: &FileChange) -> bool {
    change.before.is_none() && change.after.as_ref().is_some_and(|text| text.contains(BIN_FOLDER))
}

/// The start of a diff, if that leaves out at least as much as it shows.
fn cut_short(diff: String) -> String {
    let left_out = diff.trim_end().lines().count().saturating_sub(SHOWN_LINES);
    if left_out < SHOWN_LINES {
        return diff;
    }
    let start: String = diff.split_inclusive('\n').take(SHOWN_LINES).collect();
    format!(
        "{start}… and {} of HarnessKit's handlers; --json has them all.\n\n",
        text::count(left_out, "more line")
    )
}
