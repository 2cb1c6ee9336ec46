//! Copilot CLI: its events, tools, answers and files.
//!
//! It also runs the handlers in a project's `.claude` folder, with Claude Code's names for events
//! and tools but with fields of its own. We register in that same form, so there is one to read.

mod setup;

use std::path::{Path, PathBuf};

use harnesskit_base::Environment;
use serde::Deserialize;
use serde_json::json;

use super::cli_option::CliOption;
use super::client::{Answer, Client};
use super::field::Field;
use super::operations::{self, MissingField, Operations};
use super::payload::Payload;
use super::setup::Setup;
use super::{answer, patch};
use crate::call::{CallResult, Decision, HookEvent, Operation, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// The client Copilot CLI.
pub(super) struct Copilot;

/// Beside those that only look, these change no file of the project.
const HARMLESS: &[&str] = &[
    "read_bash",
    "list_bash",
    "stop_bash",
    "read_agent",
    "list_agents",
    "write_agent",
    "sql",
    "session_store_sql",
    "report_intent",
    "fetch_copilot_cli_documentation",
    "AskUserQuestion",
    "TodoWrite",
];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Field<'a>,
    mode: Field<'a>,
    detach: Field<'a>,
    #[serde(alias = "file_path")]
    path: Field<'a>,
    #[serde(alias = "content")]
    file_text: Field<'a>,
    #[serde(alias = "old_string")]
    old_str: Field<'a>,
    #[serde(alias = "new_string")]
    new_str: Field<'a>,
    paths: Field<'a>,
    glob: Field<'a>,
    pattern: Field<'a>,
    multiline: Field<'a>,
    output_mode: Field<'a>,
    skill: Field<'a>,
    agent_type: Field<'a>,
}

pub(super) fn has_sent(payload: &Payload) -> bool {
    // Claude Code and Gemini name a transcript in every event, and Copilot only at a turn's end.
    payload.timestamp.is_present()
        && !payload.permission_mode.is_present()
        && !payload.tool_use_id.is_present()
        && (!payload.transcript_path.is_present() || payload.stop_reason.is_present())
        && payload.is_one_of(setup::EVENTS)
}

fn read(tool: &str, payload: &Payload) -> Operations {
    let input: Input = payload.tool_input.get_or_empty();
    let cwd = payload.cwd();
    let path =
        || operations::file(cwd.as_deref(), input.path).ok_or(MissingField("tool_input.path"));
    Ok(match tool {
        "Bash" => {
            let background = input.mode.is_text("async") || input.detach.is_true();
            operations::run_or_start(input.command, background)?
        }
        "Write" | "Edit" => match payload.tool_input.text() {
            Some(text) => patch::operations(&text, cwd.as_deref()),
            // Some models get one tool that also shows and creates files.
            None if input.command.is_text("view") => vec![Operation::Read { path: path()? }],
            None if tool == "Write" || input.file_text.is_present() => {
                operations::write(path()?, input.file_text)
            }
            None => {
                let all = false;
                operations::replace(path()?, input.old_str, input.new_str, all)
            }
        },
        "Read" => vec![Operation::Read { path: path()? }],
        "Grep" => searches(&input, payload.tool_input, cwd.as_deref()),
        _ => match (Copilot.tool_kind(tool), server_and_tool(tool)) {
            (ToolKind::Skill, _) => operations::named(input.skill),
            (ToolKind::Subagent, _) => operations::named(input.agent_type),
            (ToolKind::Read, _) => Vec::new(),
            (_, Some((server, tool))) => operations::mcp(server, tool, payload.tool_input),
            _ if HARMLESS.contains(&tool) => Vec::new(),
            _ => vec![Operation::Opaque],
        },
    })
}

