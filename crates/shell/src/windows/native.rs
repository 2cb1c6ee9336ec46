//! Starts programs from PowerShell and cmd, and starts those two from any shell.

use std::rc::Rc;

use super::command_line::{Quoting, command_line};
use super::paths::has_extension;
use crate::text::file_name;
use crate::walker::Walker;
use crate::{RunAs, ScriptFile, Word, listed};

impl Walker<'_> {
    /// Follows the command at `index` if it is PowerShell or cmd, as in `powershell -Command`,
    /// `-EncodedCommand`, `cmd /c` and Git Bash's `cmd //c`. `line` is the text of its arguments,
    /// if the caller does not quote them in the usual way.
    pub(crate) fn windows_shell(
        &mut self,
        index: usize,
        program: &str,
        args: &[Word],
        line: Option<&str>,
    ) -> Option<Word> {
        match (program, line) {
            ("pwsh" | "powershell", _) => self.launch_powershell(index, args),
            ("cmd", Some(line)) => self.launch_cmd(index, line),
            ("cmd", None) => self.launch_cmd(index, &command_line(args, Quoting::Escaped)),
            _ => None,
        }
    }

    /// Records a program and whatever it goes on to run. `typed` may be empty.
    pub(crate) fn run_native(
        &mut self,
        path: &Word,
        args: &[Word],
        line: &str,
        typed: &str,
    ) -> Word {
        let program = program_name(path);
        let first = self.script.commands.len();
        if listed("pwsh powershell cmd", &program) {
            let index = self.record_program(path, args);
            return self
                .windows_shell(index, &program, args, Some(line))
                .unwrap_or_else(|| Word::output_of(index));
        }
        if has_extension(path.as_str(), &[".bat", ".cmd"])
            && let Some(code) = self.known_file(path)
        {
            let index = self.record_program(path, args);
            let printed = self.in_new_shell(|walker| walker.batch_file(code.as_str(), path, args));
            self.script.commands[index].code = Some(code);
            return printed;
        }
        if let Some(printed) = self.windows_program(&program, args) {
            self.note_typed(first, typed);
            return printed;
        }
        // `npm.cmd` is npm, but `.\build.cmd` is a file of the project.
        let is_shim = !path.text.contains('/') || path.text.contains("/.bin/");
        let name = if is_shim && has_extension(path.as_str(), &[".cmd"]) {
            path.with_text(&path.text[..path.text.len() - ".cmd".len()])
        } else {
            path.clone()
        };
        self.run(&[&[name], args].concat())
    }

    /// Records a program, and nothing that it runs.
    pub(crate) fn record_program(&mut self, path: &Word, args: &[Word]) -> usize {
        let index = self.record(&program_name(path), args);
        self.script.commands[index].is_local_file = path.text.contains('/');
        if has_extension(path.as_str(), &[".ps1", ".bat", ".cmd"]) {
            self.script.commands[index].script =
                Some(ScriptFile { path: path.clone(), run_as: RunAs::Program });
        }
        index
    }

    /// Records a POSIX command. `start` is its program and options, with spaces between them.
    pub(crate) fn run_lowered(&mut self, start: &str, operands: &[Word]) -> Word {
        let words: Vec<Word> =
            start.split_whitespace().map(Word::new).chain(operands.iter().cloned()).collect();
        self.run(&words)
    }

    /// Gives what the user typed to the commands from `first` on that have none yet.
    pub(crate) fn note_typed(&mut self, first: usize, typed: &str) {
        if typed.is_empty() {
            return;
        }
        for index in first..self.script.commands.len() {
            if self.script.commands[index].typed.is_none() && self.spend(typed.len()) {
                self.script.commands[index].typed = Some(typed.to_owned());
            }
        }
    }

    /// Runs `work` in a shell of another kind, which inherits only the folder and the environment.
    pub(crate) fn in_new_shell<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.in_process(|walker| {
            walker.scope.functions = Rc::default();
            walker.scope.exits_on_error = false;
            work(walker)
        })
    }
}

fn program_name(path: &Word) -> String {
    let name = file_name(path.as_str()).to_ascii_lowercase();
    name.strip_suffix(".exe").or_else(|| name.strip_suffix(".com")).unwrap_or(&name).to_owned()
}
