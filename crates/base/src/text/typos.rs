//! Tells which name was meant by one that is misspelt.

use super::one_line;

/// `unknown rule "sudoo"; did you mean "sudo"?`
pub fn unknown<'a>(kind: &str, given: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    let given = one_line(given, 40);
    let valid: Vec<&str> = valid.into_iter().collect();
    let nearest = valid.iter().copied().min_by_key(|name| distance(&given, name)).unwrap_or("");
    // A far name is no help: "DENY" is nearest to "PASS".
    let limit = if valid.len() <= 4 { 2 } else { nearest.len().max(given.len()) / 2 };
    if distance(&given, nearest) > limit {
        format!("unknown {kind} {given:?}; use one of: {}", valid.join(", "))
    } else {
        format!("unknown {kind} {given:?}; did you mean {nearest:?}?")
    }
}

fn distance(given: &str, name: &str) -> usize {
    strsim::damerau_levenshtein(&given.to_lowercase(), &name.to_lowercase())
}

/// Whether `given` is `known` but for a slip of the finger.
pub fn is_near(given: &str, known: &str) -> bool {
    given.len().abs_diff(known.len()) <= 2
        && strsim::osa_distance(&given.to_lowercase(), &known.to_lowercase()) <= known.len() / 9 + 1
}
