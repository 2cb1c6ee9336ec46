//! PowerShell scripts and batch files.

use harnesskit_shell::{Caller, Dialect, Script};

use super::files::{self, Files};
use super::piece::{Content, Piece};
use super::shell_script;
use crate::line::Step;
use crate::paths::names;

/// The bytes that may be searched for line numbers, over all commands of one file.
const MAX_SEARCHED: usize = 20 << 20;

pub(super) fn pieces(step: Step, files: &mut Files) -> Option<Vec<Piece>> {
    let script = step.command.script.as_ref()?;
    let dialect = match names::extension(&script.path.as_str().to_lowercase()) {
        "ps1" => Dialect::PowerShell,
        "bat" | "cmd" => Dialect::Cmd,
        _ => return None,
    };
    let file = step.path(&script.path).filter(|path| !files::is_installed(step.facts, path))?;
    let text = files.read(step.facts, &file)?;
    let pretends =
        step.command.args.iter().any(|word| word.as_str().eq_ignore_ascii_case("-whatif"));
    if pretends || shell_script::is_rehearsed(step, &text) {
        return Some(Vec::new());
    }
    let mut caller = Caller::of(step.command);
    caller.name = script.path.clone();
    caller.args = step.command.args.clone();
    Some(vec![Piece {
        file,
        first_line: 1,
        content: Content::Windows(dialect, text.to_string()),
        caller,
    }])
}

pub(super) fn read(outer: Step, dialect: Dialect, text: &str, caller: Caller) -> Script {
    let path = caller.name.clone();
    let args = caller.args.clone();
    let start = outer.line.start.called_by(caller);
    let mut script = harnesskit_shell::read_file_as(dialect, text, &path, &args, &start);
    // These parsers keep no positions, so a command is looked up by its text.
    for command in script.commands.iter_mut().take(MAX_SEARCHED / text.len().max(1)) {
        let typed = command.typed.as_deref().unwrap_or(&command.program);
        let at = text.find(typed).unwrap_or(0);
        command.origin.line = text[..at].matches('\n').count() + 1;
    }
    script
}
