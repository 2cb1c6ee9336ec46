//! The entry point, which gives a heavy text a thread with a deadline and a large stack.

use std::sync::mpsc;
use std::time::Instant;

use crate::bash::walk::Walker;
use crate::limits::{MAX_SCRIPT_TIME, MAX_TIME, is_light};
use crate::{Gap, Script, Start};

/// The parser recurses once per link of a chain. Only the pages that it touches cost memory.
const ROOMY_STACK: usize = 1 << 30;

/// Reads `text` as bash would run it from `start`. Past a limit, [`Script::gap`] says which.
///
/// It is read as zsh if `CLAUDE_CODE_SHELL`, or else `SHELL`, names zsh.
pub fn read(text: &str, start: &Start) -> Script {
    bounded(text, start, |walker, text| {
        walker.pick_shell(text);
        walker.whole_text(text);
    })
}

/// Reads the plain operations in Python, JavaScript, Ruby, Perl or PHP code as commands.
pub fn read_code(code: &str, start: &Start) -> Script {
    bounded(code, start, |walker, code| walker.other_language(code, false, true))
}

/// Gives `text` to `reader`, within the limits.
pub(crate) fn bounded(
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
    let (text, start) = (text.to_owned(), start.clone());
    let (sender, receiver) = mpsc::channel();
    let deadline = Instant::now() + time;
    let work = move || sender.send(walk(&text, &start, reader, Some(deadline))).is_ok();
    let gap = match std::thread::Builder::new().stack_size(ROOMY_STACK).spawn(work) {
        Ok(_) => Gap::TooSlow,
        Err(_) => Gap::TooDeep,
    };
    let script = receiver.recv_timeout(time).ok().flatten();
    script.unwrap_or(Script { commands: Vec::new(), gap: Some(gap) })
}

/// Whether `text` is one simple command, with no chain, pipe or substitution.
///
/// A text that is too long or too nested to parse at once counts as several.
pub fn is_one_command(text: &str) -> bool {
    let nodes = is_light(text).then(|| rable::parse(text, true).ok()).flatten().unwrap_or_default();
    matches!(&nodes[..], [node] if matches!(node.kind, rable::NodeKind::Command { .. }))
        && !text.contains("$(")
        && !text.contains('`')
}
