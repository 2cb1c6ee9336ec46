//! The entry points, which give a heavy text a thread with a deadline and a large stack.

use std::sync::mpsc;
use std::time::Instant;

use crate::bash::syntax::parse_bash;
use crate::launchers::CodeSource;
use crate::limits::{MAX_SCRIPT_TIME, MAX_TIME, is_light};
use crate::walker::Walker;
use crate::{Dialect, Gap, Script, Start, Word};

/// The parser recurses once per link of a chain. Only the pages that it touches cost memory.
const LARGE_STACK: usize = 1 << 30;

/// Reads `text` as bash would run it from `start`. Past a limit, [`Script::gap`] says which.
///
/// It is read as zsh if `CLAUDE_CODE_SHELL`, or else `SHELL`, names zsh.
pub fn read(text: &str, start: &Start) -> Script {
    bounded(text, start, |walker, text| {
        walker.pick_shell(text);
        walker.whole_text(text);
    })
}

/// Reads a line as [`read()`] does, in any dialect. All give the same model of a command.
pub fn read_as(dialect: Dialect, text: &str, start: &Start) -> Script {
    match dialect {
        Dialect::Bash => read(text, start),
        Dialect::Zsh => bounded(text, start, |walker, text| {
            walker.use_zsh(true);
            walker.whole_text(text);
        }),
        Dialect::PowerShell => bounded(text, start, |walker, text| {
            walker.powershell_text(text, &[]);
        }),
        Dialect::Cmd => bounded(text, start, |walker, text| {
            walker.cmd_text(text);
        }),
    }
}

/// Reads `text` as the script file at `path`, such as a `.ps1` or a batch file, run with `args`.
pub fn read_file_as(
    dialect: Dialect,
    text: &str,
    path: &Word,
    args: &[Word],
    start: &Start,
) -> Script {
    let path = path.clone();
    let args = args.to_vec();
    bounded(text.trim_start_matches('\u{feff}'), start, move |walker, text| {
        match dialect {
            Dialect::Bash | Dialect::Zsh => {
                walker.use_zsh(dialect == Dialect::Zsh);
                walker.scope.parameters = Some(args[..].into());
                walker.scope.set("0", vec![path.clone()]);
                walker.text(text)
            }
            Dialect::PowerShell => walker.powershell_file(&Word::new(text), &path, &args),
            Dialect::Cmd => walker.batch_file(text, &path, &args),
        };
    })
}

/// Reads the plain operations in Python, JavaScript, Ruby, Perl or PHP code as commands.
pub fn read_code(code: &str, start: &Start) -> Script {
    bounded(code, start, |walker, code| walker.other_language(code, CodeSource::File))
}

/// Gives `text` to `reader`, within the limits.
fn bounded(
    text: &str,
    start: &Start,
    reader: impl Fn(&mut Walker, &str) + Send + 'static,
) -> Script {
    // A thread costs a tenth of a hook's whole run, so the usual command goes without one.
    walk(text, start, &reader, None).unwrap_or_else(|| read_on_thread(text, start, reader))
}

/// `None` if there is no deadline and the text is too heavy to read without one.
fn walk(
    text: &str,
    start: &Start,
    reader: impl Fn(&mut Walker, &str),
    deadline: Option<Instant>,
) -> Option<Script> {
    let mut walker = Walker::new(start, deadline);
    reader(&mut walker, text);
    walker.finish()
}

fn read_on_thread(
    text: &str,
    start: &Start,
    reader: impl Fn(&mut Walker, &str) + Send + 'static,
) -> Script {
    let time = if start.caller.is_some() { MAX_SCRIPT_TIME } else { MAX_TIME };
    let text = text.to_owned();
    let start = start.clone();
    let (sender, receiver) = mpsc::channel();
    let deadline = Instant::now() + time;
    let work = move || sender.send(walk(&text, &start, reader, Some(deadline))).is_ok();
    let gap = match std::thread::Builder::new().stack_size(LARGE_STACK).spawn(work) {
        Ok(_) => match receiver.recv_timeout(time) {
            Ok(Some(script)) => return script,
            _ => Gap::TooSlow,
        },
        // Without the large stack, the text is too deep to read.
        Err(_) => Gap::TooDeep,
    };
    Script { commands: Vec::new(), gap: Some(gap) }
}

/// Whether `text` is one simple command, with no chain, pipe or substitution.
///
/// A text that is too long or too nested to parse at once counts as several.
pub fn is_one_command(text: &str) -> bool {
    if !is_light(text) {
        return false;
    }
    let Ok(nodes) = parse_bash(text) else { return false };
    matches!(&nodes[..], [node] if matches!(node.kind, rable::NodeKind::Command { .. }))
        && !text.contains("$(")
        && !text.contains('`')
}
