//! Finds the code that a shell or another interpreter is given.

use crate::bash::shell_options;
use crate::bash::walk::{Streams, Walker};
use crate::{Args, RunAs, ScriptFile, Word, inline, listed};

const SHELLS: &str = "sh bash zsh dash ksh ash fish csh tcsh";

/// Programs, the options that give them code, and their other options that take a value.
const LANGUAGES: &[(&str, &str, &str)] = &[
    ("python pypy py", "-c", "-c -m -W -X"),
    (
        "node nodejs tsx ts-node",
        "-e --eval -p --print",
        "-e --eval -p --print -r --require --import --env-file --input-type",
    ),
    ("vite-node esno babel-node zx", "-e --eval", "-e --eval"),
    ("bun deno", "-e --eval", "-e --eval"),
    ("ruby", "-e", "-e -r -I -C -i?"),
    ("perl", "-e -E", "-e -E -M? -m? -I? -i? -0? -F?"),
    ("php", "-r", "-r -d -c"),
    ("lua rscript osascript", "-e", "-e"),
];

/// A framework's programs, the subcommand that runs code, and the option that gives it, if any.
const CONSOLES: &[(&str, &str, &str)] = &[
    ("rails", "runner r", ""),
    ("manage.py django-admin", "shell shell_plus", "-c --command"),
    ("artisan", "tinker", "--execute"),
];

/// The lines that AppleScript, or its JavaScript, hands to a shell.
fn shell_in_applescript(code: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for call in ["do shell script", "do script", "doShellScript("] {
        for rest in code.split(call).skip(1) {
            let mut chars = rest.trim_start().chars();
            let Some(quote @ ('"' | '\'')) = chars.next() else { continue };
            let mut line = String::new();
            while let Some(next) = chars.next().filter(|next| *next != quote) {
                line.extend(if next == '\\' { chars.next() } else { Some(next) });
            }
            lines.push(line);
        }
    }
    lines
}

