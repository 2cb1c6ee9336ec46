//! The state of one walk over a text, and the budget that it keeps to.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use rable::Node;

use super::flow_state::{ExitStatus, FlowState};
use super::lines::Lines;
use super::scope::Scope;
use super::status::{FailureHandling, Position};
use crate::bash::scan;
use crate::bash::syntax::parse_bash;
use crate::limits::{self, Gap, Stack};
use crate::{Command, Condition, Script, SourceLine, Start, Word};

/// Where the current command's input comes from and its output goes.
#[derive(Clone, Default)]
pub(crate) struct Streams {
    pub(crate) stdin: Option<Rc<Word>>,
    /// Output goes into a pipe, a substitution or a file.
    pub(crate) diverted: bool,
}

impl Streams {
    /// The same output, with no input.
    pub(crate) fn without_stdin(&self) -> Self {
        Self { stdin: None, diverted: self.diverted }
    }
}

/// Walks a syntax tree and records its commands. Other files add the methods for each construct.
pub(crate) struct Walker<'a> {
    pub(crate) start: &'a Start,
    pub(crate) script: Script,
    pub(crate) scope: Scope,
    pub(crate) streams: Streams,
    pub(crate) position: Position,
    /// What the line itself has written, by path.
    pub(crate) files: BTreeMap<String, Word>,
    /// The [`Command::follows`] of the next command.
    pub(crate) last: Option<usize>,
    /// The [`Command::condition`] of the next command.
    pub(crate) condition: Option<Condition>,
    /// How many times the loops around the current node are unrolled, in all.
    pub(crate) rounds: usize,
    /// The [`Command::run_by`] of the next command.
    pub(crate) runner: Option<usize>,
    /// The commands that have turned out to be aliases.
    pub(crate) aliased: Vec<usize>,
    /// The [`Command::origin`] of the next command.
    pub(crate) origin: SourceLine,
    /// Of the file whose nodes are being walked. `None` in text that is parsed on its own.
    pub(crate) lines: Option<Rc<Lines>>,
    pub(crate) flow: FlowState,
    /// How many wrappers, functions and `eval`s are open.
    indirection: usize,
    /// The bytes of work so far.
    spent: usize,
    /// Set only on the thread with the large stack.
    deadline: Option<Instant>,
    needs_thread: bool,
    halted: bool,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(start: &'a Start, deadline: Option<Instant>) -> Self {
        Self {
            start,
            script: Script::default(),
            scope: Scope::new(start),
            streams: Streams {
                stdin: None,
                diverted: start.caller.as_ref().is_some_and(|caller| caller.is_silent),
            },
            position: Position::LINE,
            files: BTreeMap::new(),
            last: None,
            condition: None,
            rounds: 1,
            runner: None,
            aliased: Vec::new(),
            origin: SourceLine::default(),
            lines: None,
            flow: FlowState::default(),
            indirection: 0,
            spent: 0,
            deadline,
            needs_thread: false,
            halted: false,
        }
    }

    /// `None` if the text is too heavy to read without a deadline and a large stack.
    pub(crate) fn finish(self) -> Option<Script> {
        (!self.needs_thread).then_some(self.script)
    }

    fn halt(&mut self, gap: Gap) {
        self.script.gap.get_or_insert(gap);
        self.halted = true;
    }

    /// Gives up, unless this is the thread with the deadline. The walk then starts again there.
    fn require_thread(&mut self) {
        self.needs_thread |= self.deadline.is_none();
        self.halted |= self.needs_thread;
    }

    /// Counts `bytes` of work, and says whether to go on.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes).saturating_add(limits::WORD_COST);
        if self.spent > limits::MAX_EXPANDED_BYTES {
            self.halt(Gap::TooWide);
        } else if self.spent > limits::LIGHT_EXPANDED_BYTES {
            self.require_thread();
        }
        !self.halted
    }

    /// Runs `work` one level further from the text as typed.
    pub(crate) fn indirectly<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.indirection >= limits::MAX_INDIRECTION {
            self.halt(Gap::TooDeep);
        } else if self.indirection >= limits::LIGHT_INDIRECTION {
            self.require_thread();
        }
        if self.halted {
            return T::default();
        }
        self.indirection += 1;
        let result = work(self);
        self.indirection -= 1;
        result
    }

    /// Parses with a `parser` that bounds its own depth. It is told which stack it runs on.
    pub(crate) fn parse_with<'t, T: Default>(
        &mut self,
        text: &'t str,
        parser: fn(&'t str, Stack) -> Result<T, Gap>,
    ) -> T {
        if text.len() > limits::MAX_BYTES {
            self.halt(Gap::TooLong);
        } else if !limits::is_light(text) {
            self.require_thread();
        }
        if !self.spend(text.len()) {
            return T::default();
        }
        let stack = if self.deadline.is_some() { Stack::Large } else { Stack::Small };
        parser(text, stack).unwrap_or_else(|gap| {
            if gap == Gap::TooDeep {
                self.require_thread();
            }
            self.script.gap.get_or_insert(gap);
            T::default()
        })
    }

    /// Parses bash or zsh.
    pub(crate) fn parse(&mut self, text: &str) -> Vec<Node> {
        if text.len() > limits::MAX_BYTES {
            self.halt(Gap::TooLong);
        } else if !limits::is_light(text) {
            self.require_thread();
            if !self.halted && scan::nesting(text.as_bytes()) > limits::MAX_NESTING {
                self.halt(Gap::TooDeep);
            }
        }
        if !self.spend(text.len()) {
            return Vec::new();
        }
        if let Some(nodes) = self.parse_zsh(text) {
            return nodes;
        }
        parse_bash(text).unwrap_or_else(|gap| {
            self.script.gap.get_or_insert(gap);
            Vec::new()
        })
    }

    pub(crate) fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope.clone();
        let jump = self.flow.jump;
        let result = self.at(self.position.in_subshell(scope.handling), work);
        self.flow.jump = jump;
        self.flow.status = ExitStatus::UNKNOWN;
        self.scope = scope;
        result
    }

    /// Runs `work` in another program, to which `set -e`, `pipefail` and zsh do not carry over.
    pub(crate) fn in_process<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let position = self.position.in_process(self.scope.handling);
        self.in_subshell(|walker| {
            walker.scope.handling = FailureHandling::default();
            walker.scope.zsh = None;
            walker.at(position, work)
        })
    }

    /// Runs `work` at another position in the line.
    pub(crate) fn at<T>(&mut self, position: Position, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.position, position);
        let result = work(self);
        self.position = outer;
        result
    }

    /// Runs `work` as code that may not run, or whose failure need not fail the line.
    pub(crate) fn ignoring_status<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.scope.handling;
        let result = self.at(self.position.ignored(), work);
        self.scope.handling = before.or_maybe(self.scope.handling);
        result
    }

    pub(crate) fn with_streams<T>(
        &mut self,
        with: Streams,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.streams, with);
        let result = work(self);
        self.streams = outer;
        result
    }

    /// Runs `work` in a subshell whose output the caller takes.
    pub(crate) fn captured(&mut self, work: impl FnOnce(&mut Self) -> Word) -> Word {
        let streams = Streams { diverted: true, ..self.streams.clone() };
        self.at(self.position.substituted(), |walker| {
            walker.with_streams(streams, |walker| walker.in_subshell(work))
        })
    }

    /// Adds a command to the script, with the state that it runs in, and returns its index.
    pub(crate) fn record(&mut self, program: &str, args: &[Word]) -> usize {
        if self.script.commands.len() >= limits::MAX_COMMANDS {
            self.halt(Gap::TooMany);
        }
        let scope = &self.scope;

        let command = Command {
            program: program.to_owned(),
            args: args.to_vec(),
            env: scope.environment(),
            redirects: Vec::new(),
            stdin: self.streams.stdin.as_deref().cloned(),
            code: None,
            in_code: None,
            is_local_file: false,
            typed: None,
            is_in_zsh: scope.zsh.is_some(),
            script: None,
            run_by: self.runner,
            origin: self.origin,
            cwd: scope.cwd.clone(),
            cwd_if_cd_failed: scope.cwd_if_cd_failed.clone(),
            place: scope.place,
            shown: !self.streams.diverted,
            follows: self.last,
            condition: self.condition,
            decides_status: self.position.decides(scope.handling),
            piped: self.position.piped,
        };
        let copied = command.env.iter().map(|(_, value)| value).chain(&command.stdin).chain(args);
        self.spend(limits::cost(copied.chain([&command.cwd])));
        let index = self.script.commands.len();
        self.script.commands.push(command);
        self.last = Some(index);
        index
    }

    /// Looks at the clock, and says whether to go on.
    pub(crate) fn in_time(&mut self) -> bool {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            self.halt(Gap::TooSlow);
        }
        self.spend(0)
    }
}
