//! What an expression gives and a pipeline carries.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::syntax::Block;
use crate::Word;
use crate::limits::WORD_COST;

/// PowerShell flattens lists as it passes them on, so every result is a list. `$null` is empty.
pub(super) type Values = Vec<Value>;

#[derive(Clone)]
pub(super) enum Value {
    /// A string, or an object by its text: a file is its path. It may stand for all that a
    /// command prints.
    Text(Word),
    Number(i64),
    Block(Rc<Block>),
    /// A block that `[scriptblock]::Create` made of text.
    Code(Word),
    /// By key, in lower case.
    Table(Rc<BTreeMap<String, Values>>),
    Type(String),
}

impl Value {
    pub(super) fn word(&self) -> Word {
        match self {
            Self::Text(word) | Self::Code(word) => word.clone(),
            Self::Number(number) => Word::new(number.to_string()),
            Self::Block(block) => Word::new(&block.typed),
            Self::Table(table) => derived(table.values().flatten()),
            Self::Type(_) => Word::unknown(),
        }
    }

    /// Roughly the bytes that using it costs.
    pub(super) fn size(&self) -> usize {
        WORD_COST
            + match self {
                Self::Text(word) | Self::Code(word) => word.text.len(),
                Self::Block(block) => block.typed.len(),
                Self::Table(table) => table.values().flatten().map(Self::size).sum(),
                Self::Number(_) | Self::Type(_) => 0,
            }
    }
}

pub(super) fn one(word: Word) -> Values {
    vec![Value::Text(word)]
}

pub(super) fn unknown() -> Values {
    one(Word::unknown())
}

pub(super) fn words(values: &[Value]) -> Vec<Word> {
    values.iter().map(Value::word).collect()
}

/// The values as they stand in a string.
pub(super) fn text(values: &[Value]) -> Word {
    Word::joined(&words(values), " ")
}

/// The text of a method's argument. One that was not given is empty.
pub(super) fn nth_text(args: &[Values], index: usize) -> Word {
    args.get(index).map_or_else(Word::default, |values| text(values))
}

/// An unknown text that is made of `values`, and so of the output of the same commands.
pub(super) fn derived<'v>(values: impl IntoIterator<Item = &'v Value>) -> Word {
    let mut word = Word::default();
    for value in values {
        for source in value.word().sources() {
            word.push(&Word::output_of(source));
        }
    }
    word.push(&Word::unknown());
    word
}

/// Whether a switch with this value is surely off.
pub(super) fn is_false(values: &[Value]) -> bool {
    matches!(text(values).as_str(), "" | "False" | "0")
}

/// Whether a switch with this value is surely on.
pub(super) fn is_true(values: &[Value]) -> bool {
    text(values).literal().is_some() && !is_false(values)
}

/// What a program printed, as one value for each line.
pub(super) fn from_lines(printed: &Word) -> Values {
    printed.text.lines().map(|line| Value::Text(printed.with_text(line))).collect()
}

/// The values as a program or a file gets them.
pub(super) fn to_lines(values: &[Value]) -> Word {
    let mut lines = Word::joined(&words(values), "\n");
    // A command's output brings its own line end.
    if !values.is_empty() && lines.before_output() != Some("") {
        lines.text.push('\n');
    }
    lines
}
