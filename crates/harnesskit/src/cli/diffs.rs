//! Shows a plan's diffs without flooding the terminal.

use harnesskit_base::text;
use harnesskit_hook::clients::handler::BIN_FOLDER;
use harnesskit_project::Project;

use crate::setup::plan::{FileChange, Plan};

/// How much of a diff is shown where it is summed up.
const SHOWN_LINES: usize = 12;

/// Pages the diffs if they do not fit the terminal. Otherwise returns them, for the caller to print.
pub(super) fn page(project: &Project, plan: &Plan) -> Option<String> {
    let diff = |change: &FileChange| change.diff(&project.name(&change.path)) + "\n";
    let whole: String = plan.changes.iter().map(diff).collect();
    if super::pager::page(project, &whole) {
        return None;
    }
    // A new file of our handlers holds nothing of the user's, so little is lost by cutting it.
    let summed_up = |change: &FileChange| {
        let is_generated = change.before.is_none()
            && change.after.as_ref().is_some_and(|text| text.contains(BIN_FOLDER));
        let diff = diff(change);
        match diff.trim_end().lines().count().saturating_sub(SHOWN_LINES) {
            more @ SHOWN_LINES.. if is_generated => {
                let start: String = diff.split_inclusive('\n').take(SHOWN_LINES).collect();
                format!(
                    "{start}… and {} of HarnessKit's handlers; --json has them all.\n\n",
                    text::count(more, "more line")
                )
            }
            _ => diff,
        }
    };
    Some(plan.changes.iter().map(summed_up).collect())
}
