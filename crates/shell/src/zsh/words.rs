//! Translates zsh's simple commands to bash: redirects, `=cmd`, `=(…)` and globs.

use super::cursor::{Cursor, bracketed};
use crate::Word;
use crate::bash::scan;

/// Each operator, longest first, and bash's for it. A `!` or `|` only overrides `noclobber`.
#[rustfmt::skip]
const REDIRECTS: &[(&str, &str)] = &[
    ("&>>!", "&>>"), ("&>>|", "&>>"), (">>&!", "&>>"), (">>&|", "&>>"), ("&>>", "&>>"), (">>&", "&>>"),
    ("&>!", "&>"), ("&>|", "&>"), (">&!", "&>"), (">&|", "&>"), ("&>", "&>"),
    (">>!", ">>"), (">>|", ">>"), (">>", ">>"), (">!", ">|"), (">|", ">|"), (">&", ">&"), (">", ">"),
    ("<<<", "<<<"), ("<<-", "<<-"), ("<<", "<<"), ("<>", "<>"), ("<&", "<&"), ("<", "<"),
];

impl Cursor<'_> {
    pub(super) fn simple(&mut self) -> Option<()> {
        let from = self.bash.len();
        let left = self.rest().len();
        let has_input = self.rest().starts_with('<');
        self.redirects()?;
        // With no command, zsh shows the input.
        if has_input && self.is_at_end() {
            self.bash.insert_str(from, "cat ");
            self.differs = true;
        }
        self.arguments()?;
        self.expect_progress(left)
    }

    /// Fails if nothing has been read since `left` bytes were left, so that no loop spins.
    fn expect_progress(&self, left: usize) -> Option<()> {
        if self.rest().len() < left { Some(()) } else { None }
    }

    pub(super) fn arguments(&mut self) -> Option<()> {
        self.redirects()?;
        while !self.is_at_end() {
            self.word()?;
            self.redirects()?;
        }
        self.is_ended = false;
        Some(())
    }

    fn is_at_end(&self) -> bool {
        self.rest().is_empty()
            || self.rest().starts_with(['\n', ';', '&', '|', ')'])
            || (self.rest().starts_with('}') && self.groups > 0)
    }

    pub(super) fn redirects(&mut self) -> Option<()> {
        loop {
            self.blanks();
            let operator = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
            match operator.as_bytes() {
                [b'<' | b'>', b'(', ..] => return Some(()),
                _ if number_range(operator).is_some() => return Some(()),
                [b'<', b'<', b'<', ..] => {}
                [b'<', b'<', after @ ..] => scan::note_heredoc(after, &mut self.heredocs),
                [b'<' | b'>', ..] | [b'&', b'>', ..] => {}
                _ => return Some(()),
            }
            self.copy(self.rest().len() - operator.len());
            self.replace_any(REDIRECTS);
            self.blanks();
            self.word()?;
        }
    }

    /// The words up to a `)`. Each line break among them is written as `line_break`.
    pub(super) fn elements(&mut self, line_break: &str) -> Option<()> {
        loop {
            self.blanks();
            match self.rest().bytes().next()? {
                b')' => return Some(()),
                b'\n' => self.replace(1, line_break),
                _ => self.word()?,
            }
        }
    }

    pub(super) fn word(&mut self) -> Option<()> {
        let from = self.bash.len();
        let left = self.rest().len();
        match self.rest().as_bytes() {
            [b'=', b'(', ..] => self.substitution("<(")?,
            [b'=', first, ..] if first.is_ascii_alphabetic() => {
                let word = self.keyword();
                self.replace(word.len(), &format!("$(which {})", &word[1..]));
            }
            _ => {}
        }
        let mut braces = 0_usize;
        loop {
            match self.rest().as_bytes() {
                [b'$', b'(', b'(', ..] => self.copy(scan::skip(self.rest().as_bytes(), 0)),
                [b'$' | b'<' | b'>', b'(', ..] => self.substitution(&self.rest()[..2])?,
                [b'<', ..] => match number_range(self.rest()) {
                    Some(length) => self.replace(length, "[0-9]*"),
                    None => break,
                },
                [] | [b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'>' | b')', ..] => break,
                [b'"', ..] => self.string()?,
                [b'(', ..] if self.bash[from..].ends_with('=') => {
                    self.copy(1);
                    self.nested(|cursor| cursor.elements("\n"))?;
                    self.copy(1);
                }
                [b'(', ..] => self.glob_brackets(from)?,
                [b'}', ..] if braces == 0 && self.groups > 0 => break,
                bytes @ [first, ..] => {
                    match first {
                        b'{' => braces += 1,
                        b'}' => braces = braces.saturating_sub(1),
                        _ => {}
                    }
                    self.copy(scan::skip(bytes, 0));
                }
            }
        }
        self.expect_progress(left)
    }

    fn string(&mut self) -> Option<()> {
        self.copy(1);
        loop {
            match self.rest().as_bytes() {
                [] => return None,
                [b'"', ..] => return self.expect("\"", "\""),
                [b'$', b'(', next, ..] if *next != b'(' => self.substitution("$(")?,
                bytes @ ([b'\\' | b'`', ..] | [b'$', b'(' | b'{', ..]) => {
                    self.copy(scan::skip(bytes, 0));
                }
                _ => self.copy(1),
            }
        }
    }

    fn substitution(&mut self, opener: &str) -> Option<()> {
        self.replace(2, opener);
        let outer_groups = std::mem::take(&mut self.groups);
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        self.nested(Self::list)?;
        self.groups = outer_groups;
        self.heredocs = outer_heredocs;
        self.is_ended = false;
        self.expect(")", ")")
    }

    /// Alternatives or qualifiers, in the word that has been written since `from`.
    fn glob_brackets(&mut self, from: usize) -> Option<()> {
        let length = bracketed(self.rest())?;
        let inside = &self.rest()[1..length - 1];
        let after = &self.rest()[length..];
        let ends_word = after.bytes().next().is_none_or(|byte| b" \t\n;&|<>)}".contains(&byte));
        if self.bash[from..].ends_with(['!', '@', '[']) {
            // A pattern in the style of ksh, or a subscript's flags.
            self.copy(length);
        } else if inside.starts_with("#q") || (ends_word && !inside.contains(['|', '('])) {
            let glob = self.bash.split_off(from);
            self.replace(length, &qualified(&glob, inside));
        } else if inside.contains('|') {
            let braces = inside.replace('|', ",").replace('(', "{").replace(')', "}");
            self.replace(length, &format!("{{{braces}}}"));
        } else {
            self.replace(length, if inside.starts_with('#') { "" } else { inside });
        }
        Some(())
    }
}

