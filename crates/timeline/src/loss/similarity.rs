//! Whether a line is still in a text, however a formatter has laid it out.
//!
//! Only words count. Spacing, quotes, letter case and line breaks are what formatters change.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use harnesskit_base::files;
use serde::{Deserialize, Serialize};

/// How much of a file's start git searches for a NUL, to call the file binary.
const START: usize = 8000;
/// A longer line, as of minified data, counts as several.
const MAX_LINE: usize = 400;
/// Each hook reads the open calls, so only this many of a call's words are kept in one.
const MAX_QUOTED: usize = 500;

/// Hashes, each with how often it is left to be found.
#[derive(Default)]
struct Counts(HashMap<u64, usize>);

impl Counts {
    fn add(&mut self, hash: u64) {
        *self.0.entry(hash).or_default() += 1;
    }

    fn has(&self, hash: u64) -> bool {
        self.0.get(&hash).is_some_and(|count| *count > 0)
    }

    /// Uses up one occurrence, and says whether there was one.
    fn consume(&mut self, hash: u64) -> bool {
        match self.0.get_mut(&hash) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// The words without the numbers, which change while a line stays the same line.
fn names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    words(text).filter(|word| !word[0].is_ascii_digit())
}

fn hash(word: &[u8]) -> u64 {
    files::digest(&word.to_ascii_lowercase())
}

fn pair(first: u64, second: u64) -> u64 {
    first.rotate_left(17).wrapping_mul(31) ^ second
}

/// A text's words and its pairs of neighbouring words.
#[derive(Default)]
pub(super) struct Phrases(Counts);

/// What has to be found of a line: its pairs, or its one word.
pub(super) fn phrases_of(line: &[u8]) -> Vec<u64> {
    let words: Vec<u64> = words(line).map(hash).collect();
    if words.len() < 2 { words } else { words.windows(2).map(|two| pair(two[0], two[1])).collect() }
}

impl Phrases {
    pub(super) fn add(&mut self, text: &[u8]) {
        let mut before = None;
        for word in words(text).map(hash) {
            self.0.add(word);
            if let Some(before) = before {
                self.0.add(pair(before, word));
            }
            before = Some(word);
        }
    }

    /// Uses up one occurrence, and says whether there was one.
    pub(super) fn consume(&mut self, phrase: u64) -> bool {
        self.0.consume(phrase)
    }

    /// Uses up the phrases of a line, if three quarters of them are there.
    fn consume_line(&mut self, line: &[u8]) -> bool {
        let phrases = phrases_of(line);
        let is_there =
            4 * phrases.iter().filter(|phrase| self.0.has(**phrase)).count() >= 3 * phrases.len();
        if is_there {
            for phrase in phrases {
                self.consume(phrase);
            }
        }
        is_there
    }
}

/// The lines of a text that have a word.
pub(super) fn lines(text: &[u8]) -> Vec<&[u8]> {
    let pieces = text.lines().flat_map(|line| line.trim_ascii().chunks(MAX_LINE));
    pieces.filter(|line| words(line).next().is_some()).collect()
}

/// For each of `lines`, whether `other` lacks it. Of several alike, the last ones are lacking.
pub(super) fn lacking(lines: &[&[u8]], other: &[&[u8]]) -> Vec<bool> {
    let mut unmatched = Counts::default();
    for line in other {
        unmatched.add(files::digest(line));
    }
    let mut is_lacking: Vec<bool> =
        lines.iter().map(|line| !unmatched.consume(files::digest(line))).collect();
    if !is_lacking.contains(&true) {
        return is_lacking;
    }
    // The rest may have been joined or split.
    let rest = other.iter().filter(|line| unmatched.consume(files::digest(line)));
    let mut phrases = Phrases::default();
    phrases.add(&bstr::join("\n", rest));
    for (line, is_lacking) in lines.iter().zip(&mut is_lacking) {
        *is_lacking = *is_lacking && !phrases.consume_line(line);
    }
    is_lacking
}

/// The words of the lines that a change has added.
pub(super) struct Words(Counts);

impl Words {
    pub(super) fn of(lines: &[&[u8]]) -> Self {
        let mut counts = Counts::default();
        for name in lines.iter().flat_map(|line| names(line)) {
            counts.add(hash(name));
        }
        Self(counts)
    }

    /// Whether most of a missing line is among them, so that it has only been edited. That uses them up.
    pub(super) fn consume_edit_of(&mut self, line: &[u8]) -> bool {
        let is_edited = percent_of(line, |word| self.0.has(word)) >= 60;
        if is_edited {
            for name in names(line) {
                self.0.consume(hash(name));
            }
        }
        is_edited
    }
}

/// How much of a line, by its letters, is in the words that `is_found` accepts.
fn percent_of(line: &[u8], is_found: impl Fn(u64) -> bool) -> usize {
    let names: BTreeSet<&[u8]> = names(line).collect();
    let all: usize = names.iter().map(|name| name.len()).sum();
    let found: usize =
        names.iter().filter(|name| is_found(hash(name))).map(|name| name.len()).sum();
    100 * found / all.max(1)
}

/// The words with which a call names the lines that it changes.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Quotes {
    /// Those of its arguments and its inline code.
    words: BTreeSet<u64>,
    /// Those by which it picks lines.
    patterns: BTreeSet<u64>,
}

impl Quotes {
    pub(crate) fn of(quotes: &str, patterns: &str) -> Self {
        let mut own = Self::default();
        for name in names(quotes.as_bytes()) {
            if own.words.len() < MAX_QUOTED {
                own.words.insert(hash(name));
            }
        }
        // A single letter is one of the editor's commands.
        let patterns = names(patterns.as_bytes()).filter(|name| name.len() > 1);
        own.patterns.extend(patterns.take(MAX_QUOTED).map(hash));
        own
    }

