//! Knows a Python virtual environment by its parts, since its folder can have any name and may hold work too.

use std::path::Path;

use harnesskit_effects::facts::Facts;
use harnesskit_effects::paths::names;

/// Whether `python -m venv` or pip has made this file or folder.
pub(super) fn is_part(facts: &dyn Facts, path: &Path) -> bool {
    let has = |folder: &Path, name: &str| facts.kind(&folder.join(name)).is_some();
    let lies_in_venv =
        |depth| path.ancestors().nth(depth).is_some_and(|top| has(top, "pyvenv.cfg"));
    let above = path.parent().map(names::file_name).unwrap_or_default();
    let name = names::file_name(path);
    match (above.as_str(), name.as_str()) {
        (_, "pyvenv.cfg") => true,
        (_, "bin" | "scripts") => lies_in_venv(1) && has(path, "activate"),
        ("lib" | "lib64" | "include", name) => {
            (name.starts_with("python3") || name == "site-packages") && lies_in_venv(2)
        }
        ("share" | "etc", "man" | "jupyter") => lies_in_venv(2),
        _ => false,
    }
}
