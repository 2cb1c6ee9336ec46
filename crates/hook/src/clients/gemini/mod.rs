//! Gemini CLI: its events, tools, answers and files.

mod setup;

use std::path::PathBuf;

use harnesskit_base::Environment;
use serde::Deserialize;

use super::answer;
use super::cli_option::CliOption;
use super::client::{Answer, Client};
use super::field::Field;
use super::operations::{self, MissingField, Operations};
use super::payload::Payload;
use super::setup::Setup;
use crate::call::{CallResult, HookEvent, Operation, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// The client Gemini CLI.
pub(super) struct Gemini;

const SHELL: &str = "run_shell_command";

/// Beside those that only look, these change no file of the project.
const HARMLESS: &[&str] = &[
    "update_topic",
    "write_todos",
    "ask_user",
    "enter_plan_mode",
    "exit_plan_mode",
    "complete_task",
    "get_internal_docs",
    "list_background_processes",
    "read_background_output",
    "list_mcp_resources",
    "read_mcp_resource",
];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Field<'a>,
    is_background: Field<'a>,
    dir_path: Field<'a>,
    file_path: Field<'a>,
    content: Field<'a>,
    old_string: Field<'a>,
    new_string: Field<'a>,
    allow_multiple: Field<'a>,
    include: Field<'a>,
    include_pattern: Field<'a>,
    names_only: Field<'a>,
    name: Field<'a>,
    agent_name: Field<'a>,
}

pub(super) fn has_sent(payload: &Payload) -> bool {
    payload.timestamp.is_present()
        && !payload.permission_mode.is_present()
        && payload.is_one_of(setup::EVENTS)
        // Claude Code's two events of the same name have its transcript.
        && !payload.transcript_path.text().is_some_and(|path| path.contains(".claude"))
}

fn read(tool: &str, input: &Input, payload: &Payload) -> Operations {
    let cwd = payload.cwd();
    let file = |path| operations::file(cwd.as_deref(), path);
    let path = || file(input.file_path).ok_or(MissingField("tool_input.file_path"));
    if let Some(server) = payload.mcp_context.at("server_name").text()
        && let Some(tool) = payload.mcp_context.at("tool_name").text()
    {
        return Ok(operations::mcp(&server, &tool, payload.tool_input));
    }
    Ok(match tool {
        SHELL => operations::run_or_start(input.command, input.is_background.is_true())?,
        "write_file" => operations::write(path()?, input.content),
        "replace" => operations::replace(
            path()?,
            input.old_string,
            input.new_string,
            input.allow_multiple.is_true(),
        ),
        "read_file" => vec![Operation::Read { path: path()? }],
        "read_many_files" => input.include.each().into_iter().map(read_of_glob).collect(),
        "grep_search" => vec![Operation::Search {
            path: operations::or_current_folder(file(input.dir_path)),
            glob: input.include_pattern.text(),
            // It adds lines around the matches by itself.
            pattern: None,
            shows_lines: !input.names_only.is_true(),
        }],
        "activate_skill" => operations::named(input.name),
        "invoke_agent" => operations::named(input.agent_name),
        _ if Gemini.tool_kind(tool) == ToolKind::Read || HARMLESS.contains(&tool) => Vec::new(),
        _ => vec![Operation::Opaque],
    })
}

/// An entry of `read_many_files` is a path or a glob, and whole files are shown.
fn read_of_glob(glob: Field) -> Operation {
    Operation::Search { path: ".".into(), glob: glob.text(), pattern: None, shows_lines: true }
}

/// Without a terminal, the client puts the words of the session's start before the first prompt.
fn without_briefing(prompt: &str) -> String {
    let wrapped = prompt.strip_prefix("<hook_context>");
    let parts = wrapped.and_then(|rest| rest.split_once("</hook_context>\n\n"));
    parts.map_or(prompt, |(_, typed)| typed).to_owned()
}

