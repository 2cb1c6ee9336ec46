//! Gemini CLI: its events, tools, answers and files.

mod setup;

use std::path::PathBuf;

use harnesskit_base::Environment;
use serde::Deserialize;

use super::answer;
use super::client::{Answer, Client};
use super::field::Field;
use super::folder_option::FolderOption;
use super::operations::{self, Operations};
use super::payload::Payload;
use super::setup::Setup;
use crate::call::{HookEvent, Operation, Outcome, Reply, ToolKind, Trigger};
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
    let is_own = |name: String| setup::EVENTS.iter().any(|(known, _)| *known == name);
    payload.timestamp.is_present()
        && !payload.permission_mode.is_present()
        && payload.hook_event_name.text().is_some_and(is_own)
        // Claude Code's two events of the same name have its transcript.
        && !payload.transcript_path.text().is_some_and(|path| path.contains(".claude"))
}

fn read(tool: &str, input: &Input, payload: &Payload) -> Operations {
    let cwd = payload.cwd();
    let file = |path| operations::file(cwd.as_deref(), path);
    let path = || file(input.file_path).ok_or("tool_input.file_path");
    let mcp = |name| payload.mcp_context.at(name).text();
    if let Some((server, tool)) = mcp("server_name").zip(mcp("tool_name")) {
        return Ok(operations::mcp(&server, &tool, payload.tool_input));
    }
    Ok(match tool {
        SHELL => operations::run(input.command, input.is_background.is_true())?,
        "write_file" => operations::write(path()?, input.content),
        "replace" => operations::replace(
            path()?,
            input.old_string,
            input.new_string,
            input.allow_multiple.is_true(),
        ),
        "read_file" => vec![Operation::Read { path: path()? }],
        // Each entry is a path or a glob, and whole files are shown.
        "read_many_files" => {
            let globs = input.include.each();
            globs.into_iter().map(|glob| operations::search(None, glob, None, true)).collect()
        }
        // It adds lines around the matches by itself.
        "grep_search" => {
            vec![operations::search(
                file(input.dir_path),
                input.include_pattern,
                None,
                !input.names_only.is_true(),
            )]
        }
        "activate_skill" => operations::named(input.name),
        "invoke_agent" => operations::named(input.agent_name),
        _ if Gemini.tool_kind(tool) == ToolKind::Look || HARMLESS.contains(&tool) => Vec::new(),
        _ => vec![Operation::Opaque],
    })
}

/// Without a terminal, the client puts the words of the session's start before the first prompt.
fn without_briefing(prompt: &str) -> String {
    let wrapped = prompt.strip_prefix("<hook_context>");
    let parts = wrapped.and_then(|rest| rest.split_once("</hook_context>\n\n"));
    parts.map_or(prompt, |(_, typed)| typed).to_owned()
}

fn outcome(tool: &str, response: Field) -> Outcome {
    let error = response.at("error");
    let ended =
        (tool == SHELL).then(|| command_outcome(&response.at("llmContent").text()?)).flatten();
    match ended {
        Some(outcome) if outcome.failed || !error.is_present() => outcome,
        _ if error.is_present() => Outcome::of_error(error.at("message").text()),
        _ => Outcome {
            original_file: response.at("returnDisplay").at("originalContent").text(),
            ..Outcome::default()
        },
    }
}

/// The client wraps a command's output, and adds a line for each fact about its end.
fn command_outcome(text: &str) -> Option<Outcome> {
    let text = text.strip_suffix("\n</untrusted_context>").unwrap_or(text);
    let mut output = text.split_once("Output: ")?.1;
    let mut last_line = |label: &str| {
        let (before, value) = output.rsplit_once('\n')?;
        let value = value.strip_prefix(label)?;
        output = before;
        Some(value)
    };
    last_line("Process Group PGID: ");
    last_line("Background PIDs: ");
    let signal =
        last_line("Signal: ").map(|number| 128 + i32::from(number.parse::<u8>().unwrap_or(0)));
    let code = last_line("Exit Code: ").and_then(|code| code.parse().ok());
    Some(Outcome::of_command(code.or(signal).unwrap_or(0), output))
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
        let input: Input = payload.tool_input.get().unwrap_or_default();
        let mut event =
            payload.neutral(setup::EVENTS, assumed, |tool| read(tool, &input, &payload));
        let tool = event.call.tool.as_deref().unwrap_or_default();
        if let Some(folder) = input.dir_path.text().filter(|_| tool == SHELL) {
            event.cwd = Some(operations::resolved(event.cwd.as_deref(), &folder));
        }
        let time = payload.timestamp.text().unwrap_or_default();
        match event.trigger {
            Trigger::AfterCall => {
                event.outcome = outcome(tool, payload.tool_response);
                event.outcome.result = payload.tool_response.at("llmContent").get();
            }
            Trigger::Prompt => event.prompt = event.prompt.as_deref().map(without_briefing),
            // One exit sends it three times, a moment apart. A resumed session ends again later.
            Trigger::SessionEnd => {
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
            | "web_fetch" | "google_web_search" => ToolKind::Look,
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

    fn folder_option(&self) -> Option<FolderOption> {
        Some(FolderOption::Lists("--include-directories"))
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&setup::SETUP)
    }
}
