//! Environment variables as PowerShell and cmd see them, and the folders that they name.

use crate::Word;
use crate::text::{after_tilde, is_name};
use crate::walker::Walker;

impl Walker<'_> {
    /// An environment variable. On Windows its name has no letter case, so we keep it in capitals.
    pub(crate) fn environment(&mut self, name: &str) -> Option<Word> {
        let capitals = name.to_uppercase();
        let value = match self.scope.variables.get(&capitals) {
            Some(values) => values.first()?.clone(),
            None if capitals == "COMSPEC" => Word::new("cmd.exe"),
            None if !is_name(name) => Word::unknown(),
            None => {
                let values = self.scope.get(name, self.start);
                values.or_else(|| self.scope.get(&capitals, self.start))?.pop()?
            }
        };
        self.spend(value.text.len()).then_some(value)
    }

    pub(crate) fn set_environment(&mut self, name: &str, value: Word) {
        let name = name.to_uppercase();
        if self.spend(self.scope.exported.len() + value.text.len()) {
            self.scope.set(&name, vec![value]);
            self.scope.export(&name);
        }
    }

    fn first_known(&self, variables: &[&str]) -> Word {
        let mut values = variables.iter().filter_map(|name| self.scope.scalar(name, self.start));
        values.find(|value| value.literal().is_some()).unwrap_or_else(Word::unknown)
    }

    pub(crate) fn home(&self) -> Word {
        self.first_known(&["USERPROFILE", "HOME"])
    }

    pub(crate) fn temp_folder(&self) -> Word {
        self.first_known(&["TEMP", "TMPDIR"])
    }

    /// The path with a leading `~` filled in.
    pub(crate) fn with_home(&self, path: &Word) -> Word {
        match after_tilde(path.as_str()) {
            Some(rest) => path.with_text(self.home().text + rest),
            None => path.clone(),
        }
    }
}
