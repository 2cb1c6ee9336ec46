//! The rules that users write.

use harnesskit_base::patterns;
use serde::Deserialize;

use super::expression::{Expression, Requirement};
use super::list::one_or_many;
use super::values::Action;

/// The client's own tools, which a rule reaches by other keys than `tool`.
const OWN_TOOLS: &[&str] = &[
    "bash",
    "powershell",
    "monitor",
    "write",
    "edit",
    "multiedit",
    "notebookedit",
    "read",
    "grep",
    "glob",
    "webfetch",
    "websearch",
    "agent",
    "task",
    "skill",
];

/// A rule of the user's own. Every condition that it gives has to hold.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CustomRule {
    /// The name by which overrides, exceptions and messages refer to it.
    pub id: String,
    /// Patterns for the commands that it matches.
    #[serde(default, deserialize_with = "one_or_many")]
    pub command: Vec<String>,
    /// Patterns for those of them that are fine, or for what may start them.
    #[serde(default, deserialize_with = "one_or_many")]
    pub unless: Vec<String>,
    /// One of the command's arguments has to match this.
    pub arguments: Option<Expression>,
    /// `.gitignore` globs for the files whose changes it matches.
    #[serde(default, deserialize_with = "one_or_many")]
    pub path: Vec<String>,
    /// Only committed files count for `path`.
    #[serde(default)]
    pub existing: bool,
    /// A glob for the MCP tools that it matches, such as `mcp__stripe__*` or `delete_*`.
    pub tool: Option<String>,
    /// Matches an edit that adds this, or with `tool` an argument that has it.
    pub content: Option<Expression>,
    /// What a new commit's message has to be like.
    #[serde(default, deserialize_with = "one_or_many")]
    pub commit_message: Vec<Requirement>,
    /// The same for a new branch's name.
    #[serde(default, deserialize_with = "one_or_many")]
    pub branch_name: Vec<Requirement>,
    /// The same for a pull request's title.
    #[serde(default, deserialize_with = "one_or_many")]
    pub pr_title: Vec<Requirement>,
    /// Globs for the branches on which it holds. With none, it holds on all.
    #[serde(default, deserialize_with = "one_or_many")]
    pub branches: Vec<String>,
    /// Globs for the paths and folders in which it holds. With none, it holds in all.
    #[serde(default, rename = "in", deserialize_with = "one_or_many")]
    pub within: Vec<String>,
    /// Globs for those in which it is off.
    #[serde(default, deserialize_with = "one_or_many")]
    pub except: Vec<String>,
    /// Examples that it has to match.
    #[serde(default, deserialize_with = "one_or_many")]
    pub catches: Vec<String>,
    /// Examples that it has to let pass.
    #[serde(default, deserialize_with = "one_or_many")]
    pub ignores: Vec<String>,
    #[serde(default = "block")]
    pub(super) action: Action,
    /// The reason, which is shown when it matches.
    pub why: Option<String>,
    /// The safer route, which is shown when it matches.
    pub instead: Option<String>,
}

/// A file that has changed, for the rules that are about files.
pub struct ChangedFile<'a> {
    /// From the project's root, with `/` between its parts.
    pub path: &'a str,
    /// What it held before and what it holds now, if both are known.
    pub texts: Option<(&'a str, &'a str)>,
    /// Whether a commit had it before.
    pub was_committed: &'a dyn Fn() -> bool,
}

impl ChangedFile<'_> {
    fn gains(&self, content: &Expression) -> bool {
        self.texts.is_some_and(|(before, after)| content.is_added(before, after))
    }
}

fn block() -> Action {
    Action::Block
}

impl CustomRule {
    /// Whether it holds on this branch. `None` is a detached HEAD.
    pub fn holds_on(&self, branch: impl FnOnce() -> Option<String>) -> bool {
        self.branches.is_empty()
            || branch().is_some_and(|name| patterns::selects_name(&self.branches, &name))
    }

    /// Whether it holds for this file, which is named from the project's root.
    pub fn holds_at(&self, path: &str) -> bool {
        (self.within.is_empty() || patterns::selects(&self.within, path))
            && !patterns::selects(&self.except, path)
    }

    /// Whether it says what names or messages have to be like.
    pub fn is_about_names(&self) -> bool {
        [&self.commit_message, &self.branch_name, &self.pr_title]
            .iter()
            .any(|list| !list.is_empty())
    }

    /// Whether git has written this commit's message itself, so that no rule is about it.
    pub fn is_gits_own(message: &str) -> bool {
        ["Revert \"", "Reapply \"", "fixup! ", "squash! ", "amend! "]
            .iter()
            .any(|start| message.starts_with(start))
    }

