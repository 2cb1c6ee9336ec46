//! The JSON that Claude Code sends on standard input.
//!
//! Reading is lenient: unknown fields, events and tools are no error, and a field of an
//! unexpected type counts as absent unless a verdict depends on it.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

/// Why an event could not be read. The text never quotes the input, which may hold secrets.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum EventError {
    #[error("its input is empty")]
    Empty,
    #[error("its input is not a complete JSON object (line {line}, column {column})")]
    Json { line: usize, column: usize },
    #[error("its input is larger than {0} MiB")]
    TooLarge(u64),
    #[error("the event has no text in `{0}`")]
    Missing(&'static str),
    #[error("its input could not be read: {0}")]
    Io(#[from] std::io::Error),
}

/// A field kept as JSON until someone asks for it.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    pub(crate) fn get<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.0?.get()).ok()
    }

    /// Read as bytes, because JavaScript strings may hold half of a surrogate pair.
    pub(crate) fn text(self) -> Option<String> {
        let json = self.0?.get();
        serde_json::Deserializer::from_str(json).deserialize_bytes(LossyText).ok()
    }

    fn required(self, name: &'static str) -> Result<String, EventError> {
        self.text().ok_or(EventError::Missing(name))
    }
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// One hook event.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Event<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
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
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Input<'a> {
    command: Field<'a>,
    run_in_background: Field<'a>,
    file_path: Field<'a>,
    notebook_path: Field<'a>,
    path: Field<'a>,
    content: Field<'a>,
    old_string: Field<'a>,
    new_string: Field<'a>,
    replace_all: Field<'a>,
    new_source: Field<'a>,
    glob: Field<'a>,
    output_mode: Field<'a>,
    skill: Field<'a>,
    subagent_type: Field<'a>,
    url: Field<'a>,
}

/// What a tool call does.
#[derive(Debug)]
#[non_exhaustive]
pub enum Tool {
    /// Bash or Monitor.
    Shell {
        command: String,
        background: bool,
    },
    /// Write, Edit or NotebookEdit.
    Change {
        path: String,
        edit: Edit,
    },
    Read {
        path: String,
    },
    /// `shows_lines` is false when it only counts matches or names files.
    Grep {
        path: String,
        glob: Option<String>,
        shows_lines: bool,
    },
    /// A skill, a subagent, or the host of a page to fetch.
    Named(String),
    Other,
}

/// How a file is changed.
#[derive(Clone, Debug)]
pub enum Edit {
    Whole(String),
    Replace { old: String, new: String, all: bool },
}

impl Edit {
    /// The text that the call writes.
    pub fn new_text(&self) -> &str {
        match self {
            Self::Whole(new) | Self::Replace { new, .. } => new,
        }
    }

    /// The file after this change, or `None` if the text to replace is not in it.
    pub fn applied_to(&self, before: &str) -> Option<String> {
        match self {
            Self::Whole(new) => Some(new.clone()),
            Self::Replace { old, new, all } => {
                // The client matches across line-ending styles.
                let (before, old) = (before.replace("\r\n", "\n"), old.replace("\r\n", "\n"));
                let times = if *all && !old.is_empty() { usize::MAX } else { 1 };
                before.contains(&old).then(|| before.replacen(&old, new, times))
            }
        }
    }
}

