//! Starts a PowerShell: for a line, a script file, or the arguments of `pwsh` itself.

use base64::Engine;

use super::binding::Given;
use super::shell::{Memory, Shell};
use super::value::to_lines;
use crate::bash::walk::{Streams, Walker};
use crate::windows::as_path;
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

/// Each option's full name, its shortest abbreviation, its other names, and what it gives.
const FLAGS: &[(&str, &str, &str, Flag)] = &[
    ("command", "c", "", Flag::Command),
    ("commandwithargs", "commandw", "cwa", Flag::CommandWithArgs),
    ("encodedcommand", "e", "ec", Flag::Encoded),
    ("file", "f", "", Flag::File),
    ("workingdirectory", "wo", "wd", Flag::Folder),
    ("executionpolicy", "ex", "ep", Flag::Valued),
    ("windowstyle", "w", "", Flag::Valued),
    ("inputformat", "inp", "if", Flag::Valued),
    ("outputformat", "o", "of", Flag::Valued),
    ("configurationname", "config", "configurationfile", Flag::Valued),
    ("settingsfile", "settings", "", Flag::Valued),
    ("psconsolefile", "psc", "", Flag::Valued),
    ("version", "v", "", Flag::Valued),
];

impl Walker<'_> {
    /// Reads text as the commands of a fresh PowerShell.
    pub(crate) fn powershell_text(&mut self, text: &str, args: &[Word]) -> Word {
        let mut shell = Shell { walker: self, memory: &mut Memory::default() };
        let script = shell.parse(text);
        let arguments: Vec<Given> = args.iter().map(Given::from_word).collect();
        to_lines(&shell.run_block(&script, &arguments, None, true))
    }

    /// The same for the text of the `.ps1` file at `path`.
    pub(crate) fn powershell_file(&mut self, text: &Word, path: &Word, args: &[Word]) -> Word {
        let mut shell = Shell { walker: self, memory: &mut Memory::default() };
        let arguments: Vec<Given> = args.iter().map(Given::from_word).collect();
        to_lines(&shell.run_file(text, path, &arguments, true))
    }

    /// Follows the `pwsh` or `powershell` at `index`. `None` if it runs nothing that we can see.
    pub(crate) fn launch_powershell(&mut self, index: usize, words: &[Word]) -> Option<Word> {
        self.in_new_shell(|walker| {
            let mut words = words;
            while let Some((name, rest)) =
                words.split_first().and_then(|(it, rest)| Some((option_name(it)?, rest)))
            {
                words = rest;
                let is_meant = |(full, least, others, _): &&(&str, &str, &str, Flag)| {
                    listed(others, &name) || (full.starts_with(&name) && name.starts_with(least))
                };
                let Some((.., flag)) = FLAGS.iter().find(is_meant) else { continue };
                let (value, others) = rest.split_first()?;
                match flag {
                    Flag::Command | Flag::File if value == "-" => {
                        return walker.launch_from_stdin(index);
                    }
                    Flag::Command => {
                        return Some(walker.launch_code(index, Word::joined(rest, " "), &[]));
                    }
                    Flag::CommandWithArgs => {
                        return Some(walker.launch_code(index, value.clone(), others));
                    }
                    Flag::Encoded => {
                        let code = walker.decoded(value)?;
                        return Some(walker.launch_code(index, code, &[]));
                    }
                    Flag::File => return Some(walker.launch_file(index, value, others)),
                    Flag::Folder => walker.scope.change_directory(&as_path(value)),
                    Flag::Valued => {}
                }
                words = others;
            }
            // Without an option, `pwsh` expects a file and `powershell` a command.
            match words.split_first() {
                None => walker.launch_from_stdin(index),
                Some((file, args))
                    if file.text.to_lowercase().ends_with(".ps1") && !file.text.contains(' ') =>
                {
                    Some(walker.launch_file(index, file, args))
                }
                Some(_) => Some(walker.launch_code(index, Word::joined(words, " "), &[])),
            }
        })
    }

    fn launch_code(&mut self, index: usize, code: Word, args: &[Word]) -> Word {
        let printed = self.powershell_text(code.as_str(), args);
        self.script.commands[index].code = Some(code);
        printed
    }

    fn launch_from_stdin(&mut self, index: usize) -> Option<Word> {
        let code = self.streams.stdin.as_deref()?.clone();
        let streams = Streams { stdin: None, ..self.streams.clone() };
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
