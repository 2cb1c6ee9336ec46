//! Turns the parser crate's tree into ours.

use std::borrow::Cow;
use std::rc::Rc;

use poshtree::v2::{Node as Raw, NodeKind as Kind, parse_tokens};

use super::names::variable_name;
use super::tokens::{Fault, Tokens};
use super::tree::{Block, Call, Node, Parameter};
use crate::limits::{MAX_NESTING, Stack};
use crate::windows::ChainOperator;
use crate::{Gap, listed};

/// Each bracket and each operator of a chain is a level of our tree, and of the walk over it.
const MAX_DEPTH: usize = 5 * MAX_NESTING;
/// An expression of up to this many tokens fits on any thread's stack.
const SHALLOW: usize = 64;

pub(crate) struct Parser<'t> {
    pub(super) text: &'t str,
    depth: usize,
    stack: Stack,
    pub(super) fault: Option<Fault>,
    /// Every command of the text, at any depth.
    pub(super) calls: Vec<Rc<Call>>,
}

impl<'t> Parser<'t> {
    /// On a small stack, a long expression is too deep as well.
    pub(crate) fn script(text: &str, stack: Stack) -> Result<Block, Gap> {
        Self::with_calls(text, stack).map(|(script, _)| script)
    }

    pub(super) fn with_calls(text: &str, stack: Stack) -> Result<(Block, Vec<Rc<Call>>), Gap> {
        let text = with_plain_marks(text);
        let mut parser = Parser { text: &text, depth: 0, stack, fault: None, calls: Vec::new() };
        let script = parser.whole();
        match parser.fault {
            None => Ok((script, parser.calls)),
            Some(Fault::TooDeep) => Err(Gap::TooDeep),
            Some(Fault::Syntax(at)) => {
                let line = 1 + text.bytes().take(at).filter(|byte| *byte == b'\n').count();
                Err(Gap::DialectSyntax { shell: "PowerShell", line })
            }
        }
    }

    fn whole(&mut self) -> Block {
        match self.raw_tree() {
            Ok(tree) => self.block(&tree, &[], ""),
            Err(fault) => {
                self.fault.get_or_insert(fault);
                Block::default()
            }
        }
    }

    /// The parser crate's tree for the text.
    fn raw_tree(&self) -> Result<Raw, Fault> {
        let tokens = Tokens::of(self.text)?;
        if self.stack == Stack::Small && tokens.longest > SHALLOW {
            return Err(Fault::TooDeep);
        }
        let parsed = parse_tokens(self.text, tokens.done);
        match parsed.errors.first() {
            // The crate's errors have no kind, only a message.
            Some(error) if error.message.contains("too deeply") => Err(Fault::TooDeep),
            Some(error) => Err(Fault::Syntax(error.span.start)),
            None => Ok(parsed.script),
        }
    }

    /// Parses a piece of the text by itself, such as `$(…)` in a string. It starts at byte `at`.
    pub(super) fn inner(&mut self, text: &str, at: usize) -> Node {
        if self.fault.is_some() {
            return Node::Group(Vec::new());
        }
        // A level of strings counts as much as a level of brackets may.
        let depth = self.depth + MAX_DEPTH / MAX_NESTING;
        let mut parser = Parser { text, depth, stack: self.stack, fault: None, calls: Vec::new() };
        let script = parser.whole();
        self.calls.append(&mut parser.calls);
        self.fault = parser.fault.map(|fault| match fault {
            Fault::Syntax(offset) => Fault::Syntax(at + offset),
            Fault::TooDeep => Fault::TooDeep,
        });
        Node::Group(script.body)
    }

