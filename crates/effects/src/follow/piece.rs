//! A part of a file that a step would run.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_shell::{Caller, Command, Dialect, Word};

pub(super) struct Piece {
    pub(super) file: PathBuf,
    /// The line of the file on which the content starts.
    pub(super) first_line: usize,
    pub(super) content: Content,
    pub(super) caller: Caller,
}

pub(super) enum Content {
    Shell(String),
    /// PowerShell, or a batch file.
    Windows(Dialect, String),
    /// In another language.
    Code(String),
    /// A client, with the file as its input.
    Command(Box<Command>),
}

impl Piece {
    pub(super) fn shell(file: &Path, first_line: usize, text: String, caller: Caller) -> Self {
        Self { file: file.to_owned(), first_line, content: Content::Shell(text), caller }
    }
}

pub(super) fn word(path: &Path) -> Word {
    Word::new(spelling::for_shell(path))
}
