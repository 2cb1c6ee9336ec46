//! Runs a child process under a deadline.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Of a tool that prints more, only the end is kept.
const MAX_TOOL_OUTPUT: u64 = 32 << 20;
/// How long a tool may run on after it should have been stopped.
const PATIENCE: Duration = Duration::from_millis(50);

/// Runs `command` to its end. After `limit`, it and all that it started are killed, and the error
/// is of the kind `TimedOut`.
pub fn run(command: &mut Command, input: Option<&[u8]>, limit: Duration) -> io::Result<Output> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child = command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let (Some(mut pipe), Some(input)) = (child.stdin.take(), input.map(<[u8]>::to_vec)) {
        std::thread::Builder::new().spawn(move || pipe.write_all(&input))?;
    }
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    receiver.recv_timeout(limit).unwrap_or_else(|_| {
        kill_group(id);
        Err(io::ErrorKind::TimedOut.into())
    })
}

/// [`run`] for a linter or a test runner. Its output goes to files, since a server that it leaves
/// running would hold a pipe open, and the result would be lost to the deadline.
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
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
    let mut child =
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    if let (Some(mut pipe), Some(input)) = (child.stdin.take(), input.map(<[u8]>::to_vec)) {
        std::thread::Builder::new().spawn(move || pipe.write_all(&input))?;
    }
    let id = child.id();
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
    while !is_over() {
        if let Ok(status) = receiver.recv_timeout(PATIENCE) {
            return Ok(Output {
                status: status?,
                stdout: end_of(stdout)?,
                stderr: end_of(stderr)?,
            });
        }
    }
    kill_tree(id);
    Err(io::ErrorKind::TimedOut.into())
}

fn end_of(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_TOOL_OUTPUT)))?;
    file.take(MAX_TOOL_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Kills a child's group, and the groups that its descendants have made, as a test runner does for
/// a browser or a server. On Windows, `kill_group` follows the tree by itself.
fn kill_tree(leader: u32) {
    let parents = if cfg!(unix) { parents() } else { Vec::new() };
    let mut tree = vec![leader];
    let mut next = 0;
    while let Some(&id) = tree.get(next) {
        let children = parents.iter().filter(|(child, parent)| *parent == id && *child != leader);
        tree.extend(children.map(|(child, _)| *child));
        next += 1;
    }
    tree.into_iter().for_each(kill_group);
}

/// Each process with its parent.
fn parents() -> Vec<(u32, u32)> {
    // `ID (NAME) STATE PARENT …`, where the name may hold anything.
    let from_stat = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        Some((id, stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?))
    };
    if cfg!(target_os = "linux") {
        return std::fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(from_stat)
            .collect();
    }
    let from_row = |row: &str| {
        let mut ids = row.split_whitespace().map(|id| id.parse().ok());
        ids.next()?.zip(ids.next()?)
    };
    let columns = ["-A", "-o", "pid=", "-o", "ppid="];
    let table = run(Command::new("ps").args(columns), None, Duration::from_secs(2));
    let table = table.map(|done| done.stdout).unwrap_or_default();
    String::from_utf8_lossy(&table).lines().filter_map(from_row).collect()
}

/// [`run`], but `read` takes the output as it comes. If it fails, the child is killed.
pub fn stream<T>(
    command: &mut Command,
    input: &[u8],
    limit: Duration,
    read: impl FnOnce(&mut dyn io::Read) -> io::Result<T>,
) -> io::Result<T> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (id, stdin, stdout) = (child.id(), child.stdin.take(), child.stdout.take());
    let (finished, wait) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut pipe| pipe.write_all(input)));
        let watchdog = scope.spawn(move || {
            let is_late = wait.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout);
            is_late.then(|| kill_group(id)).is_some()
        });
        let result =
            stdout.ok_or(io::ErrorKind::BrokenPipe.into()).and_then(|mut pipe| read(&mut pipe));
        if result.is_err() {
            kill_group(id);
        }
        let status = child.wait();
        drop(finished);
        match (watchdog.join().unwrap_or(true), result, status?.success()) {
            (true, ..) => Err(io::ErrorKind::TimedOut.into()),
            (_, Ok(_), false) => Err(io::Error::other("it failed")),
            (_, result, _) => result,
        }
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

/// Whether a process with this id exists; `None` where that cannot be told.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library can ask only about its own children")]
pub fn is_running(id: u32) -> Option<bool> {
    // SAFETY: `kill` takes two integers, and signal 0 is never delivered.
    let answer = unsafe { libc::kill(i32::try_from(id).ok()?, 0) };
    Some(answer == 0 || io::Error::last_os_error().kind() == io::ErrorKind::PermissionDenied)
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
    let line = std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}

/// One of HarnessKit's own programs, which all lie in one folder.
pub fn own_program(name: &str) -> io::Result<Command> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    Ok(Command::new(std::env::current_exe()?.with_file_name(name)))
}

/// Starts a program that outlives this process, and for which nobody who waits for this one has to wait.
pub fn detach(command: &mut Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
        keep_own_pipes();
    }
    command.spawn().map(drop)
}

/// A child would inherit them, and the client reads them until the last holder is gone.
#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot keep a handle from a child")]
fn keep_own_pipes() {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: it only changes a flag of a handle that this process has.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
