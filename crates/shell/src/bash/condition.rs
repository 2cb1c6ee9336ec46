//! Works out tests on known words, such as `[ "$1" = plan ]`.

use crate::Word;
use crate::word::has_wildcard;

/// How a command ended, as far as its words tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub(crate) succeeded: Option<bool>,
    /// It rests on a variable being unset, which the user's shell may have set after all.
    pub(crate) is_assumed: bool,
}

impl From<Option<bool>> for Outcome {
    fn from(succeeded: Option<bool>) -> Self {
        Self { succeeded, is_assumed: false }
    }
}

impl Outcome {
    pub(crate) fn negated(self) -> Self {
        Self { succeeded: self.succeeded.map(|succeeded| !succeeded), ..self }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        match (self.succeeded, other.succeeded) {
            (Some(false), _) => self,
            (_, Some(false)) => other,
            (Some(true), _) => Self { is_assumed: self.is_assumed || other.is_assumed, ..other },
            (None, _) => self,
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }
}

/// The outcome of `test` with these arguments.
pub(crate) fn test(words: &[Word]) -> Outcome {
    /// Keeps the recursion shallow. Real tests have a handful of words.
    const MAX_WORDS: usize = 32;
    let around = |operator: &str| {
        let at = words.iter().position(|word| word == operator).filter(|_| words.len() > 3)?;
        Some((test(&words[..at]), test(&words[at + 1..])))
    };
    if words.len() > MAX_WORDS || words.iter().any(|word| word == "(") {
        return Outcome::default();
    }
    if let Some((left, right)) = around("-o") {
        return left.or(right);
    }
    if let Some((left, right)) = around("-a") {
        return left.and(right);
    }
    match words {
        [] => Some(false).into(),
        [word] => unary("-n", word),
        [not, rest @ ..] if not == "!" => test(rest).negated(),
        [operator, word] => unary(operator.as_str(), word),
        [left, operator, right] => binary(left, operator.as_str(), right),
        _ => Outcome::default(),
    }
}

pub(crate) fn unary(operator: &str, word: &Word) -> Outcome {
    let is_filled = Outcome {
        succeeded: known(word).map(|text| !text.is_empty()),
        is_assumed: word.if_unset().is_some(),
    };
    match operator {
        "-n" => is_filled,
        "-z" => is_filled.negated(),
        _ => Outcome::default(),
    }
}

pub(crate) fn binary(left: &Word, operator: &str, right: &Word) -> Outcome {
    let compare = || {
        let (left, right) = (known(left)?, known(right)?);
        let order = || Some(left.parse::<i64>().ok()?.cmp(&right.parse().ok()?));
        Some(match operator {
            "=" | "==" => left == right,
            "!=" => left != right,
            "-eq" => order()?.is_eq(),
            "-ne" => order()?.is_ne(),
            "-gt" => order()?.is_gt(),
            "-ge" => order()?.is_ge(),
            "-lt" => order()?.is_lt(),
            "-le" => order()?.is_le(),
            _ => return None,
        })
    };
    compare().into()
}

/// As `case` and `[[ … == … ]]` match.
pub(crate) fn fits(word: &Word, pattern: &Word) -> Outcome {
    let compare = || {
        // Extended globs and character classes are left open.
        let is_plain = |text: &String| !text.contains('(') && !text.contains("[:");
        let pattern = known(pattern).filter(is_plain)?;
        match has_wildcard(&pattern) {
            _ if pattern == "*" => Some(true),
            true => Some(glob::Pattern::new(&pattern).ok()?.matches(&known(word)?)),
            false => Some(known(word)? == pattern),
        }
    };
    compare().into()
}

/// The text, with each variable that nothing has set taken as empty.
fn known(word: &Word) -> Option<String> {
    let bare = word.if_unset().map(|(_, bare)| bare);
    let text = bare.as_ref().unwrap_or(word).literal()?;
    // `HEAD` stands in for the name of the current branch, and a glob for the files that it finds.
    (text != "HEAD" && !word.is_glob()).then(|| text.to_owned())
}
