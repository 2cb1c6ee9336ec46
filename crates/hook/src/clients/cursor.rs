//! Cursor, as far as it runs the handlers that were registered for Claude Code.
//!
//! These shapes come from its documentation, and none has been tried on the client. So a call that
//! cannot be read is checkpointed and runs, where another client's would be refused.

use std::path::PathBuf;

use harnesskit_base::Environment;
use serde_json::json;

use super::client::{Answer, Client};
use super::field::Field;
use super::payload::{self, Events, Payload};
use super::setup::Setup;
use super::{answer, operations};
use crate::call::{CallResult, HookEvent, Operation, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// The client Cursor.
pub(super) struct Cursor;

const EVENTS: &Events = &[
    ("sessionStart", Trigger::SessionStart),
    ("beforeSubmitPrompt", Trigger::Prompt),
    ("preToolUse", Trigger::BeforeCall),
    ("postToolUse", Trigger::AfterCall),
    ("postToolUseFailure", Trigger::AfterCall),
    ("stop", Trigger::TurnEnd),
    ("sessionEnd", Trigger::SessionEnd),
    // In case it keeps the names that the handlers were registered under.
    ("SessionStart", Trigger::SessionStart),
    ("UserPromptSubmit", Trigger::Prompt),
    ("PreToolUse", Trigger::BeforeCall),
    ("PostToolUse", Trigger::AfterCall),
    ("PostToolUseFailure", Trigger::AfterCall),
    ("Stop", Trigger::TurnEnd),
    ("SessionEnd", Trigger::SessionEnd),
];

pub(super) fn has_sent(payload: &Payload) -> bool {
    payload.cursor_version.is_present()
}

/// `None` for a call that we do not understand.
fn read(tool: &str, input: Field) -> Option<Vec<Operation>> {
    let path = || input.at("file_path").text().or_else(|| input.at("path").text());
    Some(match Cursor.tool_kind(tool) {
        ToolKind::Shell => operations::run(input.at("command")).ok()?,
        ToolKind::Edit if tool == "Delete" => vec![operations::command("rm", &[&path()?])],
        ToolKind::Edit if input.at("new_string").is_present() => {
            let all = input.at("replace_all").is_true();
            operations::replace(path()?, input.at("old_string"), input.at("new_string"), all)
        }
        ToolKind::Edit => {
            let content = input.at("content");
            let content = if content.is_present() { content } else { input.at("contents") };
            operations::write(path()?, content)
        }
        ToolKind::Read if tool == "Grep" => vec![Operation::Search {
            path: operations::or_current_folder(path()),
            glob: input.at("glob").text(),
            pattern: None,
            shows_lines: input.at("output_mode").text().is_none_or(|mode| mode == "content"),
        }],
        ToolKind::Read => path().map_or_else(Vec::new, |path| vec![Operation::Read { path }]),
        ToolKind::Mcp => operations::mcp("", tool.strip_prefix("MCP:")?, input),
        _ => return None,
    })
}

fn outcome(event: &HookEvent, payload: &Payload) -> CallResult {
    if event.name.ends_with("Failure") {
        return CallResult::of_error(payload.error_message.text());
    }
    // It is JSON inside a string.
    let text = payload.tool_output.text_or_empty();
    let result = Field::parse(&text);
    let printed: String =
        ["output", "stdout", "stderr"].iter().filter_map(|name| result.at(name).text()).collect();
    CallResult::of_command(result.at("exitCode").get().unwrap_or(0), &printed)
}

/// On Windows it sends `/C:/Users/dev`.
fn workspace(root: String) -> PathBuf {
    let drive = root.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":"));
    drive.unwrap_or(&root).into()
}

impl Client for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError> {
        let payload = Payload::parse(json)?;
        let input = payload.tool_input;
        let mut event = payload.to_hook_event(EVENTS, assumed, |tool| {
            Ok(read(tool, input).unwrap_or_else(|| vec![Operation::Opaque]))
        });
        if event.call.readable().is_err() {
            event.call.operations = vec![Operation::Opaque];
        }
        event.session_id = payload.conversation_id.text().or(event.session_id);
        event.start_folder =
            payload.workspace_roots.each().first().and_then(|root| root.text()).map(workspace);
        event.cwd = event.cwd.or(event.start_folder.clone());
        let own = ["working_directory", "cwd"].iter().find_map(|name| input.at(name).text());
        if let Some(folder) = own
            && !folder.is_empty()
            && event.call.command().is_some()
        {
            event.cwd = Some(operations::resolved(event.cwd.as_deref(), &folder));
        }
        if event.trigger == Trigger::AfterCall {
            event.outcome = outcome(&event, &payload);
        }
        event.was_held_back |= payload.loop_count.get::<u64>() > Some(0);
        // It runs all three of Claude Code's settings files. Only an id tells two equal calls apart.
        event.may_come_twice = event.call.id.is_some() || event.call.tool.is_none();
        Ok(event)
    }

    /// Before a call it does not enforce `ask`, and takes anything but JSON for a refusal.
    fn encode(&self, reply: &Reply, event: &str) -> Answer {
        let refusal = answer::refusal(reply, self.title());
        answer::printed(match (payload::trigger(EVENTS, event), refusal) {
            (Trigger::BeforeCall, Some(reason)) => json!({
                "permission": "deny",
                "user_message": reason,
                "agent_message": reason,
                "hookSpecificOutput": {
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": reason,
                },
            }),
            (Trigger::BeforeCall, None) => json!({}),
            (Trigger::TurnEnd, reason) => json!({"followup_message": reason}),
            _ => json!({"additional_context": answer::all_for_model(reply)}),
        })
    }

    fn tool_kind(&self, tool: &str) -> ToolKind {
        match tool {
            "Shell" | "Bash" => ToolKind::Shell,
            "Write" | "Edit" | "StrReplace" | "Delete" => ToolKind::Edit,
            "Read" | "Grep" => ToolKind::Read,
            "Task" => ToolKind::Subagent,
            _ if tool.starts_with("MCP:") => ToolKind::Mcp,
            _ => ToolKind::Other,
        }
    }

    fn start_folder(&self, environment: Environment) -> Option<PathBuf> {
        environment.path("CURSOR_PROJECT_DIR")
    }

    fn passes_on_warnings(&self) -> bool {
        false
    }

    fn continues_by_prompt(&self) -> bool {
        true
    }

    fn setup(&self) -> Option<&'static Setup> {
        None
    }
}
