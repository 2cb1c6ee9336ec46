//! Bounds on size, depth and time, and the entry point that enforces them.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::walk::Walker;
use crate::{Script, Start};

/// The parser keeps four bytes per character and copies words several times.
pub(crate) const MAX_BYTES: usize = 2 << 20;
/// The parser is cubic in the depth of `$(`, and real commands stay below ten levels.
pub(crate) const MAX_NESTING: usize = 200;
/// Wrappers, functions and `eval` can recurse without end.
pub(crate) const MAX_INDIRECTION: usize = 40;
pub(crate) const MAX_COMMANDS: usize = 25_000;
/// `a=$a$a` doubles a value with each use.
pub(crate) const MAX_EXPANDED_BYTES: usize = 64 << 20;
const MAX_TIME: Duration = Duration::from_millis(1500);

/// The parser recurses once per link of a chain. Only the pages that it touches cost memory.
const ROOMY_STACK: usize = 1 << 30;

/// Why a text, or part of it, was not read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Gap {
    #[error("it is not valid bash (line {line})")]
    Syntax { line: usize },
    #[error("it is longer than {} MiB", MAX_BYTES >> 20)]
    TooLong,
    #[error("it is nested more than {MAX_NESTING} brackets or {MAX_INDIRECTION} calls deep")]
    TooDeep,
    #[error("it holds more than {MAX_COMMANDS} commands")]
    TooMany,
    #[error("it expands to more than {} MiB", MAX_EXPANDED_BYTES >> 20)]
    TooWide,
    #[error("reading it took more than {} s", MAX_TIME.as_secs_f32())]
    TooSlow,
}

/// Whether the parser is sure to be quick and shallow on this text.
pub(crate) fn is_light(text: &str) -> bool {
    text.len() <= 2048 && text.bytes().filter(|b| b"({`".contains(b)).count() <= 12
}

/// Reads `text` as bash would run it from `start`. Past a limit, [`Script::gap`] says which.
pub fn read(text: &str, start: &Start) -> Script {
    // A thread costs a tenth of a hook's whole run, so the usual command goes without one.
    Walker::new(start, None).read(text).unwrap_or_else(|| read_on_thread(text, start))
}

fn read_on_thread(text: &str, start: &Start) -> Script {
    let (text, start) = (text.to_owned(), start.clone());
    let (sender, receiver) = mpsc::channel();
    let deadline = Instant::now() + MAX_TIME;
    let work = move || sender.send(Walker::new(&start, Some(deadline)).read(&text)).is_ok();
    let gap = match std::thread::Builder::new().stack_size(ROOMY_STACK).spawn(work) {
        Ok(_) => Gap::TooSlow,
        Err(_) => Gap::TooDeep,
    };
    let script = receiver.recv_timeout(MAX_TIME).ok().flatten();
    script.unwrap_or(Script { commands: Vec::new(), gap: Some(gap) })
}

/// Whether `text` is one simple command, with no chain, pipe or substitution.
pub fn is_one_command(text: &str) -> bool {
    let nodes = is_light(text).then(|| rable::parse(text, true).ok()).flatten().unwrap_or_default();
    matches!(&nodes[..], [node] if matches!(node.kind, rable::NodeKind::Command { .. }))
        && !text.contains("$(")
        && !text.contains('`')
}
