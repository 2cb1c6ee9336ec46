//! Knows what is never saved: installed dependencies and caches by evidence, and our own records.
//!
//! A name such as `out`, `logs` or `cache` is no evidence, since people keep results there.

use std::path::Path;

use bstr::{BStr, BString, ByteSlice};
use harnesskit_guard::unsaved;

use super::disk;

/// A folder with one of these in it is a tool's.
const MARKS: &[&str] = &["CACHEDIR.TAG", "conda-meta"];
/// The same for a folder of one name: Composer's, Go's and CocoaPods'.
const MARKS_BY_NAME: &[(&str, &str)] =
    &[("vendor", "autoload.php"), ("vendor", "modules.txt"), ("Pods", "Manifest.lock")];
const VENV_MARK: &str = "pyvenv.cfg";
/// A virtual environment's folder can have any name and may hold work too, so only these are left out.
const VENV_PARTS: &[&str] = &["bin", "scripts", "lib", "lib64", "include", "share", "etc", "man"];

pub(super) fn is_venv(names: &[BString]) -> bool {
    names.iter().any(|name| name == VENV_MARK)
}

/// Whether a folder is a tool's by its name alone.
pub(super) fn is_tools_name(name: &BStr) -> bool {
    unsaved::is_surely_generated(&name.to_str_lossy().to_lowercase())
}

/// Whether a folder of this name, in a virtual environment, is part of that.
pub(super) fn is_venv_part(name: &BStr) -> bool {
    VENV_PARTS.contains(&name.to_str_lossy().to_lowercase().as_str())
}

/// Whether the folder at `path`, which holds these names, is a tool's.
pub(super) fn is_marked(path: &Path, names: &[BString]) -> bool {
    let has = |mark: &str| names.iter().any(|name| name == mark);
    let is_marked = MARKS.iter().any(|mark| has(mark))
        || MARKS_BY_NAME.iter().any(|(folder, mark)| path.ends_with(folder) && has(mark));
    is_marked && !is_venv(names)
}

/// What the hooks write changes with every call, and SQLite makes its shared memory again.
pub(crate) fn is_unlisted(path: &Path) -> bool {
    let text = path.to_string_lossy();
    if !text.contains(".harnesskit") || !unsaved::is_ours(&text.replace('\\', "/")) {
        return crate::database::is_shared_memory(path);
    }
    // The ignore file that `init` writes is committed. The hooks' own ignores itself.
    !path.ends_with(".harnesskit/.gitignore")
        || disk::read_file(path).is_some_and(|text| text.starts_with(b".gitignore"))
}
