//! Finds where a quote or a substitution ends in text that the parser has accepted.
//!
//! The parser leaves some substitutions as text (deep ones, and those in `${x:-…}`, `$(( ))` or a
//! heredoc), so every one is cut out here and parsed again.

use crate::limits::MAX_NESTING;

/// The index just past the quote, escape or substitution that starts at `at`, or else `at + 1`.
pub(crate) fn skip(text: &[u8], at: usize) -> usize {
    skip_within(text, at, MAX_NESTING).min(text.len())
}

/// `room` is how many more levels may nest. With none left, the rest of the text is skipped.
fn skip_within(text: &[u8], at: usize, room: usize) -> usize {
    let Some(room) = room.checked_sub(1) else { return text.len() };
    match &text[at..] {
        [b'\\', ..] => at + 2,
        [b'\'', rest @ ..] => at + 2 + rest.iter().position(|b| *b == b'\'').unwrap_or(rest.len()),
        [b'$', b'\'', ..] => past_unescaped(text, at + 2, b'\''),
        [b'`', ..] => past_unescaped(text, at + 1, b'`'),
        [b'"', ..] => past_string(text, at + 1, room),
        [b'$', b'{', ..] => past_brace(text, at + 2, room),
        [b'$' | b'<' | b'>', b'(', ..] => past_parenthesis(text, at + 2, room),
        _ => at + 1,
    }
}

fn past_unescaped(text: &[u8], mut at: usize, end: u8) -> usize {
    while at < text.len() && text[at] != end {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn past_string(text: &[u8], mut at: usize, room: usize) -> usize {
    while at < text.len() && text[at] != b'"' {
        at = match &text[at..] {
            [b'\\' | b'`', ..] | [b'$', b'(' | b'{', ..] => skip_within(text, at, room),
            _ => at + 1,
        };
    }
    at + 1
}

fn past_brace(text: &[u8], mut at: usize, room: usize) -> usize {
    while at < text.len() && text[at] != b'}' {
        at = skip_within(text, at, room);
    }
    at + 1
}

fn past_parenthesis(text: &[u8], mut at: usize, room: usize) -> usize {
    let arithmetic = text.get(at) == Some(&b'(');
    let mut open = 0_usize;
    let mut cases = 0_usize;
    let mut heredocs = Vec::new();
    while at < text.len() {
        let starts_word = b" \t\n;&|(".contains(&text[at - 1]);
        match &text[at..] {
            [b'(', ..] => open += 1,
            [b')', ..] if open > 0 => open -= 1,
            // Inside `case`, a lone `)` ends a pattern.
            [b')', ..] if cases == 0 => return at + 1,
            [b'c', b'a', b's', b'e', b' ', ..] if starts_command(&text[..at]) => cases += 1,
            [b'e', b's', b'a', b'c', ..] if starts_word => cases = cases.saturating_sub(1),
            [b'#', ..] if starts_word && !arithmetic => at = line_end(text, at) - 1,
            [b'<', b'<', b'<', ..] => at += 2,
            [b'<', b'<', rest @ ..] if !arithmetic => note_heredoc(rest, &mut heredocs),
            [b'\n', ..] => at = past_heredocs(text, at, &mut heredocs).max(at + 1) - 1,
            _ => at = skip_within(text, at, room) - 1,
        }
        at += 1;
    }
    text.len()
}

fn starts_command(before: &[u8]) -> bool {
    let trimmed = before.len() - before.iter().rev().take_while(|b| b" \t".contains(b)).count();
    let ends: [&[u8]; 9] = [b"(", b";", b"\n", b"&", b"|", b"{", b" do", b"then", b"else"];
    ends.iter().any(|end| before[..trimmed].ends_with(end))
}

fn line_end(text: &[u8], at: usize) -> usize {
    text[at..].iter().position(|b| *b == b'\n').map_or(text.len(), |length| at + length)
}

/// Adds a heredoc's delimiter to the `pending` ones, given the text after its `<<`.
pub(crate) fn note_heredoc<'t>(text: &'t [u8], pending: &mut Vec<&'t [u8]>) {
    if let Some(delimiter) = delimiter(text) {
        pending.push(delimiter);
    }
}

/// The word that ends a heredoc, given the text after its `<<`.
fn delimiter(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_prefix(b"-").unwrap_or(text).trim_ascii_start();
    let (text, ends): (&[u8], &[u8]) = match text {
        [b'\'' | b'"', rest @ ..] => (rest, b"'\"\n"),
        _ => (text.strip_prefix(b"\\").unwrap_or(text), b" \t\n;&|<>()"),
    };
    text.split(|b| ends.contains(b)).next().filter(|word| !word.is_empty())
}

/// From the newline at `at`, the index just past the last pending heredoc's delimiter.
pub(crate) fn past_heredocs(text: &[u8], mut at: usize, pending: &mut Vec<&[u8]>) -> usize {
    for delimiter in pending.drain(..) {
        while at < text.len() {
            let end = line_end(text, at + 1);
            let after = text[at + 1..end].trim_ascii_start().strip_prefix(delimiter);
            at = end;
            if let Some(after @ ([] | [b')', ..])) = after {
                at -= after.len();
                break;
            }
        }
    }
    at
}

/// A cheap estimate of how deeply brackets nest, heredoc bodies aside.
pub(crate) fn nesting(text: &[u8]) -> usize {
    let mut at = 0;
    let mut depth = 0_usize;
    let mut deepest = 0;
    let mut heredocs = Vec::new();
    while at < text.len() {
        match &text[at..] {
            [b'(' | b'{', ..] => depth += 1,
            [b')' | b'}', ..] => depth = depth.saturating_sub(1),
            [b'<', b'<', b'<', ..] => at += 2,
            [b'<', b'<', rest @ ..] => note_heredoc(rest, &mut heredocs),
            [b'\n', ..] => at = past_heredocs(text, at, &mut heredocs).max(at + 1) - 1,
            _ => {}
        }
        deepest = deepest.max(depth);
        at += 1;
    }
    deepest
}
