//! Codex: its events, tools, answers and files.

mod setup;
pub mod transcript;

use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use serde::Deserialize;
use serde_json::json;

use super::cli_option::CliOption;
use super::client::{Answer, Client};
use super::field::Field;
use super::handler::CLIENT_VARIABLE;
use super::operations::{self, MissingField, Operations};
use super::payload::Payload;
use super::setup::Setup;
use super::{answer, patch};
use crate::call::{CallResult, HookEvent, Operation, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// The client Codex.
pub(super) struct Codex;

/// They change no file. A subagent's own calls have their own events.
const HARMLESS: &[&str] = &[
    "update_plan",
    "request_user_input",
    "tool_search",
    "list_agent_models",
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Field<'a>,
    path: Field<'a>,
}

pub(super) fn has_sent(payload: &Payload) -> bool {
    let is_rollout = |path: String| transcript::is_rollout(Path::new(&path));
    (payload.turn_id.is_present() && payload.model.is_present())
        || payload.transcript_path.text().is_some_and(is_rollout)
}

fn read(tool: &str, payload: &Payload) -> Operations {
    let input: Input = payload.tool_input.get_or_empty();
    let cwd = payload.cwd();
    if let Some((server, tool)) = tool.strip_prefix("mcp__").and_then(|name| name.split_once("__"))
    {
        return Ok(operations::mcp(server, tool, payload.tool_input));
    }
    Ok(match tool {
        "Bash" => operations::run(input.command)?,
        "apply_patch" => patch::operations(
            &input.command.text().ok_or(MissingField("tool_input.command"))?,
            cwd.as_deref(),
        ),
        "view_image" => {
            let path = operations::file(cwd.as_deref(), input.path)
                .ok_or(MissingField("tool_input.path"))?;
            vec![Operation::Read { path }]
        }
        _ if HARMLESS.contains(&tool) => Vec::new(),
        _ => vec![Operation::Opaque],
    })
}

fn outcome(event: &HookEvent, payload: &Payload) -> CallResult {
    if event.call.tool.as_deref() != Some("Bash") {
        return CallResult {
            failed: payload.tool_response.at("isError").is_true(),
            ..CallResult::default()
        };
    }
    let output = payload.tool_response.text_or_empty();
    // The event has no exit code. Where the transcript has none either, the command counts as a success.
    if let Some(file) = payload.transcript_path.text()
        && let Some(id) = &event.call.id
        && let Some(end) = transcript::command_end(Path::new(&file), id)
    {
        return CallResult {
            duration_ms: end.duration_ms,
            ..CallResult::of_command(end.exit_code, &output)
        };
    }
    CallResult::of_command(0, &output)
}

impl Client for Codex {
    fn name(&self) -> &'static str {
        setup::NAME
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError> {
        let payload = Payload::parse(json)?;
        let mut event = payload.to_hook_event(setup::EVENTS, assumed, |tool| read(tool, &payload));
        if event.trigger == Trigger::AfterCall {
            event.outcome = outcome(&event, &payload);
            event.outcome.result = payload.tool_response.get();
        }
        // It runs the user's handler and the project's, even if they are equal.
        event.may_come_twice = payload.tool_use_id.is_present() || payload.turn_id.is_present();
        Ok(event)
    }

    /// A key that the event's answer does not have would void a refusal.
    fn encode(&self, reply: &Reply, event: &str) -> Answer {
        let refusal = answer::refusal(reply, self.title());
        let mut json = answer::with_nested_context(reply, event, "block", refusal.clone());
        match (event, refusal) {
            ("PreToolUse", Some(reason)) => {
                let specific = &mut json["hookSpecificOutput"];
                specific["hookEventName"] = event.into();
                specific["permissionDecision"] = "deny".into();
                specific["permissionDecisionReason"] = reason.into();
            }
            ("Interrupt" | "Stop" | "SessionEnd", _) => json["hookSpecificOutput"] = json!(null),
            _ => {}
        }
        answer::printed(json)
    }

    fn tool_kind(&self, tool: &str) -> ToolKind {
        match tool {
            "Bash" => ToolKind::Shell,
            "apply_patch" => ToolKind::Edit,
            "view_image" | "web_search" => ToolKind::Read,
            "spawn_agent" => ToolKind::Subagent,
            _ if tool.starts_with("mcp__") => ToolKind::Mcp,
            _ => ToolKind::Other,
        }
    }

    /// It sets no variable for that, but starts each hook there.
    fn start_folder(&self, environment: Environment) -> Option<PathBuf> {
        let is_started_by_handler = environment.exact(CLIENT_VARIABLE).is_some();
        if is_started_by_handler { std::env::current_dir().ok() } else { None }
    }

    fn folder_option(&self) -> Option<CliOption> {
        Some(CliOption::Single("--add-dir"))
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&setup::SETUP)
    }
}
