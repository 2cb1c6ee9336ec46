//! Whether one text is still in another, however a formatter has laid it out.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use harnesskit_project::files;

/// Rewriting a shorter text is an edit.
const MIN_LINES: usize = 10;
/// The share of its lines that has to go.
const REPLACED_PERCENT: usize = 80;
/// How much of a file's start git searches for a NUL, to call the file binary.
const START: usize = 8000;
const SAMPLE_LINES: usize = 40;

/// A text's words and its pairs of neighbouring words, counted. Spacing, quotes, letter case and line breaks are
/// left out, since those are what formatters change.
#[derive(Default)]
pub(super) struct Phrases(HashMap<u64, usize>);

fn words(text: &[u8]) -> impl Iterator<Item = u64> {
    let words = text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(|word| files::digest(&word.to_ascii_lowercase()))
}

fn pair(first: u64, second: u64) -> u64 {
    first.rotate_left(17).wrapping_mul(31) ^ second
}

/// What has to be found of a line: its pairs, or its one word.
pub(super) fn phrases_of(line: &[u8]) -> Vec<u64> {
    let words: Vec<u64> = words(line).collect();
    if words.len() < 2 { words } else { words.windows(2).map(|two| pair(two[0], two[1])).collect() }
}

/// Whether git calls it binary.
pub(super) fn has_nul(content: &[u8]) -> bool {
    content[..content.len().min(START)].contains(&0)
}

/// UTF-16 as UTF-8. Any other encoding keeps its bytes, or all its letters would look alike.
fn narrow(content: &[u8]) -> Cow<'_, [u8]> {
    match content {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => files::decode(content).into_bytes().into(),
        _ => content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content).into(),
    }
}

impl Phrases {
    pub(super) fn of(content: &[u8]) -> Self {
        let mut phrases = Self::default();
        phrases.add(&narrow(content));
        phrases
    }

    pub(super) fn add(&mut self, text: &[u8]) {
        let mut before = None;
        for word in words(text) {
            for phrase in [word].into_iter().chain(before.map(|before| pair(before, word))) {
                *self.0.entry(phrase).or_default() += 1;
            }
            before = Some(word);
        }
    }

    /// Uses up one occurrence, and says whether there was one.
    pub(super) fn take(&mut self, phrase: u64) -> bool {
        self.0.get_mut(&phrase).filter(|count| **count > 0).map(|count| *count -= 1).is_some()
    }
}

/// A few lines from all over a text. They rule out most other files at little cost.
pub(super) struct Sample(Vec<Vec<u64>>);

impl Sample {
    pub(super) fn of(content: &[u8]) -> Self {
        let text = narrow(content);
        let lines = text.lines().step_by(text.lines().count() / SAMPLE_LINES + 1);
        Self(lines.map(phrases_of).filter(|line| !line.is_empty()).collect())
    }

    /// Whether [`is_mostly_in`] has a chance.
    pub(super) fn may_be_in(&self, other: &Phrases) -> bool {
        let is_there = |line: &&Vec<u64>| {
            let found = line.iter().filter(|phrase| other.0.contains_key(phrase)).count();
            is_kept(found, line.len())
        };
        2 * self.0.iter().filter(is_there).count() >= self.0.len()
    }
}

/// Whether enough of a line's phrases have been found.
fn is_kept(found: usize, phrases: usize) -> bool {
    4 * found >= 3 * phrases
}

fn is_binary(content: &[u8]) -> bool {
    has_nul(&narrow(&content[..content.len().min(START)]))
}

/// The same for contents that are too large to read, or have no lines.
pub(super) fn has_shrunk(old: u64, new: u64) -> bool {
    new * 100 < old * (100 - REPLACED_PERCENT as u64)
}

