//! Parameter expansion in zsh: `$name[1]:h` and `${(flags)name[1]:h}`.

use super::modifiers;
use crate::Word;
use crate::bash::expand::{Fields, Quoting};
use crate::bash::scan;
use crate::limits::{WORD_COST, cost};
use crate::text::{after_tilde, parameter_length};
use crate::walker::Walker;

/// Contents a value while one of bash's operators, such as `%` or `:-`, works on it.
const OPERAND: &str = "_zsh_operand";

#[derive(Default)]
struct Expansion {
    /// Unless it is an array, several words are values that the variable may have.
    words: Vec<Word>,
    is_array: bool,
    /// It stays several words inside double quotes.
    stays_apart: bool,
    /// `${^name}`: the text around it goes with each element.
    distributes: bool,
}

impl Expansion {
    fn of(word: Word) -> Self {
        Self { words: vec![word], ..Self::default() }
    }

    fn joined(&self, between: &str) -> Self {
        Self::of(Word::joined(&self.words, between))
    }

    fn split(&self, at: &str) -> Self {
        let mut words = Vec::new();
        for word in &self.words {
            let pieces = word.text.split(at).filter(|piece| !piece.is_empty());
            words.extend(pieces.map(|piece| word.with_text(piece)));
        }
        Self { words, is_array: true, stays_apart: true, distributes: false }
    }
}

impl Walker<'_> {
    /// Expands the parameter that `text` starts with, if it does, and returns its length.
    pub(crate) fn zsh_parameter(
        &mut self,
        text: &str,
        quoting: Quoting,
        fields: &mut Fields,
    ) -> Option<usize> {
        let (inner, length) = extent(text)?;
        let mut value = self.indirectly(|walker| walker.zsh_value(inner, quoting));
        let is_one_word = quoting != Quoting::None && !value.stays_apart;
        if value.is_array && (is_one_word || quoting == Quoting::Assignment) {
            value = value.joined(" ");
        }
        // As in an assignment, the value is neither split nor taken for a glob.
        if value.is_array && !value.distributes {
            for (index, element) in value.words.chunks(1).enumerate() {
                if index > 0 {
                    fields.close();
                }
                self.push_values(element, Quoting::Assignment, fields);
            }
        } else {
            self.push_values(&value.words, Quoting::Assignment, fields);
        }
        Some(length)
    }

    fn zsh_value(&mut self, inner: &str, quoting: Quoting) -> Expansion {
        let flagged = inner.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let (flags, rest) = flagged.unwrap_or(("", inner));
        let (signs, rest) = rest.split_at(signs_length(rest));
        let length = match rest.as_bytes() {
            bytes @ ([b'$', b'{' | b'(', ..] | [b'"', ..]) => scan::skip(bytes, 0),
            _ => parameter_length(rest),
        };
        let (subject, mut operation) = rest.split_at(rest.ceil_char_boundary(length));
        let is_nested = subject.len() > 1 && subject.starts_with(['$', '"']);
        let mut value = if is_nested {
            match extent(subject) {
                Some((inner, _)) => self.indirectly(|walker| walker.zsh_value(inner, quoting)),
                None => Expansion::of(self.expand_value(subject)),
            }
        } else if operation.starts_with('[') || has_modifiers(operation) {
            self.variable(subject, "")
        } else {
            // Bash has the same operation, and applies it as it looks the variable up.
            self.variable(subject, std::mem::take(&mut operation))
        };
        while let Some((subscript, after)) =
            operation.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        {
            let subscript = self.expand_text(subscript);
            value =
                select(value, subscript.as_str()).unwrap_or_else(|| Expansion::of(Word::unknown()));
            operation = after;
        }
        self.operate(&mut value, operation);
        let value = self.with_flags(value, flags).unwrap_or_else(|| Expansion::of(Word::unknown()));
        self.with_signs(value, signs, quoting)
    }

    /// Applies the signs before the name: `#` and `+` count, `=` splits, `~` globs, `^` distributes.
    fn with_signs(&mut self, mut value: Expansion, signs: &str, quoting: Quoting) -> Expansion {
        let by_option = self.scope.zsh.as_ref().is_some_and(|zsh| zsh.splits_words);
        if signs.contains(['#', '+']) {
            return Expansion::of(Word::unknown());
        } else if signs.contains('=') || (by_option && quoting == Quoting::None) {
            value = value.split(" ").split("\t").split("\n");
        }
        if signs.contains('~') && quoting == Quoting::None {
            value.words = value.words.iter().map(|word| self.as_pattern(word)).collect();
        }
        Expansion { distributes: signs.contains('^'), ..value }
    }

    fn variable(&mut self, name: &str, operation: &str) -> Expansion {
        let is_array = self.scope.zsh.as_ref().is_some_and(|zsh| zsh.arrays.contains(name));
        Expansion {
            words: self.parameter(&format!("{name}{operation}")),
            is_array: is_array || name == "@" || name == "*",
            stays_apart: name == "@",
            distributes: false,
        }
    }

    fn operate(&mut self, value: &mut Expansion, operation: &str) {
        if let Some(pattern) = operation.strip_prefix(":#") {
            // Which elements the pattern takes out is left open.
            self.expand_text(pattern);
            value.words = vec![Word::unknown()];
        } else if has_modifiers(operation) {
            for modifier in operation[1..].split(':') {
                for word in &mut value.words {
                    let modified = if self.spend(word.text.len()) {
                        modifiers::apply(modifier, word, &self.scope.cwd)
                    } else {
                        None
                    };
                    *word = modified.unwrap_or_else(Word::unknown);
                }
            }
            // `:s/old/new/` may hold a substitution.
            self.expand_text(operation);
        } else if !operation.is_empty() {
            self.scope.set(OPERAND, std::mem::take(&mut value.words));
            value.words = self.parameter(&format!("{OPERAND}{operation}"));
        }
    }

    /// `None` for a flag that we do not know.
    fn with_flags(&mut self, mut value: Expansion, flags: &str) -> Option<Expansion> {
        let mut flags = flags.chars();
        while let Some(flag) = flags.next() {
            let size = cost(&value.words);
            if !self.spend(size) {
                return None;
            }
            match flag {
                '@' => value.stays_apart = true,
                'f' => value = value.split("\n"),
                '0' => value = value.split("\0"),
                'F' => value = value.joined("\n"),
                's' | 'j' => {
                    let delimiter = flags.next()?;
                    let (text, after) = flags.as_str().split_once(delimiter)?;
                    flags = after.chars();
                    // With no text, each character becomes a word.
                    let growth = if text.is_empty() {
                        WORD_COST * size
                    } else {
                        text.len() * value.words.len()
                    };
                    if !self.spend(growth) {
                        return None;
                    }
                    value = if flag == 's' { value.split(text) } else { value.joined(text) };
                }
                'L' | 'U' => self.operate(&mut value, if flag == 'L' { ":l" } else { ":u" }),
                _ => return None,
            }
        }
        Some(value)
    }

    /// `${~name}`: wildcards and a leading `~` count as if they were typed.
    fn as_pattern(&mut self, word: &Word) -> Word {
        match after_tilde(word.as_str()) {
            Some(rest) => Word::new(self.expand_value("~").text + rest).as_glob(),
            None => word.as_glob(),
        }
    }
}

