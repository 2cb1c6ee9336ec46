//! One simple command: its assignments, and what kind of program it names.

use std::rc::Rc;

use rable::Node;

use crate::bash::redirects::RedirectOwner;
use crate::bash::syntax::raw;
use crate::limits::ENTRY_COST;
use crate::text::{file_name, has_script_extension, name_length};
use crate::walker::{ExitStatus, Function, Walker};
use crate::{RunAs, ScriptFile, Word, listed};

/// A program in one of these is the system's, and no file of the project.
const SYSTEM_FOLDERS: [&str; 3] = ["/bin/", "/usr/", "/opt/homebrew/"];

impl Walker<'_> {
    pub(crate) fn simple(
        &mut self,
        assignments: &[Node],
        words: &[Node],
        redirects: &[Node],
    ) -> Word {
        if let Some((first, rest)) = words.split_first()
            && listed("export local declare typeset readonly", raw(first))
        {
            return self.declare(raw(first), rest);
        }
        let mut words = self.expand_all(words);
        self.apply_precommands(&mut words);
        if words.is_empty() {
            let recorded = self.script.commands.len();
            for assignment in assignments {
                self.assign(raw(assignment));
            }
            // A substitution in a value gives the assignment its own status.
            let ran_nothing = recorded == self.script.commands.len();
            self.flow.status = if ran_nothing { ExitStatus::SUCCESS } else { ExitStatus::UNKNOWN };
            return self.compound(redirects, |_| Word::default());
        }
        self.with_assignments(assignments, |walker| {
            walker.redirected(redirects, RedirectOwner::FirstCommand, |walker| walker.run(&words))
        })
    }

    /// Runs `work` with variables that are exported for it alone, as in `NAME=value command`.
    fn with_assignments(
        &mut self,
        assignments: &[Node],
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        if assignments.is_empty() {
            return work(self);
        }
        let outer_variables = self.scope.variables.clone();
        let outer_exported = self.scope.exported.clone();
        let names: Vec<&str> =
            assignments.iter().filter_map(|node| self.assign(raw(node))).collect();
        for name in &names {
            self.scope.export(name);
        }
        let printed = work(self);
        // Other variables stay: `IFS= read name` sets one.
        for name in names {
            let variables = Rc::make_mut(&mut self.scope.variables);
            match outer_variables.get(name) {
                Some(value) => variables.insert(name.to_owned(), value.clone()),
                None => variables.remove(name),
            };
        }
        self.spend(ENTRY_COST * outer_variables.len());
        self.scope.exported = outer_exported;
        printed
    }

    fn declare(&mut self, builtin: &str, words: &[Node]) -> Word {
        let exports = builtin == "export" || words.iter().any(|word| raw(word) == "-x");
        let mut shown = Vec::new();
        for text in words.iter().map(raw) {
            let bare = &text[..name_length(text)];
            if builtin == "local" && !bare.is_empty() {
                self.flow.locals.push((bare.to_owned(), self.scope.variables.get(bare).cloned()));
            }
            let name = match self.assign(text) {
                Some(name) => Word::new(name),
                None => self.expand_value(text),
            };
            if exports && self.spend(self.scope.exported.len()) {
                self.scope.export(name.as_str());
            }
            shown.push(name);
        }
        self.record(builtin, &shown);
        self.flow.status = ExitStatus::SUCCESS;
        Word::default()
    }

    /// Carries out `NAME=value`, `NAME+=value` or `NAME=(values)`, and returns the name.
    fn assign<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let (name, rest) = text.split_at(name_length(text));
        if name.is_empty() {
            return None;
        }
        // The operator is empty, `+`, or a subscript such as `[2]`.
        let (operator, value) = rest.split_once('=')?;
        let mut values = match operator {
            "" => Vec::new(),
            // Adding to a variable that is not set starts from nothing.
            _ => self.scope.get(name, self.start).unwrap_or_default(),
        };
        if let Some(elements) = value.strip_prefix('(').and_then(|v| v.strip_suffix(')')) {
            let lines = elements.lines().filter(|line| !line.trim_start().starts_with('#'));
            for line in lines.filter(|line| !line.trim().is_empty()) {
                values.extend(self.expand_line(line));
            }
        } else {
            let value = self.expand_value(value);
            match values.last_mut() {
                Some(last) if operator == "+" => last.push(&value),
                _ => values.push(value),
            }
        }
        self.note_zsh_assignment(name, operator, value.starts_with('('), &mut values);
        self.scope.set(name, values);
        Some(name)
    }

    /// Records the command in `words` and whatever it goes on to run.
    pub(crate) fn run(&mut self, words: &[Word]) -> Word {
        // An unset `$SUDO` leaves the next word as the program.
        let unset = words.iter().take_while(|word| word.is_unset()).count();
        let skipped = unset.min(words.len().saturating_sub(1));
        let Some((first, args)) = words[skipped..].split_first() else { return Word::default() };
        let program = program_name(first);
        let index = self.record(&program, args);
        self.script.commands[index].is_local_file = first.text.contains('/')
            && !SYSTEM_FOLDERS.iter().any(|folder| first.text.starts_with(folder));

        let outer = self.runner.replace(index);
        let aliased = self.run_alias(index, first.as_str(), args);
        let printed = self.enter(index, &program, first, args);
        self.runner = outer;
        aliased.unwrap_or(printed)
    }

    /// Runs what the user's shell would put in place of `name`. The command as typed is kept too,
    /// since the shell that runs it may not have loaded that alias.
    fn run_alias(&mut self, index: usize, name: &str, args: &[Word]) -> Option<Word> {
        let commands = &self.script.commands;
        // No other program expands an alias, and none is expanded inside itself.
        let mut runners = std::iter::successors(commands[index].run_by, |at| commands[*at].run_by);
        let is_typed = runners.all(|at| self.aliased.contains(&at) && commands[at].program != name);
        if !is_typed || self.start.caller.is_some() || crate::is_basic(name) || name.contains('/') {
            return None;
        }
        let text = (self.start.aliases)(name)?;
        self.aliased.push(index);
        let outer = self.scope.parameters.replace(args.into());
        let printed = self.indirectly(|walker| walker.text(&format!("{text} \"$@\"")));
        self.scope.parameters = outer;
        Some(printed)
    }

    /// Follows the recorded command into what it runs. `name` is its first word.
    fn enter(&mut self, index: usize, program: &str, name: &Word, args: &[Word]) -> Word {
        if let Some(function) = self.scope.functions.get(name.as_str()).cloned() {
            return self.call(name.as_str(), &function, args);
        }
        if name.text.contains('/')
            && let Some(text) = self.known_file(name)
        {
            return self.run_script_file(index, text, args);
        }
        if self.script.commands[index].is_local_file || has_script_extension(program) {
            self.script.commands[index].script =
                Some(ScriptFile { path: name.clone(), run_as: RunAs::Program });
        }
        let printed = self
            .builtin(index, program, args)
            .or_else(|| self.interpret(index, program, args))
            .or_else(|| self.unwrap(program, args))
            .or_else(|| self.windows_program_from_bash(program, args))
            .or_else(|| self.known_output(index, program, args))
            .unwrap_or_else(|| Word::output_of(index));
        self.scope.handling.note_exit(program, args);
        self.note_status(program, args);
        printed
    }

    /// The programs of Windows that Git Bash and WSL start too.
    fn windows_program_from_bash(&mut self, program: &str, args: &[Word]) -> Option<Word> {
        if listed("robocopy xcopy taskkill", program) {
            self.windows_program(program, args)
        } else {
            None
        }
    }

    fn call(&mut self, name: &str, function: &Rc<Function>, args: &[Word]) -> Word {
        // Hidden while it runs: one pass through a recursive function shows all its commands.
        Rc::make_mut(&mut self.scope.functions).remove(name);
        let outer = self.scope.parameters.replace(args.into());
        let printed = self.in_file(function.lines.clone(), |walker| {
            walker.returning(|walker| walker.node(&function.body))
        });
        self.scope.parameters = outer;
        Rc::make_mut(&mut self.scope.functions).insert(name.to_owned(), function.clone());
        printed
    }
}

/// The [`Command::program`](crate::Command::program) for a command's first word.
fn program_name(first: &Word) -> String {
    let name = file_name(first.as_str()).to_ascii_lowercase();
    match name.strip_suffix(".exe").unwrap_or(&name) {
        "pn" => "pnpm",
        "pnx" => "pnpx",
        program => program,
    }
    .to_owned()
}
