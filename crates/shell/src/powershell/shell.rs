//! The state of one PowerShell. Other files add the methods for each construct.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::{Block, Parser};
use super::value::{Value, Values, from_lines, is_true, one, text, unknown};
use crate::text::is_name;
use crate::walker::{Position, Streams, Walker};
use crate::{Command, Word, listed};

/// PowerShell sets these itself, so they are never empty by mistake.
const AUTOMATIC: &str = "_ args input this ? error matches lastexitcode pid profile pshome host \
    psversiontable psboundparameters pscmdlet myinvocation executioncontext psculture psedition \
    iswindows islinux ismacos iscoreclr psstyle erroractionpreference outputencoding";

/// What PowerShell remembers beside the folder and the environment, which are the walker's.
pub(super) struct State {
    /// The script's variables, then those of each function that is running.
    pub(super) scopes: Vec<BTreeMap<String, Values>>,
    pub(super) functions: BTreeMap<String, Rc<Block>>,
    pub(super) aliases: BTreeMap<String, Word>,
}

impl Default for State {
    fn default() -> Self {
        Self { scopes: vec![BTreeMap::new()], functions: BTreeMap::new(), aliases: BTreeMap::new() }
    }
}

pub(super) struct Shell<'w, 'a> {
    pub(super) walker: &'w mut Walker<'a>,
    pub(super) state: &'w mut State,
}

impl Shell<'_, '_> {
    pub(super) fn parse(&mut self, text: &str) -> Block {
        self.walker.parse_with(text, Parser::script)
    }

    /// Runs `work` one level further from the text as typed.
    pub(super) fn indirectly(&mut self, work: impl FnOnce(&mut Shell) -> Values) -> Values {
        let state = &mut *self.state;
        self.walker.indirectly(|walker| work(&mut Shell { walker, state }))
    }

    /// Runs `work` in a process of its own, whose folder and environment do not come back.
    pub(super) fn in_process(&mut self, work: impl FnOnce(&mut Shell) -> Values) -> Values {
        let state = &mut *self.state;
        self.walker.in_process(|walker| work(&mut Shell { walker, state }))
    }

    /// Runs `work` as code that may not run, or whose failure need not fail the line.
    pub(super) fn ignoring_status<T>(&mut self, work: impl FnOnce(&mut Shell) -> T) -> T {
        let state = &mut *self.state;
        self.walker.ignoring_status(|walker| work(&mut Shell { walker, state }))
    }

    pub(super) fn at<T>(&mut self, position: Position, work: impl FnOnce(&mut Shell) -> T) -> T {
        let state = &mut *self.state;
        self.walker.at(position, |walker| work(&mut Shell { walker, state }))
    }

    pub(super) fn with_streams<T>(
        &mut self,
        streams: Streams,
        work: impl FnOnce(&mut Shell) -> T,
    ) -> T {
        let state = &mut *self.state;
        self.walker.with_streams(streams, |walker| work(&mut Shell { walker, state }))
    }

    pub(super) fn without_stdin<T>(&mut self, work: impl FnOnce(&mut Shell) -> T) -> T {
        self.with_streams(self.walker.streams.without_stdin(), work)
    }

    /// Runs `work` for its value, which does not reach the screen.
    pub(super) fn captured<T>(&mut self, work: impl FnOnce(&mut Shell) -> T) -> T {
        let streams = Streams { stdin: None, diverted: true };
        self.at(self.walker.position.substituted(), |shell| shell.with_streams(streams, work))
    }

    /// Counts the work of copying `values`, and gives nothing once the budget is spent.
    pub(super) fn counted(&mut self, values: Values) -> Values {
        let is_allowed = self.walker.spend(values.iter().map(Value::size).sum());
        if is_allowed { values } else { Vec::new() }
    }

    /// Records a POSIX command. `start` is its program and options, with spaces between them.
    pub(super) fn lower(&mut self, start: &str, operands: &[Word]) -> Values {
        from_lines(&self.walker.run_lowered(start, operands))
    }

