//! Brace expansion: `a{b,c}` is `ab ac`.

use crate::bash::scan;

/// A longer range stands as a glob, which covers the same files.
const MAX_RANGE: u64 = 16;

/// The words that the first brace group makes of `raw`, still unexpanded otherwise.
pub(crate) fn split(raw: &str) -> Option<impl Iterator<Item = String>> {
    if !raw.contains('{') {
        return None;
    }
    let bytes = raw.as_bytes();
    // For each open brace, where it and its commas stand.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        match (bytes[at], open.last_mut()) {
            (b'{', _) => open.push(vec![at]),
            (b',', Some(marks)) => marks.push(at),
            (b'}', Some(_)) => {
                let mut marks = open.pop()?;
                marks.push(at);
                let before = &raw[..marks[0]];
                let after = &raw[at + 1..];
                let choices = match marks[..] {
                    [start, end] => range(&raw[start + 1..end]),
                    _ => Some(marks.windows(2).map(|m| raw[m[0] + 1..m[1]].to_owned()).collect()),
                };
                if let Some(choices) = choices {
                    return Some(
                        choices.into_iter().map(move |choice| format!("{before}{choice}{after}")),
                    );
                }
            }
            _ => {}
        }
        at = scan::skip(bytes, at);
    }
    None
}

/// The choices for `{1..3}` or `{a..c}`, given what stands between the braces.
fn range(inner: &str) -> Option<Vec<String>> {
    /// Room for two numbers, so that long text is not searched.
    const MAX_BYTES: usize = 48;
    let (from, to) = inner.get(..inner.len().min(MAX_BYTES))?.split_once("..")?;
    if let (Ok(first), Ok(last)) = (from.parse::<i64>(), to.parse::<i64>()) {
        if first.abs_diff(last) >= MAX_RANGE {
            return Some(vec!["[0-9]*".to_owned()]);
        }
        let width = if from.starts_with('0') { from.len() } else { 0 };
        return Some((first.min(last)..=first.max(last)).map(|n| format!("{n:0width$}")).collect());
    }
    let is_letter = |text: &str| matches!(text.as_bytes(), [b] if b.is_ascii_alphabetic());
    (is_letter(from) && is_letter(to)).then(|| vec![format!("[{from}-{to}]")])
}
