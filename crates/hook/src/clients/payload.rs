//! The outer fields of an event. The other clients have modelled them on Claude Code's.

use std::path::PathBuf;

use serde::Deserialize;

use super::field::{self, Field};
use super::operations::{MissingField, Operations};
use crate::call::{Call, HookEvent, Trigger};
use crate::error::EventError;

/// A client's names for its events.
pub(super) type Events = [(&'static str, Trigger)];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    prompt_id: Field<'a>,
    prompt: Field<'a>,
    agent_id: Field<'a>,
    cwd: Field<'a>,
    tool_name: Field<'a>,
    pub(super) tool_use_id: Field<'a>,
    pub(super) tool_input: Field<'a>,
    pub(super) tool_response: Field<'a>,
    pub(super) transcript_path: Field<'a>,
    pub(super) timestamp: Field<'a>,
    pub(super) permission_mode: Field<'a>,
    pub(super) error: Field<'a>,
    source: Field<'a>,
    reason: Field<'a>,
    stop_hook_active: Field<'a>,
    // Codex's.
    pub(super) turn_id: Field<'a>,
    pub(super) model: Field<'a>,
    // Gemini's.
    pub(super) mcp_context: Field<'a>,
    // Copilot's.
    pub(super) tool_result: Field<'a>,
    pub(super) stop_reason: Field<'a>,
    // Cursor's.
    pub(super) cursor_version: Field<'a>,
    pub(super) conversation_id: Field<'a>,
    generation_id: Field<'a>,
    pub(super) workspace_roots: Field<'a>,
    pub(super) tool_output: Field<'a>,
    pub(super) error_message: Field<'a>,
    pub(super) loop_count: Field<'a>,
}

/// The trigger of the event of this name.
pub(super) fn trigger(events: &Events, name: &str) -> Trigger {
    events.iter().find(|(known, _)| *known == name).map_or(Trigger::Other, |(_, trigger)| *trigger)
}

/// The name of the first event with this trigger.
pub(super) fn event_name(events: &Events, trigger: Trigger) -> Option<&'static str> {
    events.iter().find(|(_, known)| *known == trigger).map(|(name, _)| *name)
}

/// How the messages begin that a client sends in the user's place.
const NOT_TYPED: [&str; 4] =
    ["<task-notification>", "<teammate-message", "<cross-session-message", "<system_notification>"];

/// The text of a prompt, if the user has typed it. That of a subagent comes from the model.
pub(super) fn typed(prompt: Field, agent_id: Field) -> Option<String> {
    let text = prompt.text()?;
    let is_clients = NOT_TYPED.iter().any(|tag| text.trim_start().starts_with(tag));
    (!is_clients && !agent_id.is_present()).then_some(text)
}

impl<'a> Payload<'a> {
    pub(super) fn parse(json: &'a str) -> Result<Self, EventError> {
        field::parse_object(json)
    }

    pub(super) fn cwd(&self) -> Option<PathBuf> {
        self.cwd.text().filter(|cwd| !cwd.is_empty()).map(PathBuf::from)
    }

    /// Whether the event has one of these names.
    pub(super) fn is_one_of(&self, events: &Events) -> bool {
        let Some(name) = self.hook_event_name.text() else { return false };
        events.iter().any(|(known, _)| *known == name)
    }

    /// The event, with no outcome yet. `read` says what the tool of a given name asks for.
    pub(super) fn to_hook_event(
        &self,
        events: &Events,
        assumed: Trigger,
        read: impl FnOnce(&str) -> Operations,
    ) -> HookEvent {
        let name = match self.hook_event_name.text() {
            Some(name) => name,
            None => event_name(events, assumed).unwrap_or("").to_owned(),
        };
        let trigger = trigger(events, &name);
        let tool = self.tool_name.text();
        let operations = match &tool {
            Some(tool) => read(tool),
            None if self.tool_input.is_present() => Err(MissingField("tool_name")),
            None => Ok(Vec::new()),
        };
        let operations = operations.unwrap_or_else(|missing| vec![missing.into()]);
        HookEvent {
            trigger,
            name,
            session_id: self.session_id.text(),
            prompt_id: [self.turn_id, self.generation_id, self.prompt_id]
                .into_iter()
                .find_map(Field::text),
            prompt: match trigger {
                Trigger::Prompt => typed(self.prompt, self.agent_id),
                _ => None,
            },
            agent_id: self.agent_id.text(),
            cwd: self.cwd(),
            call: Call { id: self.tool_use_id.text(), tool, operations },
            subject: match trigger {
                // Codex gives no reason.
                Trigger::Interrupt => self.reason.text().or_else(|| Some("stop".into())),
                _ => self.source.text().or_else(|| self.reason.text()),
            },
            was_held_back: self.stop_hook_active.is_true(),
            ..HookEvent::default()
        }
    }
}
