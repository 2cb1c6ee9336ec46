//! Cuts text into values, runs and words. The text may be a command, JSON, code or prose, nested
//! in each other and clipped anywhere, so no grammar is assumed.

use std::ops::Range;

/// What may stand around a value. A backslash escapes a quote inside other quotes.
pub(super) const QUOTES: [char; 3] = ['"', '\'', '\\'];

/// The value that begins at `start`, with its quotes. It is empty at a quote that closes.
pub(super) fn value_at(text: &str, start: usize) -> Range<usize> {
    let rest = &text[start..];
    let opened = rest.trim_start_matches('\\');
    let length = match opened.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            // The client saves `'a'` as `''a''` in a permission rule.
            let inside = if quote == '"' { &opened[1..] } else { opened.trim_start_matches(quote) };
            if inside.starts_with(char::is_whitespace) || inside == ")" {
                return start..start;
            }
            let is_escaped = |at: usize| opened.len() == rest.len() && inside[..at].ends_with('\\');
            let mut closings = inside.match_indices(quote).map(|(at, _)| at);
            let after = match closings.find(|at| quote == '\'' || !is_escaped(*at)) {
                Some(at) if quote == '"' => &inside[at + 1..],
                Some(at) => inside[at..].trim_start_matches(quote),
                None => "",
            };
            rest.len() - after.len()
        }
        _ => {
            let ends = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '&' | ';' | '|');
            prefix(rest, |c| !ends(c)).trim_end_matches([')', '\\']).len()
        }
    };
    start..start + length
}

/// The value at `start`, unquoted and cut to what it takes to judge it, so that judging a
/// thousand overlapping values stays linear.
pub(super) fn peek_value(text: &str, start: usize) -> &str {
    let ahead = after(text, start, 128);
    unquoted(&ahead[value_at(ahead, 0)])
}

pub(super) fn unquoted(value: &str) -> &str {
    value.trim_matches(QUOTES)
}

/// Whether `value` is empty, or only says where to get a secret, as `"$TOKEN"` does.
pub(super) fn is_blank_or_variable(value: &str) -> bool {
    let value = unquoted(value);
    let Some(name) = value.strip_prefix('$') else { return value.is_empty() };
    let name = name.trim_matches(['{', '}']);
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// The start of `text`, as far as `belongs` holds.
pub(super) fn prefix(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

/// The end of `text`, as far back as `belongs` holds.
pub(super) fn suffix(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[text.trim_end_matches(belongs).len()..]
}

/// At most `most` bytes before `at`.
pub(super) fn before(text: &str, at: usize, most: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(most))..at]
}

/// At most `most` bytes from `at` on.
pub(super) fn after(text: &str, at: usize, most: usize) -> &str {
    &text[at..text.floor_char_boundary(at + most)]
}

/// Each longest stretch of characters for which `belongs` holds.
pub(super) fn runs(
    text: &str,
    belongs: impl Fn(char) -> bool + Copy,
) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(belongs)?;
        end = start + prefix(&text[start..], belongs).len();
        Some(start..end)
    })
}

/// The words of `API_KEY`, `x-api-key`, `apiKey` or a sentence, in lower case and without digits.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for c in text.chars() {
        let continues = previous.is_ascii_uppercase()
            || (previous.is_ascii_lowercase() && c.is_ascii_lowercase());
        match words.last_mut() {
            _ if !c.is_ascii_alphabetic() => {}
            Some(word) if continues => word.push(c.to_ascii_lowercase()),
            _ => words.push(c.to_ascii_lowercase().into()),
        }
        previous = c;
    }
    words
}

/// Whether `word` is one of `list`, in any letter case.
pub(super) fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The letters of Base64 in its form for URLs, which most tokens keep to.
pub(super) fn is_token_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// The letters of Base64 in either form.
pub(super) fn is_base64_char(c: char) -> bool {
    is_token_char(c) || matches!(c, '+' | '/')
}
