//! Runs a linter or a test runner, which may leave servers behind.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Output};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::run::spawn;
use super::{group, table};

/// Of a tool that prints more, only the end is kept.
const MAX_TOOL_OUTPUT: u64 = 32 << 20;
/// How long a tool may run on after it should have been stopped.
const PATIENCE: Duration = Duration::from_millis(50);

/// [`run`](super::run()) for a linter or a test runner. Its output goes to files, since a server that
/// it leaves running would hold a pipe open, and the result would be lost to the deadline.
pub fn run_tool(
    command: &mut Command,
    input: Option<&[u8]>,
    limit: Duration,
) -> io::Result<Output> {
    let started = Instant::now();
    run_tool_until(command, input, &|| started.elapsed() >= limit)
}

/// The same for as long as it takes, unless `is_over` says so first.
pub fn run_tool_until(
    command: &mut Command,
    input: Option<&[u8]>,
    is_over: &dyn Fn() -> bool,
) -> io::Result<Output> {
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    let mut child = spawn(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?), input)?;
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
    while !is_over() {
        if let Ok(status) = receiver.recv_timeout(PATIENCE) {
            return Ok(Output { status: status?, stdout: tail(stdout)?, stderr: tail(stderr)? });
        }
    }
    kill_tree(id);
    Err(io::ErrorKind::TimedOut.into())
}

fn tail(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_TOOL_OUTPUT)))?;
    file.take(MAX_TOOL_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Kills a child's group, and the groups that its descendants have made, as a test runner does for
/// a browser or a server. On Windows, [`group::kill`] follows the tree by itself.
fn kill_tree(leader: u32) {
    let parents = if cfg!(unix) { table::parents() } else { Vec::new() };
    let mut tree = vec![leader];
    let mut next = 0;
    while let Some(&id) = tree.get(next) {
        let children = parents.iter().filter(|(child, parent)| *parent == id && *child != leader);
        tree.extend(children.map(|(child, _)| *child));
        next += 1;
    }
    for id in tree {
        group::kill(id);
    }
}
