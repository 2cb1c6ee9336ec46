//! Claude Code: its events, tools, answers, settings files and transcripts.

pub mod added_folders;
mod answer;
mod event;
mod flaw;
pub mod mods;
pub mod settings;
pub mod shapes;
pub mod tools;
pub mod transcript;

use std::path::PathBuf;

pub use event::Event;
pub(crate) use event::event_name;
use harnesskit_base::Environment;

use super::cli_option::CliOption;
use super::client::{Answer, Client};
use super::setup::{Fallbacks, Form, Setup, UserFolder};
use crate::call::{HookEvent, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// The client Claude Code.
pub struct Claude;

static SETUP: Setup = Setup {
    program: "claude",
    project_file: settings::SHARED_FILE,
    user_folder: UserFolder { usual: ".claude", moved_by: (settings::FOLDER_VARIABLE, "") },
    user_file: "settings.json",
    instructions: "CLAUDE.md",
    form: Form::Claude,
    trust_step: None,
    distrusts_user_hooks: false,
    // Its layers of settings overrule each other, so `ClientSettings` works that out.
    switch: None,
    sandbox: None,
    fallbacks: Fallbacks::None,
};

impl Client for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError> {
        Ok(Event::parse(json)?.to_hook_event(assumed))
    }

    fn encode(&self, reply: &Reply, event_name: &str) -> Answer {
        answer::encode(reply, event_name)
    }

    fn tool_kind(&self, tool: &str) -> ToolKind {
        tools::kind(tool)
    }

    fn start_folder(&self, environment: Environment) -> Option<PathBuf> {
        environment.path("CLAUDE_PROJECT_DIR")
    }

    fn session_id(&self, environment: Environment) -> Option<String> {
        environment.text("CLAUDE_CODE_SESSION_ID")
    }

    fn folder_option(&self) -> Option<CliOption> {
        Some(CliOption::Words("--add-dir"))
    }

    fn setup(&self) -> Option<&'static Setup> {
        Some(&SETUP)
    }
}