impl Walker<'_> {
    /// `None` if `program` is no interpreter, or runs nothing that we can follow.
    pub(crate) fn interpret(
        &mut self,
        index: usize,
        program: &str,
        words: &[Word],
    ) -> Option<Word> {
        if listed(SHELLS, program) {
            return self.shell(index, words);
        }
        if listed("pwsh powershell cmd", program) {
            return self.windows_shell(index, program, words, None);
        }
        if let Some((_, verbs, option)) = CONSOLES.iter().find(|row| listed(row.0, program)) {
            let args = Args::parse(words, "-c --command --execute -e --environment");
            let given = args.value(option).or(args.operands.get(1).copied());
            let code = given
                .or(self.streams.stdin.as_deref())
                .filter(|_| listed(verbs, args.operand(0)))?
                .clone();
            self.other_language(code.as_str(), false, false);
            self.script.commands[index].code = Some(code);
            return Some(Word::output_of(index));
        }
        let language = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let (_, gives_code, valued) = LANGUAGES.iter().find(|row| listed(row.0, language))?;
        let is_python = *gives_code == "-c";
        if is_python
            && let Some(at) =
                words.iter().take_while(|w| w.text.starts_with('-')).position(|w| w == "-m")
        {
            let printed = self.indirectly(|walker| walker.run(&words[at + 1..]));
            if let Some((module, name)) =
                self.script.commands.get_mut(index + 1).zip(words.get(at + 1))
            {
                let path = Word::new(format!("{}.py", name.text.replace('.', "/")));
                module.script = Some(ScriptFile { path, run_as: RunAs::Code });
            }
            return Some(printed);
        }
        let (args, rest) = Args::leading(words, valued);
        if program == "osascript" {
            let stdin = self.streams.stdin.as_deref().cloned();
            for line in args
                .values(gives_code)
                .chain(&stdin)
                .flat_map(|it| shell_in_applescript(it.as_str()))
            {
                self.run_code(index, Word::new(line));
            }
        }
        let code = match (args.value(gives_code), rest) {
            (Some(code), _) => code.clone(),
            (None, [verb, code, ..]) if language == "deno" && verb == "eval" => code.clone(),
            (None, [verb, ..]) if listed("bun deno", language) && verb == "run" => {
                let rest = Args::leading(&rest[1..], "").1;
                match self.file_or_stdin(rest.first()?) {
                    Some(code) => code,
                    None if language == "bun" => return None,
                    None => return Some(self.run_named_script(index, rest, RunAs::Code)),
                }
            }
            (None, _) if language == "bun" => return None,
            (None, []) if args.has("-m -v -V --version") => return None,
            (None, []) => self.streams.stdin.as_deref()?.clone(),
            // For PHP, what follows `--` is the arguments of the code that it is piped.
            (None, _) if language == "php" && args.dashes.is_some() && !args.has("-f") => {
                self.streams.stdin.as_deref()?.clone()
            }
            (None, [file, ..]) => match self.file_or_stdin(file) {
                Some(code) => code,
                None => return Some(self.run_named_script(index, rest, RunAs::Code)),
            },
        };
        let prints = language.starts_with("node") && args.has("-p --print");
        self.other_language(code.as_str(), prints, false);
        self.script.commands[index].code = Some(code);
        Some(Word::output_of(index))
    }

    /// Records the plain operations in `code`. If it `is_file`, each gets its own line.
    pub(crate) fn other_language(&mut self, code: &str, prints: bool, is_file: bool) {
        let streams = Streams { stdin: None, ..self.streams.clone() };
        for inline::Translation { line, written, command } in inline::as_shell(code, prints) {
            let first = self.script.commands.len();
            if is_file {
                self.origin.line = line;
            }
            // Text from another language may be no shell at all; that is no fault of the line.
            let gap = self.script.gap.clone();
            let run = |walker: &mut Self| walker.in_process(|walker| walker.text(&command));
            self.ignoring_status(|walker| walker.with_streams(streams.clone(), run));
            for command in self.script.commands.iter_mut().skip(first) {
                command.in_code.get_or_insert_with(|| written.to_owned());
            }
            if self.script.gap.as_ref().is_some_and(crate::Gap::is_syntax) {
                self.script.gap = gap;
            }
        }
    }

    /// `python manage.py flush` is the command `manage.py flush`.
    fn run_named_script(&mut self, index: usize, words: &[Word], run_as: RunAs) -> Word {
        self.in_subshell(|walker| walker.indirectly(|walker| walker.run(words)));
        if let Some(named) = self.script.commands.get_mut(index + 1) {
            named.script = Some(ScriptFile { path: words[0].clone(), run_as });
        }
        Word::output_of(index)
    }

    fn shell(&mut self, index: usize, words: &[Word]) -> Option<Word> {
        let plain = shell_options::without_plus(words);
        let (args, rest) = Args::leading(&plain, "-o -O --rcfile --init-file");
        if args.has("-n --version") {
            return None;
        }
        let is_zsh = self.script.commands[index].program == "zsh";
        let from_stdin = !args.has("-c") && (args.has("-s") || rest.is_empty());
        let (code, parameters) = match rest {
            _ if from_stdin => (self.streams.stdin.as_deref()?.clone(), rest),
            [code, others @ ..] if args.has("-c") => (code.clone(), others.get(1..).unwrap_or(&[])),
            [file, others @ ..] => match self.file_or_stdin(file) {
                Some(code) => (code, others),
                None => {
                    let printed = self.run_named_script(index, rest, RunAs::Shell);
                    if let Some(script) = self.script.commands.get_mut(index + 1) {
                        script.is_in_zsh = is_zsh;
                    }
                    return Some(printed);
                }
            },
            [] => return None,
        };
        let stdin = self.streams.stdin.clone().filter(|_| !from_stdin);
        let streams = Streams { stdin, ..self.streams.clone() };
        Some(self.with_streams(streams, |walker| {
            walker.in_process(|walker| {
                walker.use_zsh(is_zsh);
                (walker.scope.exits_on_error, walker.scope.exits_on_unset) = (false, false);
                walker.scope.set_options(words);
                walker.scope.parameters = Some(parameters.into());
                if let Some(zero) = rest.get(1).filter(|_| args.has("-c")) {
                    walker.scope.set("0", vec![zero.clone()]);
                }
                walker.run_code(index, code)
            })
        }))
    }

    /// Runs a file that the line wrote, as `./name`.
    pub(crate) fn run_script_file(&mut self, index: usize, code: Word, args: &[Word]) -> Word {
        let first_line = code.text.lines().next().unwrap_or_default();
        let mut named = first_line.split([' ', '/']);
        if first_line.starts_with("#!") && !named.any(|name| listed(SHELLS, name)) {
            self.script.commands[index].code = Some(code);
            return Word::output_of(index);
        }
        self.in_process(|walker| {
            walker.pick_shell_by_shebang(code.as_str());
            walker.scope.parameters = Some(args.into());
            walker.run_code(index, code)
        })
    }
}
