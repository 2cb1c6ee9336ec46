//! Bounds on size, depth and time, and the gap that each leaves when a text passes it.

use std::time::Duration;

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

/// Whether the parser is sure to be quick and shallow on this text.
pub(crate) fn is_light(text: &str) -> bool {
    text.len() <= 2048 && text.bytes().filter(|b| b"({`".contains(b)).count() <= 12
}

impl Gap {
    /// Whether the text does not parse, as opposed to being past a limit.
    pub fn is_syntax(&self) -> bool {
        matches!(self, Self::Syntax { .. } | Self::DialectSyntax { .. })
    }
}
