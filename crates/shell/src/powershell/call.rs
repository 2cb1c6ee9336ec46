//! One call: its arguments, its redirects, and whether it names a function, a cmdlet or a program.

use super::binding::ArgValue;
use super::blocks::RunIn;
use super::cmdlets;
use super::shell::Shell;
use super::syntax::{Argument, ArgumentStyle, Call};
use super::value::{Value, Values, from_lines, text, to_lines, unknown};
use crate::windows::{OutputFile, Quoting, as_argument, command_line, split_arguments};
use crate::{Redirect, Word, listed};

impl Shell<'_, '_> {
    pub(super) fn call(&mut self, call: &Call, input: Option<Values>) -> Values {
        let name = self.value(&call.name);
        let arguments: Vec<ArgValue> =
            call.arguments.iter().flat_map(|argument| self.argument(argument)).collect();
        let mut files = Vec::new();
        for redirect in &call.redirects {
            let target = text(&self.value(&redirect.target));
            let append = redirect.operator.ends_with(">>");
            files.push(OutputFile {
                redirect: Redirect { target: self.path(&target), append, text: None },
                takes_stdout: redirect.operator.starts_with(['>', '1', '*']),
            });
        }
        let state = &mut *self.state;
        let mut output = Vec::new();
        let keeps_output = self.walker.writing_to(files, |walker| {
            output = Shell { walker, state }.invoke(&name, call, &arguments, input);
            to_lines(&output)
        });
        if keeps_output { output } else { Vec::new() }
    }

    fn argument(&mut self, argument: &Argument) -> Vec<ArgValue> {
        match argument {
            Argument::Name(name, value) => {
                vec![ArgValue::Name(name.clone(), value.as_ref().map(|node| self.value(node)))]
            }
            Argument::Value(value, style) => vec![ArgValue::Value(self.value(value), *style)],
            Argument::Verbatim(text) => vec![ArgValue::Verbatim(text.clone())],
            Argument::Splat(name) => self.variable(name).into_iter().flat_map(splat).collect(),
        }
    }

    fn invoke(
        &mut self,
        name: &[Value],
        call: &Call,
        arguments: &[ArgValue],
        input: Option<Values>,
    ) -> Values {
        let run_in = if call.is_sourced { RunIn::CurrentScope } else { RunIn::NewScope };
        if let [code @ (Value::Block(_) | Value::Code(_))] = name {
            return self.invoke_code(code, arguments, input, run_in);
        }
        let mut name = text(name);
        if let Some(meaning) = self.state.aliases.get(&name.text.to_lowercase()) {
            name = meaning.clone();
        }
        let key = name.text.to_lowercase();
        // Hidden while it runs: one pass through a recursive function shows all its commands.
        if let Some(body) = self.state.functions.remove(&key) {
            let output = self.run_block(&body, arguments, input, run_in);
            self.state.functions.insert(key, body);
            return output;
        }
        let first = self.walker.script.commands.len();
        if let Some(output) = cmdlets::run(self, &key, arguments, input.as_deref()) {
            self.walker.note_typed(first, &call.typed);
            return output;
        }
        let path = self.path(&name);
        if key.ends_with(".ps1")
            && let Some(code) = self.walker.known_file(&path)
        {
            let index = self.walker.record_program(&path, &self.native_words(arguments));
            self.walker.script.commands[index].code = Some(code.clone());
            return self.run_file(&code, &path, arguments, run_in);
        }
        let output = self.native(&path, arguments, &call.typed);
        // An unknown cmdlet, such as `Describe`, may run the blocks that it is given.
        if !listed("pwsh powershell", key.trim_end_matches(".exe")) {
            for argument in arguments {
                if let ArgValue::Value(values, _) | ArgValue::Name(_, Some(values)) = argument {
                    self.run_blocks(values, input.clone().unwrap_or_else(unknown));
                }
            }
        }
        output
    }

    fn native(&mut self, program: &Word, arguments: &[ArgValue], typed: &str) -> Values {
        let line = arguments.iter().map(|argument| match argument {
            ArgValue::Verbatim(text) => text.clone(),
            _ => command_line(&argument.to_words(), Quoting::PowerShell),
        });
        let line = line.collect::<Vec<_>>().join(" ");
        from_lines(&self.walker.run_native(program, &self.native_words(arguments), &line, typed))
    }

    /// The arguments as a program gets them.
    pub(super) fn native_words(&self, arguments: &[ArgValue]) -> Vec<Word> {
        let mut words = Vec::new();
        for argument in arguments {
            let is_bare = matches!(argument, ArgValue::Value(_, ArgumentStyle::Bare));
            for word in argument.to_words() {
                let word = as_argument(&word, is_bare);
                words.push(if is_bare { self.walker.with_home(&word).as_glob() } else { word });
            }
        }
        words
    }

    /// Starts a program with `line` as its command line, as `Start-Process` does.
    pub(super) fn start_program(&mut self, program: &Word, line: &Word) -> Values {
        let program = self.path(program);
        let args = split_arguments(line.as_str());
        self.ignoring_status(|shell| shell.walker.run_native(&program, &args, line.as_str(), ""));
        unknown()
    }

    /// Records the `sudo` that stands for starting that program as an administrator or another user.
    pub(super) fn record_elevation(&mut self, program: &Word, line: &Word) {
        let words = [vec![self.path(program)], split_arguments(line.as_str())].concat();
        self.walker.record("sudo", &words);
    }
}

/// The arguments that one value of `@name` makes: a table gives named ones.
fn splat(value: Value) -> Vec<ArgValue> {
    match value {
        Value::Table(entries) => entries
            .iter()
            .map(|(key, values)| ArgValue::Name(key.clone(), Some(values.clone())))
            .collect(),
        _ => vec![ArgValue::Value(vec![value], ArgumentStyle::Other)],
    }
}
