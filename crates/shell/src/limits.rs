//! Bounds on size, depth and time, and the gap that each leaves when a text passes it.

use std::time::Duration;

use crate::Word;

/// The parser keeps four bytes per character and copies words several times.
pub(crate) const MAX_BYTES: usize = 2 << 20;
/// The parser is cubic in the depth of `$(`, and real commands stay below ten levels.
pub(crate) const MAX_NESTING: usize = 200;
/// Wrappers, functions and `eval` can recurse without end.
pub(crate) const MAX_INDIRECTION: usize = 40;
/// Every rule looks at every command.
pub(crate) const MAX_COMMANDS: usize = 25_000;
/// `a=$a$a` doubles a value with each use.
pub(crate) const MAX_EXPANDED_BYTES: usize = 64 << 20;
/// Leaves the rules their share of the time that a hook has.
pub(crate) const MAX_TIME: Duration = Duration::from_millis(1500);
/// A line may run several scripts, and each gets this much.
pub(crate) const MAX_SCRIPT_TIME: Duration = Duration::from_millis(400);

/// What a word costs against [`MAX_EXPANDED_BYTES`] beside its text, so that empty ones count too.
pub(crate) const WORD_COST: usize = 32;
/// What it costs to copy one entry of the table of variables or of functions.
pub(crate) const ENTRY_COST: usize = 64;
/// Loops are unrolled up to this many rounds in all; a longer one is read once for all values.
pub(crate) const MAX_ROUNDS: usize = 128;

/// Past this much expanded text, the walk starts again on a thread with a deadline.
pub(crate) const LIGHT_EXPANDED_BYTES: usize = 1 << 18;
/// The same for the depth of wrappers, functions and `eval`.
pub(crate) const LIGHT_INDIRECTION: usize = 8;

/// The stack that a parser runs on, which bounds how deeply it may recurse.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stack {
    /// The caller's own, which may be small.
    Small,
    /// That of our own thread, which holds any text within the limits.
    Large,
}

/// Why a text, or part of it, was not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Gap {
    /// The parser rejects it.
    #[error("it is not valid shell syntax (line {line})")]
    Syntax {
        /// The line of the error, from 1, in the text or in the piece of code that holds it.
        line: usize,
    },
    /// The parser of another shell than bash rejects it.
    #[error("it is not valid {shell} (line {line})")]
    DialectSyntax {
        /// The shell's name.
        shell: &'static str,
        /// The line of the fault.
        line: usize,
    },
    /// It has too many bytes.
    #[error("it is longer than {} MiB", MAX_BYTES >> 20)]
    TooLong,
    /// Its brackets, or its wrappers, functions and `eval`s, nest too deeply.
    #[error("it is nested more than {MAX_NESTING} brackets or {MAX_INDIRECTION} calls deep")]
    TooDeep,
    /// It runs too many commands.
    #[error("it holds more than {MAX_COMMANDS} commands")]
    TooMany,
    /// Its variables and braces expand to too much text.
    #[error("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20)]
    TooWide,
    /// The deadline passed.
    #[error("reading it took more than {} s", MAX_TIME.as_secs_f32())]
    TooSlow,
}

/// What it costs to copy these words.
pub(crate) fn cost<'w>(words: impl IntoIterator<Item = &'w Word>) -> usize {
    words.into_iter().map(|word| word.text.len() + WORD_COST).sum()
}

/// Whether the parser is sure to be quick and shallow on this text.
pub(crate) fn is_light(text: &str) -> bool {
    const LIGHT_BYTES: usize = 2048;
    const LIGHT_BRACKETS: usize = 12;
    text.len() <= LIGHT_BYTES
        && text.bytes().filter(|b| b"({`".contains(b)).count() <= LIGHT_BRACKETS
}

impl Gap {
    /// Whether the text does not parse, as opposed to being past a limit.
    pub fn is_syntax(&self) -> bool {
        matches!(self, Self::Syntax { .. } | Self::DialectSyntax { .. })
    }
}
