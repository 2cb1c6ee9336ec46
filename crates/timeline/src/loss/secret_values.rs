//! A file of secrets is short, and is judged by its values.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use harnesskit_base::{files, secrets};

use super::similarity::as_utf8;

/// A value of this length cannot be typed again from memory.
const MIN_KEY: usize = 16;

fn settings(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let lines = text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"#"));
    lines.filter_map(|line| {
        let at = line.find_byteset(b"=:")?;
        let value = line[at + 1..].trim_ascii();
        let is_text = |byte: &u8| !b"\"',".contains(byte);
        let text = value.iter().position(is_text).zip(value.iter().rposition(is_text));
        Some((line[..at].trim_ascii(), text.map_or(&[][..], |(start, end)| &value[start..=end])))
    })
}

/// Whether a long value that looks like a secret is nowhere in the new text.
pub(super) fn has_lost_key(old: &[u8], new: &[u8]) -> bool {
    let (old, new) = (files::decode(old), files::decode(new));
    secrets(&old).into_iter().any(|secret| secret.len() >= MIN_KEY && !new.contains(secret))
}

/// Whether a value has been blanked, or most are gone. To change one value is an edit.
pub(super) fn are_lacking(old: &[u8], new: &[u8]) -> bool {
    // JSON may have all its values on one line.
    let line_by_line = |content: &[u8]| {
        let text = as_utf8(content);
        let json = serde_json::from_slice::<serde_json::Value>(&text);
        json.map_or_else(|_| text.into_owned(), |json| format!("{json:#}").into())
    };
    let (old, new) = (line_by_line(old), line_by_line(new));
    let now: HashMap<&[u8], &[u8]> = settings(&new).collect();
    let kept: HashSet<&[u8]> = settings(&new).map(|(_, value)| value).collect();
    let values = || settings(&old).filter(|(_, value)| !value.is_empty());
    let gone = || values().filter(|(_, value)| !kept.contains(value));
    gone().any(|(key, _)| now.get(key).is_some_and(|value| value.is_empty()))
        || (gone().count() > 1 && 2 * gone().count() > values().count())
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
