//! Cuts a line into parts and words, and leaves each as it is typed.

use crate::bash::scan;

/// Each part of `text`, with the operator after it: `&&`, `||`, `|`, `&`, `;`, or `""` at the end.
/// A newline counts as `;`, and `|&` as `|`. Comments and heredoc bodies belong to no part.
///
/// This only cuts text as it is typed. For what a command does, use [`read`](crate::read()).
pub fn split(text: &str) -> Vec<(&str, &'static str)> {
    let bytes = text.as_bytes();
    let mut parts = Vec::new();
    let mut heredocs = Vec::new();
    let mut start = 0;
    let mut at = 0;
    let mut depth = 0_usize;
    while at < bytes.len() {
        let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
        let (operator, end) = match &bytes[at..] {
            [b'#', rest @ ..] if before.is_ascii_whitespace() => {
                (";", at + 1 + rest.iter().take_while(|b| **b != b'\n').count())
            }
            [b'<', b'<', b'<', ..] => ("", at + 3),
            [b'<', b'<', rest @ ..] => {
                scan::note_heredoc(rest, &mut heredocs);
                ("", at + 2)
            }
            [b'\n', ..] => (";", scan::past_heredocs(bytes, at, &mut heredocs).max(at + 1)),
            [b'&', b'&', ..] => ("&&", at + 2),
            [b'|', b'|', ..] => ("||", at + 2),
            [b'&', b'>', ..] | [b'>' | b'<', b'&' | b'|', ..] => ("", at + 2),
            [b'|', b'&', ..] => ("|", at + 2),
            [b'|', ..] => ("|", at + 1),
            [b'&', ..] => ("&", at + 1),
            [b';', ..] => (";", at + 1),
            [bracket @ (b'(' | b')'), ..] => {
                depth = if *bracket == b'(' { depth + 1 } else { depth.saturating_sub(1) };
                ("", at + 1)
            }
            _ => ("", scan::skip(bytes, at)),
        };
        if !operator.is_empty() && depth == 0 {
            parts.push((text[start..at].trim(), operator));
            start = end;
        }
        at = end;
    }
    parts.push((text[start..].trim(), ""));
    parts.retain(|(part, _)| !part.is_empty());
    if let Some((_, last @ ";")) = parts.last_mut() {
        *last = "";
    }
    parts
}

/// The words of one part, with their quotes.
///
/// This only cuts text as it is typed. For what a command does, use [`read`](crate::read()).
pub fn words(part: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = 0;
    let mut at = 0;
    while at <= part.len() {
        if part.as_bytes().get(at).is_none_or(u8::is_ascii_whitespace) {
            if start < at {
                words.push(&part[start..at]);
            }
            at += 1;
            start = at;
        } else {
            at = scan::skip(part.as_bytes(), at);
        }
    }
    words
}

/// The words of one part without its redirects, and the word after each `>` or `>>`.
///
/// This only cuts text as it is typed. For what a command does, use [`read`](crate::read()).
pub fn without_redirects(part: &str) -> (Vec<&str>, Vec<&str>) {
    let mut kept = Vec::new();
    let mut targets = Vec::new();
    let mut words = words(part).into_iter();
    while let Some(word) = words.next() {
        let sign = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&');
        if !sign.starts_with(['>', '<']) {
            kept.push(word);
            continue;
        }
        let attached = sign.trim_start_matches(['>', '<', '|']);
        let file = if attached.is_empty() { words.next() } else { Some(attached) };
        if let Some(file) = file
            && sign.starts_with('>')
            && !file.starts_with('&')
            && file != "/dev/null"
        {
            targets.push(file);
        }
    }
    (kept, targets)
}

/// The text inside each `$(…)`, `<(…)`, `>(…)` or pair of backticks of one part, outermost only.
///
/// This only cuts text as it is typed. For what a command does, use [`read`](crate::read()).
pub fn substitutions(part: &str) -> Vec<&str> {
    let bytes = part.as_bytes();
    let mut found = Vec::new();
    let mut at = 0;
    let mut is_quoted = false;
    while at < bytes.len() {
        is_quoted ^= bytes[at] == b'"';
        // Where the inside starts, if a substitution opens here.
        let (inside, end) = match &bytes[at..] {
            [b'"', ..] => (None, at + 1),
            [b'\'' | b'<' | b'>', ..] if is_quoted => (None, at + 1),
            [b'$', b'(', b'(', ..] => (None, scan::skip(bytes, at)),
            [b'$' | b'<' | b'>', b'(', ..] => (Some(at + 2), scan::skip(bytes, at)),
            [b'`', ..] => (Some(at + 1), scan::skip(bytes, at)),
            _ => (None, scan::skip(bytes, at)),
        };
        if let Some(start) = inside
            && let Some(text) = part.get(start..end - 1)
        {
            found.push(text);
        }
        at = end;
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn cuts_only_at_the_top() {
        let line = "a 2>&1 |& b 'c;d' &&\n(e; f) || g $(h | i) & cat <<E # j\nk;\nE\né;";
        let parts = [
            ("a 2>&1", "|"),
            ("b 'c;d'", "&&"),
            ("(e; f)", "||"),
            ("g $(h | i)", "&"),
            ("cat <<E", ";"),
            ("é", ""),
        ];
        assert_eq!(super::split(line), parts);
    }
}
