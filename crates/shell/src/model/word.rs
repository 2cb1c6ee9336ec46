//! A word after expansion.

use std::fmt;

use crate::text::{has_wildcard, is_absolute, is_name};

// Unknown parts sit in the text between two Unicode noncharacters, so that they survive being
// parsed again by `eval` or `sh -c`. Between them is the index of the command that prints the
// part, the name of an unset variable, or nothing.
const OPEN: char = '\u{FDD0}';
const CLOSE: char = '\u{FDD1}';

/// One argument as the program would get it, perhaps with parts that only a run could fill in.
///
/// `Display` shows an unknown part as `$NAME` or `$(…)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub(crate) text: String,
    pub(crate) glob: bool,
}

impl Word {
    /// Plain text, never taken for a glob.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), glob: false }
    }

    /// A value that only a run could tell. It stays unknown when its text is read as shell.
    pub fn unknown() -> Self {
        Self::unset("")
    }

    /// The value of a variable that nothing has set.
    pub(crate) fn unset(variable: &str) -> Self {
        Self::new(format!("{OPEN}{variable}{CLOSE}"))
    }

    /// What the command at this index in the script prints.
    pub(crate) fn output_of(command: usize) -> Self {
        Self::unset(&command.to_string())
    }

    /// The text. An unknown part is a run of characters that equals no real name.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The text, if all of it is known.
    pub fn literal(&self) -> Option<&str> {
        (!self.text.contains(OPEN)).then_some(&self.text)
    }

    /// Whether the shell would match it against file names.
    pub fn is_glob(&self) -> bool {
        self.glob
    }

    /// Whether even its start is unknown, so that it could name any path.
    pub fn starts_unknown(&self) -> bool {
        self.text.starts_with(OPEN)
    }

    /// The commands, by index in the script, whose output is part of this word.
    pub fn sources(&self) -> impl Iterator<Item = usize> {
        self.unknown_parts().filter_map(|part| part.parse().ok())
    }

    /// What comes before it, if the word ends in one command's output and has no other.
    pub fn before_output(&self) -> Option<&str> {
        let output = Self::output_of(self.sources().next()?);
        self.text.strip_suffix(output.as_str()).filter(|before| !before.contains(OPEN))
    }

    /// The glob with `*` for each unknown part, if there is one.
    pub fn unknowns_as_glob(&self) -> Option<Word> {
        self.literal().is_none().then(|| Word { text: self.rewrite(|_| "*".into()), glob: true })
    }

    /// The first variable in it that nothing has set, and the word with all such left empty.
    pub fn if_unset(&self) -> Option<(&str, Word)> {
        let first = self.unknown_parts().find(|part| is_name(part))?;
        let text = self.rewrite(|part| {
            if is_name(part) { String::new() } else { format!("{OPEN}{part}{CLOSE}") }
        });
        Some((first, self.with_text(text)))
    }

    /// Whether it is nothing but variables that nothing has set, and so expands to nothing.
    pub(crate) fn is_unset(&self) -> bool {
        self.if_unset().is_some_and(|(_, rest)| rest.text.is_empty())
    }

    /// Other text of the same origin, such as the value in `of=*.img`.
    pub fn with_text(&self, text: impl Into<String>) -> Word {
        let text = text.into();
        Word { glob: self.glob && has_wildcard(&text), text }
    }

    /// The word as a program that expands globs by itself would take it.
    pub fn as_glob(&self) -> Word {
        Word { text: self.text.clone(), glob: has_wildcard(&self.text) }
    }

    /// The path that `path` names when this word is the working directory.
    pub fn join(&self, path: &Word) -> Word {
        if is_absolute(&path.text) || path.starts_unknown() {
            return path.clone();
        }
        let text = format!("{}/{}", self.text.trim_end_matches('/'), path.text);
        Word { text, glob: self.glob || path.glob }
    }

    pub(crate) fn push(&mut self, other: &Word) {
        self.text.push_str(&other.text);
        self.glob |= other.glob;
    }

    pub(crate) fn joined<'a>(words: impl IntoIterator<Item = &'a Word>, between: &str) -> Word {
        let mut all = Word::default();
        for (index, word) in words.into_iter().enumerate() {
            if index > 0 {
                all.text.push_str(between);
            }
            all.push(word);
        }
        all
    }

    fn unknown_parts(&self) -> impl Iterator<Item = &str> {
        self.text.split(OPEN).skip(1).filter_map(|rest| Some(rest.split_once(CLOSE)?.0))
    }

    /// The text, with each unknown part replaced by what `fill` makes of it.
    fn rewrite(&self, fill: impl Fn(&str) -> String) -> String {
        let mut pieces = self.text.split(OPEN);
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (part, rest) = piece.split_once(CLOSE).unwrap_or(("", piece));
            text += &fill(part);
            text += rest;
        }
        text
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        self.text == other
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |part: &str| if is_name(part) { format!("${part}") } else { "$(…)".into() };
        f.write_str(&self.rewrite(shown))
    }
}