    /// Whether a diff can show a breach of it. A `path` alone cannot, since a program may write what
    /// no hand may, such as a lock file.
    pub fn is_about_diffs(&self) -> bool {
        self.tool.is_none() && (self.content.is_some() || self.existing)
    }

    /// Whether the change breaks it.
    pub fn is_broken_by(&self, file: &ChangedFile) -> bool {
        self.is_about_diffs()
            && (self.path.is_empty() || patterns::selects(&self.path, file.path))
            && self.holds_at(file.path)
            && self.content.as_ref().is_none_or(|content| file.gains(content))
            && (!self.existing || (file.was_committed)())
    }

    /// Every glob in it.
    pub(super) fn globs(&self) -> impl Iterator<Item = &String> {
        let lists = [&self.path, &self.branches, &self.within, &self.except];
        lists.into_iter().flatten().chain(&self.tool)
    }

    /// Why it makes no sense or can never match, as the rest of a sentence.
    pub(super) fn flaw(&self) -> Option<&'static str> {
        let has_command = !self.command.is_empty();
        let has_files = !self.path.is_empty() || self.content.is_some();
        let tool = self.tool.as_deref().map(|glob| glob.trim().to_lowercase());
        let has_names = self.is_about_names();
        if !has_command && !has_files && !has_names && tool.is_none() {
            Some(
                r#"needs a "command", a "path", a "content", a "tool", a "commitMessage", a "branchName" or a "prTitle""#,
            )
        } else if has_names && (has_command || has_files || tool.is_some()) {
            Some("is about names and about something else; make it two rules")
        } else if tool
            .as_ref()
            .is_some_and(|tool| tool.is_empty() || has_command || !self.path.is_empty())
        {
            Some(r#"needs a name in "tool", and no "command" or "path" beside it"#)
        } else if has_command && has_files {
            Some(
                r#"cannot have both a "command" and a "path" or "content"; make it two rules, or use "in" or "arguments""#,
            )
        } else if !has_command && (!self.unless.is_empty() || self.arguments.is_some()) {
            Some(r#"needs a "command" for its "unless" or "arguments""#)
        } else if self.existing && self.path.is_empty() {
            Some(r#"needs a "path" for its "existing""#)
        } else if tool.is_some_and(|tool| tool.split('|').any(|name| OWN_TOOLS.contains(&name))) {
            Some(
                r#"can never match, since "tool" is for MCP tools. Use "command" and "arguments" for the shell, "commitMessage" for commits, and "path" or "content" for edits"#,
            )
        } else {
            self.reason_never_to_match()
        }
    }

    fn reason_never_to_match(&self) -> Option<&'static str> {
        let mut lists = [&self.path, &self.branches, &self.within].into_iter();
        if self.command.iter().any(|command| is_no_command_pattern(command)) {
            Some(
                r#"can never match, since a "command" starts with one program's name, and is no regular expression. Give a list for several"#,
            )
        } else if !self.command.is_empty()
            && self.command.iter().all(|command| self.unless.contains(command))
        {
            Some(r#"can never match, since "unless" takes back each "command""#)
        } else if lists.any(|globs| patterns::selects_nothing(globs)) {
            Some("can never match, since a `!` takes back all that its list names")
        } else if self.excepts_everything() {
            Some(r#"can never match, since "except" takes back all of it"#)
        } else if self.path.iter().any(|glob| is_no_glob(glob)) {
            Some(
                r#"can never match, since a "path" is a glob with `/` between its parts, such as `src/**/*.ts`"#,
            )
        } else {
            None
        }
    }

    fn excepts_everything(&self) -> bool {
        if self.except.iter().any(|glob| glob.starts_with('!')) {
            return false;
        }
        self.except.iter().any(|glob| patterns::is_everything(glob))
            || (!self.path.is_empty() && self.path.iter().all(|glob| self.except.contains(glob)))
    }
}

/// Whether the text starts with no program's name, or is meant as a regular expression.
fn is_no_command_pattern(text: &str) -> bool {
    let Some(program) = text.split_whitespace().next() else { return true };
    let has_choice = text.split_whitespace().any(|word| word.len() > 1 && word.contains('|'));
    program.starts_with(['-', '^'])
        || program.contains('*')
        || (has_choice && !text.contains(['"', '\'']))
}

/// Whether the text is meant as a regular expression, or as a path on Windows.
fn is_no_glob(text: &str) -> bool {
    text.starts_with('^') || text.ends_with('$') || text.contains('\\')
}
