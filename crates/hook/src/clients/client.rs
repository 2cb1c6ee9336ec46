//! What a client's module has to provide.

use std::path::PathBuf;

use harnesskit_base::Environment;

use super::cli_option::CliOption;
use super::setup::Setup;
use crate::call::{HookEvent, Reply, ToolKind, Trigger};
use crate::error::EventError;

/// What a hook prints, and its exit code.
#[derive(Debug, Default)]
pub struct Answer {
    /// The text for standard output, without its last newline.
    pub stdout: Option<String>,
    /// The same for standard error.
    pub stderr: Option<String>,
    /// The code that the hook exits with.
    pub exit_code: u8,
}

/// Translates between one client's formats and the neutral ones.
pub trait Client: Sync {
    /// Its name in `init --agent` and in records.
    fn name(&self) -> &'static str;

    /// Its name in messages.
    fn title(&self) -> &'static str;

    /// Whether it runs commands in bash even where the user's shell is zsh.
    fn always_runs_bash(&self) -> bool {
        false
    }

    /// Reads an event. `assumed` is the trigger of one that names none.
    fn decode(&self, json: &str, assumed: Trigger) -> Result<HookEvent, EventError>;

    /// Spells the reply to the event of this name.
    fn encode(&self, reply: &Reply, event_name: &str) -> Answer;

    /// What the tool of this name is for.
    fn tool_kind(&self, tool: &str) -> ToolKind;

    /// The folder in which the user opened the client that started this process.
    fn start_folder(&self, environment: Environment) -> Option<PathBuf>;

    /// The option that adds other folders to a session.
    fn folder_option(&self) -> Option<CliOption> {
        None
    }

    /// The id of the session that this process belongs to.
    fn session_id(&self, _environment: Environment) -> Option<String> {
        None
    }

    /// Whether the model gets the words of a hook that lets a call run.
    fn passes_on_warnings(&self) -> bool {
        true
    }

    /// Whether the reason for holding a turn back comes back as a prompt that looks typed.
    fn continues_by_prompt(&self) -> bool {
        false
    }

    /// Where it reads hooks and instructions. `None` if `init` does not set it up.
    fn setup(&self) -> Option<&'static Setup>;
}
