//! Turns the parser crate's expressions into ours.

use std::rc::Rc;

use poshtree::v2::{Node as Raw, NodeKind as Kind};

use super::names::{first_line, member_name, type_name, variable_name};
use super::parse::Parser;
use super::tree::Node;

impl Parser<'_> {
    pub(super) fn expression(&mut self, raw: &Raw) -> Node {
        let typed = self.source(raw);
        match &raw.kind {
            Kind::Variable(_) => Node::Variable(variable_name(typed)),
            Kind::Number(_) => {
                typed.parse().map_or_else(|_| Node::Text(typed.into()), Node::Number)
            }
            Kind::BareWord(_) => Node::Text(typed.into()),
            Kind::StringLiteral { .. } => self.string(typed, raw.span.start),
            Kind::TypeExpression(name) => Node::Type(type_name(name)),
            Kind::Cast { type_name: name, operand } => {
                Node::Cast(type_name(name), self.boxed(operand))
            }
            Kind::Paren(inner) => Node::Group(vec![self.node(inner)]),
            Kind::SubExpression(script) => Node::Group(self.body(script)),
            Kind::Array(statements) => Node::List(vec![Node::Group(self.statements(statements))]),
            Kind::ArrayLiteral(_) => Node::List(self.all(elements(raw))),
            Kind::Hashtable(entries) => Node::Table(
                entries.iter().map(|(key, value)| (self.node(key), self.node(value))).collect(),
            ),
            Kind::ScriptBlockExpression(script) => {
                let inside = typed.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
                Node::Block(Rc::new(self.block(script, &[], inside.unwrap_or_default())))
            }
            Kind::MemberAccess { target, member, .. } => {
                Node::Member(self.boxed(target), member_name(member))
            }
            Kind::InvokeMember { target, member, args, .. } => Node::Method {
                target: self.boxed(target),
                name: member_name(member),
                args: self.all(args.iter().flat_map(elements)),
                typed: first_line(typed),
            },
            Kind::Index { target, index } => Node::Index(self.boxed(target), self.boxed(index)),
            Kind::Binary { op, left, right } => {
                Node::Binary(self.boxed(left), op.to_lowercase(), self.boxed(right))
            }
            Kind::Ternary { condition, if_true, if_false } => {
                let branch = (self.node(condition), vec![self.node(if_true)]);
                Node::Group(vec![Node::If(vec![branch], vec![self.node(if_false)])])
            }
            Kind::Unary { op, operand } | Kind::PostfixUnary { op, operand } => {
                match &*op.to_lowercase() {
                    "!" | "-not" => Node::Not(self.boxed(operand)),
                    "++" | "--" => {
                        let value = Box::new(Node::Opaque(Vec::new()));
                        Node::Assign { target: self.boxed(operand), operator: "=".into(), value }
                    }
                    _ => typed
                        .parse()
                        .map_or_else(|_| Node::Opaque(vec![self.node(operand)]), Node::Number),
                }
            }
            _ => self.reject(raw.span.start),
        }
    }
}

/// The elements of `a, b, c`, which the parser nests to the right.
fn elements(mut raw: &Raw) -> Vec<&Raw> {
    let mut all = Vec::new();
    while let Kind::ArrayLiteral(pair) = &raw.kind
        && let Some((rest, first)) = pair.split_last()
    {
        all.extend(first);
        raw = rest;
    }
    all.push(raw);
    all
}
