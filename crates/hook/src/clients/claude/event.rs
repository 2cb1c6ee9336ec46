//! The JSON that Claude Code sends on standard input.
//!
//! Reading is lenient: unknown fields, events and tools are no error, and a field of an
//! unexpected type counts as absent unless a verdict depends on it.

use std::path::PathBuf;

use serde::Deserialize;

use super::tools;
use crate::call::{Call, HookEvent, Operation, Outcome, ToolKind, Trigger};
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
    file_path: Field<'a>,
    stop_hook_active: Field<'a>,
    is_interrupt: Field<'a>,
    source: Field<'a>,
    reason: Field<'a>,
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
        [tool_use_id, tool_name, tool_input]: [Field<'a>; 3],
    ) -> Self {
        Self { session_id, cwd, tool_use_id, tool_name, tool_input, ..Self::default() }
    }

    /// Such as `PreToolUse`. An event piped by hand may have none.
    fn name(&self) -> Option<String> {
        self.hook_event_name.text()
    }

    /// The id of the session.
    fn session_id(&self) -> Option<String> {
        self.session_id.text()
    }

    /// The folder that the session is in.
    fn cwd(&self) -> Option<String> {
        self.cwd.text()
    }

    /// The id of the subagent, if one is at work.
    fn agent_id(&self) -> Option<String> {
        self.agent_id.text()
    }

    /// The tool that is called, such as `Bash`.
    fn tool_name(&self) -> Option<String> {
        self.tool_name.text()
    }

    /// The id of the call.
    fn tool_use_id(&self) -> Option<String> {
        self.tool_use_id.text()
    }

    /// How long the call took.
    fn duration_ms(&self) -> Option<u64> {
        self.duration_ms.get()
    }

    /// The output of a call that failed by itself, and not because the user stopped it.
    fn error(&self) -> Option<String> {
        self.error.text().filter(|_| !self.is_interrupt.is_true())
    }

    /// Why a session starts or ends, such as `clear`.
    fn cause(&self) -> Option<String> {
        self.source.text().or_else(|| self.reason.text())
    }

    /// The skill whose name the user typed.
    fn typed_skill(&self) -> Option<String> {
        self.command_name.text()
    }

    /// The settings file that a ConfigChange is about.
    fn changed_file(&self) -> Option<String> {
        self.file_path.text()
    }

    /// Whether a Stop hook has already held this turn back.
    fn was_held_back(&self) -> bool {
        self.stop_hook_active.is_true()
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
        let created = response.kind.text().is_some_and(|kind| kind == "create");
        response.original.text().or(created.then(String::new))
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
        self.tool_response
            .get::<Response>()
            .map(|response| response.bash_edit_diff.changed_files)
            .unwrap_or_default()
    }

    /// The call that the event is about.
    fn call(&self) -> Call {
        let tool = self.tool_name();
        let operation = match &tool {
            Some(tool) => tools::operation(tool, self.tool_input),
            None if self.tool_name.is_present() || self.tool_input.is_present() => {
                Some(Operation::Unreadable { field: "tool_name" })
            }
            None => None,
        };
        Call { id: self.tool_use_id(), tool, operations: Vec::from_iter(operation) }
    }

    fn goes_on(&self) -> bool {
        #[derive(Deserialize)]
        struct Response<'a> {
            #[serde(borrow, default, rename = "backgroundTaskId")]
            task: Field<'a>,
        }
        self.tool_response.get::<Response>().is_some_and(|response| response.task.is_present())
    }

    fn outcome(&self, call: &Call) -> Outcome {
        let failed = self.name().map_or(self.error().is_some(), |name| name != "PostToolUse");
        let mut outcome = Outcome { failed, duration_ms: self.duration_ms(), ..Outcome::default() };
        // A response may hold a whole file, so it is read only for the tools that need it.
        match tools::kind(call.tool.as_deref().unwrap_or_default()) {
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
    pub fn neutral(&self, assumed: Trigger) -> HookEvent {
        let name = self.name().unwrap_or_else(|| event_name(assumed).to_owned());
        let (trigger, mut call) = (trigger(&name), self.call());
        // The client moves a command that takes too long into the background by itself.
        if let (
            Trigger::AfterCall,
            [Operation::Run { background, .. } | Operation::RunPowerShell { background, .. }],
        ) = (trigger, &mut call.operations[..])
        {
            *background |= self.goes_on();
        }
        HookEvent {
            trigger,
            name,
            session_id: self.session_id(),
            prompt_id: self.prompt_id.text(),
            prompt: match trigger {
                Trigger::Prompt => payload::typed(self.prompt, self.agent_id),
                _ => None,
            },
            agent_id: self.agent_id(),
            cwd: self.cwd().map(PathBuf::from),
            transcript: match trigger {
                Trigger::SessionStart | Trigger::Prompt => {
                    self.transcript_path.text().map(PathBuf::from)
                }
                _ => None,
            },
            outcome: match trigger {
                Trigger::AfterCall => self.outcome(&call),
                _ => Outcome::default(),
            },
            call,
            subject: match trigger {
                Trigger::SkillTyped => self.typed_skill(),
                Trigger::SettingsChanged => self.changed_file(),
                Trigger::Interrupt => self.reason.text(),
                _ => self.cause(),
            },
            was_held_back: self.was_held_back(),
            // Since Claude Code 2.1.163, words for the model keep a turn going. This field is newer.
            goes_on_for_words: trigger == Trigger::TurnEnd && self.prompt_id.is_present(),
            has_background_jobs: self
                .background_tasks
                .get::<Vec<Field>>()
                .is_some_and(|jobs| !jobs.is_empty()),
            ..HookEvent::default()
        }
    }
}
