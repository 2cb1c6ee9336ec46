//! Tells the model how the tests that have just failed have done before.

use harnesskit_base::text;
use harnesskit_project::log::{self, Record};
use harnesskit_project::{Project, state};

use super::history::{Past, with_history};

/// For how many groups of failing tests the past is told.
const MAX_PASTS: usize = 3;

/// One line on the tests that have failed in this call, as far as it is known and has not been said.
pub fn of_failing_tests(project: &Project, call: &Record) -> Option<String> {
    if call.test_result.as_ref().is_none_or(|result| result.failing.is_empty()) {
        return None;
    }
    let record = log::test_record(project, &project.root);
    let session = &call.session_id;
    let mut failing = record.failing();
    failing.retain(|test| test.latest.time == call.time && test.latest.session_id == *session);
    failing.retain(|test| test.first.time < call.time || record.last_pass(test).is_some());
    failing.retain(|test| {
        state::is_first(project, session, &format!("past of {} {}", test.name(), test.first.time))
    });
    if failing.is_empty() {
        return None;
    }
    let mut groups: Vec<(Past, Vec<&str>)> = Vec::new();
    with_history(project, |history| {
        let first_edit = history.first_edit(session);
        for test in &failing {
            let Some(past) = history.past_of(&record, test, first_edit) else { continue };
            match groups.iter_mut().find(|(other, _)| *other == past) {
                Some((_, names)) => names.push(test.name()),
                None => groups.push((past, vec![test.name()])),
            }
        }
    });
    if groups.is_empty() {
        return None;
    }
    let sentences: Vec<String> = groups
        .iter()
        .take(MAX_PASTS)
        .map(|(past, tests)| describe_past(project, past, tests))
        .collect();
    Some(format!("HarnessKit: {}", sentences.join(" ")))
}

fn describe_past(project: &Project, past: &Past, tests: &[&str]) -> String {
    let tests = text::few(tests);
    match past {
        Past::FailedBefore(time) => {
            format!("{tests} already failed before this session's edits ({}).", text::ago(*time))
        }
        Past::LastPassed(time, files) => {
            let files: Vec<String> = files.iter().map(|file| project.name(file)).collect();
            let changed = if files.is_empty() { "no code".into() } else { text::few(&files) };
            format!("{tests} last passed {}; changed since: {changed}.", text::ago(*time))
        }
    }
}
