//! Finds the command inside a wrapper, `xargs` or `find -exec`.

use crate::launchers::candidates::{self, Candidate};
use crate::launchers::wrappers::{Takes, Wrapper};
use crate::text::{file_name, has_script_extension, is_name};
use crate::walker::{Scope, Walker};
use crate::{Args, Word, listed};

const XARGS_OPTIONS: &str = "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs \
    -s --max-chars -i? -l? -e? -j --jobs -R -S";

/// How a search program runs a command for what it finds.
struct Exec {
    /// The options that start the command.
    options: &'static str,
    /// A command without a placeholder gets the path as its last argument.
    appends_path: bool,
}

const FIND: Exec = Exec { options: "-exec -execdir -ok -okdir", appends_path: false };
const FD: Exec = Exec { options: "-x --exec -X --exec-batch", appends_path: true };

impl Walker<'_> {
    /// `None` if `program` runs no other command here.
    pub(crate) fn unwrap(&mut self, program: &str, words: &[Word]) -> Option<Word> {
        match program {
            "xargs" | "gxargs" | "parallel" => {
                // With no input, the command may never run.
                self.ignoring_status(|walker| {
                    walker.indirectly(|walker| walker.xargs(program, words))
                })
            }
            "find" | "gfind" => self.for_each_found(words, &FIND),
            "fd" | "fdfind" => self.for_each_found(words, &FD),
            "concurrently" => {
                self.concurrently(words);
                None
            }
            _ => {
                let mut printed = None;
                for candidate in candidates::of(program, words) {
                    let output = self.run_candidate(program, &candidate);
                    printed = printed.or(output);
                }
                printed
            }
        }
    }

    /// Each operand is a line of shell.
    fn concurrently(&mut self, words: &[Word]) {
        let args = Args::parse(words, "-n --names -c --prefix-colors -p --prefix -s --success");
        for line in args.operands {
            let line = line.text.replacen("npm:", "npm run ", 1);
            self.ignoring_status(|walker| walker.in_process(|walker| walker.text(&line)));
        }
    }

    fn run_candidate(&mut self, program: &str, candidate: &Candidate) -> Option<Word> {
        let Candidate { row, args, rest, is_guess } = candidate;
        if program == "command" && args.has("-v") {
            return rest.first().cloned();
        }
        if args.has(row.unless)
            || rest.first().is_some_and(|word| listed(row.unless, word.as_str()))
        {
            return None;
        }
        // These two run builtins such as `cd` in the shell itself.
        if listed("command builtin", program) {
            return self.indirectly(|walker| walker.run_wrapped(row, args, rest));
        }
        let hides_status = row.hides_status || args.has(row.detach) || *is_guess;
        let position = if hides_status { self.position.ignored() } else { self.position };
        self.at(position, |walker| {
            walker.in_process(|walker| {
                walker.indirectly(|walker| walker.run_wrapped(row, args, rest))
            })
        })
    }

    fn run_wrapped(&mut self, row: &Wrapper, args: &Args, mut words: &[Word]) -> Option<Word> {
        let index = self.runner?;
        if let Some(place) = row.place {
            self.scope = Scope::fresh_at(place);
            if row.takes != Takes::Text {
                self.scope.cwd = Word::unknown();
            }
        }
        if let Some(folder) = args.value(row.chdir) {
            self.scope.cwd = self.scope.cwd.join(folder);
        }
        while let Some((name, value)) = words.first().and_then(|word| word.text.split_once('='))
            && is_name(name)
            && row.takes != Takes::Text
        {
            self.scope.set(name, vec![words[0].with_text(value)]);
            self.scope.export(name);
            words = &words[1..];
        }
        if let Some(code) = args.value(row.code) {
            return Some(self.run_code(index, code.clone()));
        }
        match (row.takes, words) {
            // `ssh host <<EOF` hands its input to a shell.
            (Takes::Text, []) if row.place.is_some() => {
                let code = self.streams.stdin.take()?;
                Some(self.run_code(index, Word::clone(&code)))
            }
            (Takes::Nothing, _) | (_, []) => None,
            (Takes::Text, _) => Some(self.text(Word::joined(words, " ").as_str())),
            (Takes::Package, [package, rest @ ..]) if !has_script_extension(package.as_str()) => {
                let name = file_name(package.as_str()).split(['@', '=']).next()?;
                let rest = rest.strip_prefix(&[Word::new("--")][..]).unwrap_or(rest);
                Some(self.run(&[&[Word::new(name)], rest].concat()))
            }
            _ => Some(self.run(words)),
        }
    }

    fn xargs(&mut self, program: &str, words: &[Word]) -> Option<Word> {
        let (args, rest) = Args::leading(words, XARGS_OPTIONS);
        let mut lists = rest.splitn(2, |word| word == ":::");
        let template = lists.next()?;
        let named = args.value("-I -J -i --replace").map(Word::as_str);
        let implied =
            args.has("-i --replace") || (program == "parallel" && mentions(template, "{}"));
        let mark = named.or(implied.then_some("{}"));
        let input = self.streams.stdin.as_deref().cloned().unwrap_or_else(Word::unknown);
        let items: Vec<Word> = match lists.next() {
            Some(items) => items.to_vec(),
            // With a placeholder, each line is one item.
            None => input
                .text
                .split(|c| c == '\n' || c == '\0' || (c == ' ' && mark.is_none()))
                .filter(|item| !item.is_empty())
                .map(|item| input.with_text(item))
                .collect(),
        };
        let template = if template.is_empty() { &[Word::new("echo")][..] } else { template };
        let batch_size = if mark.is_some() { 1 } else { items.len().max(1) };
        self.with_streams(self.streams.without_stdin(), |walker| {
            let mut printed = Word::default();
            for batch in items.chunks(batch_size) {
                let mut command = match mark {
                    Some(mark) => walker.filled(template, mark, &batch[0])?,
                    None => [template, batch].concat(),
                };
                if program == "parallel" {
                    command = vec![Word::new("eval"), Word::joined(&command, " ")];
                }
                printed.push(&walker.in_subshell(|walker| walker.run(&command)));
            }
            Some(printed)
        })
    }

    /// Runs each `-exec` with the paths that the search, just recorded, would find.
    fn for_each_found(&mut self, mut words: &[Word], exec: &Exec) -> Option<Word> {
        let found = Word::output_of(self.script.commands.len() - 1);
        let mut printed = None;
        while let Some(at) = words.iter().position(|word| listed(exec.options, word.as_str())) {
            let rest = &words[at + 1..];
            let template = rest.split(|word| word == ";" || word == "+").next()?;
            let mut command = self.filled(template, "{}", &found)?;
            if exec.appends_path && !mentions(template, "{") {
                command.push(found.clone());
            }
            printed = Some(self.ignoring_status(|walker| {
                walker.in_subshell(|walker| walker.indirectly(|walker| walker.run(&command)))
            }));
            words = &rest[template.len()..];
        }
        printed
    }

    /// The template with `item` in place of each `mark`. `None` once the budget is spent.
    fn filled(&mut self, template: &[Word], mark: &str, item: &Word) -> Option<Vec<Word>> {
        let mut command = Vec::new();
        for word in template {
            let uses = word.text.matches(mark).count();
            if !self.spend(word.text.len() + uses.saturating_mul(item.text.len())) {
                return None;
            }
            command.push(Word {
                text: word.text.replace(mark, item.as_str()),
                glob: word.glob || (item.glob && uses > 0),
            });
        }
        Some(command)
    }
}

fn mentions(words: &[Word], text: &str) -> bool {
    words.iter().any(|word| word.text.contains(text))
}
