//! The strings that variables and expressions are known to hold, each as a quoted shell word.

use std::collections::BTreeMap;

use super::tokens::Token::{self, Mark, Name, Template, Text};
use crate::listed;
use crate::text::unescape;

const MAX_VALUE_BYTES: usize = 4096;
const PATH_MAKERS: &str = "Path join resolve expanduser expand_path abspath realpath str";

/// The variables that hold a known string.
#[derive(Default)]
pub(super) struct Variables<'a>(BTreeMap<&'a str, String>);

impl<'a> Variables<'a> {
    pub(super) fn assign(&mut self, name: &'a str, value: &[Token]) {
        match self.path(value) {
            Some(value) => self.0.insert(name, value),
            None => self.0.remove(name),
        };
    }

    /// An expression of strings, known variables, `+`, `/` and path helpers, as one shell word.
    pub(super) fn path(&self, tokens: &[Token]) -> Option<String> {
        let expands = tokens.iter().any(|t| matches!(t, Name("expanduser" | "expand_path")));
        let mut word = String::new();
        for (at, token) in tokens.iter().enumerate() {
            match (token, tokens.get(at + 1)) {
                (Text("HOME"), _) if at > 0 => word += "\"$HOME\"",
                (Text(text), _) => {
                    let text = unescape(text);
                    if expands && let Some(rest) = text.strip_prefix('~') {
                        word += "\"$HOME\"";
                        word += &quoted(rest);
                    } else {
                        word += &quoted(&text);
                    }
                }
                // A plain variable of that name may hold any folder.
                (Name("home" | "homedir" | "HOME"), next)
                    if next == Some(&Mark(b'(')) || tokens[..at].ends_with(&[Mark(b'.')]) =>
                {
                    word += "\"$HOME\"";
                }
                (Name("cwd" | "getcwd" | "pwd"), Some(Mark(b'('))) => word += "\"$PWD\"",
                (Name("tmpdir" | "gettempdir"), _) => word += "/tmp",
                // Skips `require("path")`, which is four tokens.
                (Name("require"), _) => return self.path(tokens.get(at + 4..)?),
                (Name(name), _) if self.0.contains_key(name) => word += &self.0[name],
                (Name(name), Some(Mark(b'('))) if listed(PATH_MAKERS, name) => {}
                (Name("os" | "path" | "pathlib" | "Path" | "process" | "env" | "environ"), _) => {}
                (Name("File" | "Dir" | "tempfile" | "r"), _) => {}
                (Mark(b',' | b'/'), _) => word += "/",
                (Mark(b'(' | b')' | b'[' | b']' | b'.' | b'+'), _) => {}
                _ => return None,
            }
        }
        (!word.is_empty() && word.len() <= MAX_VALUE_BYTES).then_some(word)
    }

    /// Text such as a query or an address, with the shell word `hole` for each part that is unknown.
    pub(super) fn text(&self, tokens: &[Token], hole: &str) -> Option<String> {
        let mut word = String::new();
        for (at, token) in tokens.iter().enumerate() {
            match (token, tokens.get(at + 1)) {
                (Text(text), _) => word += &quoted(&unescape(text)),
                (Template(text), _) => word += &self.filled(text, hole),
                // A helper around the text, as in `text("…")` or `sa.text("…")`.
                (Name("text" | "sql" | "SQL" | "raw" | "r" | "dedent"), Some(_))
                    if at < 4 && !self.knows(token) => {}
                (Name(name), _) => word += self.0.get(name).map_or(hole, String::as_str),
                (Mark(_), _) => {}
            }
            if word.len() > MAX_VALUE_BYTES {
                return None;
            }
        }
        (!word.is_empty()).then_some(word)
    }

    fn knows(&self, token: &Token) -> bool {
        matches!(token, Name(name) if self.0.contains_key(name))
    }

    /// The template with each `{name}` filled in.
    fn filled(&self, template: &str, hole: &str) -> String {
        let plain = |text: &str| quoted(&unescape(text.trim_end_matches(['$', '#'])));
        let mut pieces = template.split('{');
        let mut word = plain(pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, text) = piece.split_once('}').unwrap_or((piece, ""));
            word += match self.0.get(name.trim()) {
                Some(value) if word.len() <= MAX_VALUE_BYTES => value,
                _ => hole,
            };
            word += &plain(text);
        }
        word
    }
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
