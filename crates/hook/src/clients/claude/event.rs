//! The JSON that Claude Code sends on standard input.
//!
//! Reading is lenient: unknown fields, events and tools are no error, and a field of an
//! unexpected type counts as absent unless a verdict depends on it.

use std::path::PathBuf;

use serde::Deserialize;

use super::tools;
use crate::call::{Call, CallResult, HookEvent, Operation, ToolKind, Trigger};
use crate::clients::field::{self, Field};
use crate::clients::payload;
use crate::error::EventError;

/// The usual name of the event for `trigger`.
pub(crate) const fn event_name(trigger: Trigger) -> &'static str {
    match trigger {
        Trigger::SessionStart => "SessionStart",
        Trigger::Prompt => "UserPromptSubmit",
        Trigger::BeforeCall => "PreToolUse",
        Trigger::AfterCall => "PostToolUse",
        Trigger::SkillTyped => "UserPromptExpansion",
        Trigger::SettingsChanged => "ConfigChange",
        Trigger::Interrupt => "Interrupt",
        Trigger::TurnEnd => "Stop",
        Trigger::SessionEnd => "SessionEnd",
        Trigger::Other => "",
    }
}

fn trigger(event_name: &str) -> Trigger {
    match event_name {
        "SessionStart" => Trigger::SessionStart,
        "UserPromptSubmit" => Trigger::Prompt,
        "PreToolUse" | "PreSkillShellCommand" => Trigger::BeforeCall,
        "PostToolUse" | "PostToolUseFailure" => Trigger::AfterCall,
        "UserPromptExpansion" => Trigger::SkillTyped,
        "ConfigChange" => Trigger::SettingsChanged,
        "Interrupt" => Trigger::Interrupt,
        "Stop" => Trigger::TurnEnd,
        "SessionEnd" => Trigger::SessionEnd,
        _ => Trigger::Other,
    }
}

/// One hook event, as Claude Code sends it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Event<'a> {
    /// Such as `PreToolUse`. An event piped by hand may have none.
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    prompt_id: Field<'a>,
    prompt: Field<'a>,
    transcript_path: Field<'a>,
    cwd: Field<'a>,
    agent_id: Field<'a>,
    tool_name: Field<'a>,
    tool_input: Field<'a>,
    tool_response: Field<'a>,
    tool_use_id: Field<'a>,
    duration_ms: Field<'a>,
    error: Field<'a>,
    /// The settings file that a `ConfigChange` is about.
    file_path: Field<'a>,
    /// A `Stop` hook has already held this turn back.
    stop_hook_active: Field<'a>,
    is_interrupt: Field<'a>,
    /// Why a session starts, such as `clear`.
    source: Field<'a>,
    /// Why it ends, or was interrupted.
    reason: Field<'a>,
    /// The skill whose name the user typed.
    command_name: Field<'a>,
    background_tasks: Field<'a>,
}

impl<'a> Event<'a> {
    /// Reads the JSON object. Its fields are decoded only when they are asked for.
    pub(crate) fn parse(json: &'a str) -> Result<Self, EventError> {
        field::parse_object(json)
    }

    /// The event that a call in a transcript stands for.
    pub(crate) fn of_call(
        session_id: Field<'a>,
        cwd: Field<'a>,
        tool_use_id: Field<'a>,
        tool_name: Field<'a>,
        tool_input: Field<'a>,
    ) -> Self {
        Self { session_id, cwd, tool_use_id, tool_name, tool_input, ..Self::default() }
    }

    /// The output of a call that failed by itself, and not because the user stopped it.
    fn error(&self) -> Option<String> {
        if self.is_interrupt.is_true() { None } else { self.error.text() }
    }

