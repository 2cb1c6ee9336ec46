//! What a hook is started for.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;

use super::operation::Call;

/// The point in a session at which a hook is started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trigger {
    /// A session begins, or is resumed.
    SessionStart,
    /// A message is about to go to the model. It cannot be stopped.
    Prompt,
    /// A call is about to run, and can still be stopped.
    BeforeCall,
    /// A call has finished or failed.
    AfterCall,
    /// The user has typed a skill's name.
    SkillTyped,
    /// One of the client's settings files has changed.
    SettingsChanged,
    /// The user has stopped the turn, or refused a call. `AfterCall` and `TurnEnd` may not follow.
    Interrupt,
    /// The model has finished its answer.
    TurnEnd,
    /// The session is over.
    SessionEnd,
    /// One that no hook of ours answers.
    #[default]
    Other,
}

/// One event, from whichever client.
#[derive(Debug, Default)]
pub struct HookEvent {
    /// The point in the session that it stands for.
    pub trigger: Trigger,
    /// The name of its client, unless that is Claude Code.
    pub client: Option<&'static str>,
    /// The client's name for the event, which its answer has to repeat.
    pub(crate) name: String,
    /// The client's id for the session.
    pub session_id: Option<String>,
    /// The client's id of the turn, which all of the turn's events repeat. Gemini and Copilot have none.
    pub prompt_id: Option<String>,
    /// At a prompt: what the user has typed, with no secret masked. `None` if nobody typed the message.
    pub prompt: Option<String>,
    /// Set when a subagent is at work.
    pub agent_id: Option<String>,
    /// The folder that the session is in.
    pub cwd: Option<PathBuf>,
    /// The folder in which the user opened the client. An event that is piped by hand has none.
    pub start_folder: Option<PathBuf>,
    /// Claude Code's transcript, at a session's start and at a prompt. It need not exist yet.
    pub transcript: Option<PathBuf>,
    /// A hash that is the same for each copy of a hook that the client starts for this event.
    pub digest: u64,
    /// The client may start two copies that look alike, and no other event has the same digest.
    pub may_come_twice: bool,
    /// It has no tool unless the event is about a call.
    pub call: Call,
    /// Filled in after a call.
    pub outcome: CallResult,
    /// Why the session starts or ends, the skill that was typed, or the settings file that changed.
    /// For an interrupt it is `permission_denied` or `stop`.
    pub subject: Option<String>,
    /// A hook has already held the end of this turn back.
    pub was_held_back: bool,
    /// At the end of a turn: words for the model hold it back, and are not shown as a hook's failure.
    pub(crate) goes_on_for_words: bool,
    /// At the end of a turn: a command of the session is still running.
    pub has_background_jobs: bool,
}

impl HookEvent {
    /// The same in every process of one build.
    pub(crate) fn digest_of(value: impl Hash) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
    }
}

/// How a call ended.
#[derive(Debug, Default)]
pub struct CallResult {
    /// Whether it ended in an error, or was stopped.
    pub failed: bool,
    /// What a command printed, or the error of a failed call. None if the user stopped it.
    /// That of a failed command starts with the line `Exit code N`.
    pub output: Option<String>,
    /// The tool's whole result in the client's own shape, where a hook may replace it.
    pub result: Option<serde_json::Value>,
    /// How long it took, if the client says.
    pub duration_ms: Option<u64>,
    /// The edited file as it was before the call; empty if the call created it.
    pub original_file: Option<String>,
    /// The files that a command changed, where the client says so.
    pub changed_files: Vec<String>,
}

impl CallResult {
    pub(crate) fn of_command(exit_code: i32, printed: &str) -> Self {
        match exit_code {
            0 => Self { output: Some(printed.to_owned()), ..Self::default() },
            _ => Self::of_error(Some(format!("Exit code {exit_code}\n{printed}"))),
        }
    }

    pub(crate) fn of_error(error: Option<String>) -> Self {
        Self { failed: true, output: error, ..Self::default() }
    }
}
