//! A hook's answer. There is no way to say `allow`: that would skip the user's permission rules.

use std::io::Write;

use serde::Serialize;

/// Past 10,000 characters the client gives the model a file path instead.
const MAX_CHARS: usize = 9_000;

#[derive(Debug, PartialEq)]
enum Decision {
    Block(String),
    Ask(String),
}

/// What a hook says. The default is silence.
#[derive(Debug, Default)]
#[must_use]
pub struct Reply {
    decision: Option<Decision>,
    for_model: Option<String>,
    for_user: Option<String>,
}

// The client drops a whole answer that has a `null` in it, and then runs the tool.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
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
}

impl Reply {
    /// Refuses a tool call or a settings change, or holds a Stop back.
    pub fn block(reason: String) -> Self {
        Self { decision: Some(Decision::Block(reason)), ..Self::default() }
    }

    /// Leaves a tool call to the user.
    pub fn ask(reason: String) -> Self {
        Self { decision: Some(Decision::Ask(reason)), ..Self::default() }
    }

    pub fn tell_model(self, text: &str) -> Self {
        Self { for_model: Some(appended(self.for_model, text)), ..self }
    }

    pub fn tell_user(self, text: &str) -> Self {
        Self { for_user: Some(appended(self.for_user, text)), ..self }
    }

    /// Prints the reply to `event`, and returns the exit code that goes with it.
    pub(crate) fn send(&self, event: &str) -> u8 {
        if self.decision.is_none() && self.for_model.is_none() && self.for_user.is_none() {
            return 0;
        }
        if let ("SessionStart", Some(text), None) = (event, &self.for_model, &self.for_user) {
            // Here plain text reaches the model too, and it reads better when run by hand.
            let _ = writeln!(std::io::stdout(), "{}", clipped(text));
            return 0;
        }
        let (permission, reason) = match &self.decision {
            Some(Decision::Block(reason)) => (Some("deny"), Some(clipped(reason))),
            Some(Decision::Ask(reason)) => (Some("ask"), Some(clipped(reason))),
            None => (None, None),
        };
        let before_tool = event == "PreToolUse";
        let specific = Specific {
            hook_event_name: event,
            permission_decision: permission.filter(|_| before_tool),
            permission_decision_reason: reason.filter(|_| before_tool),
            additional_context: self.for_model.as_deref().map(clipped),
        };
        let has_specific = specific.permission_decision.or(specific.additional_context).is_some();
        let answer = Answer {
            decision: reason.filter(|_| !before_tool).map(|_| "block"),
            reason: reason.filter(|_| !before_tool),
            system_message: self.for_user.as_deref().map(clipped),
            hook_specific_output: has_specific.then_some(specific),
        };
        // A closed pipe must not turn a block into a crash: the exit code still carries it.
        if let Ok(json) = serde_json::to_string(&answer) {
            let _ = writeln!(std::io::stdout(), "{json}");
        }
        match &self.decision {
            // The client shows a Stop hook's exit code 2 to the user as an error.
            Some(Decision::Block(reason)) if event != "Stop" => {
                let _ = writeln!(std::io::stderr(), "{reason}");
                2
            }
            _ => 0,
        }
    }
}

fn appended(before: Option<String>, text: &str) -> String {
    before.map_or_else(|| text.to_owned(), |before| format!("{before}\n{text}"))
}

fn clipped(text: &str) -> &str {
    text.char_indices().nth(MAX_CHARS).map_or(text, |(end, _)| &text[..end])
}
