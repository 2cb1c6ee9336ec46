//! Finds the line of a file on which a command stands.

use std::rc::Rc;

use crate::SourceLine;

/// Turns the parser's positions in one file into lines.
pub(crate) struct Lines {
    sourced: Option<usize>,
    /// The position of each line break. The parser counts characters, not bytes.
    breaks: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(sourced: Option<usize>, text: &str) -> Rc<Self> {
        let breaks = text.chars().enumerate().filter(|(_, c)| *c == '\n').map(|(at, _)| at);
        Rc::new(Self { sourced, breaks: breaks.collect() })
    }

    /// For a translation of the same file that keeps its lines.
    pub(crate) fn for_translation(&self, text: &str) -> Rc<Self> {
        Self::new(self.sourced, text)
    }

    pub(crate) fn origin(&self, position: usize) -> SourceLine {
        SourceLine {
            sourced: self.sourced,
            line: 1 + self.breaks.partition_point(|at| *at < position),
        }
    }
}
