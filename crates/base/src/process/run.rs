//! Runs a child under a deadline, and reads its output from pipes.

use std::io::{self, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use super::group;

/// Runs `command` to its end. After `limit`, it and all that it started are killed, and the error
/// is of the kind `TimedOut`.
pub fn run(command: &mut Command, input: Option<&[u8]>, limit: Duration) -> io::Result<Output> {
    let child = spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()), input)?;
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        group::kill(id);
        Err(io::ErrorKind::TimedOut.into())
    })
}

/// Starts `command` in a group of its own. A thread writes `input`, since the child may never read it.
pub(super) fn spawn(command: &mut Command, input: Option<&[u8]>) -> io::Result<Child> {
    group::start_new(command);
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = command.stdin(stdin).spawn()?;
    if let Some(mut pipe) = child.stdin.take()
        && let Some(input) = input
    {
        let input = input.to_vec();
        std::thread::Builder::new().spawn(move || pipe.write_all(&input))?;
    }
    Ok(child)
}

/// [`run`], but `read` takes the output as it comes. If it fails, the child is killed.
pub fn stream<T>(
    command: &mut Command,
    input: &[u8],
    limit: Duration,
    read: impl FnOnce(&mut dyn io::Read) -> io::Result<T>,
) -> io::Result<T> {
    group::start_new(command);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let id = child.id();
    let stdin = child.stdin.take();
    let (finished, wait) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut pipe| pipe.write_all(input)));
        let watchdog = scope.spawn(move || {
            let is_late = wait.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
            if is_late {
                group::kill(id);
            }
            is_late
        });
        let result = match child.stdout.take() {
            Some(mut pipe) => read(&mut pipe),
            None => Err(io::ErrorKind::BrokenPipe.into()),
        };
        if result.is_err() {
            group::kill(id);
        }
        let status = child.wait();
        // Closing the channel wakes the watchdog.
        drop(finished);
        let was_late = watchdog.join().unwrap_or(true);
        let status = status?;
        if was_late {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let value = result?;
        if status.success() { Ok(value) } else { Err(io::Error::other("it failed")) }
    })
}
