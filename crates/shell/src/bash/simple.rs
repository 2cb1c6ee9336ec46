//! One simple command: its assignments, its redirects and what kind of program it names.

use std::rc::Rc;

use rable::{Node, NodeKind};

use crate::bash::scope::Function;
use crate::bash::walk::Walker;
use crate::caller::has_script_extension;
use crate::word::{file_name, name_length};
use crate::{Redirect, RunAs, ScriptFile, Word, listed};

/// The redirects of one command, sorted by what they mean to us.
#[derive(Default)]
struct Redirected {
    files: Vec<Redirect>,
    /// The file that takes standard output.
    stdout: Option<Redirect>,
    /// The commands in `> >(…)`.
    readers: Vec<String>,
}

impl Walker<'_> {
    pub(crate) fn simple(
        &mut self,
        assignments: &[Node],
        words: &[Node],
        redirects: &[Node],
    ) -> Word {
        let assignments = assignments.iter().map(raw);
        if let Some((first, rest)) = words.split_first()
            && listed("export local declare typeset readonly", raw(first))
        {
            return self.declare(raw(first), rest);
        }
        let mut words = self.expand_all(words);
        self.apply_precommands(&mut words);
        if words.is_empty() {
            let recorded = self.script.commands.len();
            for text in assignments {
                self.assign(text);
            }
            self.course.outcome = (recorded == self.script.commands.len()).then_some(true).into();
            return self.compound(redirects, |_| Word::default());
        }
        let has_own_variables = assignments.len() > 0;
        let outer =
            has_own_variables.then(|| (self.scope.variables.clone(), self.scope.exported.clone()));
        let mut own = Vec::new();
        for text in assignments {
            own.extend(self.assign(text));
        }
        own.iter().for_each(|name| self.scope.export(name));
        let printed = self.redirected(redirects, true, |walker| walker.run(&words));
        if let Some((variables, exported)) = outer {
            // Others stay: `IFS= read name` sets one.
            for name in own {
                let now = Rc::make_mut(&mut self.scope.variables);
                match variables.get(name) {
                    Some(value) => now.insert(name.to_owned(), value.clone()),
                    None => now.remove(name),
                };
            }
            self.spend(64 * variables.len());
            self.scope.exported = exported;
        }
        printed
    }

    fn declare(&mut self, builtin: &str, words: &[Node]) -> Word {
        let exports = builtin == "export" || words.iter().any(|word| raw(word) == "-x");
        let mut shown = Vec::new();
        for text in words.iter().map(raw) {
            let bare = &text[..name_length(text)];
            if builtin == "local" && !bare.is_empty() {
                self.course.locals.push((bare.to_owned(), self.scope.variables.get(bare).cloned()));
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
        self.course.outcome = Some(true).into();
        Word::default()
    }

    /// Carries out `NAME=value`, `NAME+=value` or `NAME=(values)`, and returns the name.
    fn assign<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let (name, rest) = text.split_at(name_length(text));
        let (operator, value) = rest.split_once('=').filter(|_| !name.is_empty())?;
        let mut values = match operator {
            "" => Vec::new(),
            _ => self.scope.get(name, self.start).unwrap_or_default(),
        };
        if let Some(elements) = value.strip_prefix('(').and_then(|v| v.strip_suffix(')')) {
            let one_line = elements.lines().filter(|line| !line.trim_start().starts_with('#'));
            for line in one_line.filter(|line| !line.trim().is_empty()) {
                values.extend(self.expand_line(line));
            }
        } else {
            let value = self.expand_value(value);
            match values.last_mut().filter(|_| operator == "+") {
                Some(last) => last.push(&value),
                None => values.push(value),
            }
        }
        self.note_zsh_assignment(name, operator, value.starts_with('('), &mut values);
        self.scope.set(name, values);
        Some(name)
    }

    pub(crate) fn compound(
        &mut self,
        redirects: &[Node],
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        self.redirected(redirects, false, work)
    }

    /// Runs `work` under the redirects. They go to its first command if it is `simple`.
    fn redirected(
        &mut self,
        redirects: &[Node],
        simple: bool,
        work: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        if redirects.is_empty() {
            return work(self);
        }
        let outer = self.streams.clone();
        let mut to = Redirected::default();
        redirects.iter().for_each(|redirect| self.redirect(redirect, &mut to));
        let cwd = self.scope.cwd.clone();
        let first = self.script.commands.len();
        if !simple && !to.files.is_empty() {
            self.record(":", &[]);
        }
        let mut printed = work(self);
        let stdout = to.stdout.as_ref().map(|file| &file.target);
        if let Some(file) = to.files.iter_mut().find(|file| Some(&file.target) == stdout) {
            file.text = Some(printed.clone());
        }
        if let Some(command) = self.script.commands.get_mut(first) {
            command.redirects.append(&mut to.files);
        }
        self.streams.stdin = Some(Rc::new(printed.clone()));
        self.streams.diverted = outer.diverted;
        for reader in to.readers {
            self.ignoring_status(|walker| walker.in_subshell(|walker| walker.text(&reader)));
        }
        self.streams = outer;
        if let Some(file) = to.stdout {
            self.remember_file(&cwd.join(&file.target), std::mem::take(&mut printed), file.append);
        }
        printed
    }

    fn redirect(&mut self, node: &Node, to: &mut Redirected) {
        let (operator, target, fd) = match &node.kind {
            NodeKind::HereDoc { content, quoted, .. } => {
                let text = if *quoted { Word::new(content) } else { self.expand_text(content) };
                self.streams.stdin = Some(Rc::new(text));
                return;
            }
            NodeKind::Redirect { op, target, fd, .. } => (op.as_str(), raw(target), *fd),
            _ => return,
        };
        let is_stdout = fd == -1 || fd == 1;
        if let Some(reader) = target.strip_prefix(">(").and_then(|t| t.strip_suffix(')')) {
            self.streams.diverted |= is_stdout;
            return to.readers.push(reader.to_owned());
        }
        let targets = match operator {
            "<<<" => vec![self.expand_value(target)],
            _ => self.expand_word(target),
        };
        for target in targets {
            let is_descriptor = target.text.parse::<u32>().is_ok();
            match operator {
                "<<<" => self.streams.stdin = Some(Rc::new(target)),
                "<" if &target == "/dev/null" => self.streams.stdin = None,
                "<" => {
                    let text = self.captured(|walker| walker.run(&[Word::new("cat"), target]));
                    self.streams.stdin = Some(Rc::new(text));
                }
                "<&" | ">&-" => {}
                ">&" if is_descriptor => self.streams.diverted &= !(is_stdout && &target == "2"),
                _ if listed("/dev/stdout /dev/stderr /dev/tty", target.as_str()) => {}
                _ => {
                    let file =
                        Redirect { target, append: listed(">> &>> <>", operator), text: None };
                    if is_stdout {
                        self.streams.diverted = true;
                        to.stdout = Some(file.clone());
                    }
                    to.files.extend(Some(file).filter(|file| &file.target != "/dev/null"));
                }
            }
        }
    }

    /// Records the command in `words` and whatever it goes on to run.
    pub(crate) fn run(&mut self, words: &[Word]) -> Word {
        // An unset `$SUDO` leaves the next word as the program.
        let vanishes = |word: &&Word| word.if_unset().is_some_and(|(_, bare)| bare.text.is_empty());
        let skipped = words.iter().take_while(vanishes).count().min(words.len().saturating_sub(1));
        let Some((first, args)) = words[skipped..].split_first() else { return Word::default() };
        let mut program = file_name(first.as_str()).to_ascii_lowercase();
        program.truncate(program.strip_suffix(".exe").unwrap_or(&program).len());
        if let Some((_, long)) = [("pn", "pnpm"), ("pnx", "pnpx")].iter().find(|it| it.0 == program)
        {
            program = (*long).to_owned();
        }
        let index = self.record(&program, args);
        let is_system = |folder: &&str| first.text.starts_with(folder);
        self.script.commands[index].is_local_file =
            first.text.contains('/') && !["/bin/", "/usr/", "/opt/homebrew/"].iter().any(is_system);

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
            .or_else(|| {
                // Git Bash and WSL start these too.
                listed("robocopy xcopy taskkill", program).then_some(())?;
                self.windows_program(program, args)
            })
            .or_else(|| self.known_output(index, program, args))
            .unwrap_or_else(|| Word::output_of(index));
        self.scope.handling.note_exit(program, args);
        self.note_outcome(program, args);
        printed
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

/// A word as it was typed.
pub(crate) fn raw(node: &Node) -> &str {
    match &node.kind {
        NodeKind::Word { value, .. } => value,
        _ => "",
    }
}
