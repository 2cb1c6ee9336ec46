//! Starts a PowerShell: for a line, a script file, or the arguments of `pwsh` itself.

use base64::Engine;

use super::binding::ArgValue;
use super::blocks::RunIn;
use super::shell::{Shell, State};
use super::value::to_lines;
use crate::walker::Walker;
use crate::windows::{as_path, has_extension};
use crate::{Gap, Word, listed};

#[derive(Clone, Copy)]
enum Flag {
    Command,
    /// Code, and then its `$args`.
    CommandWithArgs,
    Encoded,
    File,
    Folder,
    /// Takes a value that does not matter to us.
    Valued,
}

/// One option of `pwsh`.
struct LaunchOption {
    name: &'static str,
    /// Its shortest abbreviation.
    shortest: &'static str,
    aliases: &'static str,
    gives: Flag,
}

impl LaunchOption {
    fn is_named(&self, typed: &str) -> bool {
        listed(self.aliases, typed)
            || (self.name.starts_with(typed) && typed.starts_with(self.shortest))
    }
}

#[rustfmt::skip]
const OPTIONS: &[LaunchOption] = &[
    LaunchOption { name: "command", shortest: "c", aliases: "", gives: Flag::Command },
    LaunchOption { name: "commandwithargs", shortest: "commandw", aliases: "cwa", gives: Flag::CommandWithArgs },
    LaunchOption { name: "encodedcommand", shortest: "e", aliases: "ec", gives: Flag::Encoded },
    LaunchOption { name: "file", shortest: "f", aliases: "", gives: Flag::File },
    LaunchOption { name: "workingdirectory", shortest: "wo", aliases: "wd", gives: Flag::Folder },
    LaunchOption { name: "executionpolicy", shortest: "ex", aliases: "ep", gives: Flag::Valued },
    LaunchOption { name: "windowstyle", shortest: "w", aliases: "", gives: Flag::Valued },
    LaunchOption { name: "inputformat", shortest: "inp", aliases: "if", gives: Flag::Valued },
    LaunchOption { name: "outputformat", shortest: "o", aliases: "of", gives: Flag::Valued },
    LaunchOption { name: "configurationname", shortest: "config", aliases: "configurationfile", gives: Flag::Valued },
    LaunchOption { name: "settingsfile", shortest: "settings", aliases: "", gives: Flag::Valued },
    LaunchOption { name: "psconsolefile", shortest: "psc", aliases: "", gives: Flag::Valued },
    LaunchOption { name: "version", shortest: "v", aliases: "", gives: Flag::Valued },
];

impl Walker<'_> {
    /// Reads text as the commands of a fresh PowerShell.
    pub(crate) fn powershell_text(&mut self, text: &str, args: &[Word]) -> Word {
        let mut shell = Shell { walker: self, state: &mut State::default() };
        let script = shell.parse(text);
        let arguments: Vec<ArgValue> = args.iter().map(ArgValue::from_word).collect();
        to_lines(&shell.run_block(&script, &arguments, None, RunIn::CurrentScope))
    }

    /// The same for the text of the `.ps1` file at `path`.
    pub(crate) fn powershell_file(&mut self, text: &Word, path: &Word, args: &[Word]) -> Word {
        let mut shell = Shell { walker: self, state: &mut State::default() };
        let arguments: Vec<ArgValue> = args.iter().map(ArgValue::from_word).collect();
        to_lines(&shell.run_file(text, path, &arguments, RunIn::CurrentScope))
    }

    /// Follows the `pwsh` or `powershell` at `index`. `None` if it runs nothing that we can see.
    pub(crate) fn launch_powershell(&mut self, index: usize, words: &[Word]) -> Option<Word> {
        self.in_new_shell(|walker| walker.launch_by_options(index, words))
    }

    fn launch_by_options(&mut self, index: usize, mut words: &[Word]) -> Option<Word> {
        while let Some((first, rest)) = words.split_first()
            && let Some(name) = option_name(first)
        {
            words = rest;
            let Some(option) = OPTIONS.iter().find(|option| option.is_named(&name)) else {
                continue;
            };
            let (value, others) = rest.split_first()?;
            match option.gives {
                Flag::Command | Flag::File if value == "-" => return self.launch_from_stdin(index),
                Flag::Command => {
                    return Some(self.launch_code(index, Word::joined(rest, " "), &[]));
                }
                Flag::CommandWithArgs => {
                    return Some(self.launch_code(index, value.clone(), others));
                }
                Flag::Encoded => {
                    let code = self.decoded(value)?;
                    return Some(self.launch_code(index, code, &[]));
                }
                Flag::File => return Some(self.launch_file(index, value, others)),
                Flag::Folder => self.scope.change_directory(&as_path(value)),
                Flag::Valued => {}
            }
            words = others;
        }
        // Without an option, `pwsh` expects a file and `powershell` a command.
        let Some((file, args)) = words.split_first() else { return self.launch_from_stdin(index) };
        if has_extension(file.as_str(), &[".ps1"]) && !file.text.contains(' ') {
            Some(self.launch_file(index, file, args))
        } else {
            Some(self.launch_code(index, Word::joined(words, " "), &[]))
        }
    }

    fn launch_code(&mut self, index: usize, code: Word, args: &[Word]) -> Word {
        let printed = self.powershell_text(code.as_str(), args);
        self.script.commands[index].code = Some(code);
        printed
    }

    fn launch_from_stdin(&mut self, index: usize) -> Option<Word> {
        let code = self.streams.stdin.as_deref()?.clone();
        let streams = self.streams.without_stdin();
        Some(self.with_streams(streams, |walker| walker.launch_code(index, code, &[])))
    }

    fn launch_file(&mut self, index: usize, file: &Word, args: &[Word]) -> Word {
        let path = as_path(file);
        let Some(code) = self.known_file(&path) else {
            // As with `bash x.sh`, the script is a command of its own.
            return Word::output_of(self.record_program(&path, args));
        };
        let printed = self.powershell_file(&code, &path, args);
        self.script.commands[index].code = Some(code);
        printed
    }

    /// The code of `-EncodedCommand`, which is UTF-16 in Base64.
    fn decoded(&mut self, encoded: &Word) -> Option<Word> {
        let Some(text) = encoded.literal() else { return Some(encoded.clone()) };
        let Ok(bytes) =
            base64::prelude::BASE64_STANDARD.decode(text.replace(char::is_whitespace, ""))
        else {
            self.script.gap.get_or_insert(Gap::DialectSyntax { shell: "PowerShell", line: 1 });
            return None;
        };
        let units: Vec<u16> =
            bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
        Some(Word::new(String::from_utf16_lossy(&units)))
    }
}

/// An option starts with `-`, `--` or `/`.
fn option_name(word: &Word) -> Option<String> {
    let name = word.text.strip_prefix(['-', '/'])?.trim_start_matches(['-', '/']);
    (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic()))
        .then(|| name.to_lowercase())
}
