//! Where in a statement a token stands, for each pair of open brackets.

use poshtree::v2::TokenKind as Kind;

/// What stands between a pair of brackets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contents {
    Statements,
    /// One pipeline, which may span lines.
    Pipeline,
    Entries,
    /// The arguments of a method.
    Arguments,
    /// An index, a type or the members of a class. No command starts here.
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Start,
    /// After `|`, where `foreach` is a command.
    Stage,
    Expression,
    /// Between a keyword and the end of its block.
    Header,
    /// The same, for `class` and `enum`.
    Declaration,
    Command,
    /// Inside an unquoted argument, where `$a.b` is no member.
    Word,
    Key,
}

pub(super) struct Frame {
    pub(super) closer: Kind,
    pub(super) contents: Contents,
    pub(super) mode: Mode,
    /// The index of its first token.
    pub(super) first: usize,
    /// The tokens of the current expression. The parser may recurse once for each.
    pub(super) links: usize,
}

impl Frame {
    pub(super) fn new(closer: Kind, contents: Contents, first: usize) -> Self {
        Self { closer, contents, mode: contents.first_mode(), first, links: 0 }
    }
}

impl Contents {
    pub(super) fn first_mode(self) -> Mode {
        match self {
            Self::Statements | Self::Pipeline => Mode::Start,
            Self::Entries => Mode::Key,
            Self::Arguments | Self::Other => Mode::Expression,
        }
    }
}
