//! The parser crate's tree for a text, and the words in it.

use rable::{Node, NodeKind};

use crate::Gap;

/// It has no bounds of its own, so the caller checks the text's size and depth first.
pub(crate) fn parse_bash(text: &str) -> Result<Vec<Node>, Gap> {
    let allows_extended_globs = true;
    rable::parse(text, allows_extended_globs).map_err(|error| Gap::Syntax { line: error.line() })
}

/// A word as it was typed.
pub(crate) fn raw(node: &Node) -> &str {
    match &node.kind {
        NodeKind::Word { value, .. } => value,
        _ => "",
    }
}
