//! `for`, and the listings and lines that it goes through.

use super::shell::Shell;
use super::tree::Loop;
use super::words::{is_switch, split, split_keeping_quotes, unquoted};
use crate::Word;
use crate::text::{file_name, has_wildcard};
use crate::windows::{as_path, parent};

/// How many of a loop's variables `tokens=` is taken to fill.
const MAX_TOKENS: usize = 9;

impl Shell<'_, '_> {
    pub(super) fn repeat(&mut self, repeated: &Loop) -> Word {
        let values = self.loop_values(repeated);
        let outer = self.state.loops.clone();
        let mut printed = Word::default();
        for value in values {
            if !self.walker.spend(value.text.len()) {
                break;
            }
            // `tokens=1,2` fills the next letters too.
            if repeated.options.iter().any(|option| option.contains("tokens=")) {
                self.state.loops.extend(
                    (repeated.variable..='z')
                        .take(MAX_TOKENS)
                        .map(|letter| (letter, Word::unknown())),
                );
            }
            self.state.loops.insert(repeated.variable, value);
            printed.push(&self.branch(None, &repeated.body));
        }
        self.state.loops = outer;
        printed
    }

    fn loop_values(&mut self, repeated: &Loop) -> Vec<Word> {
        let set = self.expand(&repeated.set);
        let options = split(&self.expand(&repeated.options.join(" ")));
        let has =
            |switch: &str| options.iter().any(|option| option.text.eq_ignore_ascii_case(switch));
        let other = options.iter().find(|option| !is_switch(option.as_str()));
        if has("/l") {
            return vec![Word::unknown()];
        }
        if has("/f") {
            return self
                .lines_of(set.trim(), other.is_some_and(|word| word.text.contains("usebackq")));
        }
        let kind = if has("/d") { "d" } else { "f" };
        let mut values = Vec::new();
        for item in split_keeping_quotes(&set) {
            let path = as_path(&unquoted(item));
            let value = if has("/r") {
                let root = other.map_or(Word::new("."), as_path);
                // A name without a wildcard is tried in every folder, whatever it is.
                let kind = if has_wildcard(item) { format!("-type {kind}") } else { String::new() };
                let tests = format!("-mindepth 1 {kind}");
                self.walker.captured(|walker| walker.search(&root, &tests, &path, ""))
            } else if has_wildcard(item) {
                let name = Word::new(file_name(path.as_str()));
                let tests = format!("-mindepth 1 -maxdepth 1 -type {kind}");
                self.walker.captured(|walker| walker.search(&parent(&path), &tests, &name, ""))
            } else {
                Word::new(item)
            };
            values.push(value);
        }
        values
    }

    /// What `for /f` reads: a command's output, a text, or files.
    fn lines_of(&mut self, set: &str, uses_backquotes: bool) -> Vec<Word> {
        let inside = |quote: char| set.strip_prefix(quote)?.strip_suffix(quote);
        let (command, text) = if uses_backquotes { ('`', '\'') } else { ('\'', '"') };
        let lines = match (inside(command), inside(text)) {
            (Some(command), _) => self.walker.captured(|walker| walker.cmd_text(command)),
            (_, Some(text)) => Word::new(text),
            _ => {
                let files: Vec<Word> = split(set).iter().map(as_path).collect();
                self.walker.captured(|walker| walker.run_lowered("cat", &files))
            }
        };
        lines.text.lines().map(Word::new).collect()
    }
}