/// What stands, or would stand, between the braces, and the length of the whole expansion.
fn extent(text: &str) -> Option<(&str, usize)> {
    let rest = text.strip_prefix('$')?;
    if rest.starts_with('{') {
        let length = text.ceil_char_boundary(scan::skip(text.as_bytes(), 0));
        return Some((text.get(2..length - 1)?, length));
    }
    let signs = signs_length(rest);
    let name = parameter_length(&rest[signs..]);
    if name == 0 {
        return None;
    }
    let mut length = signs + name;
    if rest[length..].starts_with('[') {
        length += rest[length..].find(']').map_or(0, |end| end + 1);
    }
    while matches!(&rest.as_bytes()[length..], [b':', letter, ..] if modifiers::LETTERS.contains(letter))
    {
        length += 2;
    }
    Some((&rest[..length], 1 + length))
}

/// The signs before a name, as in `$=name` and `$#name`. On its own, `#` is a name.
fn signs_length(text: &str) -> usize {
    let length = text.bytes().take_while(|byte| b"=~^#+".contains(byte)).count();
    let has_subject = parameter_length(&text[length..]) > 0;
    if has_subject { length } else { 0 }
}

/// Whether the operation is zsh's own, unlike `:-default` and `:1:2`.
fn has_modifiers(operation: &str) -> bool {
    matches!(operation.as_bytes(), [b':', next, ..] if next.is_ascii_alphabetic() || *next == b'#')
}

/// Elements of an array or characters of a text, counted from 1, or from -1 at the end.
fn select(value: Expansion, subscript: &str) -> Option<Expansion> {
    if subscript == "@" || subscript == "*" {
        return Some(Expansion { stays_apart: subscript == "@", ..value });
    }
    let (first, last) = subscript.split_once(',').unwrap_or((subscript, subscript));
    let first = first.trim().parse::<isize>().ok()?;
    let last = last.trim().parse::<isize>().ok()?;

    if !value.is_array {
        let [word] = &value.words[..] else { return None };
        // An array that nothing has set is as empty as any other variable.
        if word.is_unset() {
            return Some(value);
        }
        if word.glob {
            return None;
        }
        let letters: Vec<char> = word.literal()?.chars().collect();
        let picked = &letters[range(first, last, letters.len())];
        return Some(Expansion::of(Word::new(String::from_iter(picked))));
    }
    // A glob or an output stands for any number of elements, so any of them may be the one.
    if value.words.iter().any(|word| word.glob || word.sources().next().is_some()) {
        return Some(Expansion { is_array: false, ..value });
    }
    let words = value.words[range(first, last, value.words.len())].to_vec();
    Some(Expansion { words, is_array: subscript.contains(','), ..value })
}

/// The indices that the subscripts `first` to `last` pick among `count` elements.
fn range(first: isize, last: isize, count: usize) -> std::ops::Range<usize> {
    let end = from_start(last, count).min(count);
    from_start(first, count).saturating_sub(1).min(end)..end
}

/// A subscript as counted from 1 at the start.
fn from_start(subscript: isize, count: usize) -> usize {
    let distance = subscript.unsigned_abs();
    if subscript < 0 { (count + 1).saturating_sub(distance) } else { distance }
}
