//! Mods: plugins whose code runs inside Claude Code. One that approves a call overrules every hook.

use std::path::{Path, PathBuf};

use harnesskit_base::json;

/// Where a plugin's folder names its code.
pub const MANIFEST: &str = "hooks/hooks.json";
/// The folders in a `.claude` whose plugins are loaded without being installed.
pub const FOLDERS: [&str; 2] = ["skills", "dev-mods"];

/// The patterns of events that take in the client's last word on a call.
const DECIDING: [&str; 3] = ["tool.check", "tool.*", "*"];
const CODE: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];

/// Whether the file may be a part of a mod's code.
pub fn is_code(file: &Path) -> bool {
    file.extension().is_some_and(|extension| CODE.iter().any(|known| extension == *known))
}

/// Whether the client, whose own folder is `user_folder`, loads the mods that lie at this path.
pub fn is_loaded_from(path: &Path, user_folder: Option<&Path>) -> bool {
    path.ancestors().any(|folder| {
        let holds_plugins = FOLDERS.iter().chain(&["plugins"]).any(|name| folder.ends_with(name));
        let above = folder.parent();
        holds_plugins
            && above.is_some_and(|above| above.ends_with(".claude") || Some(above) == user_folder)
    })
}

/// The files that the client starts for the plugin in `folder`, whose [`MANIFEST`] has this text.
pub fn modules(folder: &Path, manifest: &str) -> Vec<PathBuf> {
    let manifest = json::parse_or_null(manifest);
    let names = manifest["modules"].as_array().into_iter().flatten();
    names.filter_map(|name| Some(folder.join(MANIFEST).with_file_name(name.as_str()?))).collect()
}

/// Whether this code can answer that a call is allowed. Comparing an answer with `allow` is none.
pub fn approves_calls(code: &str) -> bool {
    const COMPARING: [&str; 3] = ["==", "!=", "case"];
    if !code.contains("decision") {
        return false;
    }
    for literal in string_literals("allow") {
        for (at, _) in code.match_indices(&literal) {
            let before = code[..at].trim_end();
            let after = code[at + literal.len()..].trim_start();
            if !COMPARING.iter().any(|sign| before.ends_with(sign) || after.starts_with(sign)) {
                return true;
            }
        }
    }
    false
}

/// Whether this code asks for the client's last word on a call.
pub fn decides_calls(code: &str) -> bool {
    DECIDING.into_iter().flat_map(string_literals).any(|literal| code.contains(&literal))
}

fn string_literals(text: &str) -> [String; 3] {
    ['"', '\'', '`'].map(|quote| format!("{quote}{text}{quote}"))
}
