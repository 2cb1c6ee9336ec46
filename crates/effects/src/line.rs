//! A line and its steps: all that a rule may look at.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_base::text;
use harnesskit_hook::Edit;
use harnesskit_project::config::Config;
use harnesskit_shell::{Command, Condition, Place, Start, Word, listed};

use crate::FileEffect;
use crate::facts::Facts;
use crate::mcp::{McpCall, Meaning};
use crate::paths::names;
use crate::programs::{self, Patterns, Program};

/// Keeps the cost of a long line linear. Real lines are far shorter.
const MAX_LOOK_BACK: usize = 200;

/// How much of a line is searched for secrets, and how much of a command is then kept.
const MAX_SEARCHED: usize = 16_384;

/// Masking a shorter value would also hit ordinary words.
const MIN_SECRET_LENGTH: usize = 4;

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
    pub(crate) effects: Vec<OnceCell<Vec<FileEffect>>>,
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

    /// A line with the same text and surroundings, and other commands.
    pub fn with_commands(&self, commands: &'a [Command]) -> Self {
        Self::new(self.facts, self.config, self.start, self.text, commands)
    }

    /// `expanded` without the secrets that the line's variables have carried into it.
    pub fn masked(&self, expanded: &str) -> String {
        let secrets = self.secrets.get_or_init(|| {
            let searched = text::clip(self.text, MAX_SEARCHED);
            harnesskit_base::secrets(&searched).into_iter().map(str::to_owned).collect()
        });
        let mut masked = text::clip(expanded, MAX_SEARCHED);
        for secret in secrets.iter().filter(|secret| secret.len() >= MIN_SECRET_LENGTH) {
            masked = masked.replace(secret, harnesskit_base::MASK);
        }
        masked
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

    /// Whether it does what one column of its program's row lists, as in `does(|row| row.destroys)`.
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

    /// The step itself, and then its [`runners`](Self::runners).
    pub fn with_runners(self) -> impl Iterator<Item = Step<'a>> {
        std::iter::once(self).chain(self.runners())
    }

    /// The step whose success it waits for, as the left side of `&&`.
    fn precondition(&self) -> Option<Step<'a>> {
        match self.command.condition {
            Some(Condition { test, needs_success: true }) => Some(self.line.step(test)),
            _ => None,
        }
    }

    /// Whether it runs only if `earlier` has succeeded, as behind `&&` or under `set -e`.
    pub fn runs_only_after_success_of(self, earlier: Step) -> bool {
        let mut chain =
            std::iter::successors(self.precondition(), Self::precondition).take(MAX_LOOK_BACK);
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

    /// The steps that made `word` through pipes and substitutions, the nearest first. `inputs` says
    /// what a command passes on.
    pub fn upstream(
        self,
        word: &Word,
        inputs: fn(Step<'a>) -> Vec<&'a Word>,
    ) -> impl Iterator<Item = Step<'a>> + use<'a> {
        let mut pending: BTreeSet<usize> = self.sources(word).map(|step| step.index).collect();
        let mut last: Option<Step<'a>> = None;
        std::iter::from_fn(move || {
            // A step's inputs are only worked out once the caller asks for more.
            if let Some(step) = last {
                for input in inputs(step) {
                    pending.extend(step.sources(input).map(|source| source.index));
                }
            }
            last = pending.pop_last().map(|index| self.line.step(index));
            last
        })
    }

    /// The folder that it really runs in. After `cd missing; …` that is still the old one.
    pub fn cwd(self) -> &'a Word {
        match &self.command.cwd_if_cd_failed {
            Some(old) if self.is_cwd_missing() => old,
            _ => &self.command.cwd,
        }
    }

    fn is_cwd_missing(self) -> bool {
        let cwd = &self.command.cwd;
        let Some(path) = cwd.literal() else { return false };
        if !self.is_local() || cwd.is_glob() || self.facts.kind(&self.native(path)).is_some() {
            return false;
        }
        let name = names::file_name(Path::new(path));
        !self.earlier().any(|step| step.may_create(&name))
    }

    /// Any mention of a folder's name, as in `mkdir` or `git clone`, may be what creates it.
    fn may_create(self, name: &str) -> bool {
        let mentions = self.command.args.iter().any(|word| word.as_str().contains(name));
        self.is("mktemp tar unzip") || (mentions && !self.is("cd pushd test [ echo ls rm"))
    }

    /// The real path on this machine that `word` names, if it is known.
    pub fn path(self, word: &Word) -> Option<PathBuf> {
        if !self.is_local() {
            return None;
        }
        let path = self.cwd().join(word);
        Some(self.facts.real(&self.native(path.literal()?)))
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
