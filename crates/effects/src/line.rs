//! A line and its steps: all that a rule may look at.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::Edit;
use harnesskit_project::config::Config;
use harnesskit_shell::{Command, Place, Start, Word, listed};

use crate::FileEffect;
use crate::facts::Facts;
use crate::mcp::{McpCall, Meaning};
use crate::paths::names;
use crate::programs::{self, Patterns, Program};

/// Keeps the cost of a long line linear. Real lines are far shorter.
const MAX_LOOK_BACK: usize = 200;

/// How much of a line is searched for secrets, and how much of a command is then kept.
const MAX_SEARCHED: usize = 16_384;

/// What a file tool does with its file.
#[derive(Clone, Copy)]
pub enum FileTool<'a> {
    /// Changes it.
    Edit(&'a Edit),
    /// Shows all of it.
    Read,
    /// Shows the lines that match: of this regular expression, if it shows no others.
    Search(Option<&'a str>),
}

impl FileTool<'_> {
    /// Its name in messages, and in an exception such as `Read PATH`.
    pub fn label(self) -> &'static str {
        match self {
            Self::Edit(_) => "Edit",
            Self::Read => "Read",
            Self::Search(_) => "Grep",
        }
    }
}

/// One operation of a call: a line of shell text, or the use of a file tool.
pub struct Line<'a> {
    /// What may be asked about the world.
    pub facts: &'a dyn Facts,
    /// The project's config.
    pub config: &'a Config,
    /// The state of the shell before it.
    pub start: &'a Start,
    /// As it was typed.
    pub text: &'a str,
    secrets: OnceCell<Vec<String>>,
    /// Its simple commands, in order.
    pub commands: &'a [Command],
    /// If set, the one command has no program, and the tool's file as its argument.
    pub file_tool: Option<FileTool<'a>>,
    /// The call of an MCP tool that the line stands for.
    pub mcp: Option<&'a McpCall<'a>>,
    /// What that call does here.
    pub meaning: Option<&'a Meaning>,
    /// It was not typed, but comes from a script or another file that a step would run.
    pub is_followed: bool,
    /// For each command, worked out on first use.
    pub effects: Vec<OnceCell<Vec<FileEffect>>>,
    /// The same for its row in the table of programs.
    rows: Vec<OnceCell<Option<&'static Program>>>,
}

impl<'a> Line<'a> {
    /// A typed line of shell.
    pub fn new(
        facts: &'a dyn Facts,
        config: &'a Config,
        start: &'a Start,
        text: &'a str,
        commands: &'a [Command],
    ) -> Self {
        Self {
            facts,
            config,
            start,
            text,
            secrets: OnceCell::new(),
            commands,
            file_tool: None,
            mcp: None,
            meaning: None,
            is_followed: false,
            effects: commands.iter().map(|_| OnceCell::new()).collect(),
            rows: vec![OnceCell::new(); commands.len()],
        }
    }

    /// Another reading of the same text.
    pub fn with_commands(&self, commands: &'a [Command]) -> Self {
        Self::new(self.facts, self.config, self.start, self.text, commands)
    }

    /// `expanded` without the secrets that the line's variables have carried into it.
    pub fn masked(&self, expanded: &str) -> String {
        let find = || {
            harnesskit_base::secrets(&text::clip(self.text, MAX_SEARCHED))
                .into_iter()
                .map(str::to_owned)
                .collect()
        };
        let long_enough = self.secrets.get_or_init(find).iter().filter(|it| it.len() >= 4);
        long_enough.fold(text::clip(expanded, MAX_SEARCHED), |text, secret| {
            text.replace(secret, harnesskit_base::MASK)
        })
    }

    /// One step for each command.
    pub fn steps(&'a self) -> impl Iterator<Item = Step<'a>> {
        (0..self.commands.len()).map(|index| self.step(index))
    }

    /// The step of the command with this index.
    pub fn step(&'a self, index: usize) -> Step<'a> {
        Step { line: self, facts: self.facts, command: &self.commands[index], index }
    }
}

/// One simple command of a line, or the use of a file tool.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The line that it is a part of.
    pub line: &'a Line<'a>,
    /// That line's facts.
    pub facts: &'a dyn Facts,
    /// What it runs.
    pub command: &'a Command,
    /// Its place in the line.
    pub index: usize,
}

impl<'a> Step<'a> {
    /// Whether its program is one of these, which have spaces between them.
    pub fn is(self, programs: &str) -> bool {
        listed(programs, &self.command.program)
    }

    /// Whether it does what one column of its program's row lists, as in `does(|it| it.destroys)`.
    pub fn does(self, column: fn(&Program) -> Patterns) -> bool {
        self.program().is_some_and(|row| row.does(self.command, column))
    }

    pub(crate) fn program(self) -> Option<&'static Program> {
        *self.line.rows[self.index].get_or_init(|| programs::named(&self.command.program))
    }

