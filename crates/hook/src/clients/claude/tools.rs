//! Claude Code's tools, and what each one's input asks for.

use serde::Deserialize;

use crate::call::{Edit, Operation, ToolKind};
use crate::clients::field::Field;
use crate::clients::operations::{self, MissingField, Operations};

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
    pattern: Field<'a>,
    #[serde(rename = "-A")]
    lines_after: Field<'a>,
    #[serde(rename = "-B")]
    lines_before: Field<'a>,
    #[serde(rename = "-C")]
    lines_around: Field<'a>,
    context: Field<'a>,
    multiline: Field<'a>,
    output_mode: Field<'a>,
    skill: Field<'a>,
    subagent_type: Field<'a>,
    url: Field<'a>,
    action: Field<'a>,
    discard_changes: Field<'a>,
}

impl Input<'_> {
    fn command(&self) -> Result<String, MissingField> {
        self.command.text().ok_or(MissingField("tool_input.command"))
    }

    fn file(&self) -> Result<String, MissingField> {
        self.file_path.text().ok_or(MissingField("tool_input.file_path"))
    }

    /// Whether a search shows more than the lines that match.
    fn shows_context(&self) -> bool {
        let context = [self.lines_after, self.lines_before, self.lines_around, self.context];
        context.into_iter().any(Field::is_present) || self.multiline.is_true()
    }
}

pub(super) fn kind(tool: &str) -> ToolKind {
    match tool {
        "Bash" | "Monitor" | "PowerShell" => ToolKind::Shell,
        "Write" | "Edit" | "NotebookEdit" => ToolKind::Edit,
        "Read" | "Grep" | "Glob" | "WebFetch" | "WebSearch" => ToolKind::Read,
        "Skill" => ToolKind::Skill,
        "Agent" | "Task" => ToolKind::Subagent,
        _ if tool.starts_with("mcp__") => ToolKind::Mcp,
        _ => ToolKind::Other,
    }
}

/// The tool whose permission rules the client applies to a call of `tool`.
pub fn governed_by(tool: &str) -> &str {
    match tool {
        "Monitor" => "Bash",
        "Write" | "NotebookEdit" => "Edit",
        "Grep" => "Read",
        "Task" => "Agent",
        other => other,
    }
}

/// There are none for a tool that does nothing that concerns us.
pub(super) fn operations(tool: &str, input: Field) -> Vec<Operation> {
    if let Some(name) = tool.strip_prefix("mcp__") {
        let (server, tool) = name.split_once("__").unwrap_or((name, ""));
        return operations::mcp(server, tool, input);
    }
    read(tool, &input.get_or_empty()).unwrap_or_else(|missing| vec![missing.into()])
}

fn read(tool: &str, input: &Input) -> Operations {
    let operation = match tool {
        // It can watch a socket instead.
        "Monitor" if !input.command.is_present() => return Ok(Vec::new()),
        "Bash" | "Monitor" => Operation::Run {
            command: input.command()?,
            background: tool == "Monitor" || input.run_in_background.is_true(),
        },
        "PowerShell" => Operation::RunPowerShell {
            command: input.command()?,
            background: input.run_in_background.is_true(),
        },
        "Write" => return Ok(operations::write(input.file()?, input.content)),
        "Edit" => Operation::Change {
            path: input.file()?,
            edit: Edit::Replace {
                old: input.old_string.text_or_empty(),
                new: input.new_string.text_or_empty(),
                all: input.replace_all.is_true(),
            },
        },
        "NotebookEdit" => Operation::Change {
            path: input.notebook_path.text().ok_or(MissingField("tool_input.notebook_path"))?,
            edit: Edit::Whole(input.new_source.text_or_empty()),
        },
        "Read" => Operation::Read { path: input.file()? },
        "Grep" => Operation::Search {
            path: operations::or_current_folder(input.path.text()),
            glob: input.glob.text(),
            pattern: if input.shows_context() { None } else { input.pattern.text() },
            shows_lines: input.output_mode.is_text("content"),
        },
        "Skill" => Operation::Use { name: input.skill.text_or_empty() },
        "Agent" | "Task" => Operation::Use {
            name: input.subagent_type.text().unwrap_or_else(|| "general-purpose".into()),
        },
        "WebFetch" => Operation::Use {
            name: harnesskit_base::host::split(&input.url.text_or_empty()).0.to_owned(),
        },
        "ExitWorktree" if input.action.is_text("remove") => {
            Operation::RemoveWorktree { discards: input.discard_changes.is_true() }
        }
        _ => return Ok(Vec::new()),
    };
    Ok(vec![operation])
}
