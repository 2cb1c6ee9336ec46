//! Fills in `%NAME%`, `!NAME!`, a batch file's `%1`, and a loop's `%f`.

use super::shell::Shell;
use super::words::unquoted;
use crate::text::{file_name, is_name};
use crate::windows::{as_path, joined_path, parent};
use crate::{Word, listed};

/// Windows or cmd sets these, even where a hook cannot see them, as under WSL.
const ALWAYS_SET: &str = "ERRORLEVEL DATE TIME RANDOM APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMDATA \
    SYSTEMROOT SYSTEMDRIVE WINDIR USERNAME COMPUTERNAME HOMEDRIVE HOMEPATH PUBLIC PATH OS";
/// The letters that may follow `%~`.
const MODIFIERS: &[u8] = b"fdpnxsatz";

impl Shell<'_, '_> {
    pub(super) fn expand(&mut self, text: &str) -> String {
        let mut done = String::new();
        let mut rest = text;
        while let Some(at) = rest.find(['%', '!']) {
            done += &rest[..at];
            let (mark, after) = rest[at..].split_at(1);
            let found = if mark == "%" { self.percent(after) } else { self.late(after) };
            let (value, length) = found.unwrap_or_else(|| (Word::new(mark), 0));
            if !self.walker.spend(value.text.len()) {
                return String::new();
            }
            done += value.as_str();
            rest = &after[length..];
        }
        done + rest
    }

    /// The value of what follows a `%`, and its length.
    fn percent(&mut self, text: &str) -> Option<(Word, usize)> {
        let Some(parameters) = &self.state.parameters else {
            // On a command line, the name of a variable that is not set stays as it is.
            return self.named(text, '%').or_else(|| self.loop_variable(text));
        };
        if let Some(rest) = text.strip_prefix('%') {
            let found = self.loop_variable(rest).map(|(value, length)| (value, length + 1));
            return found.or(Some((Word::new("%"), 1)));
        }
        if text.starts_with('*') {
            return Some((Word::joined(parameters.iter().skip(1), " "), 1));
        }
        self.modified(text, |digit| parameter(parameters, digit)).or_else(|| self.named(text, '%'))
    }

    /// The same for what follows a `!`.
    fn late(&mut self, text: &str) -> Option<(Word, usize)> {
        if self.state.expands_late { self.named(text, '!') } else { None }
    }

    fn loop_variable(&self, text: &str) -> Option<(Word, usize)> {
        self.modified(text, |letter| self.state.loops.get(&letter).cloned())
    }

    /// A variable of one letter, perhaps after modifiers as in `~dp0`.
    fn modified(
        &self,
        text: &str,
        value_of: impl Fn(char) -> Option<Word>,
    ) -> Option<(Word, usize)> {
        let Some(rest) = text.strip_prefix('~') else {
            let letter = text.chars().next()?;
            return Some((value_of(letter)?, letter.len_utf8()));
        };
        // A modifier may also be the variable, and the longest match wins.
        let most =
            rest.bytes().take(MODIFIERS.len()).take_while(|byte| MODIFIERS.contains(byte)).count();
        (0..=most).rev().find_map(|count| {
            let letter = rest[count..].chars().next()?;
            let value = unquoted(value_of(letter)?.as_str());
            Some((self.part_of(&value, &rest[..count]), 1 + count + letter.len_utf8()))
        })
    }

    fn part_of(&self, value: &Word, modifiers: &str) -> Word {
        let path = self.walker.scope.cwd.join(&as_path(value));
        let name = file_name(path.as_str());
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        match modifiers {
            _ if modifiers.is_empty() || value == "" => value.clone(),
            // A listing stands for its paths, whole or relative.
            "f" | "fs" | "dpnx" if value.starts_unknown() => value.clone(),
            "f" | "fs" | "dpnx" => path,
            _ if path.literal().is_none() || path.text.contains('*') => Word::unknown(),
            "dp" => joined_path(&[parent(&path), Word::default()]),
            "nx" => Word::new(name),
            "n" => Word::new(stem),
            "x" => Word::new(extension),
            _ => Word::unknown(),
        }
    }

    /// A variable whose name ends at `mark`.
    fn named(&mut self, text: &str, mark: char) -> Option<(Word, usize)> {
        let (inside, _) = text.split_once(mark)?;
        let (name, edit) =
            inside.split_once(':').map_or((inside, None), |(name, edit)| (name, Some(edit)));
        if name.is_empty() || name.contains([' ', '"', '\\', '~']) {
            return None;
        }
        let capitals = name.to_uppercase();
        let value = match self.state.before_line.get(&capitals) {
            Some(before) if mark == '%' => before.clone(),
            _ => self.walker.environment(name),
        };
        let value = match (value, capitals.as_str()) {
            (Some(value), _) => value,
            (None, "CD") => self.walker.scope.cwd.clone(),
            (None, "USERPROFILE") => self.walker.home(),
            (None, "TEMP" | "TMP") => self.walker.temp_folder(),
            (None, known) if listed(ALWAYS_SET, known) => Word::unknown(),
            (None, _) if self.state.parameters.is_some() && is_name(name) => Word::unset(name),
            (None, _) => return None,
        };
        Some((if edit.is_some() { Word::unknown() } else { value }, inside.len() + 1))
    }
}

/// `%0` to `%9`. One that was not given is empty.
fn parameter(parameters: &[Word], digit: char) -> Option<Word> {
    let number = digit.to_digit(10)? as usize;
    Some(parameters.get(number).cloned().unwrap_or_default())
}
