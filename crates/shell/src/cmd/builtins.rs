//! One command: a built-in that changes what later commands mean, or a program.

use super::shell::Shell;
use super::words::{first_word, split, split_keeping_quotes, switches_and_operands, unquoted};
use crate::windows::{as_argument, as_path, split_arguments};
use crate::{Word, listed};

/// They change no file and nothing that we follow.
const INERT: &str = "cls color title pause ver vol prompt endlocal chcp break verify";

impl Shell<'_, '_> {
    /// Runs a command whose variables are filled in.
    pub(super) fn command(&mut self, text: &str) -> Word {
        let text = text.trim_start_matches([' ', '\t', '@']);
        // A built-in needs no space after its name, as in `cd..`, `echo.` and `rd/s`.
        let (name, rest) =
            text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
        let name = name.to_ascii_lowercase();
        let marks = if listed("cd chdir echo goto call", &name) { " \t/.\\:(\"" } else { " \t/\"" };
        let first = self.walker.script.commands.len();
        if rest.chars().next().is_none_or(|next| marks.contains(next)) {
            if let Some(printed) = self.control(&name, rest) {
                return printed;
            }
            if let Some(printed) = self.walker.cmd_file_command(&name, &split(rest)) {
                self.walker.note_typed(first, text.trim_end());
                return printed;
            }
        }
        self.program(text)
    }

    fn program(&mut self, text: &str) -> Word {
        let (name, line) = first_word(text);
        let path = as_path(&unquoted(name));
        // `D:` goes to the folder that was last used on that drive.
        if path.text.len() == 2 && path.text.ends_with(':') {
            return self.walker.run_lowered("cd", &[Word::unknown()]);
        }
        if path.text.is_empty() {
            return Word::default();
        }
        let args: Vec<Word> =
            split_arguments(line).iter().map(|word| argument(word, line)).collect();
        self.walker.run_native(&path, &args, line, text.trim_end())
    }

    /// `None` if `name` is no built-in of this kind.
    fn control(&mut self, name: &str, rest: &str) -> Option<Word> {
        let operands = || switches_and_operands(&split(rest)).1;
        Some(match name {
            "echo" if listed("on off", &rest.trim().to_lowercase()) => Word::default(),
            "echo" => {
                self.walker.run_lowered("echo", &[Word::new(rest.get(1..).unwrap_or_default())])
            }
            // The folder needs no quotes, even with a space in its name.
            "cd" | "chdir" | "pushd" => match as_path(&Word::joined(&operands(), " ")) {
                folder if folder == *"" => self.walker.run_lowered("pwd", &[]),
                folder => {
                    self.walker.run_lowered(if name == "pushd" { "pushd" } else { "cd" }, &[folder])
                }
            },
            "popd" => self.walker.run_lowered("popd", &[]),
            "set" => self.assign(rest.trim_start()),
            "setlocal" => {
                self.state.expands_late |= rest.to_lowercase().contains("enabledelayedexpansion");
                Word::default()
            }
            "shift" => {
                if let Some(all) = &mut self.state.parameters
                    && !all.is_empty()
                {
                    all.remove(0);
                }
                Word::default()
            }
            "exit" => self.walker.run_lowered("exit", &operands()),
            "goto" => match self.label(rest) {
                Some(line) => {
                    self.state.jumps.push(line);
                    Word::default()
                }
                None => self.walker.run_lowered("exit", &[]),
            },
            "call" if rest.trim_start().starts_with(':') => self.subroutine(rest),
            "call" => self.indirectly(rest),
            "start" => self.start(rest),
            _ if listed(INERT, name) => Word::default(),
            _ => return None,
        })
    }

    fn indirectly(&mut self, text: &str) -> Word {
        let state = &mut *self.state;
        self.walker.indirectly(|walker| Shell { walker, state }.command(text))
    }

    fn assign(&mut self, text: &str) -> Word {
        let (switch, after) = first_word(text);
        let is_computed = listed("/a /p", &switch.to_lowercase());
        let text = if is_computed { after.trim_start() } else { text };
        // In `set "NAME=value"`, what follows the last quote is dropped.
        let text = match text.strip_prefix('"') {
            Some(quoted) => quoted.rsplit_once('"').map_or(quoted, |(inside, _)| inside),
            None => text,
        };
        let Some((name, value)) = text.split_once('=') else {
            return self.walker.run_lowered("printenv", &split(text));
        };
        let value = match value {
            _ if is_computed => Word::unknown(),
            "" if crate::text::is_name(name) => Word::unset(name),
            _ => Word::new(value),
        };
        // As in `set /a count += 1`.
        let name =
            if is_computed { name.trim_end_matches([' ', '+', '-', '*', '/']) } else { name };
        self.set(name, value);
        Word::default()
    }

    /// The line of the label that `text` starts with.
    fn label(&self, text: &str) -> Option<usize> {
        self.state.labels.get(&first_word(text).0.trim_start_matches(':').to_lowercase()).copied()
    }

    fn subroutine(&mut self, text: &str) -> Word {
        let Some(line) = self.label(text) else { return Word::default() };
        // One pass through a recursive subroutine shows all its commands.
        if !self.state.running.insert(line) {
            return Word::default();
        }
        let file = self.state.parameters.iter().flatten().take(1).cloned();
        let parameters =
            file.chain(split_keeping_quotes(text).into_iter().skip(1).map(Word::new)).collect();
        let outer_parameters = self.state.parameters.replace(parameters);
        let outer_before_line = std::mem::take(&mut self.state.before_line);
        let printed = self.lines_from(line);
        self.state.parameters = outer_parameters;
        self.state.before_line = outer_before_line;
        self.state.running.remove(&line);
        printed
    }

    /// `start "title" /wait /d folder program …`
    fn start(&mut self, mut text: &str) -> Word {
        let mut folder = None;
        let mut has_title = false;
        loop {
            let (word, rest) = first_word(text);
            if word.eq_ignore_ascii_case("/d") {
                let (name, rest) = first_word(rest);
                folder = Some(as_path(&unquoted(name)));
                text = rest;
            } else if (word.starts_with('/') && !word[1..].contains('/'))
                || (word.starts_with('"') && !has_title)
            {
                has_title |= word.starts_with('"');
                text = rest;
            } else {
                break;
            }
        }
        let state = &mut *self.state;
        self.walker.ignoring_status(|walker| {
            walker.in_process(|walker| {
                if let Some(folder) = &folder {
                    walker.scope.change_directory(folder);
                }
                Shell { walker, state }.indirectly(text)
            })
        });
        Word::default()
    }
}

/// One `word` of a program's command `line`.
fn argument(word: &Word, line: &str) -> Word {
    let is_bare = !(line.contains('"') && word.text.contains(' '));
    let argument = as_argument(word, is_bare);
    // cmd leaves wildcards to the program, and most programs expand them.
    if is_bare { argument.as_glob() } else { argument }
}
