//! What the model is told after a call, from the record: how its failing tests have done before, and
//! which of the project's rules its step has broken.

use harnesskit_base::text;
use harnesskit_checks::breaches::{self, Breach};
use harnesskit_checks::history::{Past, with_history};
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_insights::record;
use harnesskit_project::config::{Config, CustomRule};
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};
use harnesskit_timeline::CallRef;

/// How many breaches of one call are named.
const MAX_BREACHES: usize = 5;
/// For how many groups of failing tests the past is told.
const MAX_PASTS: usize = 3;

/// One line on the tests that have failed in this call, as far as it is known and has not been said.
pub(super) fn past_of_tests(project: &Project, call: &Record) -> Option<String> {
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

/// Tells of the rules that a command has broken in a way that its text did not show.
pub(super) fn tell_breaches(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    call: &Record,
    reply: Reply,
) -> Reply {
    let session = &call.session_id;
    let label = record::label(event, project);
    let named =
        CallRef { session, agent: event.agent_id.as_deref(), client_id: None, command: &label };
    let Some((step, mut breaches)) = breaches::of_call(project, config, &named) else {
        return reply;
    };
    // A call that changes nothing leaves no step, so this may be that of an earlier one.
    if breaches.is_empty() || !state::is_first(project, session, &format!("breaches of {step}")) {
        return reply;
    }
    // The guard may have asked or warned already.
    if let Some(verdict) = verdict_on(project, call) {
        breaches.retain(|breach| !verdict.rules.contains(&breach.rule.id));
    }
    breaches.retain(|breach| !has_exception(config, breach, &label));
    if breaches.is_empty() {
        return reply;
    }
    let lines: Vec<String> =
        config.custom_rules().filter_map(|rule| describe_breaches(rule, &breaches)).collect();
    let message = format!(
        "{}\nPut that right. `harnesskit diff {step}` shows the call's changes.",
        lines.join("\n")
    );
    reply.tell_model(&message).tell_user(&message)
}

fn verdict_on(project: &Project, call: &Record) -> Option<Record> {
    log::records(&log::file(project, &call.session_id)).into_iter().rfind(|record| {
        record.kind == RecordKind::Verdict
            && record.verdict_for == call.tool_use_id
            && record.command == call.command
    })
}

/// Whether the user has made an exception for the breach's file, or for the call with this `label`.
fn has_exception(config: &Config, breach: &Breach, label: &str) -> bool {
    config.exceptions().any(|(exception, _)| {
        let is_for_file =
            breach.path.as_ref().is_some_and(|path| exception.command == format!("Edit {path}"));
        !exception.has_expired()
            && exception.rule.eq_ignore_ascii_case(&breach.rule.id)
            && (is_for_file || label.contains(&exception.command))
    })
}

/// One line on those `breaches` that are of this rule, if any are.
fn describe_breaches(rule: &CustomRule, breaches: &[Breach]) -> Option<String> {
    let own = breaches.iter().filter(|breach| breach.rule.id == rule.id);
    let found: Vec<&str> = own.map(|breach| breach.what.as_str()).collect();
    if found.is_empty() {
        return None;
    }
    let mut named = found[..found.len().min(MAX_BREACHES)].join("; ");
    if found.len() > MAX_BREACHES {
        named += &format!("; and {} more", found.len() - MAX_BREACHES);
    }
    let advice = [&rule.why, &rule.instead].map(|part| part.as_deref().unwrap_or("")).join(" ");
    Some(format!(
        "HarnessKit: this call has broken a rule of this project ({}): {named}. {}",
        text::one_line(&rule.id, 40),
        text::one_line(&advice, 400)
    ))
}
