//! What a script gets from the command that runs it, and where in a file a command stands.

use std::rc::Rc;

use crate::{Command, Origin, Place, RunAs, Word};

/// The state in which a script, a recipe or an alias starts.
///
/// With a caller, a reading leaves out the branches that known words rule out.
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
    /// Whether zsh reads the text. With `None`, its first line decides.
    pub is_zsh: Option<bool>,
}

impl Caller {
    /// The state that `command` hands on, without its arguments.
    pub fn of(command: &Command) -> Self {
        let is_zsh = match (command.script.as_ref().map(|script| script.run_as), &*command.program)
        {
            (Some(RunAs::Shell | RunAs::Sourced), _) => Some(command.is_in_zsh),
            (None, shell @ ("zsh" | "bash" | "sh")) => Some(shell == "zsh"),
            _ => None,
        };
        Self {
            is_zsh,
            cwd: command.cwd.clone(),
            place: command.place,
            env: command.env.clone(),
            name: Word::new("sh"),
            is_silent: !command.shown && !command.piped,
            ..Self::default()
        }
    }
}

/// Turns the parser's positions in one file into lines.
pub(crate) struct Lines {
    sourced: Option<usize>,
    /// The position of each line break. The parser counts characters, not bytes.
    breaks: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(sourced: Option<usize>, text: &str) -> Rc<Self> {
        let breaks = text.chars().enumerate().filter(|(_, c)| *c == '\n').map(|(at, _)| at);
        Rc::new(Self { sourced, breaks: breaks.collect() })
    }

    /// For another spelling of the same file, with the same lines.
    pub(crate) fn respelt(&self, text: &str) -> Rc<Self> {
        Self::new(self.sourced, text)
    }

    pub(crate) fn origin(&self, position: usize) -> Origin {
        Origin { sourced: self.sourced, line: 1 + self.breaks.partition_point(|at| *at < position) }
    }
}

/// Whether a word with no folder in it still names a script, as in `uv run seed.py`.
pub(crate) fn has_script_extension(name: &str) -> bool {
    const EXTENSIONS: &[&str] = &["sh", "bash", "py", "js", "mjs", "cjs", "ts", "mts", "rb"];
    name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}
