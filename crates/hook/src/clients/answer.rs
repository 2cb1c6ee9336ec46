//! What the clients' answers have in common.

use harnesskit_base::json::without_nulls;
use serde_json::{Value, json};

use super::client::Answer;
use crate::call::{Decision, Reply};

/// Past 10,000 characters Claude Code gives the model a file path instead, and Codex cuts the text.
const MAX_CHARS: usize = 9_000;

pub(super) fn clipped(text: &str) -> &str {
    text.char_indices().nth(MAX_CHARS).map_or(text, |(end, _)| &text[..end])
}

/// The new result of a call. These clients take it as the reason for a refusal after the call.
pub(super) fn replacement(reply: &Reply) -> Option<String> {
    let result = reply.result.as_ref()?;
    let text = result.as_str().map_or_else(|| result.to_string(), str::to_owned);
    Some(format!("The call has run. This is its output, with secrets masked:\n{text}"))
}

/// Why the call or the end of the turn is refused, for a client that cannot ask.
pub(super) fn refusal(reply: &Reply, client: &str) -> Option<String> {
    if let Some(text) = replacement(reply) {
        return Some(text);
    }
    Some(match reply.decision.as_ref()? {
        Decision::Block(reason) => clipped(reason).to_owned(),
        Decision::Ask(reason) => {
            let allow = match &reply.allowed_by {
                Some(command) => format!(
                    ", or allow it in their own terminal with `{command}` so that you can try again"
                ),
                None => String::new(),
            };
            format!(
                "{}\nHarnessKit cannot put a question to the user in {client}, so the call did not \
                 run. Ask the user, and do not work around it. If they agree, they can do it \
                 themselves{allow}.",
                clipped(&reply.advised(reason)),
            )
        }
    })
}

/// The model's text for a client that shows the user none, with the user's lines to pass on.
pub(super) fn all_for_model(reply: &Reply) -> Option<String> {
    let own = reply.for_model.as_deref().unwrap_or("");
    let for_user = reply.for_user.as_deref().unwrap_or("");
    let relayed: Vec<&str> = for_user.lines().filter(|line| !own.contains(line)).collect();
    if relayed.is_empty() {
        return reply.for_model.as_deref().map(|own| clipped(own).to_owned());
    }
    let separator = if reply.for_model.is_some() { "\n" } else { "" };
    Some(clipped(&format!("{own}{separator}Tell the user: {}", relayed.join("\n"))).to_owned())
}

/// Codex's and Gemini's answer: `decision` is the client's word for a refusal.
pub(super) fn with_nested_context(
    reply: &Reply,
    event: &str,
    decision: &str,
    refusal: Option<String>,
) -> Value {
    let context = reply.for_model.as_deref().map(clipped);
    json!({
        "decision": refusal.as_ref().map(|_| decision),
        "reason": refusal,
        "systemMessage": reply.for_user.as_deref().map(clipped),
        "hookSpecificOutput": context.map(|text| json!({"hookEventName": event, "additionalContext": text})),
    })
}

/// Prints `object` without its `null` fields. The exit code is 0, since 2 loses Copilot the reason.
pub(super) fn printed(object: Value) -> Answer {
    let object = without_nulls(object);
    if object.as_object().is_none_or(|fields| fields.is_empty()) {
        return Answer::default();
    }
    Answer { stdout: Some(object.to_string()), ..Answer::default() }
}
