//! What the system tells about other processes.

use std::process::Command;
use std::time::Duration;

use super::run::run;
use crate::files;

/// What `/proc/ID/stat` says about a process.
#[derive(Clone, Copy, Debug)]
pub struct Stat {
    /// The id of its parent.
    pub parent: u32,
    /// When it started, in clock ticks since the machine did.
    pub started: i64,
}

/// The [`Stat`] of a process. `None` if it is gone, or on a system without `/proc`.
pub fn stat(id: u32) -> Option<Stat> {
    // Counted from the field after the name, which is in brackets and may hold anything.
    const PARENT: usize = 1;
    const STARTED: usize = 19;
    let line = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let fields: Vec<&str> = line.rsplit_once(") ")?.1.split(' ').collect();
    Some(Stat {
        parent: fields.get(PARENT)?.parse().ok()?,
        started: fields.get(STARTED)?.parse().ok()?,
    })
}

/// The id of every process. There are none on a system without `/proc`.
pub fn ids() -> impl Iterator<Item = u32> {
    files::entries_in("/proc".as_ref()).filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// Each process with its parent, on Unix.
pub(super) fn parents() -> Vec<(u32, u32)> {
    if cfg!(target_os = "linux") {
        return ids().filter_map(|id| Some((id, stat(id)?.parent))).collect();
    }
    let columns = ["-A", "-o", "pid=", "-o", "ppid="];
    let Ok(table) = run(Command::new("ps").args(columns), None, Duration::from_secs(2)) else {
        return Vec::new();
    };
    String::from_utf8_lossy(&table.stdout).lines().filter_map(parse_row).collect()
}

fn parse_row(row: &str) -> Option<(u32, u32)> {
    let mut columns = row.split_whitespace();
    let id = columns.next()?.parse().ok()?;
    let parent = columns.next()?.parse().ok()?;
    Some((id, parent))
}

/// Whether a process with this id exists; `None` where that cannot be told.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library can ask only about its own children")]
pub fn is_running(id: u32) -> Option<bool> {
    // SAFETY: `kill` takes two integers, and signal 0 is never delivered.
    let answer = unsafe { libc::kill(i32::try_from(id).ok()?, 0) };
    Some(
        answer == 0
            || std::io::Error::last_os_error().kind() == std::io::ErrorKind::PermissionDenied,
    )
}

/// Whether a process with this id exists, which cannot be told here.
#[cfg(not(unix))]
pub fn is_running(_: u32) -> Option<bool> {
    None
}

/// The id of the process that started this one.
pub fn parent() -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    None
}

/// The command line of a process. It is empty on a system without `/proc`.
pub fn arguments_of(id: u32) -> Vec<String> {
    let Ok(line) = std::fs::read(format!("/proc/{id}/cmdline")) else { return Vec::new() };
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}
