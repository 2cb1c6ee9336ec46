//! A text's commands as they are parsed, in a form that PowerShell's own parser can give too.

use super::parse::Parser;
use super::tree::{Argument, Call, Node};
use crate::Gap;
use crate::limits::Stack;

/// The name, arguments and redirects of every command, for comparing the two parsers in tests.
///
/// A constant stands as its value. It has no deadline, so it is for short texts only.
pub fn outline_powershell(text: &str) -> Result<Vec<Vec<String>>, Gap> {
    let (_, calls) = Parser::with_calls(text, Stack::Large)?;
    Ok(calls.iter().map(|call| words(call)).collect())
}

fn words(call: &Call) -> Vec<String> {
    let arguments = call.arguments.iter().map(|argument| match argument {
        Argument::Name(name, None) => format!("-{name}"),
        Argument::Name(name, Some(value)) => format!("-{name}:{}", shape(value)),
        Argument::Value(value, _) => shape(value),
        Argument::Splat(name) => format!("@{name}"),
        Argument::Verbatim(text) => format!("--% {text}"),
    });
    let redirects = call.redirects.iter().map(|redirect| {
        let operator = if redirect.operator.ends_with(">>") { ">>" } else { ">" };
        format!("{operator} {}", shape(&redirect.target))
    });
    [shape(&call.name)].into_iter().chain(arguments).chain(redirects).collect()
}

fn shape(node: &Node) -> String {
    match node {
        Node::Text(text) => text.clone(),
        Node::Variable(name) => format!("${}", name.to_lowercase()),
        Node::Template(_) => "<string>".into(),
        Node::Block(_) => "<block>".into(),
        Node::List(items) if items.len() > 1 => {
            items.iter().map(shape).collect::<Vec<_>>().join("<,>")
        }
        _ => "<expression>".into(),
    }
}
