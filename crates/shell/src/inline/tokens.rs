//! Cuts code into names, strings and punctuation, by rules that the languages share.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    /// A string with holes in it, as `f"{a}"`, `"#{a}"` and `` `${a}` `` are.
    Template(&'a str),
    Mark(u8),
}
use Token::{Mark, Name, Template, Text};

/// The tokens, and the line of each.
pub(super) fn read(code: &str) -> (Vec<Token<'_>>, Vec<usize>) {
    let mut tokens = Vec::new();
    let mut lines = Vec::new();
    let mut rest = code;
    let mut line = 1;
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if matches!(first, '\'' | '"' | '`') {
            let text;
            (text, length) = string(rest, first as u8);
            let is_formatted = tokens.pop_if(|last| matches!(last, Name("f" | "rf"))).is_some();
            let has_hole = match first {
                '`' => text.contains("${"),
                _ => (is_formatted && text.contains('{')) || text.contains("#{"),
            };
            tokens.push(if has_hole { Template(text) } else { Text(text) });
        } else if first == '#' || rest.starts_with("//") {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if rest.starts_with("/*") && matches!(tokens.last(), None | Some(Mark(b'\n'))) {
            length = rest.find("*/").map_or(rest.len(), |end| end + 2);
        } else if let Some((text, end)) = heredoc(rest) {
            tokens.extend([Template(text), Mark(b')')]);
            length = end;
        } else if first.is_alphanumeric() || first == '_' {
            length = name_length(rest);
            tokens.push(Name(&rest[..length]));
        } else if first == '\n' || first.is_ascii_punctuation() {
            tokens.push(Mark(first as u8));
        }
        lines.resize(tokens.len(), line);
        let (read, unread) = rest.split_at(rest.ceil_char_boundary(length));
        line += read.bytes().filter(|byte| *byte == b'\n').count();
        rest = unread;
    }
    (tokens, lines)
}

fn name_length(text: &str) -> usize {
    text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())
}

/// The content of the string that `code` starts with, and its length with the quotes.
fn string(code: &str, quote: u8) -> (&str, usize) {
    let is_triple = code.as_bytes().starts_with(&[quote; 3]);
    let (opener, body) = code.split_at(if is_triple { 3 } else { 1 });
    let mut end = 0;
    while end < body.len() && !body.as_bytes()[end..].starts_with(opener.as_bytes()) {
        // A lone quote, as in a regex, must not swallow the lines after it.
        if body.as_bytes()[end] == b'\n' && !is_triple && quote != b'`' {
            return (&body[..end], end + 1);
        }
        end += if body.as_bytes()[end] == b'\\' { 2 } else { 1 };
    }
    let text = &body[..body.floor_char_boundary(end)];
    (text, (text.len() + 2 * opener.len()).min(code.len()))
}

/// The body of Ruby's `<<~SQL`, and where it ends.
fn heredoc(code: &str) -> Option<(&str, usize)> {
    let rest = code.strip_prefix("<<")?.strip_prefix(['~', '-'])?;
    let name = &rest[..name_length(rest)];
    if !name.starts_with(char::is_uppercase) {
        return None;
    }
    let start = code.find('\n').map_or(code.len(), |end| end + 1);
    let body = code[start..].split_inclusive('\n').take_while(|line| line.trim() != name);
    let end = start + body.map(str::len).sum::<usize>();
    Some((&code[start..end], end))
}

/// The name before the dot, given the tokens up to a method's name.
pub(super) fn owner<'a>(before: &[Token<'a>]) -> &'a str {
    match before {
        [.., Name(owner), Mark(b'.')] => owner,
        _ => "",
    }
}

/// The expression that a method is called on, given the tokens up to its dot.
pub(super) fn receiver<'t, 'a>(before: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let inside = before.iter().rev().take_while(|token| {
        depth += match token {
            Mark(b')') => 1,
            Mark(b'(') => -1,
            _ => 0,
        };
        depth > 0 || (depth == 0 && matches!(token, Name(_) | Mark(b'.' | b'(')))
    });
    &before[before.len() - inside.count()..]
}

/// The arguments up to the bracket that closes them.
pub(super) fn arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut args = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Mark(b'(' | b'[' | b'{') => depth += 1,
            Mark(b')' | b']' | b'}') if depth > 0 => depth -= 1,
            Mark(b'\n') if at == start => start += 1,
            Mark(mark @ (b',' | b')' | b']')) if depth == 0 => {
                if at > start {
                    args.push(&tokens[start..at]);
                }
                start = at + 1;
                if *mark != b',' {
                    break;
                }
            }
            _ => {}
        }
    }
    args
}
