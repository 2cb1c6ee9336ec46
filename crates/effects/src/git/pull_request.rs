//! The commands and the tools that open a pull request.

use harnesskit_shell::{Command, Word};

use crate::command_pattern::{self, Table};

static OPENS: &Table = &[("gh", &["pr create|new"]), ("glab", &["mr create|new"])];
static EDITS: &Table = &[("gh", &["pr edit"]), ("glab", &["mr update"])];

pub(crate) fn is_opened_by(command: &Command) -> bool {
    command_pattern::any(OPENS, command)
}

/// Whether an MCP tool of this name opens one.
pub fn is_opened_by_tool(tool: &str) -> bool {
    tool.ends_with("create_pull_request") || tool.ends_with("create_merge_request")
}

/// The title that the command gives one.
pub fn title(command: &Command) -> Option<Word> {
    if !is_opened_by(command) && !command_pattern::any(EDITS, command) {
        return None;
    }
    command.options("-t --title -b --body --description").value("-t --title").cloned()
}
