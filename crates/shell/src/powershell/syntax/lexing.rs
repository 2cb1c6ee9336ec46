//! Single tokens: their kinds, and the places where the lexer cuts them wrongly.

use poshtree::v2::{Span, Token, TokenKind as Kind, lex};

/// A token that stands for no text.
pub(super) fn filler(kind: Kind, at: usize) -> Token {
    let span = Span::new(at, at);
    Token { kind, value: String::new(), span, leading: Vec::new(), trailing: Vec::new() }
}

pub(super) fn closer(opener: Kind) -> Option<Kind> {
    match opener {
        Kind::LParen | Kind::DollarParen | Kind::AtParen => Some(Kind::RParen),
        Kind::LBrace | Kind::AtBrace => Some(Kind::RBrace),
        Kind::LBracket => Some(Kind::RBracket),
        _ => None,
    }
}

pub(super) fn is_value(kind: Kind) -> bool {
    use Kind::{HereStringDq, HereStringSq, StringDq, StringSq, Variable};
    matches!(kind, Variable | StringSq | StringDq | HereStringSq | HereStringDq)
}

pub(super) fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The length of the name that `text` starts with.
pub(super) fn name_length(text: &str) -> usize {
    text.find(|letter| !is_name_letter(letter)).unwrap_or(text.len())
}

/// Hides each `#` inside a word, as in `color=#fff`, which the lexer would take for a comment.
pub(super) fn without_inner_hashes(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let is_inner = letter == '#'
            && masked
                .ends_with(|last: char| !last.is_whitespace() && !"#;,(){}|&<'\"".contains(last))
            && !text[at + 1..].starts_with('>');
        masked.push(if is_inner { '\\' } else { letter });
    }
    masked
}

/// Cuts `Name.Length-1`, which the lexer leaves whole, into the names with their dots and the rest.
pub(super) fn split_members(token: &Token) -> (Vec<Token>, Vec<Token>) {
    let text = token.value.as_str();
    let piece = |kind, from: usize, to: usize| slice(token, kind, from..to);
    let name_end = |from: usize| from + name_length(&text[from..]);
    let mut end = if text.starts_with(['"', '\'']) { text.len() } else { name_end(0) };
    let mut names = vec![piece(Kind::Generic, 0, end)];
    while text[end..].starts_with('.') && name_end(end + 1) > end + 1 {
        let dot = end;
        end = name_end(dot + 1);
        names.extend([piece(Kind::Dot, dot, dot + 1), piece(Kind::Generic, dot + 1, end)]);
    }
    let lexed = lex(&text[end..]).tokens.into_iter().filter(|next| next.kind != Kind::Eof);
    let mut rest: Vec<Token> =
        lexed.map(|next| piece(next.kind, end + next.span.start, end + next.span.end)).collect();
    if let Some(last) = rest.last_mut().or(names.last_mut()) {
        last.trailing.clone_from(&token.trailing);
    }
    (names, rest)
}

/// A part of `token` as a token of its own.
fn slice(token: &Token, kind: Kind, part: std::ops::Range<usize>) -> Token {
    let span = Span::new(token.span.start + part.start, token.span.start + part.end);
    Token { value: token.value[part].to_owned(), span, ..filler(kind, 0) }
}
