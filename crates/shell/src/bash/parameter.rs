//! Parameter expansion: `$NAME` and `${NAME…}`.

use crate::Word;
use crate::text::{has_wildcard, is_name, parameter_length};
use crate::walker::{Jump, Walker};

impl Walker<'_> {
    /// The values of what stands between `${` and `}`.
    pub(crate) fn parameter(&mut self, inner: &str) -> Vec<Word> {
        let (name, mut rest) = inner.split_at(parameter_length(inner));
        let mut values = self.scope.get(name, self.start);
        if let Some((subscript, after)) = rest.strip_prefix('[').and_then(|r| r.split_once(']')) {
            if let Ok(index) = subscript.parse::<usize>()
                && let Some(all) = &mut values
            {
                *all = all.get(index).map_or_else(Vec::new, |element| vec![element.clone()]);
            }
            rest = after;
        }
        let operation = rest.strip_prefix(':').unwrap_or(rest);
        let is_positional = name.starts_with(|c: char| c.is_ascii_digit());
        if self.picks_branches() && values.is_none() && is_positional {
            // The script was not given this argument.
            if operation.starts_with('?') || (rest.is_empty() && self.scope.exits_on_unset) {
                self.flow.jump = Some(Jump::Exit);
                return vec![Word::unknown()];
            } else if rest.is_empty() {
                return vec![Word::default()];
            }
        }
        // `${@:2}` is the arguments from the second on.
        if name == "@"
            && let Some(Ok(from @ 1..)) = rest.strip_prefix(':').map(str::parse::<usize>)
            && let Some(all) = &self.scope.parameters
        {
            return all.get(from - 1..).unwrap_or_default().to_vec();
        }
        if operation.is_empty() {
            return values.unwrap_or_else(|| vec![self.unset_value(name)]);
        }
        self.apply_operator(name, rest, values)
    }

    /// The value of a parameter that nothing in the text has set.
    fn unset_value(&self, name: &str) -> Word {
        let may_be_empty = !self.scope.exits_on_unset && !self.scope.has_hidden_variables;
        if is_name(name) && may_be_empty { Word::unset(name) } else { Word::unknown() }
    }

    /// Applies what follows the name, such as `:-default` or `%.txt`, to the parameter's `values`.
    fn apply_operator(&mut self, name: &str, rest: &str, values: Option<Vec<Word>>) -> Vec<Word> {
        let operation = rest.strip_prefix(':').unwrap_or(rest);
        let is_empty = |word: &Word| word.text.is_empty() || word.is_unset();
        let filled = values.filter(|values| !values.iter().all(is_empty));
        match (operation.as_bytes().first(), filled) {
            (Some(b'-' | b'=' | b'?'), Some(values)) => values,
            (Some(operator @ (b'-' | b'=')), None) => {
                let default = vec![self.expand_value(&operation[1..])];
                if *operator == b'=' {
                    self.scope.set(name, default.clone());
                }
                default
            }
            (Some(b'?'), None) => {
                self.scope.set(name, vec![Word::unknown()]);
                vec![Word::unknown()]
            }
            (Some(b'+'), Some(_)) => vec![self.expand_value(&operation[1..])],
            (Some(b'+'), None) => Vec::new(),
            (Some(b'%' | b'#'), Some(values)) => {
                let pattern = self.expand_value(operation.trim_start_matches(['%', '#']));
                values.iter().map(|value| trimmed(value, operation, pattern.as_str())).collect()
            }
            (Some(b'/'), Some(values)) => {
                let both = operation.strip_prefix("//").unwrap_or(&operation[1..]);
                let (old, new) = both.split_once('/').unwrap_or((both, ""));
                let old = self.expand_value(old);
                let new = self.expand_value(new);
                let times = if operation.starts_with("//") { usize::MAX } else { 1 };
                values.iter().map(|value| self.replaced(value, &old, &new, times)).collect()
            }
            (Some(b'%' | b'#'), None) if is_name(name) => self.parameter(name),
            _ => {
                self.expand_text(rest);
                vec![Word::unknown()]
            }
        }
    }

    /// `${x/old/new}`, for plain text.
    fn replaced(&mut self, value: &Word, old: &Word, new: &Word, times: usize) -> Word {
        let (Some(text), Some(old)) = (value.literal(), old.literal()) else {
            return Word::unknown();
        };
        let is_plain = !old.is_empty() && !has_wildcard(old) && !old.starts_with(['#', '%']);
        if is_plain && self.spend(text.matches(old).count().saturating_mul(new.text.len())) {
            derived(value, &text.replacen(old, new.as_str(), times))
        } else {
            Word::unknown()
        }
    }
}

/// `text` as made from `value`. What is made from a glob no longer names the files that it matched.
pub(crate) fn derived(value: &Word, text: &str) -> Word {
    if !value.glob {
        return Word::new(text);
    }
    let text = text.replace('*', Word::unknown().as_str());
    if has_wildcard(&text) { Word::unknown() } else { Word::new(text) }
}

/// `${x%suffix}` and `${x#prefix}`, for plain text and the usual `/*` and `*/`.
fn trimmed(value: &Word, operation: &str, pattern: &str) -> Word {
    let Some(text) = value.literal() else { return Word::unknown() };
    let longest = operation.starts_with("%%") || operation.starts_with("##");
    let kept = if operation.starts_with('%') {
        without_suffix(text, pattern, longest)
    } else {
        without_prefix(text, pattern, longest)
    };
    match kept {
        // As in `${folder%/}`.
        Some(kept) if kept.len() + 1 >= text.len() => value.with_text(kept),
        Some(kept) => derived(value, kept),
        None => Word::unknown(),
    }
}

/// `None` unless the pattern is plain text, perhaps with a `*` at its end.
fn without_suffix<'t>(text: &'t str, pattern: &str, longest: bool) -> Option<&'t str> {
    if !has_wildcard(pattern) {
        return Some(text.strip_suffix(pattern).unwrap_or(text));
    }
    let mark = pattern.strip_suffix('*').filter(|mark| !has_wildcard(mark))?;
    let halves = if longest { text.split_once(mark) } else { text.rsplit_once(mark) };
    Some(halves.map_or(text, |(before, _)| before))
}

/// `None` unless the pattern is plain text, perhaps with a `*` at its start.
fn without_prefix<'t>(text: &'t str, pattern: &str, longest: bool) -> Option<&'t str> {
    if !has_wildcard(pattern) {
        return Some(text.strip_prefix(pattern).unwrap_or(text));
    }
    let mark = pattern.strip_prefix('*').filter(|mark| !has_wildcard(mark))?;
    let halves = if longest { text.rsplit_once(mark) } else { text.split_once(mark) };
    Some(halves.map_or(text, |(_, after)| after))
}
