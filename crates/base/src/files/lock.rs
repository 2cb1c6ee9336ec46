//! Waiting for a file's lock, with a limit.

use std::time::{Duration, Instant};
use std::{fs, io};

const RETRY_AFTER: Duration = Duration::from_millis(2);

/// Takes an exclusive lock, or gives up after `patience`. It lasts until the file is closed.
pub fn lock(file: &fs::File, patience: Duration) -> bool {
    try_lock(file, patience).is_ok()
}

/// The same with the cause: `TimedOut` if another process holds the lock.
pub fn try_lock(file: &fs::File, patience: Duration) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(()),
            Err(fs::TryLockError::Error(error)) => return Err(error),
            Err(fs::TryLockError::WouldBlock) if start.elapsed() >= patience => {
                return Err(io::ErrorKind::TimedOut.into());
            }
            Err(fs::TryLockError::WouldBlock) => std::thread::sleep(RETRY_AFTER),
        }
    }
}