/// Whether so little of `old` is left in `new` that it is no edit of it.
pub(super) fn is_replaced(old: &[u8], new: &[u8]) -> bool {
    if is_binary(old) {
        // The first bytes name a file's format.
        return has_shrunk(old.len() as u64, new.len() as u64) || old.get(..4) != new.get(..4);
    }
    // Most edits leave the start or the end alone, which is far quicker to see.
    let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let same_end = old[same_start..]
        .iter()
        .rev()
        .zip(new[same_start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    if 2 * (same_start + same_end) > old.len() {
        return false;
    }
    let (lines, gone) = lines_gone(old, new);
    lines >= MIN_LINES && gone * 100 > lines * REPLACED_PERCENT
}

/// Whether another file holds four fifths of `old`, and so is what has become of it.
pub(super) fn is_mostly_in(old: &[u8], other: &[u8]) -> bool {
    let (lines, gone) = lines_gone(old, other);
    !is_binary(old) && lines > 1 && 5 * gone <= lines
}

/// For a file of secrets, however short: whether a value has been blanked, or most are gone. To change
/// one value is an edit.
pub(super) fn lacks_values(old: &[u8], new: &[u8]) -> bool {
    fn settings(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
        let lines = text.lines().map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"#"));
        lines.filter_map(|line| {
            let at = line.find_byteset(b"=:")?;
            let value = line[at + 1..].trim_ascii();
            let is_text = |byte: &u8| !b"\"',".contains(byte);
            let text = value.iter().position(is_text).zip(value.iter().rposition(is_text));
            Some((
                line[..at].trim_ascii(),
                text.map_or(&[][..], |(start, end)| &value[start..=end]),
            ))
        })
    }
    // JSON may have all its values on one line.
    let line_by_line = |content: &[u8]| {
        let text = narrow(content);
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

/// How many lines `old` has, and how many of them are not in `new`.
fn lines_gone(old: &[u8], new: &[u8]) -> (usize, usize) {
    let (old, mut left) = (narrow(old), Phrases::of(new));
    let (mut lines, mut gone) = (0, 0);
    for phrases in old.lines().map(phrases_of).filter(|phrases| !phrases.is_empty()) {
        let found = phrases.iter().filter(|phrase| left.take(**phrase)).count();
        lines += 1;
        gone += usize::from(!is_kept(found, phrases.len()));
    }
    (lines, gone)
}

/// Whether two contents differ in more than spacing and line endings.
pub(super) fn differ(one: &[u8], other: &[u8]) -> bool {
    let is_ink = |byte: &&u8| !byte.is_ascii_whitespace();
    !one.iter().filter(is_ink).eq(other.iter().filter(is_ink))
}

#[cfg(test)]
mod tests {
    fn lines(line: impl Fn(usize) -> String) -> Vec<u8> {
        (0..20).map(line).collect::<String>().into_bytes()
    }

    #[test]
    fn a_formatter_or_a_rename_replaces_nothing() {
        let old = lines(|n| format!("const item{n} = load('key{n}', {n})\n"));
        let formatted =
            lines(|n| format!("\tconst item{n}=load(\r\n\t\t\"key{n}\",\r\n\t\t{n},\r\n\t);\r\n"));
        let renamed =
            lines(|n| format!("const item{n} = {}('key{n}', {n})\n", ["load", "fetch"][n % 2]));
        assert!(!super::is_replaced(&old, &formatted) && !super::is_replaced(&old, &renamed));
    }

    #[test]
    fn another_encoding_or_layout_loses_nothing() {
        let text = String::from_utf8(lines(|n| format!("KEY{n}=value{n}\n"))).unwrap();
        let wide: Vec<u8> =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(!super::is_replaced(&wide, text.as_bytes()));
        assert!(!super::is_replaced(text.as_bytes(), &wide));
        assert!(!super::lacks_values(text.as_bytes(), &wide));
        let json = b"{\n  \"id\": \"one\",\n  \"key\": \"two\"\n}\n";
        assert!(!super::lacks_values(json, br#"{"id":"one","key":"two"}"#));
        assert!(super::lacks_values(json, br#"{"id":"one","key":""}"#));
    }

    #[test]
    fn texts_in_a_legacy_encoding_are_told_apart() {
        let text = |letter: u8| [letter, letter, b' ', letter, b'\n'].repeat(20);
        assert!(super::is_replaced(&text(0xe0), &text(0xe1)));
    }

    #[test]
    fn another_text_or_a_stub_replaces_it() {
        let old = lines(|n| format!("Decision {n}: keep the queue\n"));
        assert!(super::is_replaced(&old, &lines(|n| format!("row{n} = other(thing)\n"))));
        assert!(super::is_replaced(&old, &old[..60]));
        assert!(super::is_replaced(&lines(|_| "same line\n".into()), b"same line\n"));
        assert!(!super::is_replaced(b"a short\nnote\n", b"something else\n"));
    }
}
