//! Turns a word as typed into the words that a program gets.

use rable::{Node, NodeKind};

use crate::Word;
use crate::bash::simple::raw;
use crate::bash::walk::Walker;
use crate::bash::{braces, scan};
use crate::escapes::unescape;
use crate::word::{has_wildcard, name_length};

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
            return self.push(&value.text, value.glob);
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
        let mut pending = match raw.bytes().any(|b| b"\\'\"$`{~(*?[".contains(&b)) {
            true => vec![raw.to_owned()],
            false => return vec![Word::new(raw)],
        };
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
                fields.push(
                    text,
                    quoting == Quoting::None && (text.contains('[') || has_wildcard(text)),
                );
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
        let home = self.scope.get("HOME", self.start).and_then(|mut values| values.pop());
        let home = home.unwrap_or_else(Word::unknown);
        match user {
            "" => fields.push(home.as_str(), false),
            "+" => fields.push(self.scope.cwd.as_str(), false),
            _ if crate::word::file_name(home.as_str()) == user => fields.push(home.as_str(), false),
            _ if crate::word::is_name(user) => fields.push(&format!("/home/{user}"), false),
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
                escaped if bare || "$`\"\\".contains(escaped) => fields.push(escaped, false),
                _ => fields.push(&text[..length], false),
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
        let inside = |open: usize| text.get(open..length.saturating_sub(1)).unwrap_or_default();
        let values = match bytes {
            [b'\'', ..] | [b'$', b'\'', ..] if bare => {
                fields.quoted = true;
                match bytes[0] {
                    b'$' => fields.push(&unescape(inside(2)), false),
                    _ => fields.push(inside(1), false),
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
                let path = Word::new(format!("/dev/fd/{}", 63 + self.files.len()));
                self.remember_file(&path, printed, false);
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
        let size = |words: &[Word]| words.iter().map(|word| word.text.len() + 32).sum::<usize>();
        let copies = if values.len() > 1 { values.len() * size(&fields.open) } else { 0 };
        if !self.spend(size(values).saturating_mul(fields.open.len()).saturating_add(copies)) {
            return;
        }
        match values {
            [] => {}
            [value] => fields.push_value(value, quoting),
            _ => {
                let each = |start| values.iter().map(move |value| Word::joined([start, value], ""));
                fields.open = fields.open.iter().flat_map(each).collect();
            }
        }
    }

    fn substitute(&mut self, code: &str) -> Word {
        let mut printed =
            match code.trim_start().strip_prefix('<').filter(|f| !f.starts_with(['<', '('])) {
                Some(file) => self.captured(|walker| walker.text(&format!("cat {file}"))),
                None => self.captured(|walker| walker.text(code)),
            };
        printed.text.truncate(printed.text.trim_end_matches('\n').len());
        printed
    }
}
