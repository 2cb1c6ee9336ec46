//! Link options that make a hook small and quick to start. Most of its time is the kernel's and the loader's.
//!
//! The usual place, `crt-static` in `.cargo/config.toml`, does not serve: `cargo install --git` ignores
//! that file, and it would add the C library to all eight binaries. `packaging/dist.sh` does use it.
//!
//! | On Linux | Saves | Costs |
//! |---|---|---|
//! | The C library is in the two hooks that each call waits for | 11 to 15% of a call | 0.8 MB each. A fix to the system's library reaches them only with a new install |
//! | A fixed address | 15 to 17% | The program's own code is not placed at random |
//! | Those two do not write-protect their tables when they start (no RELRO) | 1 to 4% of a hook | One defence less against a fault in unsafe code |
//! | No tables for unwinding | Size | A release build prints no backtrace |
//!
//! Each saving was timed by running two builds in turn, for 1,800 calls or more.

use std::path::Path;
use std::process::{Command, Stdio};

/// The hooks that every call waits for. The C library adds 0.8 MB to each, so the others share it.
const STATIC_HOOKS: [&str; 2] = ["guardrails", "session-log"];

fn main() {
    println!("cargo::rerun-if-changed=no-unwind.ld");
    locate_embedded_files();
    if !setting("TARGET").ends_with("-linux-gnu") {
        return;
    }
    let is_release = setting("PROFILE") == "release";
    let no_unwinding = format!("-T{}/no-unwind.ld", setting("CARGO_MANIFEST_DIR"));
    for option in [no_unwinding.as_str(), "-Wl,--icf=all", "-Wl,-O2"] {
        if is_release && probe(&[option]).is_some() {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
    if setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return;
    }
    // With the unwinder linked in, the loader has one shared library less to map.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    // At a fixed address, the loader need not patch, and so copy, every page of tables.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if is_release && let Some(options) = static_options() {
        for hook in STATIC_HOOKS {
            for option in &options {
                println!("cargo::rustc-link-arg-bin={hook}={option}");
            }
        }
    }
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// The embedded files are symlinks, so that a packaged crate has them. A checkout without symlink
/// support has text files in their place.
fn locate_embedded_files() {
    let mut folder = setting("CARGO_MANIFEST_DIR");
    if !Path::new("templates").is_dir() {
        folder += "/../..";
    }
    println!("cargo::rustc-env=TEMPLATES={folder}/templates");
    println!("cargo::rustc-env=HOOKS_JSON={folder}/hooks.json");
}

/// The options that link the C library in, so that no loader runs. `None` where that does not work.
///
/// A build script cannot turn on `crt-static`, so rustc still asks for the shared libraries. The
/// linker finds scripts under their names first, and those point it to the archives.
fn static_options() -> Option<[String; 4]> {
    const SYSTEM: [&str; 6] = ["c", "m", "pthread", "dl", "rt", "util"];
    let folder = format!("{}/static", setting("OUT_DIR"));
    let archives = SYSTEM.map(|name| format!("-l:lib{name}.a")).join(" ");
    let script = format!("GROUP({archives} -l:libgcc.a -l:libgcc_eh.a)");
    std::fs::create_dir_all(&folder).ok()?;
    for name in SYSTEM.iter().chain(&["gcc_s"]) {
        std::fs::write(format!("{folder}/lib{name}.so"), &script).ok()?;
    }
    let options = ["-no-pie", "-static", &format!("-L{folder}"), "-Wl,-z,norelro"];
    // A program that mixes both kinds of library links, and then crashes.
    if !probe(&options)?.status().ok()?.success() {
        return None;
    }
    Some(options.map(str::to_owned))
}

/// An empty program that is linked with these options. Not every linker knows them.
fn probe(options: &[&str]) -> Option<Command> {
    let (out, flags) = (setting("OUT_DIR"), setting("CARGO_ENCODED_RUSTFLAGS"));
    let source = format!("{out}/probe.rs");
    std::fs::write(&source, "fn main() {}").ok()?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc
        .args([&source, "--out-dir", &out, "--target", &setting("TARGET")])
        .args(flags.split_terminator('\x1f'))
        .args(std::env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(options.iter().map(|option| format!("-Clink-arg={option}")))
        .stderr(Stdio::null());
    rustc.status().ok()?.success().then(|| Command::new(format!("{out}/probe")))
}