    pub(super) fn names(&self, line: &[u8]) -> bool {
        names(line).any(|name| self.patterns.contains(&hash(name)))
            || percent_of(line, |word| self.words.contains(&word)) >= 75
    }
}

/// Whether the line asks for work, and so is meant to go once that is done.
pub(super) fn is_request(line: &[u8]) -> bool {
    words(line).any(|word| word == b"TODO" || word == b"FIXME")
}

/// Whether the line is a comment that stands for text which was to stay, as `# ... rest unchanged ...` does.
pub(super) fn is_elision(line: &[u8]) -> bool {
    const SIGNS: &str = "unchanged existing rest same remaining omitted previous";
    let is_sign =
        |word: &[u8]| SIGNS.split(' ').any(|sign| word.eq_ignore_ascii_case(sign.as_bytes()));
    let is_comment = ["#", "//", "/*", "{/*", "<!--", "--", "... ", "["]
        .iter()
        .any(|start| line.starts_with_str(start));
    is_comment
        && (line.contains_str("... ") || line.ends_with_str("...") || line.contains_str("…"))
        && words(line).any(is_sign)
}

/// Whether one of the `fresh` lines imports a file of the project, or a name that the `gone` lines have.
pub(super) fn imports_from(fresh: &[&[u8]], gone: &[&[u8]]) -> bool {
    const OF_PROJECT: &[&str] = &["#include \"", "from .", "'./", "\"./", "mod ", "use crate::"];

    let code = gone.iter().filter(|line| !is_import(line));
    let defined: BTreeSet<u64> = code.flat_map(|line| names(line)).map(hash).collect();
    let is_defined = |name: &[u8]| !is_keyword(name) && defined.contains(&hash(name));
    let mut imports = fresh.iter().filter(|line| is_import(line));
    imports.any(|line| {
        OF_PROJECT.iter().any(|mark| line.contains_str(mark)) || names(line).any(is_defined)
    })
}

fn is_import(line: &[u8]) -> bool {
    words(line).next().is_some_and(is_keyword) || line.contains_str("require(")
}

fn is_keyword(word: &[u8]) -> bool {
    const KEYWORDS: &[&str] = &["import", "from", "include", "use", "mod", "require", "export"];
    KEYWORDS.iter().any(|keyword| keyword.as_bytes() == word)
}

/// Whether git calls it binary.
pub(super) fn has_nul(content: &[u8]) -> bool {
    content[..content.len().min(START)].contains(&0)
}

/// UTF-16 as UTF-8. Any other encoding keeps its bytes, or all its letters would look alike.
pub(super) fn as_utf8(content: &[u8]) -> Cow<'_, [u8]> {
    match content {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => files::decode(content).into_bytes().into(),
        _ => content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content).into(),
    }
}

pub(super) fn is_binary(content: &[u8]) -> bool {
    has_nul(&as_utf8(&content[..content.len().min(START)]))
}

/// Whether two contents differ in more than spacing and line endings.
pub(super) fn differ(one: &[u8], other: &[u8]) -> bool {
    let is_ink = |byte: &&u8| !byte.is_ascii_whitespace();
    !one.iter().filter(is_ink).eq(other.iter().filter(is_ink))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(line: impl Fn(usize) -> String) -> Vec<u8> {
        (0..20).map(line).collect::<String>().into_bytes()
    }

    fn missing(old: &[u8], new: &[u8]) -> usize {
        let old = as_utf8(old);
        let new = as_utf8(new);
        lacking(&lines(&old), &lines(&new)).into_iter().filter(|lacks| *lacks).count()
    }

    #[test]
    fn a_formatter_or_another_encoding_loses_no_line() {
        let old = text(|n| format!("const item{n} = load('key{n}', {n})\n"));
        let formatted =
            text(|n| format!("\tconst item{n}=load(\r\n\t\t\"key{n}\",\r\n\t\t{n},\r\n\t);\r\n"));
        let with_mark = format!("\u{feff}{}", old.as_bstr());
        let wide: Vec<u8> = with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for other in [formatted, wide] {
            assert_eq!([missing(&old, &other), missing(&other, &old)], [0, 0]);
        }
    }

    #[test]
    fn lines_are_told_apart_in_a_legacy_encoding_and_counted_where_they_repeat() {
        let legacy = |letter: u8| [letter, letter, b' ', letter, b'\n'].repeat(20);
        assert_eq!(missing(&legacy(0xe0), &legacy(0xe1)), 20);
        assert_eq!(missing(&text(|_| "same line\n".into()), b"same line\n"), 19);
    }

    #[test]
    fn a_new_line_is_the_edit_of_one_old_line_at_most() {
        let mut fresh = Words::of(&[b"timeout = 60"]);
        let lines: [&[u8]; 3] = [b"retries = 60", b"timeout = 30", b"timeout = 31"];
        assert_eq!(lines.map(|line| fresh.consume_edit_of(line)), [false, true, false]);
    }

    #[test]
    fn a_call_names_a_line_by_a_pattern_or_by_most_of_its_words() {
        let quotes = Quotes::of("text.replace('return total', '')", "/console.log/d");
        let lines: [&[u8]; 3] = [b"console.log(order)", b"return total;", b"return order.discount"];
        assert_eq!(lines.map(|line| quotes.names(line)), [true, true, false]);
    }
}
