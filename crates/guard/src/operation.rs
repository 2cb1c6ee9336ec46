//! Turns one operation of a call into the commands that the rules look at.

use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_effects::facts::Facts;
use harnesskit_effects::line::{FileTool, Line};
use harnesskit_effects::mcp::Meaning;
use harnesskit_hook::Operation;
use harnesskit_project::config::Config;
use harnesskit_shell::{Command, Dialect, Script, Start, Word};

use crate::secrets::search;

/// An operation as commands. It owns what a [`Line`] borrows.
pub(crate) struct Parsed<'o> {
    pub(crate) script: Script,
    /// What was typed. It is empty where the commands only stand for a tool.
    text: &'o str,
    file_tool: Option<FileTool<'o>>,
}

impl<'o> Parsed<'o> {
    /// `None` for an operation that no rule is about.
    pub(crate) fn operation(
        facts: &dyn Facts,
        start: &Start,
        operation: &'o Operation,
    ) -> Option<Self> {
        Some(match operation {
            Operation::Run { command, .. } => {
                Self::commands(harnesskit_shell::read(command, start), command)
            }
            Operation::RunPowerShell { command, .. } => Self::commands(
                harnesskit_shell::read_as(Dialect::PowerShell, command, start),
                command,
            ),
            Operation::RemoveWorktree { discards: true } => {
                Self::commands(worktree_removal(facts)?, "")
            }
            Operation::Change { path, edit } => {
                Self::file_tool(facts, FileTool::Edit(edit), vec![expand_home(facts, path)])
            }
            Operation::Read { path } => {
                Self::file_tool(facts, FileTool::Read, vec![expand_home(facts, path)])
            }
            Operation::Search { path, glob, pattern, shows_lines: true } => {
                let paths = searched_paths(expand_home(facts, path), glob.as_deref());
                Self::file_tool(facts, FileTool::Search(pattern.as_deref()), paths)
            }
            _ => return None,
        })
    }

    /// The same for one thing that an MCP tool does.
    pub(crate) fn meaning(facts: &dyn Facts, start: &Start, meaning: &'o Meaning) -> Option<Self> {
        if let Meaning::File(operation) = meaning {
            return Self::operation(facts, start, operation);
        }
        let mut script = meaning.script(start, &facts.project().cwd);
        if matches!(meaning, Meaning::Command("rm" | "mv", _)) {
            for path in script.commands.iter_mut().flat_map(|command| &mut command.args) {
                *path = expand_home(facts, path.as_str());
            }
        }
        Some(Self::commands(script, meaning.text()))
    }

    fn commands(script: Script, text: &'o str) -> Self {
        Self { script, text, file_tool: None }
    }

    fn file_tool(facts: &dyn Facts, tool: FileTool<'o>, paths: Vec<Word>) -> Self {
        let mut command = Command::default();
        command.cwd = Word::new(spelling::for_shell(&facts.project().cwd));
        command.args = paths;
        Self { script: Script::from(command), text: "", file_tool: Some(tool) }
    }

    pub(crate) fn line<'a>(
        &'a self,
        facts: &'a dyn Facts,
        config: &'a Config,
        start: &'a Start,
    ) -> Line<'a> {
        let mut line = Line::new(facts, config, start, self.text, &self.script.commands);
        line.file_tool = self.file_tool;
        line
    }
}

/// File tools and MCP servers expand a leading `~` themselves.
fn expand_home(facts: &dyn Facts, path: &str) -> Word {
    let inside = if path == "~" { Some("") } else { path.strip_prefix("~/") };
    match (inside, facts.home()) {
        (Some(inside), Some(home)) => Word::new(spelling::for_shell(&home.join(inside))),
        _ => Word::new(path),
    }
}

/// What a search of `path` reads: the glob's matches at the top, and its files of secrets at any depth.
fn searched_paths(path: Word, glob: Option<&str>) -> Vec<Word> {
    let Some(glob) = glob.filter(|glob| !glob.is_empty()) else { return vec![path] };
    let mut paths = vec![path.join(&Word::new(glob.trim_start_matches("**/")).as_glob())];
    paths.extend(search::secret_files(&path, glob));
    paths
}

/// The git commands that would discard the session's worktree and its branch.
fn worktree_removal(facts: &dyn Facts) -> Option<Script> {
    let repo = facts.project().repo.as_ref()?;
    let cwd = repo.main_checkout();
    let mut script =
        Script::from(git(cwd, &["worktree", "remove", "--force", &repo.top.to_string_lossy()]));
    if let Some(branch) = facts.branch(repo) {
        script.commands.push(git(cwd, &["branch", "-D", &branch]));
    }
    Some(script)
}

fn git(cwd: &Path, args: &[&str]) -> Command {
    let mut command = Command::default();
    command.program = "git".into();
    command.args = args.iter().copied().map(Word::new).collect();
    command.cwd = Word::new(spelling::for_shell(cwd));
    command
}