    /// The text that a node was parsed from. It is empty for a filler, which stands for no text.
    pub(super) fn source(&self, raw: &Raw) -> &'t str {
        self.text.get(raw.span.start..raw.span.end).unwrap_or_default()
    }

    pub(super) fn reject(&mut self, at: usize) -> Node {
        self.fault.get_or_insert(Fault::Syntax(at));
        Node::Group(Vec::new())
    }

    pub(super) fn block(&mut self, script: &Raw, declared: &[Raw], typed: &str) -> Block {
        let statements = children(script);
        let own = statements.first().and_then(|first| match &first.kind {
            Kind::ParamBlock(parameters) => Some(parameters.as_slice()),
            _ => None,
        });
        let parameters = own.unwrap_or(declared);
        Block {
            parameters: parameters.iter().filter_map(|raw| self.parameter(raw)).collect(),
            body: self.statements(statements),
            typed: typed.to_owned(),
        }
    }

    fn parameter(&mut self, raw: &Raw) -> Option<Parameter> {
        let Kind::Parameter { attributes, name, default, .. } = &raw.kind else { return None };
        let attributes: String =
            attributes.iter().map(|raw| self.source(raw).to_lowercase().replace(' ', "")).collect();
        Some(Parameter {
            name: variable_name(name),
            is_switch: attributes.contains("[switch]"),
            is_mandatory: attributes.contains("mandatory")
                && !attributes.contains("mandatory=$false"),
            default: default.as_ref().map(|default| self.node(default)),
        })
    }

    pub(super) fn body(&mut self, script: &Raw) -> Vec<Node> {
        self.statements(children(script))
    }

    pub(super) fn statements(&mut self, statements: &[Raw]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for (index, raw) in statements.iter().enumerate() {
            let next = statements.get(index + 1);
            let between = next.and_then(|next| self.text.get(raw.span.end..next.span.start));
            // The parser lets `"a.exe" b` pass as two statements.
            if between.is_some_and(|text| !text.contains(['\n', '\r', ';', '&']))
                && !self.source(raw).ends_with(['}', ')'])
                && !next.is_some_and(|next| matches!(next.kind, Kind::ScriptBlockExpression(_)))
            {
                self.reject(raw.span.end);
            }
            let after = self.text.get(raw.span.end..).unwrap_or_default();
            nodes.push(match &raw.kind {
                // `process { … }`, `trap { … }`, and the block of `$list.ForEach{ … }`.
                Kind::ScriptBlockExpression(script) => Node::Maybe(self.body(script)),
                _ if after.trim_start_matches(' ').starts_with('&') => {
                    Node::Maybe(vec![self.node(raw)])
                }
                _ => self.node(raw),
            });
        }
        nodes
    }

    pub(super) fn node(&mut self, raw: &Raw) -> Node {
        if self.depth >= MAX_DEPTH {
            self.fault.get_or_insert(Fault::TooDeep);
        }
        if self.fault.is_some() {
            return Node::Group(Vec::new());
        }
        self.depth += 1;
        let node = self.statement(raw).unwrap_or_else(|| self.expression(raw));
        self.depth -= 1;
        node
    }

    pub(super) fn boxed(&mut self, raw: &Raw) -> Box<Node> {
        Box::new(self.node(raw))
    }

    pub(super) fn all<'r>(&mut self, raws: impl IntoIterator<Item = &'r Raw>) -> Vec<Node> {
        raws.into_iter().map(|raw| self.node(raw)).collect()
    }

    /// `None` for an expression.
    fn statement(&mut self, raw: &Raw) -> Option<Node> {
        Some(match &raw.kind {
            Kind::Script(statements) => Node::Sequence(self.statements(statements)),
            Kind::Command { name, invocation, elements, .. } => {
                // The parser takes `if` for a command where it is a table's value.
                if !invocation && listed("if switch try", self.source(name)) {
                    return Some(self.inner(self.source(raw), raw.span.start));
                }
                self.call(raw, name, *invocation, elements)
            }
            Kind::Pipeline(stages) => Node::Pipeline(self.all(stages)),
            Kind::PipelineChain { .. } => self.chain(raw),
            Kind::Assignment { target, op, value } => Node::Assign {
                target: self.boxed(target),
                operator: op.clone(),
                value: self.boxed(value),
            },
            Kind::If { conditions, blocks, else_block } => {
                let branches = conditions.iter().zip(blocks);
                let branches =
                    branches.map(|(test, body)| (self.node(test), self.body(body))).collect();
                Node::If(
                    branches,
                    else_block.as_ref().map_or_else(Vec::new, |block| self.body(block)),
                )
            }
            Kind::While { condition, body } => {
                Node::If(vec![(self.node(condition), self.body(body))], Vec::new())
            }
            Kind::DoWhile { body, condition, .. } => Node::Maybe(self.all([&**body, condition])),
            // The update comes first, so that the counter is unknown in the body.
            Kind::For { init, condition, update, body } => {
                let header = [init, condition, update].into_iter().flatten().map(|part| &**part);
                Node::Maybe(vec![Node::Opaque(self.all(header)), self.node(body)])
            }
            Kind::ForEach { variable, iterable, body } => Node::ForEach {
                variable: variable_name(self.source(variable)),
                values: self.boxed(iterable),
                body: self.body(body),
            },
            Kind::Switch { input, cases, .. } => {
                let values = self.boxed(input);
                let body = self.clauses(cases.iter().flat_map(children));
                Node::ForEach { variable: "_".into(), values, body }
            }
            Kind::Function { name, parameters, body, .. } => {
                let name = name.rsplit(':').next().unwrap_or(name).to_lowercase();
                Node::Function(name, Rc::new(self.block(body, parameters, "")))
            }
            Kind::Try { body, catches, finally_block } => {
                let handlers = catches.iter().chain(finally_block.as_deref());
                let mut parts = vec![self.node(body)];
                parts.extend(self.all(handlers));
                if catches.is_empty() { Node::Sequence(parts) } else { Node::Maybe(parts) }
            }
            Kind::Catch { body } | Kind::ClassMember { body: Some(body), .. } => {
                Node::Maybe(self.body(body))
            }
            Kind::ClassDefinition { members, .. } => Node::Maybe(self.all(members)),
            Kind::Labeled { statement, .. } => self.node(statement),
            Kind::Flow { keyword, value } => {
                // What follows `break` or `continue` is a label.
                let value = match value {
                    Some(value) if !listed("break continue", keyword) => Some(self.boxed(value)),
                    _ => None,
                };
                Node::Leave(keyword.clone(), value)
            }
            Kind::ParamBlock(_)
            | Kind::Using { .. }
            | Kind::EnumDefinition { .. }
            | Kind::ClassMember { .. } => Node::Sequence(Vec::new()),
            _ => return None,
        })
    }

    /// A chain nests to the left, one level per link, so it is taken apart from its end.
    fn chain(&mut self, mut raw: &Raw) -> Node {
        let mut links = Vec::new();
        while let Kind::PipelineChain { left, op, right } = &raw.kind {
            let operator = if op == "&&" { ChainOperator::And } else { ChainOperator::Or };
            links.push((operator, right));
            raw = left;
        }
        let first = self.boxed(raw);
        let links = links.into_iter().rev().map(|(operator, link)| (operator, self.node(link)));
        Node::Chain(first, links.collect())
    }

    /// The blocks of a `switch`. The parser takes `default { … }` for a command.
    fn clauses<'r>(&mut self, parts: impl Iterator<Item = &'r Raw>) -> Vec<Node> {
        let pieces = parts.flat_map(|part| match &part.kind {
            Kind::Command { elements, .. } => elements.as_slice(),
            _ => std::slice::from_ref(part),
        });
        pieces.map(|piece| self.clause(piece)).collect()
    }

    fn clause(&mut self, piece: &Raw) -> Node {
        match &piece.kind {
            Kind::ScriptBlockExpression(script) => Node::Maybe(self.body(script)),
            Kind::BareWord(_) => Node::Sequence(Vec::new()),
            _ => Node::Opaque(vec![self.node(piece)]),
        }
    }
}

fn children(script: &Raw) -> &[Raw] {
    match &script.kind {
        Kind::Script(statements) => statements,
        _ => &[],
    }
}

/// PowerShell takes curly quotes for quotes, and a long dash before a name for a hyphen.
fn with_plain_marks(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.char_indices().map(|(at, letter)| plain_mark(text, at, letter)).collect::<String>().into()
}

/// What the `letter` at byte `at` of `text` stands for.
fn plain_mark(text: &str, at: usize, letter: char) -> char {
    match letter {
        '‘' | '’' | '‚' | '‛' => '\'',
        '“' | '”' | '„' => '"',
        '–' | '—' | '―'
            if text[..at].ends_with(' ')
                && text[at + letter.len_utf8()..].starts_with(char::is_alphabetic) =>
        {
            '-'
        }
        _ => letter,
    }
}
