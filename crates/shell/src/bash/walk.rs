//! The state of one reading, and the budget that it keeps to.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Instant;

use rable::Node;

use crate::bash::course::Course;
use crate::bash::scan;
use crate::bash::scope::Scope;
use crate::bash::status::{Handling, Position};
use crate::caller::Lines;
use crate::limits::{self, Gap};
use crate::{Command, Origin, Script, Start, Word};

/// Where the current command's input comes from and its output goes.
#[derive(Clone, Default)]
pub(crate) struct Streams {
    pub(crate) stdin: Option<Rc<Word>>,
    /// Output goes into a pipe, a substitution or a file.
    pub(crate) diverted: bool,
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
    pub(crate) condition: Option<(usize, bool)>,
    /// How many times the loops around the current node are unrolled, in all.
    pub(crate) rounds: usize,
    /// The [`Command::run_by`] of the next command.
    pub(crate) runner: Option<usize>,
    /// The commands that have turned out to be aliases.
    pub(crate) aliased: Vec<usize>,
    /// The [`Command::origin`] of the next command.
    pub(crate) origin: Origin,
    /// Of the file whose nodes are being walked. `None` in text that is parsed on its own.
    pub(crate) lines: Option<Rc<Lines>>,
    pub(crate) course: Course,
    indirection: usize,
    spent: usize,
    /// Set only on the roomy thread.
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
            origin: Origin::default(),
            lines: None,
            course: Course::default(),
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

    fn require_thread(&mut self) {
        self.needs_thread |= self.deadline.is_none();
        self.halted |= self.needs_thread;
    }

    /// Counts `bytes` of work, and says whether to go on.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        // The constant stands for the word or node itself, so that empty ones count too.
        self.spent = self.spent.saturating_add(bytes).saturating_add(32);
        if self.spent > limits::MAX_EXPANDED_BYTES {
            self.halt(Gap::TooWide);
        } else if self.spent > 1 << 18 {
            self.require_thread();
        }
        !self.halted
    }

    /// Runs `work` one level further from the text as typed.
    pub(crate) fn indirectly<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.indirection >= limits::MAX_INDIRECTION {
            self.halt(Gap::TooDeep);
        } else if self.indirection >= 8 {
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

    /// Parses with a `parser` that bounds its own depth. It is told whether the stack is roomy.
    pub(crate) fn parse_with<'t, T: Default>(
        &mut self,
        text: &'t str,
        parser: fn(&'t str, bool) -> Result<T, Gap>,
    ) -> T {
        if text.len() > limits::MAX_BYTES {
            self.halt(Gap::TooLong);
        } else if !limits::is_light(text) {
            self.require_thread();
        }
        if !self.spend(text.len()) {
            return T::default();
        }
        parser(text, self.deadline.is_some()).unwrap_or_else(|gap| {
            if gap == Gap::TooDeep {
                self.require_thread();
            }
            self.script.gap.get_or_insert(gap);
            T::default()
        })
    }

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
        rable::parse(text, true).unwrap_or_else(|error| {
            self.script.gap.get_or_insert(Gap::Syntax { line: error.line() });
            Vec::new()
        })
    }

    pub(crate) fn in_subshell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope.clone();
        let jump = self.course.jump;
        let result = self.at(self.position.in_subshell(scope.handling), work);
        (self.course.jump, self.course.outcome) = (jump, None.into());
        self.scope = scope;
        result
    }

    /// Runs `work` in another program, to which `set -e`, `pipefail` and zsh do not carry over.
    pub(crate) fn in_process<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let position = self.position.in_process(self.scope.handling);
        self.in_subshell(|walker| {
            walker.scope.handling = Handling::default();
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
        let exported =
            |name: &String| Some((name.clone(), scope.variables.get(name)?.first()?.clone()));
        let command = Command {
            program: program.to_owned(),
            args: args.to_vec(),
            env: scope.exported.iter().filter_map(exported).collect(),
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
        self.spend(copied.chain([&command.cwd]).map(|word| word.text.len() + 32).sum());
        self.script.commands.push(command);
        *self.last.insert(self.script.commands.len() - 1)
    }

    pub(crate) fn in_time(&mut self) -> bool {
        if self.deadline.is_some_and(|deadline| Instant::now() > deadline) {
            self.halt(Gap::TooSlow);
        }
        self.spend(0)
    }
}
