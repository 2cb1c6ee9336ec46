//! Tells the model the known repair of a call that has just failed.

use harnesskit_base::files;
use harnesskit_insights::lessons::store;
use harnesskit_project::log::Record;
use harnesskit_project::{Project, state};

use crate::system::recommend::Recommender;

/// One line for the model. A call that has not failed costs nothing here.
pub(super) fn hint(project: &Project, record: &Record) -> Option<String> {
    if !record.has_failed() || !project.is_set_up() {
        return None;
    }
    let (lesson, repaired) = store::lesson_for(project, record)?;
    // Whoever repeats the very same call has had the hint, and it has not helped.
    let call = format!("{:?} {:?} {}", record.agent_id, record.command, lesson.repair);
    let call = format!("repair {}", files::digest(call.as_bytes()));
    let is_due = Recommender::new(project, &project.config()).allows(&repaired)
        && state::is_first(project, &record.session_id, &call);
    is_due.then(|| {
        format!(
            "HarnessKit has seen this failure before (code is quoted from the log). {}",
            lesson.repair
        )
    })
}
