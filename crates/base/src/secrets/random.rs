//! Tells what a generator made from what a person wrote.

use super::scan;

/// For each letter from `a` to `z`, those that often follow it in English and in code.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy", "aeijlorsuy", "acehiklorstuy", "abdeilorsuy", "abcdefglmnpqrstvwxy",
    "aefilortuy", "aeghilnorsu", "aeiortu", "abcdefglmnoprstvxz", "aeosu", "aeis",
    "adeilostuy", "abeilmopsu", "acdefgiklnopstuvy", "abcdfgiklmnoprstuvw", "adehiloprstuy", "lu",
    "acdegiklmnorstuvy", "acehikopqstuy", "acehilmoprstuy", "abcdegilmnprst", "aeio", "aehinors",
    "ceipt", "lmnps", "aeio",
];

/// From this share of odd neighbours on, text counts as random. Generated text has about 70%, and
/// identifiers about 20%.
const MIN_ODD_PERCENT: usize = 45;
/// Hardly any long key stays below this share, though some identifiers reach it.
const DOUBTFUL_ODD_PERCENT: usize = 33;

/// Whether `text` has at least `shortest` letters and digits, in an order that no language has.
pub(super) fn is_random(text: &str, shortest: usize) -> bool {
    let is_placeholder = text.bytes().all(|byte| text.as_bytes()[0] == byte);
    !is_placeholder && odd_percent(text, shortest) >= MIN_ODD_PERCENT
}

/// The share of neighbours in `text` that are rare in words, or 0 if it is too short to say.
fn odd_percent(text: &str, shortest: usize) -> usize {
    let mut pairs = 0;
    let mut odd = 0;
    for pair in text.as_bytes().windows(2) {
        if pair.iter().all(u8::is_ascii_alphanumeric) {
            pairs += 1;
            odd += usize::from(is_odd(pair[0], pair[1]));
        }
    }
    if pairs + 1 < shortest { 0 } else { odd * 100 / pairs.max(1) }
}

/// Whether words seldom have these two letters or digits in a row.
fn is_odd(first: u8, second: u8) -> bool {
    if first.is_ascii_digit() || second.is_ascii_digit() {
        return first.is_ascii_digit() != second.is_ascii_digit();
    }
    let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
    (first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || !followers.as_bytes().contains(&second.to_ascii_lowercase())
}

/// Whether `text` is at least `shortest` hexadecimal digits, and no decimal number.
pub(super) fn is_hex(text: &str, shortest: usize) -> bool {
    let digits = text.strip_prefix("0x").unwrap_or(text);
    digits.len() >= shortest
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        && digits.bytes().any(|byte| byte.is_ascii_digit())
        && digits.bytes().any(|byte| byte.is_ascii_alphabetic())
}

pub(super) fn has_uuid(text: &str) -> bool {
    text.as_bytes().windows(36).any(is_uuid)
}

fn is_uuid(bytes: &[u8]) -> bool {
    bytes.iter().enumerate().all(|(at, byte)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    })
}

pub(super) fn has_both_cases(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_lowercase())
        && text.contains(|c: char| c.is_ascii_uppercase())
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether any part of `text` could be a key, wherever it stands.
pub(super) fn may_hold_key(text: &str) -> bool {
    has_uuid(text)
        || text.split(|c: char| !c.is_ascii_alphanumeric()).any(may_be_key)
        || text.split(|c| !scan::is_base64_char(c)).any(|run| is_random(run, 16))
}

fn may_be_key(word: &str) -> bool {
    let shortest = if has_both_cases(word) && has_digit(word) { 10 } else { 16 };
    is_hex(word, 16)
        || is_random(word, shortest)
        || odd_percent(word, 20) >= DOUBTFUL_ODD_PERCENT
        || (word.len() >= 32 && has_digit(word))
}
