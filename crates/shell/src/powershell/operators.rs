//! The operators that build paths and commands. The result of any other is unknown.

use super::shell::Shell;
use super::value::{Value, Values, derived, one, text, unknown, words};
use crate::Word;
use crate::limits::{MAX_ROUNDS, WORD_COST};

impl Shell<'_, '_> {
    pub(super) fn operate(&mut self, left: Values, operator: &str, right: Values) -> Values {
        match (operator, &left[..], &right[..]) {
            ("+", [Value::Number(a)], [Value::Number(b)]) => {
                vec![Value::Number(a.saturating_add(*b))]
            }
            ("+", [Value::Number(_)], _) => unknown(),
            // `@('a') + $list` is far more usual than a list that is glued to a string.
            ("+", [Value::Text(start)], [] | [_]) => one(Word::joined([start, &text(&right)], "")),
            ("+", ..) => [left, right].concat(),
            ("..", [Value::Number(from)], [Value::Number(to)])
                if from <= to && from.abs_diff(*to) < MAX_ROUNDS as u64 =>
            {
                (*from..=*to).map(Value::Number).collect()
            }
            ("??", ..) if left.is_empty() || text(&left).is_unset() => right,
            ("??" | "-as", ..) => left,
            ("-f", ..) => one(self.format(&text(&left), &words(&right))),
            ("-join", ..) => one(self.join(&left, &text(&right))),
            ("-split", _, [pattern]) if is_plain(&pattern.word()) => {
                self.split(&left, &pattern.word())
            }
            ("-replace" | "-creplace" | "-ireplace", _, [pattern, rest @ ..]) => {
                match replaced_text(pattern.word()) {
                    Some(old) => self.replace(&left, &old, &text(rest)),
                    None => one(derived(&left)),
                }
            }
            // On a list, these pick some of its values.
            ("-split" | "-match" | "-notmatch" | "-like" | "-notlike", ..) => one(derived(&left)),
            _ => unknown(),
        }
    }

    /// Fills in `{0}` and the like.
    pub(super) fn format(&mut self, template: &Word, values: &[Word]) -> Word {
        let mut pieces = template.text.split('{');
        let mut filled = Word::new(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (field, rest) = piece.split_once('}').unwrap_or(("", piece));
            let value = field.parse().ok().and_then(|index: usize| values.get(index));
            if !self.walker.spend(value.map_or(0, |value| value.text.len())) {
                break;
            }
            filled.push(value.unwrap_or(&Word::unknown()));
            filled.text += rest;
        }
        filled
    }

    pub(super) fn join(&mut self, values: &[Value], between: &Word) -> Word {
        if self.walker.spend(values.len().saturating_mul(between.text.len())) {
            Word::joined(&words(values), between.as_str())
        } else {
            Word::unknown()
        }
    }

    pub(super) fn split(&mut self, values: &[Value], at: &Word) -> Values {
        let mut pieces = Vec::new();
        for word in words(values) {
            if let (Some(text), Some(at)) = (word.literal(), at.literal())
                && !at.is_empty()
                && self.walker.spend(WORD_COST * text.matches(at).count())
            {
                pieces.extend(text.split(at).map(|piece| Value::Text(Word::new(piece))));
            } else {
                pieces.push(Value::Text(derived(&one(word))));
            }
        }
        pieces
    }

    pub(super) fn replace(&mut self, values: &[Value], old: &Word, new: &Word) -> Values {
        words(values).into_iter().map(|word| Value::Text(self.replace_in(word, old, new))).collect()
    }

    fn replace_in(&mut self, word: Word, old: &Word, new: &Word) -> Word {
        if let (Some(text), Some(old)) = (word.literal(), old.literal())
            && !old.is_empty()
            && self.walker.spend(text.matches(old).count().saturating_mul(new.text.len()))
        {
            return word.with_text(text.replace(old, new.as_str()));
        }
        derived(&one(word))
    }
}

/// Whether a regular expression matches only its own text.
fn is_plain(pattern: &Word) -> bool {
    pattern.literal().is_some_and(|text| !text.contains(|c| r"\.^$*+?()[]{}|".contains(c)))
}

/// The one text that the pattern of `-replace` matches, if there is only one.
fn replaced_text(pattern: Word) -> Option<Word> {
    if pattern.text == r"\\" {
        return Some(Word::new("\\"));
    }
    // Letters would need a search that ignores their case.
    (is_plain(&pattern) && !pattern.text.contains(char::is_alphabetic)).then_some(pattern)
}