    /// The edited file as it was before the call; empty if the call created it.
    fn original_file(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Response<'a> {
            #[serde(borrow, default, rename = "type")]
            kind: Field<'a>,
            #[serde(borrow, default, rename = "originalFile")]
            original: Field<'a>,
        }
        let response: Response = self.tool_response.get()?;
        response.original.text().or_else(|| response.kind.is_text("create").then(String::new))
    }

    /// What a shell command that succeeded printed.
    fn output(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Response<'a> {
            #[serde(borrow)]
            stdout: Field<'a>,
        }
        self.tool_response.get::<Response>()?.stdout.text()
    }

    /// The files that a shell command changed. The client says so only in its auto mode.
    fn changed_by_shell(&self) -> Vec<String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Response {
            bash_edit_diff: Diff,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Diff {
            changed_files: Vec<String>,
        }
        let Some(response) = self.tool_response.get::<Response>() else { return Vec::new() };
        response.bash_edit_diff.changed_files
    }

    /// The call that the event is about.
    fn call(&self) -> Call {
        let tool = self.tool_name.text();
        let operations = match &tool {
            Some(tool) => tools::operations(tool, self.tool_input),
            None if self.tool_name.is_present() || self.tool_input.is_present() => {
                vec![Operation::Unreadable { field: "tool_name" }]
            }
            None => Vec::new(),
        };
        Call { id: self.tool_use_id.text(), tool, operations }
    }

    fn runs_in_background(&self) -> bool {
        #[derive(Deserialize)]
        struct Response<'a> {
            #[serde(borrow, default, rename = "backgroundTaskId")]
            task: Field<'a>,
        }
        self.tool_response.get::<Response>().is_some_and(|response| response.task.is_present())
    }

    fn outcome(&self, call: &Call) -> CallResult {
        let failed = match self.hook_event_name.text() {
            Some(name) => name != "PostToolUse",
            None => self.error().is_some(),
        };
        let mut outcome =
            CallResult { failed, duration_ms: self.duration_ms.get(), ..CallResult::default() };
        // A response may hold a whole file, so it is read only for the tools that need it.
        match tools::kind(call.tool.as_deref().unwrap_or("")) {
            _ if failed => outcome.output = self.error(),
            ToolKind::Shell => {
                outcome.output = self.output();
                outcome.changed_files = self.changed_by_shell();
            }
            ToolKind::Edit => outcome.original_file = self.original_file(),
            _ => {}
        }
        // The client lets no hook change the output of a call that has failed.
        if !failed && outcome.original_file.is_none() {
            outcome.result = self.tool_response.get();
        }
        outcome
    }

    /// The event in neutral words. `assumed` is its trigger if it names none.
    pub fn to_hook_event(&self, assumed: Trigger) -> HookEvent {
        let name = self.hook_event_name.text().unwrap_or_else(|| event_name(assumed).to_owned());
        let trigger = trigger(&name);
        let mut call = self.call();
        // The client moves a command that takes too long into the background by itself.
        if trigger == Trigger::AfterCall
            && let Some(background) = call.background_mut()
        {
            *background |= self.runs_in_background();
        }
        HookEvent {
            trigger,
            name,
            session_id: self.session_id.text(),
            prompt_id: self.prompt_id.text(),
            prompt: match trigger {
                Trigger::Prompt => payload::typed(self.prompt, self.agent_id),
                _ => None,
            },
            agent_id: self.agent_id.text(),
            cwd: self.cwd.text().map(PathBuf::from),
            transcript: match trigger {
                Trigger::SessionStart | Trigger::Prompt => {
                    self.transcript_path.text().map(PathBuf::from)
                }
                _ => None,
            },
            outcome: match trigger {
                Trigger::AfterCall => self.outcome(&call),
                _ => CallResult::default(),
            },
            call,
            subject: match trigger {
                Trigger::SkillTyped => self.command_name.text(),
                Trigger::SettingsChanged => self.file_path.text(),
                Trigger::Interrupt => self.reason.text(),
                _ => self.source.text().or_else(|| self.reason.text()),
            },
            was_held_back: self.stop_hook_active.is_true(),
            // Since Claude Code 2.1.163, words for the model keep a turn going. This field is newer.
            goes_on_for_words: trigger == Trigger::TurnEnd && self.prompt_id.is_present(),
            has_background_jobs: !self.background_tasks.get_or_empty::<Vec<Field>>().is_empty(),
            ..HookEvent::default()
        }
    }
}
