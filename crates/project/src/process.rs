//! Runs a child process under a deadline.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// Runs `command` to its end. After `limit`, it and all that it started are killed, and the error
/// is of the kind `TimedOut`.
pub fn run(command: &mut Command, input: Option<&str>, limit: Duration) -> io::Result<Output> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let (Some(mut pipe), Some(input)) = (child.stdin.take(), input.map(str::to_owned)) {
        std::thread::Builder::new().spawn(move || pipe.write_all(input.as_bytes()))?;
    }
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        kill_group(id);
        Err(io::ErrorKind::TimedOut.into())
    })
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library cannot signal a process group")]
fn kill_group(leader: u32) {
    // SAFETY: `killpg` takes two integers and touches no memory of ours.
    unsafe { libc::killpg(leader.cast_signed(), libc::SIGKILL) };
}

#[cfg(not(unix))]
fn kill_group(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}
