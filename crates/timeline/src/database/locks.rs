//! The locks that SQLite takes on ranges of a file, and who has a file open.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, Instant};

use harnesskit_base::files;

/// In a database's file: each reader shares these bytes, and a writer needs them alone.
pub(super) const DATABASE_READERS: Range<u32> = 0x4000_0002..0x4000_0200;
/// In its shared memory: while this byte is shared, the log is not moved into the file.
pub(super) const READER_OF_FILE_ALONE: Range<u32> = 123..124;
/// A commit is over by then. A program that holds the lock for longer is not waited for.
const PATIENCE: Duration = Duration::from_millis(100);

/// Takes a shared lock if it can be had. It lasts until the file is closed.
pub(super) fn share(file: &File, bytes: Range<u32>) {
    let deadline = Instant::now() + PATIENCE;
    while platform::is_share_refused(file, &bytes) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// The id of a process that holds a lock on the file or, on Linux, merely has it open.
pub(super) fn user_of(path: &Path) -> Option<u32> {
    if !path.is_file() {
        return None;
    }
    platform::lock_holder(&File::open(path).ok()?).or_else(|| opener(path))
}

/// An idle connection holds no lock unless the database is in WAL mode.
fn opener(path: &Path) -> Option<u32> {
    for process in files::entries_in(Path::new("/proc")) {
        if let Some(id) = process.file_name().to_str().and_then(|name| name.parse().ok())
            && id != std::process::id()
            && files::entries_in(&process.path().join("fd"))
                .any(|file| file.path().read_link().is_ok_and(|target| target == path))
        {
            return Some(id);
        }
    }
    None
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library knows nothing of locks on ranges")]
mod platform {
    use std::io;
    use std::os::fd::AsRawFd;

    use super::{File, Range};

    fn fcntl_lock(
        file: &File,
        command: libc::c_int,
        kind: libc::c_short,
        bytes: &Range<u32>,
    ) -> io::Result<libc::flock> {
        // SAFETY: `flock` is plain numbers.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = kind;
        lock.l_start = bytes.start as libc::off_t;
        lock.l_len = bytes.len() as libc::off_t;
        // SAFETY: the file is open, and the call writes only to `lock`.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
            0 => Ok(lock),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub(super) fn is_share_refused(file: &File, bytes: &Range<u32>) -> bool {
        let answer = fcntl_lock(file, libc::F_SETLK, libc::F_RDLCK as libc::c_short, bytes);
        answer.is_err_and(|error| matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)))
    }

    pub(super) fn lock_holder(file: &File) -> Option<u32> {
        // A length of 0 asks about the whole file.
        let lock = fcntl_lock(file, libc::F_GETLK, libc::F_WRLCK as libc::c_short, &(0..0)).ok()?;
        let is_locked = lock.l_type != libc::F_UNLCK as libc::c_short;
        // A lock that belongs to an open file, and not to a process, has the id -1.
        is_locked.then(|| u32::try_from(lock.l_pid).unwrap_or(0))
    }
}

/// A copy is only checked afterwards there, and Windows itself refuses to replace a file that is open.
#[cfg(not(unix))]
mod platform {
    use super::{File, Range};

    pub(super) fn is_share_refused(_: &File, _: &Range<u32>) -> bool {
        false
    }

    pub(super) fn lock_holder(_: &File) -> Option<u32> {
        None
    }
}