impl<'a> Event<'a> {
    pub fn parse(json: &'a str) -> Result<Self, EventError> {
        match json.trim_start().bytes().next() {
            None => Err(EventError::Empty),
            Some(b'{') => serde_json::from_str(json)
                .map_err(|error| EventError::Json { line: error.line(), column: error.column() }),
            Some(_) => Err(EventError::Json { line: 1, column: 1 }),
        }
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
    pub fn name(&self) -> Option<String> {
        self.hook_event_name.text()
    }

    pub fn session_id(&self) -> Option<String> {
        self.session_id.text()
    }

    pub fn cwd(&self) -> Option<String> {
        self.cwd.text()
    }

    pub fn agent_id(&self) -> Option<String> {
        self.agent_id.text()
    }

    pub fn tool_name(&self) -> Option<String> {
        self.tool_name.text()
    }

    pub fn tool_use_id(&self) -> Option<String> {
        self.tool_use_id.text()
    }

    pub fn duration_ms(&self) -> Option<u64> {
        self.duration_ms.get()
    }

    /// The output of a call that failed by itself, and not because the user stopped it.
    pub fn error(&self) -> Option<String> {
        self.error.text().filter(|_| self.is_interrupt.get() != Some(true))
    }

    /// Why a session starts or ends, such as `clear`.
    pub fn cause(&self) -> Option<String> {
        self.source.text().or_else(|| self.reason.text())
    }

    /// The skill whose name the user typed.
    pub fn typed_skill(&self) -> Option<String> {
        self.command_name.text()
    }

    /// The settings file that a ConfigChange is about.
    pub fn changed_file(&self) -> Option<String> {
        self.file_path.text()
    }

    /// Whether a Stop hook has already held this turn back.
    pub fn was_held_back(&self) -> bool {
        self.stop_hook_active.get().unwrap_or(false)
    }

    /// The edited file as it was before the call; empty if the call created it.
    pub fn original_file(&self) -> Option<String> {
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
    pub fn output(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Response<'a> {
            #[serde(borrow)]
            stdout: Field<'a>,
        }
        self.tool_response.get::<Response>()?.stdout.text()
    }

    /// The files that a shell command changed. The client says so only in its auto mode.
    pub fn changed_by_shell(&self) -> Vec<String> {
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
            .map(|it| it.bash_edit_diff.changed_files)
            .unwrap_or_default()
    }

    /// The call, or an error if a tool that we know lacks what it cannot run without.
    pub fn tool(&self) -> Result<Tool, EventError> {
        if self.tool_name.0.is_none() && self.tool_input.0.is_none() {
            return Ok(Tool::Other);
        }
        let name = self.tool_name.required("tool_name")?;
        let input: Input = self.tool_input.get().unwrap_or_default();
        let path = || input.file_path.required("tool_input.file_path");
        let text = |field: Field| field.text().unwrap_or_default();
        Ok(match name.as_str() {
            // It can watch a socket instead.
            "Monitor" if input.command.0.is_none() => Tool::Other,
            "Bash" | "Monitor" => Tool::Shell {
                command: input.command.required("tool_input.command")?,
                background: name == "Monitor" || input.run_in_background.get() == Some(true),
            },
            "Write" => Tool::Change { path: path()?, edit: Edit::Whole(text(input.content)) },
            "Edit" => {
                let (old, new) = (text(input.old_string), text(input.new_string));
                let all = input.replace_all.get() == Some(true);
                Tool::Change { path: path()?, edit: Edit::Replace { old, new, all } }
            }
            "NotebookEdit" => Tool::Change {
                path: input.notebook_path.required("tool_input.notebook_path")?,
                edit: Edit::Whole(text(input.new_source)),
            },
            "Read" => Tool::Read { path: path()? },
            "Grep" => Tool::Grep {
                path: input.path.text().unwrap_or_else(|| ".".into()),
                glob: input.glob.text(),
                shows_lines: text(input.output_mode) == "content",
            },
            "Skill" => Tool::Named(text(input.skill)),
            "Agent" | "Task" => {
                Tool::Named(input.subagent_type.text().unwrap_or_else(|| "general-purpose".into()))
            }
            "WebFetch" => {
                let url = text(input.url);
                let authority = url.split(['/', '?', '#']).nth(2).unwrap_or_default();
                let host = authority.rsplit('@').next().and_then(|it| it.split(':').next());
                Tool::Named(host.unwrap_or_default().to_owned())
            }
            _ => Tool::Other,
        })
    }
}
