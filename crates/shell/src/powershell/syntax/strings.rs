//! The text of a string, and the variables and commands inside it.

use super::lexing::{is_name_letter, name_length};
use super::names::variable_name;
use super::parse::Parser;
use super::tree::Node;

impl Parser<'_> {
    /// `typed` has its quotes, and starts at byte `at`.
    pub(super) fn string(&mut self, typed: &str, at: usize) -> Node {
        let is_here_string = typed.starts_with('@');
        let quotes = if is_here_string { 2 } else { 1 };
        let mut inside = typed.get(quotes..typed.len().saturating_sub(quotes)).unwrap_or_default();
        if is_here_string {
            let Some((_, lines)) =
                inside.split_once('\n').filter(|(first, _)| first.trim().is_empty())
            else {
                return self.reject(at);
            };
            inside = lines
                .strip_suffix('\n')
                .map_or(lines, |text| text.strip_suffix('\r').unwrap_or(text));
        }
        if typed[quotes - 1..].starts_with('"') {
            let doubles_quotes = !is_here_string;
            self.expandable(inside, at + quotes, doubles_quotes)
        } else if is_here_string {
            Node::Text(inside.into())
        } else {
            Node::Text(inside.replace("''", "'"))
        }
    }

    fn expandable(&mut self, inside: &str, at: usize, doubles_quotes: bool) -> Node {
        let mut parts = Vec::new();
        let mut text = String::new();
        let mut rest = inside;
        while let Some(special) = rest.find(['`', '"', '$']) {
            text += &rest[..special];
            rest = &rest[special..];
            let offset = at + inside.len() - rest.len();
            let mut length = variable_length(rest);
            if rest.starts_with("$(") {
                let Some(end) = closing_bracket(rest) else { return self.reject(offset) };
                parts.push(Node::Text(std::mem::take(&mut text)));
                parts.push(self.inner(&rest[2..end], offset + 2));
                length = end + 1;
            } else if length > 0 {
                parts.push(Node::Text(std::mem::take(&mut text)));
                parts.push(Node::Variable(variable_name(&rest[..length])));
                // `"$name: text"` names a drive without a variable.
                if rest[length..].starts_with(':')
                    && !rest[length..].starts_with("::")
                    && rest[1..length].chars().all(is_name_letter)
                {
                    return self.reject(offset);
                }
            } else if let Some(letter) =
                rest.strip_prefix('`').and_then(|after| after.chars().next())
            {
                text.push(escaped(letter));
                length = 1 + letter.len_utf8();
            } else {
                text += &rest[..1];
                length = if doubles_quotes && rest.starts_with("\"\"") { 2 } else { 1 };
            }
            rest = &rest[length..];
        }
        parts.push(Node::Text(text + rest));
        joined(parts)
    }
}

/// One string made of `parts`, which is plain text if they all are.
pub(super) fn joined(parts: Vec<Node>) -> Node {
    let texts = parts.iter().map(|part| match part {
        Node::Text(text) => Some(text.as_str()),
        _ => None,
    });
    texts.collect::<Option<String>>().map_or_else(|| Node::Template(parts), Node::Text)
}

/// An unquoted word without its backticks.
pub(super) fn unescaped(word: &str) -> String {
    let mut letters = word.chars();
    let mut text = String::new();
    while let Some(letter) = letters.next() {
        text.push(if letter == '`' { letters.next().map_or('`', escaped) } else { letter });
    }
    text
}

fn escaped(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'v' => '\x0b',
        _ => letter,
    }
}

/// The length of the variable that `text` starts with, or 0.
fn variable_length(text: &str) -> usize {
    let Some(rest) = text.strip_prefix('$') else { return 0 };
    match (name_length(rest), rest.bytes().next()) {
        (_, Some(b'{')) => rest.find('}').map_or(text.len(), |end| end + 2),
        (_, Some(b'?' | b'$' | b'^')) => 2,
        (0, _) => 0,
        (drive, _) => match rest[drive..].strip_prefix(':').map(name_length) {
            Some(length @ 1..) => drive + length + 2,
            _ => drive + 1,
        },
    }
}

/// The index of the `)` that closes the `$(` at the start of `text`.
fn closing_bracket(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut open = vec![b'('];
    let mut at = 2;
    loop {
        match (*open.last()?, *bytes.get(at)?) {
            (b'\'', b'\'') | (b'"', b'"') | (b'(', b')') => {
                open.pop();
            }
            (b'\'', _) => {}
            (_, b'`') => at += 1,
            (b'"', b'(') if bytes[at - 1] == b'$' => open.push(b'('),
            (b'(', opener @ (b'(' | b'"' | b'\'')) => open.push(opener),
            _ => {}
        }
        if open.is_empty() {
            return Some(at);
        }
        at += 1;
    }
}