fn outcome(tool: &str, response: Field) -> CallResult {
    let error = response.at("error");
    if tool == SHELL
        && let Some(text) = response.at("llmContent").text()
        && let Some(outcome) = command_outcome(&text)
        && (outcome.failed || !error.is_present())
    {
        return outcome;
    }
    if error.is_present() {
        return CallResult::of_error(error.at("message").text());
    }
    let original_file = response.at("returnDisplay").at("originalContent").text();
    CallResult { original_file, ..CallResult::default() }
}

/// The client wraps a command's output, and adds a line for each fact about its end.
fn command_outcome(text: &str) -> Option<CallResult> {
    let text = text.strip_suffix("\n</untrusted_context>").unwrap_or(text);
    let mut output = text.split_once("Output: ")?.1;
    pop_line(&mut output, "Process Group PGID: ");
    pop_line(&mut output, "Background PIDs: ");
    // A shell reports a signal as 128 and its number.
    let signal = pop_line(&mut output, "Signal: ")
        .map(|number| 128 + i32::from(number.parse::<u8>().unwrap_or(0)));
    let code = pop_line(&mut output, "Exit Code: ").and_then(|code| code.parse().ok());
    Some(CallResult::of_command(code.or(signal).unwrap_or(0), output))
}

/// Cuts the last line off `text` if it starts with `label`, and returns the rest of that line.
fn pop_line<'a>(text: &mut &'a str, label: &str) -> Option<&'a str> {
    let (before, line) = text.rsplit_once('\n')?;
    let value = line.strip_prefix(label)?;
    *text = before;
    Some(value)
}

impl Client for Gemini {
    fn name(&self) -> &'static str {
        setup::NAME
    }

    fn title(&self) -> &'static str {
        "Gemini CLI"
    }

    fn always_runs_bash(&self) -> bool {
        true
    }

    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError> {
        let payload = Payload::parse(json)?;
        let input: Input = payload.tool_input.get_or_empty();
        let mut event =
            payload.to_hook_event(setup::EVENTS, assumed, |tool| read(tool, &input, &payload));
        let tool = event.call.tool.as_deref().unwrap_or("");
        if tool == SHELL
            && let Some(folder) = input.dir_path.text()
        {
            event.cwd = Some(operations::resolved(event.cwd.as_deref(), &folder));
        }
        match event.trigger {
            Trigger::AfterCall => {
                event.outcome = outcome(tool, payload.tool_response);
                event.outcome.result = payload.tool_response.at("llmContent").get();
            }
            Trigger::Prompt => event.prompt = event.prompt.as_deref().map(without_briefing),
            // One exit sends it three times, a moment apart. A resumed session ends again later.
            Trigger::SessionEnd => {
                let time = payload.timestamp.text_or_empty();
                let minute = time.rsplit_once(':').map(|(minute, _)| minute);
                event.digest = HookEvent::digest_of((&event.session_id, minute));
                event.may_come_twice = minute.is_some();
            }
            _ => {}
        }
        Ok(event)
    }

    /// It can ask, but would then hang for ever where nobody is there to answer.
    fn encode(&self, reply: &Reply, event: &str) -> Answer {
        let refusal = answer::refusal(reply, self.title());
        answer::printed(answer::with_nested_context(reply, event, "deny", refusal))
    }

    fn tool_kind(&self, tool: &str) -> ToolKind {
        match tool {
            SHELL => ToolKind::Shell,
            "write_file" | "replace" => ToolKind::Edit,
            "read_file" | "read_many_files" | "grep_search" | "glob" | "list_directory"
            | "web_fetch" | "google_web_search" => ToolKind::Read,
            "activate_skill" => ToolKind::Skill,
            "invoke_agent" => ToolKind::Subagent,
            _ if tool.starts_with("mcp_") => ToolKind::Mcp,
            _ => ToolKind::Other,
        }
    }

    fn start_folder(&self, environment: Environment) -> Option<PathBuf> {
        environment.path("GEMINI_PROJECT_DIR")
    }

    fn passes_on_warnings(&self) -> bool {
        false
    }

    fn continues_by_prompt(&self) -> bool {
        true
    }

    fn folder_option(&self) -> Option<CliOption> {
        Some(CliOption::Lists("--include-directories"))
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&setup::SETUP)
    }
}
