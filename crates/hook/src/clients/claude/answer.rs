//! The JSON that Claude Code reads from a hook's standard output.

use serde::Serialize;

use crate::call::{Decision, Reply};
use crate::clients::answer::clipped;
use crate::clients::client::Answer;

// The client drops a whole answer that has a `null` in it, and then runs the tool.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Specific<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Specific<'a> {
    hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_tool_output: Option<&'a serde_json::Value>,
}

/// Whether a question is refused unseen, and goes to the model: in print mode, and for a skill's command.
fn is_unattended(event: &str) -> bool {
    event != "PreToolUse"
        || harnesskit_base::Environment::Process.text("CLAUDE_CODE_ENTRYPOINT").as_deref()
            == Some("sdk-cli")
}

pub(super) fn encode(reply: &Reply, event: &str) -> Answer {
    if reply.is_silent() {
        return Answer::default();
    }
    if let ("SessionStart", Some(text), None) = (event, &reply.for_model, &reply.for_user) {
        // Here plain text reaches the model too, and it reads better when run by hand.
        return Answer { stdout: Some(clipped(text).to_owned()), ..Answer::default() };
    }
    let question = match &reply.decision {
        Some(Decision::Ask(question)) if is_unattended(event) => reply.advised(question),
        Some(Decision::Ask(question)) => question.clone(),
        _ => String::new(),
    };
    let (permission, reason) = match &reply.decision {
        Some(Decision::Block(reason)) => (Some("deny"), Some(clipped(reason))),
        Some(Decision::Ask(_)) => (Some("ask"), Some(clipped(&question))),
        None => (None, None),
    };
    let before_tool = event == "PreToolUse";
    let specific = Specific {
        hook_event_name: event,
        permission_decision: permission.filter(|_| before_tool),
        permission_decision_reason: reason.filter(|_| before_tool),
        additional_context: reply.for_model.as_deref().map(clipped),
        updated_tool_output: reply.result.as_ref(),
    };
    let has_specific = specific.permission_decision.or(specific.additional_context).is_some()
        || reply.result.is_some();
    let json = Json {
        decision: reason.filter(|_| !before_tool).map(|_| "block"),
        reason: reason.filter(|_| !before_tool),
        system_message: reply.for_user.as_deref().map(clipped),
        hook_specific_output: has_specific.then_some(specific),
    };
    let stdout = serde_json::to_string(&json).ok();
    match &reply.decision {
        // The client shows a Stop hook's exit code 2 to the user as an error.
        Some(Decision::Block(reason)) if event != "Stop" => {
            Answer { stdout, stderr: Some(reason.clone()), exit_code: 2 }
        }
        // There is no way to ask about a skill's inline command.
        Some(Decision::Ask(_)) if !before_tool => {
            Answer { stdout, stderr: Some(question), exit_code: 2 }
        }
        _ => Answer { stdout, ..Answer::default() },
    }
}
