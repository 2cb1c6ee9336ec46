//! A file of secrets is short, and is judged by its values.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use harnesskit_base::{files, secrets};

use super::similarity::as_utf8;

/// A value of this length cannot be typed again from memory.
const MIN_KEY: usize = 16;

/// The key and the value of each line such as `KEY=value` or `"key": "value",`.
fn settings(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let lines = text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"#"));
    lines.filter_map(|line| {
        let at = line.find_byteset(b"=:")?;
        Some((line[..at].trim_ascii(), unquoted(line[at + 1..].trim_ascii())))
    })
}

/// The value without the quotes and commas at its ends.
fn unquoted(value: &[u8]) -> &[u8] {
    const PUNCTUATION: &[u8] = b"\"',";
    match (value.find_not_byteset(PUNCTUATION), value.rfind_not_byteset(PUNCTUATION)) {
        (Some(start), Some(end)) => &value[start..=end],
        _ => &[],
    }
}

/// The text, with one value on each line if it is JSON.
fn line_by_line(content: &[u8]) -> Vec<u8> {
    let text = as_utf8(content);
    match serde_json::from_slice::<serde_json::Value>(&text) {
        Ok(json) => format!("{json:#}").into(),
        Err(_) => text.into_owned(),
    }
}

/// Whether a long value that looks like a secret is nowhere in the new text.
pub(super) fn has_lost_key(old: &[u8], new: &[u8]) -> bool {
    let old = files::decode(old);
    let new = files::decode(new);
    secrets(&old).into_iter().any(|secret| secret.len() >= MIN_KEY && !new.contains(secret))
}

/// Whether a value has been blanked, or most are gone. To change one value is an edit.
pub(super) fn are_lacking(old: &[u8], new: &[u8]) -> bool {
    let old = line_by_line(old);
    let new = line_by_line(new);
    let now: HashMap<&[u8], &[u8]> = settings(&new).collect();
    let kept: HashSet<&[u8]> = settings(&new).map(|(_, value)| value).collect();
    let mut total = 0;
    let mut gone = 0;
    for (key, value) in settings(&old).filter(|(_, value)| !value.is_empty()) {
        total += 1;
        if kept.contains(value) {
            continue;
        }
        if now.get(key).is_some_and(|value| value.is_empty()) {
            return true;
        }
        gone += 1;
    }
    gone > 1 && 2 * gone > total
}

#[cfg(test)]
mod tests {
    use super::are_lacking;

    #[test]
    fn another_encoding_or_layout_loses_nothing() {
        let text = "A=one\nB=two\n";
        let wide: Vec<u8> =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(!are_lacking(text.as_bytes(), &wide));
        let json = b"{\n  \"id\": \"one\",\n  \"key\": \"two\"\n}\n";
        assert!(!are_lacking(json, br#"{"id":"one","key":"two"}"#));
        assert!(are_lacking(json, br#"{"id":"one","key":""}"#));
    }
}
