//! Process groups, through which a child is killed with all that it has started.

use std::process::Command;

/// Makes the command the leader of a group of its own.
#[cfg(unix)]
pub(super) fn start_new(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Windows needs no group: [`kill`] follows the tree of processes.
#[cfg(not(unix))]
pub(super) fn start_new(_: &mut Command) {}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library cannot signal a process group")]
pub(super) fn kill(leader: u32) {
    // SAFETY: `killpg` takes two integers and touches no memory of ours.
    unsafe { libc::killpg(leader.cast_signed(), libc::SIGKILL) };
}

#[cfg(not(unix))]
pub(super) fn kill(leader: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &leader.to_string()]).output();
}
