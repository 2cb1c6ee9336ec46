//! Finds the code that a shell or another interpreter is given.

use crate::bash::shell_options;
use crate::walker::Walker;
use crate::{Args, RunAs, ScriptFile, Word, inline, listed};

const SHELLS: &str = "sh bash zsh dash ksh ash fish csh tcsh";
const PYTHONS: &str = "python pypy py";

/// The interpreters of one language. Lists of names have spaces between them.
struct Language {
    programs: &'static str,
    /// The options that give it code.
    code: &'static str,
    /// All its options that take a value.
    valued: &'static str,
}

const LANGUAGES: &[Language] = &[
    Language { programs: PYTHONS, code: "-c", valued: "-c -m -W -X" },
    Language {
        programs: "node nodejs tsx ts-node",
        code: "-e --eval -p --print",
        valued: "-e --eval -p --print -r --require --import --env-file --input-type",
    },
    Language { programs: "vite-node esno babel-node zx", code: "-e --eval", valued: "-e --eval" },
    Language { programs: "bun deno", code: "-e --eval", valued: "-e --eval" },
    Language { programs: "ruby", code: "-e", valued: "-e -r -I -C -i?" },
    Language { programs: "perl", code: "-e -E", valued: "-e -E -M? -m? -I? -i? -0? -F?" },
    Language { programs: "php", code: "-r", valued: "-r -d -c" },
    Language { programs: "lua rscript osascript", code: "-e", valued: "-e" },
];

/// A framework's command that runs code inside the application.
struct Console {
    programs: &'static str,
    subcommands: &'static str,
    /// The options that give it code, if an operand does not.
    code: &'static str,
}

const CONSOLES: &[Console] = &[
    Console { programs: "rails", subcommands: "runner r", code: "" },
    Console {
        programs: "manage.py django-admin",
        subcommands: "shell shell_plus",
        code: "-c --command",
    },
    Console { programs: "artisan", subcommands: "tinker", code: "--execute" },
];

/// How code in another language reaches its interpreter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CodeSource {
    /// From the line, as an argument or as input.
    Line,
    /// The same, and its value is printed, as by `node -p`.
    PrintedLine,
    /// As a file of its own, so that each command has its own line number.
    File,
}

/// The lines that AppleScript, or its JavaScript, hands to a shell.
fn shell_in_applescript(code: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for call in ["do shell script", "do script", "doShellScript("] {
        for rest in code.split(call).skip(1) {
            let mut chars = rest.trim_start().chars();
            let Some(quote @ ('"' | '\'')) = chars.next() else { continue };
            let mut line = String::new();
            while let Some(next) = chars.next().filter(|next| *next != quote) {
                if next != '\\' {
                    line.push(next);
                } else if let Some(escaped) = chars.next() {
                    line.push(escaped);
                }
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
        if let Some(console) = CONSOLES.iter().find(|console| listed(console.programs, program)) {
            return self.console(index, console, words);
        }
        self.language_interpreter(index, program, words)
    }

    fn console(&mut self, index: usize, console: &Console, words: &[Word]) -> Option<Word> {
        let args = Args::parse(words, "-c --command --execute -e --environment");
        if !listed(console.subcommands, args.operand(0)) {
            return None;
        }
        let given = args.value(console.code).or(args.operands.get(1).copied());
        let code = given.or(self.streams.stdin.as_deref())?.clone();
        Some(self.run_other_language(index, code, CodeSource::Line))
    }

    fn language_interpreter(
        &mut self,
        index: usize,
        program: &str,
        words: &[Word],
    ) -> Option<Word> {
        // `python3.12` is `python`.
        let language = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let row = LANGUAGES.iter().find(|row| listed(row.programs, language))?;
        if row.programs == PYTHONS {
            let mut options = words.iter().take_while(|word| word.text.starts_with('-'));
            if let Some(at) = options.position(|word| word == "-m") {
                return Some(self.python_module(index, &words[at + 1..]));
            }
        }
        let (args, rest) = Args::leading(words, row.valued);
        if program == "osascript" {
            self.applescript(index, args.values(row.code));
        }
        let code = match (args.value(row.code), rest) {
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
        let source = if prints { CodeSource::PrintedLine } else { CodeSource::Line };
        Some(self.run_other_language(index, code, source))
    }

    /// `python -m a.b` is the command `a.b`, which runs the file `a/b.py`.
    fn python_module(&mut self, index: usize, words: &[Word]) -> Word {
        let printed = self.indirectly(|walker| walker.run(words));
        if let Some(module) = self.script.commands.get_mut(index + 1)
            && let Some(name) = words.first()
        {
            let path = Word::new(format!("{}.py", name.text.replace('.', "/")));
            module.script = Some(ScriptFile { path, run_as: RunAs::Code });
        }
        printed
    }

    /// Runs the shell lines in `scripts`, and in the script that is piped in.
    fn applescript<'w>(&mut self, index: usize, scripts: impl Iterator<Item = &'w Word>) {
        let mut lines: Vec<String> =
            scripts.flat_map(|script| shell_in_applescript(script.as_str())).collect();
        if let Some(script) = &self.streams.stdin {
            lines.extend(shell_in_applescript(script.as_str()));
        }
        for line in lines {
            self.run_code(index, Word::new(line));
        }
    }

    /// Reads `code`, and notes it on the interpreter at `index`.
    fn run_other_language(&mut self, index: usize, code: Word, source: CodeSource) -> Word {
        self.other_language(code.as_str(), source);
        self.script.commands[index].code = Some(code);
        Word::output_of(index)
    }

    /// Records the plain operations in `code`.
    pub(crate) fn other_language(&mut self, code: &str, source: CodeSource) {
        let prints = source == CodeSource::PrintedLine;
        let streams = self.streams.without_stdin();
        for inline::Translation { line, written, command } in inline::as_shell(code, prints) {
            let first = self.script.commands.len();
            if source == CodeSource::File {
                self.origin.line = line;
            }
            // Text from another language may be no shell at all; that is no fault of the line.
            let gap = self.script.gap.clone();
            self.ignoring_status(|walker| {
                walker.with_streams(streams.clone(), |walker| {
                    walker.in_process(|walker| walker.text(&command))
                })
            });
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
        let streams = if from_stdin { self.streams.without_stdin() } else { self.streams.clone() };
        Some(self.with_streams(streams, |walker| {
            walker.in_process(|walker| {
                walker.use_zsh(is_zsh);
                walker.scope.exits_on_error = false;
                walker.scope.exits_on_unset = false;
                walker.scope.set_options(words);
                walker.scope.parameters = Some(parameters.into());
                if args.has("-c")
                    && let Some(zero) = rest.get(1)
                {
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
