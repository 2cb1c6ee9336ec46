//! Turns a word as typed into the words that a program gets.

use rable::{Node, NodeKind};

use crate::Word;
use crate::bash::syntax::raw;
use crate::bash::{braces, scan};
use crate::limits::cost;
use crate::text::{file_name, has_wildcard, is_name, name_length, unescape};
use crate::walker::Walker;

/// Bash gives the first `<(…)` this descriptor. We count up from it, so that each has its own.
const FIRST_SUBSTITUTION_FD: usize = 63;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Quoting {
    None,
    /// The right side of `NAME=`: quotes count, but nothing is split.
    Assignment,
    /// Inside double quotes, or a heredoc.
    Double,
}

/// The words being built. A variable with several values multiplies the open ones.
pub(crate) struct Fields {
    done: Vec<Word>,
    open: Vec<Word>,
    /// An empty word is kept if it was quoted.
    quoted: bool,
}

impl Fields {
    fn new() -> Self {
        Self { done: Vec::new(), open: vec![Word::default()], quoted: false }
    }

    fn push(&mut self, text: &str, glob: bool) {
        for word in &mut self.open {
            word.text.push_str(text);
            word.glob |= glob;
        }
    }

    fn push_literal(&mut self, text: &str) {
        for word in &mut self.open {
            word.text.push_str(text);
        }
    }

    /// Ends the open words, and starts a new one.
    pub(crate) fn close(&mut self) {
        let keep_empty = std::mem::take(&mut self.quoted);
        for word in std::mem::replace(&mut self.open, vec![Word::default()]) {
            if keep_empty || !word.text.is_empty() {
                self.done.push(word.with_text(word.as_str()));
            }
        }
    }

    fn push_value(&mut self, value: &Word, quoting: Quoting) {
        if quoting != Quoting::None {
            self.push(&value.text, value.glob);
            return;
        }
        for (index, piece) in value.text.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.close();
            }
            self.push(piece, has_wildcard(piece));
        }
    }
}

