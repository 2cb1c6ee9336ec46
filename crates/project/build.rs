//! Finds the presets, and turns their actions into a Rust table, since each call asks for all of them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    // `presets` is a symlink, so that a packaged crate has them. A checkout without symlink support
    // has a text file in its place.
    let here = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let presets =
        here.join(if here.join("presets").is_dir() { "presets" } else { "../../presets" });
    println!("cargo::rustc-env=PRESETS={}", presets.display());
    for name in ["beginner", "intermediate", "advanced"] {
        let source = presets.join(format!("{name}.json"));
        println!("cargo::rerun-if-changed={}", source.display());
        let table = Path::new(&env::var("OUT_DIR")?).join(format!("{name}.rs"));
        fs::write(table, actions_in(&source)?)?;
    }
    Ok(())
}

/// As in `&[("sudo", Action::Block)]`.
fn actions_in(preset: &Path) -> Result<String, Box<dyn Error>> {
    let preset: Value = serde_json::from_slice(&fs::read(preset)?)?;
    let mut rows = Vec::new();
    for (rule, action) in preset["guardrails"].as_object().ok_or("a preset has no rules")? {
        let (initial, rest) = action.as_str().ok_or("an action is no text")?.split_at(1);
        rows.push(format!("({rule:?}, Action::{initial}{})", rest.to_lowercase()));
    }
    rows.sort();
    Ok(format!("&[{}]", rows.join(", ")))
}
