//! Starts HarnessKit's own programs in the background.

use std::io;
use std::process::{Command, Stdio};

use super::group;

/// One of HarnessKit's own programs, which all lie in one folder.
pub fn own_program(name: &str) -> io::Result<Command> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    Ok(Command::new(std::env::current_exe()?.with_file_name(name)))
}

/// Starts a program that outlives this process, and for which nobody who waits for this one has to wait.
pub fn detach(command: &mut Command) -> io::Result<()> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    group::start_new(command);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NO_WINDOW);
        keep_own_pipes();
    }
    command.spawn()?;
    Ok(())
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
