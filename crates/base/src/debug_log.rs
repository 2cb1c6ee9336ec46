//! The debug log, which says why a hook did what it did. `HARNESSKIT_LOG=debug` switches it on.
//!
//! While it is off, [`debug!`](crate::debug) costs one load, and its arguments are not evaluated.
//! Callers mask users' text before they log it.

use std::fs::{self, File};
use std::io::Write;
use std::sync::OnceLock;
use std::time::{Instant, SystemTime};

use crate::environment::Environment;

/// Its name in the state folder.
const FILE: &str = "debug.log";
/// A longer log is moved to `debug.log.old`, so one that is left on cannot fill the disk.
const MAX_BYTES: u64 = 5_000_000;

struct Log {
    file: File,
    /// The time, the program and its process, which tell the lines of parallel hooks apart.
    prefix: String,
    started: Instant,
}

static LOG: OnceLock<Log> = OnceLock::new();

/// Writes a line to the debug log, if that is on. It takes the arguments of `format!`.
#[macro_export]
macro_rules! debug {
    ($($format:tt)*) => {
        if $crate::debug_log::is_on() {
            $crate::debug_log::write(format_args!($($format)*));
        }
    };
}

/// Opens the log for `program`, if the environment asks for it.
pub fn start(environment: Environment, program: &str) {
    if !environment.text("HARNESSKIT_LOG").is_some_and(|level| level.eq_ignore_ascii_case("debug"))
    {
        return;
    }
    let folder = environment.state_folder();
    let path = folder.join(FILE);
    if path.metadata().is_ok_and(|found| found.len() > MAX_BYTES) {
        let _ = fs::rename(&path, path.with_extension("log.old"));
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match fs::create_dir_all(&folder).and_then(|()| options.create(true).append(true).open(&path)) {
        Ok(file) => {
            let now = chrono::DateTime::<chrono::Utc>::from(SystemTime::now());
            let prefix = format!("{now:?} {program}[{}]", std::process::id());
            LOG.get_or_init(|| Log { file, prefix, started: Instant::now() });
        }
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "{program}: {}: {error}", path.display());
        }
    }
}

/// Whether [`start`] has opened the log.
#[inline]
pub fn is_on() -> bool {
    LOG.get().is_some()
}

/// Appends one line. Use [`debug!`](crate::debug), which skips its arguments while the log is off.
#[cold]
pub fn write(message: std::fmt::Arguments) {
    if let Some(Log { file, prefix, started }) = LOG.get() {
        let milliseconds = started.elapsed().as_secs_f64() * 1e3;
        let message = message.to_string().replace(char::is_control, " ");
        // One write, so that lines of parallel hooks do not mix.
        let mut file: &File = file;
        let _ = file.write_all(format!("{prefix} +{milliseconds:.1}ms {message}\n").as_bytes());
    }
}
