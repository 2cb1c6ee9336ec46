//! Recognises globs, and makes them from simple regular expressions.

pub(crate) fn has_wildcard(text: &str) -> bool {
    text.bytes().any(|b| b == b'*' || b == b'?')
        || (text.contains('[') && text.contains(']'))
        || text.contains("!(")
        || text.contains("@(")
}

/// The glob for a regular expression that holds only text, dots and anchors.
pub fn glob_for_regex(regex: &str) -> Option<String> {
    let parts = regex.trim_start_matches('^').trim_end_matches('$').split(r"\.");
    let glob = parts.map(glob_for_part).collect::<Option<Vec<_>>>()?.join(".");
    if glob.is_empty() {
        return None;
    }
    let start = if regex.starts_with('^') { "" } else { "*" };
    let end = if regex.ends_with('$') { "" } else { "*" };
    Some(format!("{start}{glob}{end}"))
}

/// The same for the text between two escaped dots.
fn glob_for_part(part: &str) -> Option<String> {
    let is_plain = !part.replace(".*", "").contains(['\\', '|', '(', '[', '{', '+', '?', '*']);
    is_plain.then(|| part.replace(".*", "*").replace('.', "?"))
}
