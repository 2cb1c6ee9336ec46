//! Keeps secrets in a call's output from the model, or tells the user which ones it has read.

use std::collections::BTreeSet;

use harnesskit_base::{KnownSecrets, text};
use harnesskit_hook::{HookEvent, Reply};
use harnesskit_project::config::Action;
use harnesskit_project::log::{self, Record};
use harnesskit_project::{Project, state};
use serde_json::Value;

use crate::system::known_secrets;

const RULE: &str = "secret_read";

pub(super) fn mask(
    event: &HookEvent,
    project: &Project,
    known: &KnownSecrets,
    call: &Record,
    reply: Reply,
) -> Reply {
    let mut names = BTreeSet::new();
    let result = match (&event.outcome.result, &event.outcome.output) {
        (Some(result), _) => masked(known, result, &mut names),
        // The client lets no hook change such output, so only the names are of use.
        (None, Some(output)) => {
            known.masked(output, &mut names);
            None
        }
        (None, None) => None,
    };
    if names.is_empty() || is_approved(project, call) {
        return reply;
    }
    let session = &call.session_id;
    let Some(result) = result else {
        return match exposure_notice(event, project, known, session, names) {
            Some(notice) => reply.tell_user(&notice),
            None => reply,
        };
    };
    let reply = reply.replacing_result(result);
    if has_had_masks(project, session, names) {
        return reply;
    }
    reply.tell_model(
        "HarnessKit has masked secrets in this output as [REDACTED:NAME]. The real values are in place, so use them by their variable or file, and never write a mask.",
    )
}

/// Notes that the session reads the masks of these names, and says whether it has read any before.
fn has_had_masks(project: &Project, session: &str, names: BTreeSet<String>) -> bool {
    let had_any = state::update(
        &known_secrets::masks_file(project, session),
        |all: &mut BTreeSet<String>| {
            let had_any = !all.is_empty();
            all.extend(names);
            had_any
        },
    );
    had_any.unwrap_or(false)
}

/// Names the secrets that the model has read unmasked, each once in a session.
fn exposure_notice(
    event: &HookEvent,
    project: &Project,
    known: &KnownSecrets,
    session: &str,
    mut names: BTreeSet<String>,
) -> Option<String> {
    // What the model has typed itself is no news.
    let mut typed = BTreeSet::new();
    known.masked(event.call.command().unwrap_or(""), &mut typed);
    names.retain(|name| {
        !typed.contains(name) && state::is_first(project, session, &format!("shown {name}"))
    });
    let names = text::few(&Vec::from_iter(names));
    if names.is_empty() {
        return None;
    }
    Some(format!(
        "HarnessKit: the model has read the value of {names} in this call's output, which the client lets no hook change. Replace it if that matters."
    ))
}

/// `value` with each of its texts masked. `None` if none has a secret.
fn masked(known: &KnownSecrets, value: &Value, names: &mut BTreeSet<String>) -> Option<Value> {
    let mut copy: Option<Value> = None;
    match value {
        Value::String(text) => return known.masked(text, names).map(Value::String),
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                if let Some(new) = masked(known, item, names) {
                    copy.get_or_insert_with(|| value.clone())[at] = new;
                }
            }
        }
        Value::Object(fields) => {
            // An image is no text.
            let is_image = |name: &str| {
                name == "base64" || (name == "data" && fields.len() > 1 && value[name].is_string())
            };
            for (name, field) in fields.iter().filter(|(name, _)| !is_image(name)) {
                if let Some(new) = masked(known, field, names) {
                    copy.get_or_insert_with(|| value.clone())[name] = new;
                }
            }
        }
        _ => {}
    }
    copy
}

/// Whether the user has said yes to this very read, or has made an exception for it.
fn is_approved(project: &Project, call: &Record) -> bool {
    let label = call.command.clone().or(call.path.as_ref().map(|path| format!("Read {path}")));
    let has_exception = project.config().exceptions().any(|(exception, _)| {
        !exception.has_expired()
            && exception.rule.eq_ignore_ascii_case(RULE)
            && Some(&exception.command) == label.as_ref()
    });
    has_exception
        || log::records(&log::file(project, &call.session_id))
            .iter()
            .any(|record| asks_about(record, call))
}

fn asks_about(record: &Record, call: &Record) -> bool {
    record.action == Some(Action::Ask)
        && record.rules.iter().any(|rule| rule == RULE)
        && record.verdict_for == call.tool_use_id
        && record.command == call.command
        && record.path == call.path
}
