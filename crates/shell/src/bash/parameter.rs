//! Parameter expansion: `$NAME` and `${NAME…}`.

use crate::Word;
use crate::bash::course::Jump;
use crate::bash::walk::Walker;
use crate::word::{has_wildcard, is_name, name_length};

impl Walker<'_> {
    /// The values of what stands between `${` and `}`.
    pub(crate) fn parameter(&mut self, inner: &str) -> Vec<Word> {
        let digits = inner.bytes().take_while(u8::is_ascii_digit).count();
        let symbol = usize::from(inner.starts_with(['@', '*', '#', '?', '$', '!']));
        let (name, mut rest) = inner.split_at(name_length(inner).max(digits).max(symbol));
        let mut values = self.scope.get(name, self.start);
        if let Some((subscript, after)) = rest.strip_prefix('[').and_then(|r| r.split_once(']')) {
            if let (Ok(index), Some(all)) = (subscript.parse::<usize>(), &mut values) {
                *all = all.get(index).cloned().into_iter().collect();
            }
            rest = after;
        }
        let is_empty =
            |word: &Word| word.if_unset().map_or(word.text.is_empty(), |(_, w)| &w == "");
        let filled = values.clone().filter(|values| !values.iter().all(is_empty));
        let operation = rest.strip_prefix(':').unwrap_or(rest);
        if self.picks_branches() && values.is_none() && digits > 0 {
            // The script was not given this argument.
            if operation.starts_with('?') || (rest.is_empty() && self.scope.exits_on_unset) {
                self.course.jump = Some(Jump::Exit);
                return vec![Word::unknown()];
            } else if rest.is_empty() {
                return vec![Word::default()];
            }
        }
        if let ("@", Some(Ok(from @ 1..)), Some(all)) =
            (name, rest.strip_prefix(':').map(str::parse::<usize>), &self.scope.parameters)
        {
            return all.get(from - 1..).unwrap_or_default().to_vec();
        }
        let may_be_empty = !self.scope.exits_on_unset && !self.scope.has_hidden_variables;
        match (operation.as_bytes().first(), filled) {
            (None, _) => values.unwrap_or_else(|| match is_name(name) && may_be_empty {
                true => vec![Word::unset(name)],
                false => vec![Word::unknown()],
            }),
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
                let spelt = operation.strip_prefix("//").unwrap_or(&operation[1..]);
                let (old, new) = spelt.split_once('/').unwrap_or((spelt, ""));
                let (old, new) = (self.expand_value(old), self.expand_value(new));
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
        let is_plain =
            |old: &&str| !old.is_empty() && !has_wildcard(old) && !old.starts_with(['#', '%']);
        let Some((text, old)) = value.literal().zip(old.literal().filter(is_plain)) else {
            return Word::unknown();
        };
        match self.spend(text.matches(old).count().saturating_mul(new.text.len())) {
            true => derived(value, &text.replacen(old, new.as_str(), times)),
            false => Word::unknown(),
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
    let text = value.as_str();
    let longest = operation.starts_with("%%") || operation.starts_with("##");
    let split =
        |mark: &str, last: bool| if last { text.rsplit_once(mark) } else { text.split_once(mark) };
    let plain = |mark: &&str| !has_wildcard(mark);
    let kept = match operation.starts_with('%') {
        _ if value.literal().is_none() => None,
        true if plain(&pattern) => Some(text.strip_suffix(pattern).unwrap_or(text)),
        false if plain(&pattern) => Some(text.strip_prefix(pattern).unwrap_or(text)),
        true => (pattern.strip_suffix('*').filter(plain))
            .map(|mark| split(mark, !longest).map_or(text, |(before, _)| before)),
        false => (pattern.strip_prefix('*').filter(plain))
            .map(|mark| split(mark, longest).map_or(text, |(_, after)| after)),
    };
    match kept {
        // As in `${folder%/}`.
        Some(kept) if kept.len() + 1 >= text.len() => value.with_text(kept),
        Some(kept) => derived(value, kept),
        None => Word::unknown(),
    }
}