    /// Whether it runs on this machine, and in no container.
    pub fn is_local(self) -> bool {
        self.command.place == Place::Local
    }

    /// The file tool that it stands for, if any.
    pub fn file_tool(self) -> Option<FileTool<'a>> {
        self.line.file_tool
    }

    /// Whether it is a file tool that shows a file's text to the model.
    pub fn shows_file(self) -> bool {
        matches!(self.file_tool(), Some(FileTool::Read | FileTool::Search(_)))
    }

    /// The commands that are sure to have run before it, the nearest first.
    pub fn earlier(self) -> impl Iterator<Item = Step<'a>> {
        let before = |step: &Step<'a>| Some(step.line.step(step.command.follows?));
        std::iter::successors(before(&self), before).take(MAX_LOOK_BACK)
    }

    /// The steps that are listed after it.
    pub fn later(self) -> impl Iterator<Item = Step<'a>> {
        (self.index + 1..self.line.commands.len()).map(move |index| self.line.step(index))
    }

    /// The wrappers, interpreters and functions that run it, the nearest first.
    pub fn runners(self) -> impl Iterator<Item = Step<'a>> {
        let runner = |step: &Step<'a>| Some(step.line.step(step.command.run_by?));
        std::iter::successors(runner(&self), runner)
    }

    /// Whether it runs only if `earlier` has succeeded, as behind `&&` or under `set -e`.
    pub fn runs_only_after_success_of(self, earlier: Step) -> bool {
        let required = |step: &Step<'a>| match step.command.condition {
            Some((test, true)) => Some(step.line.step(test)),
            _ => None,
        };
        let mut chain = std::iter::successors(required(&self), required).take(MAX_LOOK_BACK);
        (earlier.command.decides_status && self.command.decides_status)
            || chain.any(|step| step.index == earlier.index)
    }

    /// The commands whose output is part of `word`.
    pub fn sources(self, word: &Word) -> impl Iterator<Item = Step<'a>> {
        word.sources().filter(move |index| *index < self.index).map(|index| self.line.step(index))
    }

    /// What it gets on standard input.
    pub fn piped_in(self) -> Vec<&'a Word> {
        self.command.stdin.iter().collect()
    }

    /// Follows `word` back through the pipes and substitutions that made it. `inputs` says what
    /// a command passes on.
    pub fn upstream<T>(
        self,
        word: &Word,
        inputs: impl Fn(Step<'a>) -> Vec<&'a Word>,
        found: impl Fn(Step<'a>) -> Option<T>,
    ) -> Option<T> {
        let mut pending: BTreeSet<usize> = self.sources(word).map(|step| step.index).collect();
        while let Some(step) = pending.pop_last().map(|index| self.line.step(index)) {
            if let Some(found) = found(step) {
                return Some(found);
            }
            pending
                .extend(inputs(step).iter().flat_map(|word| step.sources(word)).map(|s| s.index));
        }
        None
    }

    /// The folder that it really runs in. After `cd missing; …` that is still the old one.
    pub fn cwd(self) -> &'a Word {
        let Command { cwd, cwd_if_cd_failed, .. } = self.command;
        let is_missing = || {
            let Some(path) = cwd.literal().filter(|_| self.is_local() && !cwd.is_glob()) else {
                return false;
            };
            let name = names::file_name(Path::new(path));
            // Any earlier mention, as in `mkdir` or `git clone`, may be what creates it.
            let may_create = |step: Step| {
                let mentions = step.command.args.iter().any(|word| word.as_str().contains(&name));
                step.is("mktemp tar unzip") || (mentions && !step.is("cd pushd test [ echo ls rm"))
            };
            self.facts.kind(&self.native(path)).is_none() && !self.earlier().any(may_create)
        };
        cwd_if_cd_failed.as_ref().filter(|_| is_missing()).unwrap_or(cwd)
    }

    /// The real path on this machine that `word` names, if it is known.
    pub fn path(self, word: &Word) -> Option<PathBuf> {
        let path = self.cwd().join(word);
        Some(self.facts.real(&self.native(path.literal().filter(|_| self.is_local())?)))
    }

    /// The path that an absolute word names on this machine.
    pub(crate) fn native(self, word: &str) -> PathBuf {
        spelling::from_shell(word, self.facts.project().environment())
    }

    /// `path` as the user would name it.
    pub fn show(self, path: &Path) -> String {
        let in_home = self.facts.home().and_then(|home| path.strip_prefix(home).ok());
        let shown = match (path.strip_prefix(&self.facts.project().root), in_home) {
            (Ok(inside), _) if inside != Path::new("") => inside.to_owned(),
            (_, Some(inside)) => Path::new("~").join(inside),
            _ => path.to_owned(),
        };
        text::one_line(&Word::new(spelling::for_shell(&shown)).to_string(), 80)
    }
}
