//! Tells of the project's rules that a call has broken in a way that its text did not show.

use harnesskit_base::text;
use harnesskit_project::config::{Config, CustomRule};
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};
use harnesskit_timeline::CallRef;

use super::breaches::{self, Breach};

/// How many breaches of one call are named.
const MAX_BREACHES: usize = 5;

/// The message for both the model and the user. `call` names the step, and `record` is its call's.
pub fn after_call(
    project: &Project,
    config: &Config,
    call: &CallRef,
    record: &Record,
) -> Option<String> {
    let session = call.session;
    let (step, mut breaches) = breaches::of_call(project, config, call)?;
    // A call that changes nothing leaves no step, so this may be that of an earlier one.
    if breaches.is_empty() || !state::is_first(project, session, &format!("breaches of {step}")) {
        return None;
    }
    // The guard may have asked or warned already.
    if let Some(verdict) = verdict_on(project, record) {
        breaches.retain(|breach| !verdict.rules.contains(&breach.rule.id));
    }
    breaches.retain(|breach| !has_exception(config, breach, call.command));
    if breaches.is_empty() {
        return None;
    }
    let lines: Vec<String> =
        config.custom_rules().filter_map(|rule| describe_breaches(rule, &breaches)).collect();
    Some(format!(
        "{}\nPut that right. `harnesskit diff {step}` shows the call's changes.",
        lines.join("\n")
    ))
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