impl Walker<'_> {
    pub(crate) fn expand_all(&mut self, words: &[Node]) -> Vec<Word> {
        words.iter().flat_map(|word| self.expand_word(raw(word))).collect()
    }

    pub(crate) fn expand_word(&mut self, raw: &str) -> Vec<Word> {
        if !raw.bytes().any(|b| b"\\'\"$`{~(*?[".contains(&b)) {
            return vec![Word::new(raw)];
        }
        let mut pending = vec![raw.to_owned()];
        let mut fields = Fields::new();
        while let Some(raw) = pending.pop() {
            if let Some(choices) = braces::split(&raw) {
                let first = pending.len();
                pending.extend(choices.take_while(|choice| self.spend(choice.len())));
                pending[first..].reverse();
            } else {
                self.expand_into(&raw, Quoting::None, &mut fields);
                fields.close();
            }
        }
        fields.done
    }

    /// Expands several words, such as the elements of an array.
    pub(crate) fn expand_line(&mut self, line: &str) -> Vec<Word> {
        let known_gap = self.script.gap.clone();
        let lines = self.lines.take();
        let nodes = self.parse(&format!(": {line}"));
        self.lines = lines;
        if let [Node { kind: NodeKind::Command { words, .. }, .. }] = &nodes[..] {
            return self.expand_all(&words[1..]);
        }
        // A value that spans lines is no syntax error of the user's.
        if self.script.gap.as_ref().is_some_and(crate::Gap::is_syntax) {
            self.script.gap = known_gap;
        }
        vec![Word::unknown()]
    }

    /// Expands without splitting, as for the value of an assignment.
    pub(crate) fn expand_value(&mut self, raw: &str) -> Word {
        self.expand_whole(raw, Quoting::Assignment)
    }

    /// Expands text in which quotes mean nothing, such as a heredoc.
    pub(crate) fn expand_text(&mut self, text: &str) -> Word {
        self.expand_whole(text, Quoting::Double)
    }

    fn expand_whole(&mut self, raw: &str, quoting: Quoting) -> Word {
        let mut fields = Fields::new();
        self.expand_into(raw, quoting, &mut fields);
        Word::joined(&fields.open, " ")
    }

    fn expand_into(&mut self, raw: &str, quoting: Quoting, fields: &mut Fields) {
        let bare = quoting != Quoting::Double;
        let mut rest = if bare { self.expand_tilde(raw, fields) } else { raw };
        while !rest.is_empty() && self.spend(0) {
            let special: &[u8] = if bare { b"\\$`'\"<>" } else { b"\\$`" };
            let mut length = rest.bytes().take_while(|b| !special.contains(b)).count();
            if length > 0 {
                let text = &rest[..length];
                let is_glob =
                    quoting == Quoting::None && (text.contains('[') || has_wildcard(text));
                fields.push(text, is_glob);
                self.spend(length * fields.open.len());
            } else {
                length = self.expand_special(rest, quoting, fields);
            }
            rest = &rest[length..];
        }
    }

    fn expand_tilde<'t>(&mut self, raw: &'t str, fields: &mut Fields) -> &'t str {
        let Some(after) = raw.strip_prefix('~') else { return raw };
        let (user, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
        let home = self.scope.scalar("HOME", self.start).unwrap_or_else(Word::unknown);
        match user {
            "" => fields.push_literal(home.as_str()),
            "+" => fields.push_literal(self.scope.cwd.as_str()),
            _ if file_name(home.as_str()) == user => fields.push_literal(home.as_str()),
            _ if is_name(user) => fields.push_literal(&format!("/home/{user}")),
            _ => return raw,
        }
        rest
    }

    /// Expands the escape, quote or substitution that `text` starts with, and returns its length.
    fn expand_special(&mut self, text: &str, quoting: Quoting, fields: &mut Fields) -> usize {
        let bare = quoting != Quoting::Double;
        let bytes = text.as_bytes();
        if let [b'\\', ..] = bytes {
            let length = 1 + text[1..].chars().next().map_or(0, char::len_utf8);
            match &text[1..length] {
                "\n" => {}
                escaped if bare || "$`\"\\".contains(escaped) => fields.push_literal(escaped),
                _ => fields.push_literal(&text[..length]),
            }
            return length;
        }
        if self.scope.zsh.is_some()
            && let Some(length) = self.zsh_parameter(text, quoting, fields)
        {
            return length;
        }
        let opens = bare || !matches!(bytes, [b'$', b'\'', ..]);
        let mut length = if opens { text.ceil_char_boundary(scan::skip(bytes, 0)) } else { 1 };
        // What stands between an opener of this length and the closer. At worst it is empty.
        let inside = |open: usize| text.get(open..length.saturating_sub(1)).unwrap_or_default();
        let values = match bytes {
            [b'\'', ..] | [b'$', b'\'', ..] if bare => {
                fields.quoted = true;
                match bytes[0] {
                    b'$' => fields.push_literal(&unescape(inside(2))),
                    _ => fields.push_literal(inside(1)),
                }
                return length;
            }
            [b'$', b'"', ..] if bare => return 1,
            [b'"', ..] => {
                fields.quoted |= inside(1) != "$@";
                self.expand_into(inside(1), Quoting::Double, fields);
                return length;
            }
            [b'`', ..] => {
                let code = inside(1).replace("\\`", "`").replace("\\$", "$").replace("\\\\", "\\");
                vec![self.substitute(&code)]
            }
            [b'$', b'(', b'(', ..] if text[..length].ends_with("))") => {
                let expression = self.indirectly(|walker| walker.expand_text(inside(2)));
                let value = self.arithmetic(expression.as_str().trim_matches(['(', ')']));
                vec![value.map_or_else(Word::unknown, |value| Word::new(value.to_string()))]
            }
            [b'$', b'(', ..] => vec![self.substitute(inside(2))],
            [b'<' | b'>', b'(', ..] => {
                let printed = self.substitute(inside(2));
                let path =
                    Word::new(format!("/dev/fd/{}", FIRST_SUBSTITUTION_FD + self.files.len()));
                self.remember_file(&path, printed);
                vec![path]
            }
            [b'$', b'{', ..] => self.indirectly(|walker| walker.parameter(inside(2))),
            [b'$', next, ..]
                if name_length(&text[1..]) > 0 || b"@*#?$!0123456789".contains(next) =>
            {
                length = 1 + name_length(&text[1..]).max(1);
                self.parameter(&text[1..length])
            }
            _ => vec![Word::new(&text[..1])],
        };
        self.push_values(&values, quoting, fields);
        length
    }

    pub(crate) fn push_values(&mut self, values: &[Word], quoting: Quoting, fields: &mut Fields) {
        let copies = if values.len() > 1 { values.len() * cost(&fields.open) } else { 0 };
        if !self.spend(cost(values).saturating_mul(fields.open.len()).saturating_add(copies)) {
            return;
        }
        match values {
            [] => {}
            [value] => fields.push_value(value, quoting),
            _ => {
                for start in std::mem::take(&mut fields.open) {
                    fields
                        .open
                        .extend(values.iter().map(|value| Word::joined([&start, value], "")));
                }
            }
        }
    }

    fn substitute(&mut self, code: &str) -> Word {
        // `$(<file)` is short for `$(cat file)`.
        let file = code.trim_start().strip_prefix('<').filter(|file| !file.starts_with(['<', '(']));
        let mut printed = match file {
            Some(file) => self.captured(|walker| walker.text(&format!("cat {file}"))),
            None => self.captured(|walker| walker.text(code)),
        };
        printed.text.truncate(printed.text.trim_end_matches('\n').len());
        printed
    }
}
