//! The builtins that change what later commands mean.

use std::rc::Rc;

use crate::bash::shell_options;
use crate::walker::{Lines, Walker};
use crate::{Args, RunAs, ScriptFile, Word, listed};

impl Walker<'_> {
    /// `None` if `program` is no such builtin.
    pub(crate) fn builtin(&mut self, index: usize, program: &str, words: &[Word]) -> Option<Word> {
        match program {
            "cd" | "pushd" | "popd" => self.move_to(program, &Args::parse(words, "")),
            "eval" => {
                let code = Word::joined(words, " ");
                self.scope.has_hidden_variables |= self.picks_branches() && code.starts_unknown();
                return Some(self.run_code(index, code));
            }
            "source" | "." => return self.source(index, words),
            "trap" if self.picks_branches() => {
                let code = Args::leading(words, "").1.first()?.clone();
                self.flow.traps.push((index, code));
            }
            "trap" => {
                let code = Args::leading(words, "").1.first()?.clone();
                self.ignoring_status(|walker| {
                    walker.in_subshell(|walker| walker.run_code(index, code))
                });
            }
            "read" | "mapfile" | "readarray" => self.read_line(program, words),
            "set" => self.set_options(words),
            "unset" => {
                for name in Args::parse(words, "").operands {
                    self.scope.set(name.as_str(), vec![Word::unset(name.as_str())]);
                }
            }
            "shift" => self.shift(words),
            "test" | "[" => self.note_tested(words),
            _ => return self.zsh_builtin(program, words),
        }
        Some(Word::default())
    }

    fn shift(&mut self, words: &[Word]) {
        let count = words.first().map_or(Ok(1), |count| count.as_str().parse::<usize>());
        self.scope.parameters = match (&self.scope.parameters, count) {
            // A count past the end shifts nothing.
            (Some(all), Ok(count)) => Some(all.get(count..).unwrap_or(all).into()),
            _ => None,
        };
    }

    /// Whoever tests a variable has thought of its being empty, so it no longer counts as unset.
    fn note_tested(&mut self, words: &[Word]) {
        // A comparison in a script is worked out, and may be made again.
        if self.picks_branches() && !words.iter().any(|word| listed("-z -n -d", word.as_str())) {
            return;
        }
        for word in words {
            if let Some((name, rest)) = word.if_unset()
                && rest.text.is_empty()
            {
                self.scope.set(name, vec![Word::unknown()]);
            }
        }
    }

    fn source(&mut self, index: usize, words: &[Word]) -> Option<Word> {
        let (file, args) = words.split_first()?;
        if let Some(code) = self.file_or_stdin(file) {
            return Some(self.returning(|walker| walker.run_code(index, code)));
        }
        let path = self.scope.cwd.join(file);
        self.script.commands[index].script =
            Some(ScriptFile { path: path.clone(), run_as: RunAs::Sourced });
        let sourced = &self.start.caller.as_ref()?.sourced;
        let Some(at) = sourced.iter().position(|(known, _)| *known == path) else {
            self.scope.has_hidden_variables = true;
            return None;
        };
        let outer_source = self.scope.get("BASH_SOURCE", self.start);
        let outer_parameters = self.scope.parameters.clone();
        self.scope.set("BASH_SOURCE", vec![path]);
        if !args.is_empty() {
            self.scope.parameters = Some(args.into());
        }
        let text = &sourced[at].1;
        let printed =
            self.returning(|walker| walker.text_at(Some(Lines::new(Some(at), text)), text));
        self.scope.set("BASH_SOURCE", outer_source.unwrap_or_default());
        if !args.is_empty() {
            self.scope.parameters = outer_parameters;
        }
        Some(printed)
    }

    /// Reads `code` in the current shell, and notes it on the command that runs it.
    pub(crate) fn run_code(&mut self, index: usize, code: Word) -> Word {
        let printed = self.text(code.as_str());
        self.script.commands[index].code = Some(code);
        printed
    }

    fn move_to(&mut self, program: &str, args: &Args) {
        let target = match (program, args.operands.first()) {
            ("popd", _) => Rc::make_mut(&mut self.scope.directory_stack).pop(),
            (_, Some(target)) if *target == "-" => self.scope.scalar("OLDPWD", self.start),
            (_, Some(target)) => Some(Word::clone(target)),
            (_, None) => self.scope.scalar("HOME", self.start),
        };
        if program == "pushd" {
            Rc::make_mut(&mut self.scope.directory_stack).push(self.scope.cwd.clone());
        }
        self.scope.change_directory(&target.unwrap_or_else(Word::unknown));
    }

    fn read_line(&mut self, program: &str, words: &[Word]) {
        let args =
            Args::parse(words, if program == "read" { "-d -n -N -p -t -u" } else { "-d -n" });
        let values: Vec<Word> = match self.streams.stdin.as_deref() {
            Some(input) if args.operands.len() <= 1 => {
                input.text.lines().map(|line| input.with_text(line.trim())).collect()
            }
            _ => vec![Word::unknown()],
        };
        let default = Word::new("REPLY");
        for name in args.operands.iter().copied().chain([&default]) {
            self.scope.set(name.as_str(), values.clone());
        }
    }

    fn set_options(&mut self, words: &[Word]) {
        self.scope.set_options(words);
        let words = shell_options::without_plus(words);
        let args = Args::parse(&words, "-o");
        if args.dashes.is_some() {
            self.scope.parameters = Some(args.operands.into_iter().cloned().collect());
        }
    }
}
