//! Remembers the user's yes to a new destination. No client tells of the answer, but a call that has run got a yes.

use std::path::PathBuf;

use harnesskit_base::files;
use harnesskit_base::files::FileError;
use harnesskit_guard::Verdict;
use harnesskit_hook::HookEvent;
use harnesskit_project::config::Action;
use harnesskit_project::{Project, destinations, log, state};

/// Not every client gives a call an id.
fn question_file(event: &HookEvent, project: &Project) -> PathBuf {
    let call = event.call.id.as_deref().or(event.call.command()).or(event.call.tool.as_deref());
    let name = format!("asked-{:x}.json", files::digest(call.unwrap_or_default().as_bytes()));
    state::folder(project, &log::session_id(event)).join(name)
}

/// Notes the new destinations of a call that is not blocked.
pub(super) fn note_question(event: &HookEvent, project: &Project, verdict: &Verdict) {
    let told = verdict.findings.iter().filter(|finding| finding.effect() != Action::Pass);
    let names: Vec<String> = told.filter_map(|finding| finding.destination.clone()).collect();
    if !names.is_empty() {
        // If this fails, the user is asked again the next time.
        let _ = state::update(&question_file(event, project), |asked| *asked = names);
    }
}

/// Makes those known, now that the call has ended.
pub(super) fn note_answer(event: &HookEvent, project: &Project) -> Result<(), FileError> {
    let outcome = &event.outcome;
    // Some clients report a refusal as a failure, which has no exit code.
    let has_run = !outcome.failed
        || outcome.output.as_ref().is_some_and(|output| output.starts_with("Exit code"));
    let file = question_file(event, project);
    if !has_run || !file.exists() {
        return Ok(());
    }
    destinations::approve(project, &state::read::<Vec<String>>(&file))?;
    std::fs::remove_file(&file).map_err(|error| FileError::new(&file, error))
}
