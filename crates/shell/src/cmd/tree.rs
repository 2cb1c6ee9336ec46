//! The syntax tree. Its texts still have their quotes and variables.

use crate::windows::ChainOperator;

pub(super) enum Node {
    /// A command with its arguments.
    Simple(String, Vec<Redirection>),
    /// `( … )`, and commands with `&` between them.
    Group(Vec<Node>, Vec<Redirection>),
    /// The links, and the operators between them.
    Chain(Vec<Node>, Vec<ChainOperator>),
    Pipeline(Vec<Node>),
    If {
        test: Test,
        is_negated: bool,
        then: Box<Node>,
        otherwise: Option<Box<Node>>,
    },
    For(Box<Loop>),
    /// In lower case, without its colon.
    Label(String),
}

pub(super) enum Test {
    Exists(String),
    /// The words of any other test.
    Other(Vec<String>),
}

pub(super) struct Loop {
    /// The words between `for` and the variable, such as `/r` and its folder.
    pub(super) options: Vec<String>,
    pub(super) variable: char,
    /// What stands in the brackets.
    pub(super) set: String,
    pub(super) body: Node,
}

pub(super) struct Redirection {
    pub(super) kind: Stream,
    pub(super) append: bool,
    pub(super) target: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Input,
    Output,
    Errors,
}
