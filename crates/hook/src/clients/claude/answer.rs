//! The JSON that Claude Code reads from a hook's standard output.

use serde::Serialize;

use crate::call::{Decision, Reply};
use crate::clients::answer::clipped;
use crate::clients::client::Answer;

// The client drops a whole answer that has a `null` in it, and then runs the tool.
#[derive(Default, Serialize)]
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

#[derive(Default, Serialize)]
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
    let is_before_tool = event == "PreToolUse";
    let refusal = reply.decision.as_ref().map(|decision| match decision {
        Decision::Block(reason) => ("deny", reason.clone()),
        Decision::Ask(question) if is_unattended(event) => ("ask", reply.advised(question)),
        Decision::Ask(question) => ("ask", question.clone()),
    });
    let mut json =
        Json { system_message: reply.for_user.as_deref().map(clipped), ..Json::default() };
    let mut specific = Specific {
        hook_event_name: event,
        additional_context: reply.for_model.as_deref().map(clipped),
        updated_tool_output: reply.result.as_ref(),
        ..Specific::default()
    };
    if let Some((permission, reason)) = &refusal {
        if is_before_tool {
            specific.permission_decision = Some(permission);
            specific.permission_decision_reason = Some(clipped(reason));
        } else {
            json.decision = Some("block");
            json.reason = Some(clipped(reason));
        }
    }
    if specific.permission_decision.is_some() || reply.for_model.is_some() || reply.result.is_some()
    {
        json.hook_specific_output = Some(specific);
    }
    let stdout = serde_json::to_string(&json).ok();
    let blocks_by_exit_code = match &reply.decision {
        // The client shows a Stop hook's exit code 2 to the user as an error.
        Some(Decision::Block(_)) => event != "Stop",
        // There is no way to ask about a skill's inline command.
        Some(Decision::Ask(_)) => !is_before_tool,
        None => false,
    };
    if blocks_by_exit_code {
        Answer { stdout, stderr: refusal.map(|(_, reason)| reason), exit_code: 2 }
    } else {
        Answer { stdout, ..Answer::default() }
    }
}
