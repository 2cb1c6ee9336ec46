//! A place in zsh text, and the bash that has been written for what lies before it.

use crate::bash::scan;
use crate::limits::MAX_NESTING;

/// Methods that return `None` have met text that is not valid zsh.
#[derive(Default)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    at: usize,
    pub(super) bash: String,
    /// Whether anything but spacing differs, so that the text as typed will not do.
    pub(super) differs: bool,
    /// Whether the last command has its `;`, `&` or line break.
    pub(super) is_ended: bool,
    /// How many `{` are open. Inside one, a `}` needs no `;` before it.
    pub(super) groups: usize,
    pub(super) depth: usize,
    /// The delimiters of the heredocs that start on the next line.
    pub(super) heredocs: Vec<&'t [u8]>,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str) -> Self {
        Self { text, is_ended: true, ..Self::default() }
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    /// Moves past the next `length` bytes, and returns them.
    fn advance(&mut self, length: usize) -> &'t str {
        let from = self.at;
        self.at = self.text.ceil_char_boundary((from + length).min(self.text.len()));
        &self.text[from..self.at]
    }

    pub(super) fn copy(&mut self, length: usize) {
        let text = self.advance(length);
        self.bash.push_str(text);
    }

    /// Writes `bash` in place of the next `length` bytes.
    pub(super) fn replace(&mut self, length: usize, bash: &str) {
        self.differs |= self.advance(length) != bash;
        self.bash.push_str(bash);
    }

    /// Replaces the first of these pairs whose zsh comes next, and says whether one did.
    pub(super) fn replace_any(&mut self, pairs: &[(&str, &str)]) -> bool {
        let found = pairs.iter().find(|(zsh, _)| self.rest().starts_with(zsh));
        let Some((zsh, bash)) = found else { return false };
        self.replace(zsh.len(), bash);
        true
    }

    /// Writes `bash` in place of `zsh`, which has to come next.
    pub(super) fn expect(&mut self, zsh: &str, bash: &str) -> Option<()> {
        if self.replace_any(&[(zsh, bash)]) { Some(()) } else { None }
    }

    /// The next word, as far as a reserved word could reach.
    pub(super) fn keyword(&self) -> &'t str {
        let rest = self.rest();
        &rest[..rest.bytes().take_while(|byte| !b" \t\n;&|<>()".contains(byte)).count()]
    }

    /// Copies blanks. A comment is left out, so that more can be written on its line.
    pub(super) fn blanks(&mut self) {
        loop {
            match self.rest().as_bytes() {
                [b' ' | b'\t', ..] => self.copy(1),
                [b'\\', b'\n', ..] => self.copy(2),
                [b'#', ..] => {
                    self.advance(self.rest().find('\n').unwrap_or(self.rest().len()));
                }
                _ => return,
            }
        }
    }

    /// Copies blanks and line breaks, with the heredocs that follow those.
    pub(super) fn lines(&mut self) {
        self.blanks();
        while self.rest().starts_with('\n') {
            let end = scan::past_heredocs(self.text.as_bytes(), self.at, &mut self.heredocs);
            self.copy((end - self.at).max(1));
            self.is_ended = true;
            self.blanks();
        }
    }

    /// Copies all that stands between two commands.
    pub(super) fn separators(&mut self) {
        loop {
            self.lines();
            match self.rest().as_bytes() {
                [b';', b';' | b'&' | b'|', ..] | [b'&', b'&' | b'>', ..] => return,
                [b';', ..] if self.is_ended => self.replace(1, " "),
                [b'&', b'!' | b'|', ..] => self.replace(2, "& "),
                [b';' | b'&', ..] => self.copy(1),
                _ => return,
            }
            self.is_ended = true;
        }
    }

    /// Bash wants a `;` before `do`, `done`, `then`, `fi` and `}`, where zsh may not.
    pub(super) fn end_command(&mut self) {
        if !self.is_ended {
            self.is_ended = true;
            self.replace(0, "; ");
        }
    }

    /// Runs `work` one level deeper. A failure leaves `depth` as it is, for the caller to check.
    pub(super) fn nested(&mut self, work: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        if self.depth >= MAX_NESTING {
            return None;
        }
        work(self)?;
        self.depth -= 1;
        Some(())
    }
}

/// The length of the round brackets that `text` starts with, and of all in them.
pub(super) fn bracketed(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut open = 0_usize;
    loop {
        match bytes.get(at)? {
            b'(' => open += 1,
            b')' if open <= 1 => return Some(at + 1),
            b')' => open -= 1,
            _ => {}
        }
        at = scan::skip(bytes, at);
    }
}
