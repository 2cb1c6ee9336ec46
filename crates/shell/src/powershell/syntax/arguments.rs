//! Joins the pieces that the parser crate makes of a command into its arguments.

use std::rc::Rc;

use poshtree::v2::{Node as Raw, NodeKind as Kind};

use super::names::{first_line, variable_name};
use super::parse::Parser;
use super::strings::{joined, unescaped};
use super::tree::{Argument, ArgumentStyle, Call, Node, Redirection};

/// The pieces that are not yet read.
type Pieces<'p, 'r> = &'p [&'r Raw];

impl<'t> Parser<'t> {
    pub(super) fn call(&mut self, raw: &Raw, name: &Raw, has_operator: bool, rest: &[Raw]) -> Node {
        let all: Vec<&Raw> = [name]
            .into_iter()
            .chain(rest)
            .filter(|piece| piece.span.start < piece.span.end)
            .collect();
        let mut pieces = all.as_slice();
        let name = match (self.source(name), has_operator) {
            ("", _) if has_operator || pieces.is_empty() => return self.reject(raw.span.start),
            // It stands in for an expression with a redirect.
            ("", _) => Node::Text("Write-Output".into()),
            _ => self.word(&mut pieces).0,
        };
        let mut arguments = Vec::new();
        let mut redirects = Vec::new();
        while let Some((first, others)) = pieces.split_first() {
            match self.bare(first) {
                Some("--%") => {
                    let text = self.text.get(first.span.end..raw.span.end).unwrap_or_default();
                    arguments.push(Argument::Verbatim(text.trim().into()));
                    break;
                }
                Some(operator) if is_redirect(operator) => {
                    pieces = others;
                    // `2>&1` names no file.
                    if !operator.contains('&') {
                        let target = self.operand(&mut pieces, first).0;
                        redirects.push(Redirection { operator: operator.into(), target });
                    }
                }
                _ => arguments.push(self.argument(&mut pieces)),
            }
        }
        let typed = self.source(raw);
        let is_sourced = has_operator && typed.starts_with('.');
        let call =
            Rc::new(Call { name, is_sourced, arguments, redirects, typed: first_line(typed) });
        self.calls.push(call.clone());
        Node::Call(call)
    }

    fn bare(&self, piece: &Raw) -> Option<&'t str> {
        matches!(piece.kind, Kind::BareWord(_)).then(|| self.source(piece))
    }

    fn argument(&mut self, pieces: &mut Pieces) -> Argument {
        let first = pieces[0];
        let typed = self.source(first);
        let is_alone = self.word_length(pieces) == 1;
        if matches!(first.kind, Kind::Variable(_)) && typed.starts_with('@') && is_alone {
            *pieces = &pieces[1..];
            return Argument::Splat(variable_name(typed));
        }
        let name = self.bare(first).and_then(|word| word.strip_prefix('-'));
        let name = name.filter(|name| name.starts_with(char::is_alphabetic));
        match name.map(|name| (name, name.split_once(':'))) {
            Some((_, Some((name, "")))) => {
                *pieces = &pieces[1..];
                Argument::Name(name.into(), Some(self.list(pieces, first).0))
            }
            Some((_, Some((name, value)))) if is_alone => {
                *pieces = &pieces[1..];
                Argument::Name(name.into(), Some(Node::Text(unescaped(value))))
            }
            Some((name, None)) if is_alone => {
                *pieces = &pieces[1..];
                Argument::Name(name.into(), None)
            }
            _ => {
                let (value, style) = self.list(pieces, first);
                Argument::Value(value, style)
            }
        }
    }

    /// One word, or several with commas between them.
    fn list(&mut self, pieces: &mut Pieces, before: &Raw) -> (Node, ArgumentStyle) {
        let (first, mut style) = self.operand(pieces, before);
        let mut items = vec![first];
        while let Some((comma, rest)) =
            pieces.split_first().filter(|(next, _)| self.bare(next) == Some(","))
        {
            let is_tight = rest.first().is_some_and(|next| next.span.start == comma.span.end);
            style = if is_tight { ArgumentStyle::Commas } else { ArgumentStyle::Other };
            *pieces = rest;
            items.push(self.operand(pieces, comma).0);
        }
        (if items.len() == 1 { items.remove(0) } else { Node::List(items) }, style)
    }

    /// The word that has to follow `before`.
    fn operand(&mut self, pieces: &mut Pieces, before: &Raw) -> (Node, ArgumentStyle) {
        if pieces.is_empty() {
            (self.reject(before.span.end), ArgumentStyle::Other)
        } else {
            self.word(pieces)
        }
    }

    fn word(&mut self, pieces: &mut Pieces) -> (Node, ArgumentStyle) {
        let (own, rest) = pieces.split_at(self.word_length(pieces));
        *pieces = rest;
        if let [only] = own
            && self.bare(only).is_none()
        {
            return (self.node(only), ArgumentStyle::Other);
        }
        let is_quoted = own.iter().any(|piece| matches!(piece.kind, Kind::StringLiteral { .. }));
        let parts = own.iter().map(|piece| self.word_part(piece)).collect();
        (joined(parts), if is_quoted { ArgumentStyle::Other } else { ArgumentStyle::Bare })
    }

    fn word_part(&mut self, piece: &Raw) -> Node {
        let typed = self.source(piece);
        // `@types/node` is no splat.
        if self.bare(piece).is_some() || typed.starts_with('@') {
            Node::Text(unescaped(typed))
        } else {
            self.node(piece)
        }
    }

    /// How many pieces make the next word. One that starts with a quote or a bracket ends with it,
    /// so `"a"\b` is two words, while `a"\b"` and `$a\b` are one.
    fn word_length(&self, pieces: Pieces) -> usize {
        if !matches!(pieces[0].kind, Kind::BareWord(_) | Kind::Variable(_)) {
            return 1;
        }
        1 + pieces.windows(2).take_while(|pair| self.continues_word(pair[0], pair[1])).count()
    }

    fn continues_word(&self, piece: &Raw, next: &Raw) -> bool {
        let joins = match &next.kind {
            // `echo a>b` prints `a>b`.
            Kind::BareWord(word) if is_redirect(word) => self.bare(piece).is_some(),
            Kind::BareWord(word) => word != ",",
            Kind::Variable(_) | Kind::StringLiteral { .. } | Kind::SubExpression(_) => true,
            _ => false,
        };
        joins && piece.span.end == next.span.start
    }
}

fn is_redirect(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '*').starts_with('>')
}
