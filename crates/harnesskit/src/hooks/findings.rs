//! What the model is told after a call, from the record: how its failing tests have done before, and
//! which of the project's rules its step has broken.

use harnesskit_base::text;
use harnesskit_checks::breaches::{self, Breach};
use harnesskit_checks::history::{Past, with_history};
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_project::config::Config;
use harnesskit_project::log::{self, Record, RecordKind};
use harnesskit_project::{Project, state};
use harnesskit_timeline::CallRef;

use crate::record;

/// How many breaches of one call are named.
const MAX_BREACHES: usize = 5;

/// One line on the tests that have failed in this call, as far as it is known and has not been said.
pub(super) fn past_of_tests(project: &Project, call: &Record) -> Option<String> {
    call.test_result.as_ref().filter(|result| !result.failing.is_empty())?;
    let (record, session) = (log::test_record(project, &project.root), &call.session_id);
    let mut failing = record.failing();
    failing.retain(|test| test.latest.time == call.time && test.latest.session_id == *session);
    failing.retain(|test| test.first.time < call.time || record.last_pass(test).is_some());
    failing.retain(|test| {
        state::is_first(project, session, &format!("past of {} {}", test.name(), test.first.time))
    });
    failing.first()?;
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
    let sentence = |(past, names): &(Past, Vec<&str>)| match past {
        Past::FailedBefore(time) => {
            format!(
                "{} already failed before this session's edits ({}).",
                text::few(names),
                text::ago(*time)
            )
        }
        Past::LastPassed(time, files) => {
            let files: Vec<String> = files.iter().map(|file| project.name(file)).collect();
            let changed = if files.is_empty() { "no code".into() } else { text::few(&files) };
            format!(
                "{} last passed {}; changed since: {changed}.",
                text::few(names),
                text::ago(*time)
            )
        }
    };
    let sentences: Vec<String> = groups.iter().take(3).map(sentence).collect();
    (!groups.is_empty()).then(|| format!("HarnessKit: {}", sentences.join(" ")))
}

/// Tells of the rules that a command has broken in a way that its text did not show.
pub(super) fn tell_breaches(
    event: &HookEvent,
    project: &Project,
    config: &Config,
    call: &Record,
    reply: Reply,
) -> Reply {
    let (session, label) = (&call.session_id, record::label(event, project));
    let named =
        CallRef { session, agent: event.agent_id.as_deref(), client_id: None, command: &label };
    let Some((step, mut breaches)) = breaches::of_call(project, config, &named) else {
        return reply;
    };
    // A call that changes nothing leaves no step, so this may be that of an earlier one.
    if breaches.is_empty() || !state::is_first(project, session, &format!("breaches of {step}")) {
        return reply;
    }
    // The guard may have asked or warned, or the user may have made an exception.
    let is_its_verdict = |record: &Record| {
        record.kind == RecordKind::Verdict
            && record.verdict_for == call.tool_use_id
            && record.command == call.command
    };
    let verdict = log::records(&log::file(project, session)).into_iter().rfind(is_its_verdict);
    let is_excused = |breach: &Breach| {
        let mut exceptions = config.exceptions().map(|(it, _)| it).filter(|it| !it.has_expired());
        verdict.as_ref().is_some_and(|it| it.rules.contains(&breach.rule.id))
            || exceptions.any(|it| {
                let is_for_file =
                    breach.path.as_ref().is_some_and(|path| it.command == format!("Edit {path}"));
                it.rule.eq_ignore_ascii_case(&breach.rule.id)
                    && (is_for_file || label.contains(&it.command))
            })
    };
    breaches.retain(|breach| !is_excused(breach));
    if breaches.is_empty() {
        return reply;
    }
    let mut lines = Vec::new();
    for rule in config.custom_rules() {
        let own = breaches.iter().filter(|breach| breach.rule.id == rule.id);
        let found: Vec<&str> = own.map(|breach| breach.what.as_str()).collect();
        if !found.is_empty() {
            let more = (found.len() > MAX_BREACHES)
                .then(|| format!("; and {} more", found.len() - MAX_BREACHES));
            let advice =
                [&rule.why, &rule.instead].map(|it| it.as_deref().unwrap_or_default()).join(" ");
            lines.push(format!(
                "HarnessKit: this call has broken a rule of this project ({}): {}{}. {}",
                text::one_line(&rule.id, 40),
                found[..found.len().min(MAX_BREACHES)].join("; "),
                more.unwrap_or_default(),
                text::one_line(&advice, 400)
            ));
        }
    }
    let message = format!(
        "{}\nPut that right. `harnesskit diff {step}` shows the call's changes.",
        lines.join("\n")
    );
    reply.tell_model(&message).tell_user(&message)
}