/// One search for each path that a `Grep` names.
fn searches(input: &Input, fields: Field, cwd: Option<&Path>) -> Vec<Operation> {
    let shows_context = ["-A", "-B", "-C"].iter().any(|name| fields.at(name).is_present())
        || input.multiline.is_true();
    let mut paths = input.paths.each();
    if paths.is_empty() {
        paths.push(input.path);
    }
    paths
        .into_iter()
        .map(|path| Operation::Search {
            path: operations::or_current_folder(operations::file(cwd, path)),
            glob: input.glob.text(),
            pattern: if shows_context { None } else { input.pattern.text() },
            shows_lines: input.output_mode.is_text("content"),
        })
        .collect()
}

/// An MCP tool is named `SERVER-TOOL`, and both parts may hold hyphens of their own.
fn server_and_tool(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('-').filter(|(_, tool)| tool.contains('_')).or_else(|| name.split_once('-'))
}

fn add_outcome(event: &mut HookEvent, payload: &Payload) {
    let text = payload.tool_result.at("text_result_for_llm").text();
    if event.name == "PostToolUseFailure" {
        event.outcome = CallResult::of_error(payload.error.text().or(text));
    } else if event.call.tool.as_deref() == Some("Bash")
        && let Some(background) = event.call.background_mut()
        && let Some(text) = text
    {
        // The last line is `<shellId: 0 completed with exit code 3>`, unless the command goes on.
        let (output, last) = text.trim_end().rsplit_once('<').unwrap_or((&text, ""));
        let code =
            last.strip_suffix('>').and_then(|last| last.rsplit_once("exit code ")?.1.parse().ok());
        *background |= code.is_none() && last.contains("shellId");
        event.outcome = CallResult::of_command(code.unwrap_or(0), output);
    }
}

impl Client for Copilot {
    fn name(&self) -> &'static str {
        setup::NAME
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn always_runs_bash(&self) -> bool {
        true
    }

    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError> {
        let payload = Payload::parse(json)?;
        let mut event = payload.to_hook_event(setup::EVENTS, assumed, |tool| read(tool, &payload));
        if event.trigger == Trigger::AfterCall {
            add_outcome(&mut event, &payload);
            if event.name == "PostToolUse" {
                event.outcome.result = payload.tool_result.at("text_result_for_llm").get();
            }
        }
        // It runs a handler once for each file that has it, with the same time stamp.
        event.may_come_twice = payload.timestamp.is_present();
        Ok(event)
    }

    /// It shows the user nothing of a hook's, so the model has to pass that on.
    fn encode(&self, reply: &Reply, event: &str) -> Answer {
        let mut json = json!({"additionalContext": answer::all_for_model(reply)});
        if let Some(text) = answer::replacement(reply) {
            json["decision"] = "block".into();
            json["reason"] = text.into();
        }
        let (permission, reason) = match &reply.decision {
            Some(Decision::Block(reason)) => ("deny", answer::clipped(reason)),
            Some(Decision::Ask(reason)) => ("ask", answer::clipped(reason)),
            None => return answer::printed(json),
        };
        if event == "PreToolUse" {
            json["hookSpecificOutput"] = json!({
                "hookEventName": event,
                "permissionDecision": permission,
                "permissionDecisionReason": reason,
            });
        } else {
            json["decision"] = "block".into();
            json["reason"] = reason.into();
        }
        answer::printed(json)
    }

    fn tool_kind(&self, tool: &str) -> ToolKind {
        match tool {
            "Bash" => ToolKind::Shell,
            "Write" | "Edit" => ToolKind::Edit,
            "Read" | "Grep" | "Glob" | "WebFetch" | "WebSearch" => ToolKind::Read,
            "Skill" | "skill" => ToolKind::Skill,
            "Agent" | "Task" | "task" => ToolKind::Subagent,
            _ if tool.contains('-') => ToolKind::Mcp,
            _ => ToolKind::Other,
        }
    }

    fn start_folder(&self, environment: Environment) -> Option<PathBuf> {
        environment.path("COPILOT_PROJECT_DIR")
    }

    fn continues_by_prompt(&self) -> bool {
        true
    }

    fn folder_option(&self) -> Option<CliOption> {
        Some(CliOption::Single("--add-dir"))
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&setup::SETUP)
    }
}
