//! Finds the presets. `presets` is a symlink, so that a packaged crate has them, and a checkout
//! without symlink support has a text file in its place.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let up = if std::path::Path::new("presets").is_dir() { "" } else { "/../.." };
    println!(
        "cargo::rustc-env=PRESETS={}{up}/presets",
        std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it")
    );
}
