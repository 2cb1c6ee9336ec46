//! What a script gets from the command that runs it.

use crate::{Command, Dialect, Place, RunAs, Word};

/// The state in which a script, a recipe or an alias starts.
///
/// With a caller, the branches that known words rule out are left out.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// The folder that the script starts in.
    pub cwd: Word,
    /// Where it runs.
    pub place: Place,
    /// The variables that are set for it.
    pub env: Vec<(String, Word)>,
    /// `$0`.
    pub name: Word,
    /// `$1` and on.
    pub args: Vec<Word>,
    /// Whether the output goes into a file or a variable, and so stays off the screen.
    pub is_silent: bool,
    /// The files that `source` may read: the path as joined to the working folder, and the text.
    pub sourced: Vec<(Word, String)>,
    /// Whether bash or zsh reads the text. With `None`, its first line decides.
    pub dialect: Option<Dialect>,
}

impl Caller {
    /// The state that `command` hands on, without its arguments.
    pub fn of(command: &Command) -> Self {
        let run_as = command.script.as_ref().map(|script| script.run_as);
        let dialect = match (run_as, command.program.as_str()) {
            (Some(RunAs::Shell | RunAs::Sourced), _) if command.is_in_zsh => Some(Dialect::Zsh),
            (Some(RunAs::Shell | RunAs::Sourced), _) | (None, "bash" | "sh") => Some(Dialect::Bash),
            (None, "zsh") => Some(Dialect::Zsh),
            _ => None,
        };
        Self {
            dialect,
            cwd: command.cwd.clone(),
            place: command.place,
            env: command.env.clone(),
            name: Word::new("sh"),
            is_silent: !command.shown && !command.piped,
            ..Self::default()
        }
    }
}
