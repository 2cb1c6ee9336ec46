//! What people write in the place of a secret.

use std::collections::BTreeSet;

use super::random;

/// These mark a placeholder wherever it stands.
const WORDS: &[&str] =
    &["your", "change", "replace", "example", "placeholder", "dummy", "xxxx", "redacted"];
/// These also do in the value of a setting.
const IN_SETTINGS: &[&str] = &["todo", "insecure"];
/// These also do inside a key. A password that somebody chose may well have one.
const IN_KEYS: &[&str] = &[
    "sample", "fake", "test", "mock", "secret", "password", "passw0rd", "ssw0rd", "s3cr3t",
    "0000000", "deadbeef",
];
/// How the keys begin that are printed in manuals: Azure's storage and Cosmos DB emulators',
/// Supabase's for local work, and GitHub's samples.
const PUBLISHED: &[&str] = &["Eby8vdM02xNO", "C2y6yDjf5/R+", "N7UND0UgjKTV", "16C7e42F292c"];

/// Whether a key shows that it is none: by a word in it, by a run such as `abcdefg`, by having
/// hardly any different characters, or by being from a manual.
pub(super) fn is_made_up_key(key: &str) -> bool {
    let lower = key.to_ascii_lowercase();
    WORDS.iter().chain(IN_KEYS).any(|word| lower.contains(word))
        || PUBLISHED.iter().any(|start| key.starts_with(start))
        || lower.as_bytes().windows(7).any(counts_up)
        || key.bytes().collect::<BTreeSet<_>>().len() < 6
}

fn counts_up(bytes: &[u8]) -> bool {
    bytes.windows(2).all(|pair| pair[0].wrapping_add(1) == pair[1])
}

/// Whether a setting's value is a word, a number or a placeholder, which other texts have too.
pub(super) fn is_ordinary_value(value: &str) -> bool {
    /// A phrase with one of these is a default for development.
    const DEFAULTS: &[&str] = &[
        "dev", "test", "local", "secret", "key", "pass", "token", "admin", "postgres", "default",
        "demo",
    ];
    /// A longer phrase is somebody's own.
    const LONGEST_PHRASE: usize = 12;
    /// From this length on, a random value may have a placeholder's word by chance.
    const SHORTEST_RANDOM: usize = 20;
    let lower = value.to_lowercase();
    let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    let is_phrase = value.split(['-', '_', ' ', '.', ',']).all(is_plain_word);
    (is_phrase && (value.len() <= LONGEST_PHRASE || has(DEFAULTS)))
        || ((has(WORDS) || has(IN_SETTINGS)) && !random::is_random(value, SHORTEST_RANDOM))
}

/// Such as `admin`, `ADMIN` or `Password123`.
fn is_plain_word(word: &str) -> bool {
    let letters = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_usual_case = letters.chars().skip(1).all(|c| c.is_ascii_lowercase())
        || letters.chars().all(|c| c.is_ascii_uppercase());
    has_usual_case && word.len() < 20 && word.len() - letters.len() < 5
}