/// The length of the glob for a number, such as `<1-20>`, that `text` starts with.
fn number_range(text: &str) -> Option<usize> {
    let is_digit = |c: char| c.is_ascii_digit();
    let upper = text.strip_prefix('<')?.trim_start_matches(is_digit).strip_prefix('-')?;
    Some(text.len() - upper.trim_start_matches(is_digit).strip_prefix('>')?.len())
}

/// A word for all that the glob may match. Most qualifiers only narrow it, and are left out.
fn qualified(glob: &str, qualifiers: &str) -> String {
    if let Some((before, after)) = qualifiers.split_once('e')
        && let Some(code) = after.strip_prefix([':', '{', '['])
    {
        // `e:code:` runs the code for each match.
        let code = code.rsplit_once([':', '}', ']']).map_or(code, |(code, _)| code);
        let glob = with_hidden(glob, before);
        return format!("{glob}$(for REPLY in {glob}; do eval {code}; done >/dev/null)");
    }
    if qualifiers.contains(':') {
        // A modifier makes other names of the matches.
        return Word::unknown().text;
    }
    with_hidden(glob, qualifiers)
}

/// With `D`, a wildcard also matches a name that starts with a dot.
fn with_hidden(glob: &str, qualifiers: &str) -> String {
    if !qualifiers.contains('D') {
        return glob.to_owned();
    }
    glob.split('/').map(part_with_hidden).collect::<Vec<_>>().join("/")
}

fn part_with_hidden(part: &str) -> String {
    match part {
        "**" => "{,**/.*/}**".to_owned(),
        _ if part.starts_with('*') => format!("{{,.}}{part}"),
        _ => part.to_owned(),
    }
}
