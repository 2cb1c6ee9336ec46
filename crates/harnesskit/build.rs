//! Link options that shorten a hook's start-up. They are set here because `cargo install --git`
//! ignores `.cargo/config.toml`. `docs/performance.md` has the measurements.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| std::env::var(name).unwrap_or_default();
    let is_static = setting("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if !setting("TARGET").ends_with("-linux-gnu") || is_static {
        return;
    }
    // With the unwinder linked in, the loader has one shared library less to map.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");
    // At a fixed address, the loader need not patch, and so copy, every page of tables.
    println!("cargo::rustc-link-arg-bins=-no-pie");
}
