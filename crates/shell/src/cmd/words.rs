//! How cmd's built-in commands split their arguments: a quote only groups, and nothing escapes it.

use crate::Word;

/// The words with their quotes. Commas and semicolons part them as spaces do.
pub(super) fn split_keeping_quotes(text: &str) -> Vec<&str> {
    let mut in_quotes = false;
    let words = text.split(|letter: char| {
        in_quotes ^= letter == '"';
        !in_quotes && " \t,;".contains(letter)
    });
    words.filter(|word| !word.is_empty()).collect()
}

pub(super) fn split(text: &str) -> Vec<Word> {
    split_keeping_quotes(text).into_iter().map(unquoted).collect()
}

pub(super) fn unquoted(word: &str) -> Word {
    Word::new(word.replace('"', ""))
}

/// The first word, with its quotes, and the text after it.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let mut in_quotes = false;
    let end = text.find(|letter: char| {
        in_quotes ^= letter == '"';
        !in_quotes && letter.is_whitespace()
    });
    text.split_at(end.unwrap_or(text.len()))
}

/// Whether it is one such as `/s`, `/s/q`, `/-y` or `/a:h`, and so no path.
pub(crate) fn is_switch(word: &str) -> bool {
    word.strip_prefix('/').is_some_and(|switches| switches.split('/').all(is_switch_name))
}

fn is_switch_name(name: &str) -> bool {
    match name.trim_start_matches('-').as_bytes() {
        [letter] | [letter, b':' | b'-', ..] => letter.is_ascii_alphabetic() || *letter == b'?',
        // Attributes and orders need no colon, as in `/ad` and `/on`.
        [b'a' | b'A' | b'o' | b'O', _] => true,
        _ => false,
    }
}

/// The switches in lower case, without their slashes, and the other words.
pub(super) fn switches_and_operands(words: &[Word]) -> (Vec<String>, Vec<Word>) {
    let (switches, operands): (Vec<Word>, Vec<Word>) =
        words.iter().cloned().partition(|word| is_switch(word.as_str()));
    let names = switches.iter().flat_map(|word| word.text.split('/').skip(1));
    (names.map(|name| name.to_lowercase().replace(':', "")).collect(), operands)
}