    /// The same for a cmdlet that prints nothing, with `stdin` as its input.
    pub(super) fn lower_quietly(
        &mut self,
        start: &str,
        operands: &[Word],
        stdin: Option<Word>,
    ) -> Values {
        let streams = Streams { stdin: stdin.map(Rc::new), diverted: true };
        self.with_streams(streams, |shell| shell.lower(start, operands));
        Vec::new()
    }

    pub(super) fn variable(&mut self, name: &str) -> Values {
        if let Some(name) = name.strip_prefix("env:") {
            return one(self.walker.environment(name).unwrap_or_else(|| unset(name)));
        }
        let name = plain_name(name);
        if let Some(values) = self.state.scopes.iter().rev().find_map(|scope| scope.get(name)) {
            return self.counted(values.clone());
        }
        match name {
            "null" => Vec::new(),
            "true" => one(Word::new("True")),
            "false" | "whatifpreference" => one(Word::new("False")),
            "pwd" => self.counted(one(self.walker.scope.cwd.clone())),
            "home" => one(self.walker.home()),
            _ if listed(AUTOMATIC, name) => unknown(),
            // `$PSScriptRoot` too: outside a script file it is empty.
            _ => one(unset(name)),
        }
    }

    pub(super) fn set(&mut self, name: &str, values: Values) {
        if let Some(name) = name.strip_prefix("env:") {
            self.walker.set_environment(name, text(&values));
            return;
        }
        let is_outermost = name.starts_with("script:") || name.starts_with("global:");
        let name = plain_name(name);
        if name == "erroractionpreference" {
            self.walker.scope.exits_on_error = text(&values).text.eq_ignore_ascii_case("stop");
        }
        let scopes = &mut self.state.scopes;
        let scope = if is_outermost { scopes.first_mut() } else { scopes.last_mut() };
        // `$HOME` cannot be assigned. A script that tries goes on with the real home folder.
        if let Some(scope) = scope
            && !listed("null true false home", name)
        {
            scope.insert(name.to_owned(), values);
        }
    }

    /// Runs `work` with `$_` set.
    pub(super) fn with_item<T>(&mut self, item: Values, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variable("_");
        self.set("_", item);
        let result = work(self);
        self.set("_", outer);
        result
    }

    /// The `find` whose output `word` stands for, if it is a listing of files.
    pub(super) fn listing_behind(&self, word: &Word) -> Option<&Command> {
        let command = self.walker.script.commands.get(word.sources().next()?)?;
        (command.program == "find").then_some(command)
    }

    /// Whether `$WhatIfPreference` is on.
    pub(super) fn is_dry_run(&mut self) -> bool {
        is_true(&self.variable("whatifpreference"))
    }

    /// A word as a cmdlet takes a path: with `/` between its parts, and `~` filled in.
    pub(super) fn path(&self, word: &Word) -> Word {
        let path = self.walker.with_home(&crate::windows::as_path(word));
        // Else the POSIX command would take it for an option.
        if path.text.starts_with('-') { path.with_text(format!("./{}", path.text)) } else { path }
    }

    pub(super) fn paths(&self, values: &[Value]) -> Vec<Word> {
        values.iter().map(|value| self.path(&value.word())).collect()
    }

    pub(super) fn absolute(&self, word: &Word) -> Word {
        let path = self.path(word);
        match path.text.strip_prefix("./").unwrap_or(path.as_str()) {
            "." | "" => self.walker.scope.cwd.clone(),
            rest => self.walker.scope.cwd.join(&path.with_text(rest)),
        }
    }
}

/// The name without a scope such as `script:`.
fn plain_name(name: &str) -> &str {
    let name = name.rsplit(':').next().unwrap_or(name);
    if name == "psitem" { "_" } else { name }
}

pub(super) fn unset(name: &str) -> Word {
    if is_name(name) { Word::unset(name) } else { Word::unknown() }
}
