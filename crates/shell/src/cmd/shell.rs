//! The state of one cmd. Other files add the methods for each construct.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::tree::Node;
use crate::Word;
use crate::walker::Walker;

/// What cmd remembers beside the folder and the environment, which are the walker's.
#[derive(Default)]
pub(super) struct State {
    /// `%0` and on, with their quotes. Only a batch file has them.
    pub(super) parameters: Option<Vec<Word>>,
    /// The values of the variables of the `for` loops that are running.
    pub(super) loops: BTreeMap<char, Word>,
    /// What the variables that the current line has set held before it. cmd fills in `%NAME%`
    /// before it runs any of a line or a block.
    pub(super) before_line: BTreeMap<String, Option<Word>>,
    /// Whether `!NAME!` is a variable.
    pub(super) expands_late: bool,
    pub(super) lines: Rc<Vec<Node>>,
    /// The index in `lines` of each label.
    pub(super) labels: BTreeMap<String, usize>,
    /// The lines that a `goto` may lead to, and that are still to be read.
    pub(super) jumps: Vec<usize>,
    /// The first lines of the subroutines that are running.
    pub(super) running: BTreeSet<usize>,
}

pub(super) struct Shell<'w, 'a> {
    pub(super) walker: &'w mut Walker<'a>,
    pub(super) state: &'w mut State,
}

impl Shell<'_, '_> {
    pub(super) fn set(&mut self, name: &str, value: Word) {
        let before = self.walker.environment(name);
        self.state.before_line.entry(name.to_uppercase()).or_insert(before);
        self.walker.set_environment(name, value);
    }
}
