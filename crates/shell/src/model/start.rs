//! The state in which a line or a script starts.

use std::sync::Arc;

use crate::text::{file_name, is_absolute};
use crate::{Caller, Word};

/// The state of the shell before the first command.
#[derive(Clone, Debug)]
pub struct Start {
    pub(crate) cwd: String,
    pub(crate) repository: Option<String>,
    environment: fn(&str) -> Option<String>,
    pub(crate) caller: Option<Arc<Caller>>,
    pub(crate) aliases: fn(&str) -> Option<String>,
    is_bash: bool,
}

impl Start {
    /// `repository` is what `git rev-parse --show-toplevel` would print in `cwd`.
    /// `environment` looks up a variable that the shell inherits; only paths and `USER` are used.
    pub fn new(
        cwd: String,
        repository: Option<String>,
        environment: fn(&str) -> Option<String>,
    ) -> Self {
        Self { cwd, repository, environment, caller: None, aliases: |_| None, is_bash: false }
    }

    /// The same in a shell that has the user's aliases. `aliases` gives the text for a name.
    pub fn with_aliases(self, aliases: fn(&str) -> Option<String>) -> Self {
        Self { aliases, ..self }
    }

    /// The state in which `caller` starts a script.
    pub fn called_by(&self, caller: Caller) -> Self {
        Self { caller: Some(Arc::new(caller)), ..self.clone() }
    }

    /// The same where bash runs the line, whatever the user's own shell is.
    pub fn in_bash(self) -> Self {
        Self { is_bash: true, ..self }
    }

    /// Whether zsh runs a typed line. A client falls back on it where the user's shell is fish or the
    /// like, and macOS always has it.
    pub(crate) fn is_zsh(&self) -> bool {
        let Some(shell) = self.variable("CLAUDE_CODE_SHELL").or_else(|| self.variable("SHELL"))
        else {
            return false;
        };
        let is_fallback = cfg!(target_os = "macos") && !shell.contains("bash");
        !self.is_bash && (file_name(&shell) == "zsh" || is_fallback)
    }

    /// An environment variable, unless it is empty.
    fn variable(&self, name: &str) -> Option<String> {
        (self.environment)(name).filter(|value| !value.is_empty())
    }

    /// Only paths are taken from the environment: any other value may be a secret.
    pub(crate) fn inherited(&self, name: &str) -> Option<Word> {
        let value = match self.variable(name) {
            // Git Bash sets HOME itself, so a hook's own environment may lack it.
            None if name == "HOME" => self.variable("USERPROFILE"),
            value => value,
        }?;
        // The first two characters may be a drive, as in `C:`.
        let is_list = value.chars().skip(2).any(|c| matches!(c, ':' | ';'));
        let path = if value.starts_with('/') { value.clone() } else { value.replace('\\', "/") };
        Some(match name {
            "USER" => Word::new(value),
            _ if is_absolute(&path) && !is_list => Word::new(path),
            _ => Word::unknown(),
        })
    }
}
