//! A library to preload, which kills the program just before its Nth change to the disk.
//! With `TRACE` set, it names each change on standard error.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

unsafe extern "C" {
    fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    fn raise(signal: c_int) -> c_int;
}

const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
const SIGKILL: c_int = 9;
static CHANGES: AtomicUsize = AtomicUsize::new(0);

fn count(name: &CStr) {
    let is_named = |program: std::path::PathBuf| {
        ["harnesskit", "guardrails", "session-log"].iter().any(|name| program.ends_with(name))
    };
    if !std::env::current_exe().is_ok_and(is_named) {
        return;
    }
    if std::env::var_os("TRACE").is_some() {
        eprintln!("{}", name.to_string_lossy());
    }
    let fatal = std::env::var("KILL_AT").ok().and_then(|it| it.parse().ok());
    if Some(CHANGES.fetch_add(1, Ordering::SeqCst)) == fatal {
        unsafe { raise(SIGKILL) };
    }
}

unsafe fn real(name: &CStr) -> unsafe extern "C" fn(usize, usize, usize) -> isize {
    unsafe { std::mem::transmute(dlsym(RTLD_NEXT, name.as_ptr())) }
}

macro_rules! counted {
    ($($function:ident $name:literal),*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $function(a: usize, b: usize, c: usize) -> isize {
            count($name);
            unsafe { real($name)(a, b, c) }
        }
    )*};
}

counted!(rename c"rename", unlink c"unlink", fsync c"fsync", fchmod c"fchmod", chmod c"chmod");
counted!(fdatasync c"fdatasync", ftruncate64 c"ftruncate64", unlinkat c"unlinkat");

#[unsafe(no_mangle)]
unsafe extern "C" fn write(file: usize, bytes: usize, length: usize) -> isize {
    if file as c_int > 2 {
        count(c"write");
    }
    unsafe { real(c"write")(file, bytes, length) }
}
