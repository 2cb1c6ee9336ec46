//! OpenCode: its tools, and the events and answers that our plugin passes on.
//!
//! It has no hooks that run a command, so `plugin.js` starts ours from inside the client.

mod setup;

use std::path::PathBuf;

use harnesskit_base::Environment;
use serde::Deserialize;
use serde_json::json;

use super::client::{Answer, Client};
use super::field::Field;
use super::operations::{self, MissingField, Operations};
use super::payload::Payload;
use super::setup::Setup;
use super::{answer, patch};
use crate::call::{CallResult, HookEvent, Operation, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// The client OpenCode.
pub(super) struct OpenCode;

/// Beside those that only look, these change no file.
const HARMLESS: &[&str] =
    &["todowrite", "todoread", "question", "plan_enter", "plan_exit", "invalid"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Field<'a>,
    workdir: Field<'a>,
    file_path: Field<'a>,
    content: Field<'a>,
    old_string: Field<'a>,
    new_string: Field<'a>,
    replace_all: Field<'a>,
    patch_text: Field<'a>,
    path: Field<'a>,
    include: Field<'a>,
    pattern: Field<'a>,
    name: Field<'a>,
    #[serde(rename = "subagent_type")]
    subagent_type: Field<'a>,
}

fn read(tool: &str, input: &Input, payload: &Payload) -> Operations {
    let cwd = payload.cwd();
    let file = |path| operations::file(cwd.as_deref(), path);
    let path = || file(input.file_path).ok_or(MissingField("tool_input.filePath"));
    Ok(match tool {
        "bash" => operations::run(input.command)?,
        "write" => operations::write(path()?, input.content),
        "edit" => operations::replace(
            path()?,
            input.old_string,
            input.new_string,
            input.replace_all.is_true(),
        ),
        "apply_patch" => patch::operations(
            &input.patch_text.text().ok_or(MissingField("tool_input.patchText"))?,
            cwd.as_deref(),
        ),
        "read" => vec![Operation::Read { path: path()? }],
        "grep" => vec![Operation::Search {
            path: operations::or_current_folder(file(input.path)),
            glob: input.include.text(),
            pattern: input.pattern.text(),
            shows_lines: true,
        }],
        "skill" => operations::named(input.name),
        "task" => operations::named(input.subagent_type),
        _ if OpenCode.tool_kind(tool) == ToolKind::Read || HARMLESS.contains(&tool) => Vec::new(),
        _ => match tool.split_once('_') {
            Some((server, tool)) => operations::mcp(server, tool, payload.tool_input),
            None => vec![Operation::Opaque],
        },
    })
}

fn outcome(tool: &str, payload: &Payload) -> CallResult {
    let response = payload.tool_response;
    if let Some(error) = payload.error.text() {
        return CallResult::of_error(Some(error));
    }
    if tool != "bash" {
        return CallResult { failed: response.at("isError").is_true(), ..CallResult::default() };
    }
    match response.at("metadata").at("exit").get() {
        Some(code) => CallResult::of_command(code, &response.at("output").text_or_empty()),
        // It was killed at its timeout, or by the user.
        None => CallResult::of_error(None),
    }
}

impl Client for OpenCode {
    fn name(&self) -> &'static str {
        setup::NAME
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError> {
        let payload = Payload::parse(json)?;
        let input: Input = payload.tool_input.get_or_empty();
        let mut event =
            payload.to_hook_event(setup::EVENTS, assumed, |tool| read(tool, &input, &payload));
        let tool = event.call.tool.as_deref().unwrap_or("");
        event.start_folder.clone_from(&event.cwd);
        if tool == "bash"
            && let Some(folder) = input.workdir.text()
        {
            event.cwd = Some(operations::resolved(event.cwd.as_deref(), &folder));
        }
        if event.trigger == Trigger::AfterCall {
            event.outcome = outcome(tool, &payload);
            let response = payload.tool_response;
            event.outcome.result =
                response.at("output").get().or_else(|| response.at("content").get());
        }
        Ok(event)
    }

    fn encode(&self, reply: &Reply, _event: &str) -> Answer {
        answer::printed(json!({
            "refusal": answer::refusal(reply, self.title()),
            "model": reply.for_model.as_deref().map(answer::clipped),
            "user": reply.for_user.as_deref().map(answer::clipped),
        }))
    }

    fn tool_kind(&self, tool: &str) -> ToolKind {
        match tool {
            "bash" => ToolKind::Shell,
            "write" | "edit" | "apply_patch" => ToolKind::Edit,
            "read" | "grep" | "glob" | "list" | "lsp" | "webfetch" | "websearch" | "codesearch" => {
                ToolKind::Read
            }
            "skill" => ToolKind::Skill,
            "task" => ToolKind::Subagent,
            _ if tool.contains('_') && !HARMLESS.contains(&tool) => ToolKind::Mcp,
            _ => ToolKind::Other,
        }
    }

    /// The event names it.
    fn start_folder(&self, _environment: Environment) -> Option<PathBuf> {
        None
    }

    fn continues_by_prompt(&self) -> bool {
        true
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&setup::SETUP)
    }
}
