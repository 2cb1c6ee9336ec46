//! What the line itself has written to files, in case it goes on to read or run one.

use super::state::Walker;
use crate::{Word, listed};

impl Walker<'_> {
    /// Notes that the file at `path` now holds `text`.
    pub(crate) fn remember_file(&mut self, path: &Word, text: Word) {
        let append = false;
        self.remember_write(path, text, append);
    }

    /// The same for a write that may `append`.
    pub(crate) fn remember_write(&mut self, path: &Word, text: Word, append: bool) {
        let known = self.files.entry(key(path)).or_default();
        if !append {
            known.text.clear();
        }
        known.push(&text);
    }

    pub(crate) fn known_file(&mut self, path: &Word) -> Option<Word> {
        let text = self.files.get(&key(&self.scope.cwd.join(path)))?.clone();
        self.spend(text.text.len()).then_some(text)
    }

    pub(crate) fn file_or_stdin(&mut self, path: &Word) -> Option<Word> {
        if listed("- /dev/stdin", path.as_str()) {
            self.streams.stdin.as_deref().cloned()
        } else {
            self.known_file(path)
        }
    }
}

fn key(path: &Word) -> String {
    path.text.replace("/./", "/")
}
