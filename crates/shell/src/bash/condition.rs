//! Works out tests on known words, such as `[ "$1" = plan ]`.

use crate::Word;
use crate::text::has_wildcard;
use crate::walker::ExitStatus;

/// The status of `test` with these arguments.
pub(crate) fn test(words: &[Word]) -> ExitStatus {
    /// Keeps the recursion shallow. Real tests have a handful of words.
    const MAX_WORDS: usize = 32;

    if words.len() > MAX_WORDS || words.iter().any(|word| word == "(") {
        return ExitStatus::UNKNOWN;
    }
    // Among three words or fewer, `-o` and `-a` join no tests.
    if words.len() > 3 {
        if let Some(at) = words.iter().position(|word| word == "-o") {
            return test(&words[..at]).or(test(&words[at + 1..]));
        }
        if let Some(at) = words.iter().position(|word| word == "-a") {
            return test(&words[..at]).and(test(&words[at + 1..]));
        }
    }
    match words {
        [] => ExitStatus::FAILURE,
        [word] => unary("-n", word),
        [not, rest @ ..] if not == "!" => test(rest).negated(),
        [operator, word] => unary(operator.as_str(), word),
        [left, operator, right] => binary(left, operator.as_str(), right),
        _ => ExitStatus::UNKNOWN,
    }
}

pub(crate) fn unary(operator: &str, word: &Word) -> ExitStatus {
    let is_filled = ExitStatus {
        succeeded: known(word).map(|text| !text.is_empty()),
        is_assumed: word.if_unset().is_some(),
    };
    match operator {
        "-n" => is_filled,
        "-z" => is_filled.negated(),
        _ => ExitStatus::UNKNOWN,
    }
}

pub(crate) fn binary(left: &Word, operator: &str, right: &Word) -> ExitStatus {
    match (known(left), known(right)) {
        (Some(left), Some(right)) => compare(&left, operator, &right).into(),
        _ => ExitStatus::UNKNOWN,
    }
}

/// `None` for an operator that we do not work out, or for one that lacks its numbers.
fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    match operator {
        "=" | "==" => return Some(left == right),
        "!=" => return Some(left != right),
        _ => {}
    }
    let left: i64 = left.parse().ok()?;
    let right: i64 = right.parse().ok()?;
    Some(match operator {
        "-eq" => left == right,
        "-ne" => left != right,
        "-gt" => left > right,
        "-ge" => left >= right,
        "-lt" => left < right,
        "-le" => left <= right,
        _ => return None,
    })
}

/// As `case` and `[[ … == … ]]` match.
pub(crate) fn fits(word: &Word, pattern: &Word) -> ExitStatus {
    known(pattern).and_then(|pattern| matches_pattern(word, &pattern)).into()
}

fn matches_pattern(word: &Word, pattern: &str) -> Option<bool> {
    // Extended globs and character classes are left open.
    if pattern.contains('(') || pattern.contains("[:") {
        None
    } else if pattern == "*" {
        Some(true)
    } else if has_wildcard(pattern) {
        Some(glob::Pattern::new(pattern).ok()?.matches(&known(word)?))
    } else {
        Some(known(word)? == pattern)
    }
}

/// The text, with each variable that nothing has set taken as empty.
fn known(word: &Word) -> Option<String> {
    let bare = word.if_unset().map(|(_, bare)| bare);
    let text = bare.as_ref().unwrap_or(word).literal()?;
    // `HEAD` stands in for the name of the current branch, and a glob for the files that it finds.
    (text != "HEAD" && !word.is_glob()).then(|| text.to_owned())
}
