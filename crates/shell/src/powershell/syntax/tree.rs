//! The syntax tree, with only the distinctions that change which commands run, and with what.

use std::rc::Rc;

use crate::windows::ChainOperator;

/// A statement or an expression. Names of variables, members, types and operators are in lower
/// case, but for the name after `env:`.
pub(crate) enum Node {
    Text(String),
    Number(i64),
    /// Pieces that make one string, as in `"$dir\a"`.
    Template(Vec<Node>),
    Variable(String),
    /// `a, b`, and `@(…)` around its statements.
    List(Vec<Node>),
    Table(Vec<(Node, Node)>),
    Block(Rc<Block>),
    /// `(…)` and `$(…)`.
    Group(Vec<Node>),
    Type(String),
    Cast(String, Box<Node>),
    Member(Box<Node>, String),
    Method {
        target: Box<Node>,
        name: String,
        args: Vec<Node>,
        typed: String,
    },
    Index(Box<Node>, Box<Node>),
    Not(Box<Node>),
    Binary(Box<Node>, String, Box<Node>),
    /// An operation whose result we do not work out. Its operands may still run commands.
    Opaque(Vec<Node>),

    Call(Rc<Call>),
    Pipeline(Vec<Node>),
    /// Each later link comes with the operator before it.
    Chain(Box<Node>, Vec<(ChainOperator, Node)>),
    Assign {
        target: Box<Node>,
        operator: String,
        value: Box<Node>,
    },
    /// Tests with their bodies, and the `else`. A `while` is read as an `if`.
    If(Vec<(Node, Vec<Node>)>, Vec<Node>),
    ForEach {
        variable: String,
        values: Box<Node>,
        body: Vec<Node>,
    },
    /// Statements that run in order.
    Sequence(Vec<Node>),
    /// Statements that may not run, or whose failure need not fail the line.
    Maybe(Vec<Node>),
    Function(String, Rc<Block>),
    /// `return`, `exit`, `throw`, `break` or `continue`.
    Leave(String, Option<Box<Node>>),
}

/// A script, a function's body or `{ … }`.
#[derive(Default)]
pub(crate) struct Block {
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) body: Vec<Node>,
    /// The text between the braces, which is what a native program gets.
    pub(crate) typed: String,
}

pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) is_switch: bool,
    /// Without a value for it, PowerShell asks or fails.
    pub(crate) is_mandatory: bool,
    pub(crate) default: Option<Node>,
}

/// A cmdlet, function, script or program with its arguments.
pub(crate) struct Call {
    pub(crate) name: Node,
    /// Called with `.`, so that it runs in the caller's scope.
    pub(crate) is_sourced: bool,
    pub(crate) arguments: Vec<Argument>,
    pub(crate) redirects: Vec<Redirection>,
    pub(crate) typed: String,
}

pub(crate) enum Argument {
    /// `-Name` or `-Name:value`, without the dash.
    Name(String, Option<Node>),
    Value(Node, ArgumentStyle),
    /// `@name`, which spreads a table or a list.
    Splat(String),
    /// The rest of the line after `--%`.
    Verbatim(String),
}

/// How a value was written, where that changes what a native program gets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ArgumentStyle {
    /// Without quotes, so that its wildcards count.
    Bare,
    /// `a,b`: a list for a cmdlet, but one word for a program.
    Commas,
    Other,
}

pub(crate) struct Redirection {
    /// Such as `>`, `2>>` or `*>`.
    pub(crate) operator: String,
    pub(crate) target: Node,
}
