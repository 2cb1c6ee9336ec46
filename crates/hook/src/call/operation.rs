//! One use of a tool by the model.

use super::edit::Edit;
use crate::error::EventError;

/// One use of a tool.
#[derive(Debug, Default)]
pub struct Call {
    /// The id that ties the events before and after it together, if the client gives one.
    pub id: Option<String>,
    /// The client's name for the tool. It is for showing and logging, never for deciding.
    pub tool: Option<String>,
    /// What it asks for. One patch may change several files.
    pub operations: Vec<Operation>,
}

/// One thing that a call asks for.
#[derive(Debug)]
pub enum Operation {
    /// Runs text in bash or zsh.
    Run {
        /// The shell text.
        command: String,
        /// The call returns while the command goes on.
        background: bool,
    },
    /// Runs PowerShell text.
    RunPowerShell {
        /// The PowerShell text.
        command: String,
        /// The call returns while the command goes on.
        background: bool,
    },
    /// Changes one file.
    Change {
        /// The file, as the call names it.
        path: String,
        /// How it is changed.
        edit: Edit,
    },
    /// Shows one file to the model.
    Read {
        /// The file, as the call names it.
        path: String,
    },
    /// Searches a file or a folder.
    Search {
        /// The file or folder, as the call names it.
        path: String,
        /// Limits the search to files of this name.
        glob: Option<String>,
        /// The regular expression, if only the lines that match it are shown.
        pattern: Option<String>,
        /// False when it only counts matches or names files.
        shows_lines: bool,
    },
    /// Uses the skill, the subagent or the web host of this name.
    Use {
        /// The name of the skill, the subagent or the host.
        name: String,
    },
    /// Removes the worktree that the session is in, with its branch.
    RemoveWorktree {
        /// Even if it holds work.
        discards: bool,
    },
    /// Calls a tool of an MCP server, which may change any file.
    Mcp {
        /// The server's name.
        server: String,
        /// The tool's name on that server.
        tool: String,
        /// What the model passes to the tool.
        arguments: serde_json::Value,
    },
    /// May change any file, in a way that we cannot read.
    Opaque,
    /// The event lacks this field, without which the tool cannot run.
    Unreadable {
        /// The client's name for the field.
        field: &'static str,
    },
}

/// What a tool is for, whatever its client calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    /// Runs commands.
    Shell,
    /// Writes or changes files.
    Edit,
    /// Reads or searches files or the web.
    Read,
    /// Loads a skill.
    Skill,
    /// Hands a task to a subagent.
    Subagent,
    /// Belongs to an MCP server.
    Mcp,
    /// Any other tool, or one that we do not know.
    Other,
}

impl Call {
    /// A call that runs `command` and waits for it.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::of(Operation::Run { command: command.into(), background: false })
    }

    /// A call with no id and no tool name.
    pub fn of(operation: Operation) -> Self {
        Self { operations: vec![operation], ..Self::default() }
    }

    /// The shell text that it runs.
    pub fn command(&self) -> Option<&str> {
        self.operations.iter().find_map(|operation| match operation {
            Operation::Run { command, .. } | Operation::RunPowerShell { command, .. } => {
                Some(command.as_str())
            }
            _ => None,
        })
    }

    /// The `background` of a call that is one command.
    pub(crate) fn background_mut(&mut self) -> Option<&mut bool> {
        match &mut self.operations[..] {
            [Operation::Run { background, .. } | Operation::RunPowerShell { background, .. }] => {
                Some(background)
            }
            _ => None,
        }
    }

    /// Whether its shell text is PowerShell's.
    pub fn is_powershell(&self) -> bool {
        self.operations.iter().any(|operation| matches!(operation, Operation::RunPowerShell { .. }))
    }

    /// The files that it changes with a file tool, and how.
    pub fn edits(&self) -> impl Iterator<Item = (&str, &Edit)> {
        self.operations.iter().filter_map(|operation| match operation {
            Operation::Change { path, edit } => Some((path.as_str(), edit)),
            _ => None,
        })
    }

    /// The call, unless a part of it could not be read.
    pub fn readable(&self) -> Result<&Self, EventError> {
        for operation in &self.operations {
            if let Operation::Unreadable { field } = operation {
                return Err(EventError::Missing(field));
            }
        }
        Ok(self)
    }
}
