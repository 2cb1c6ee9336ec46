//! Paths as the user types them.

use std::path::{Path, PathBuf};

use harnesskit_base::files::spelling;
use harnesskit_effects::facts::Facts;
use harnesskit_project::Project;

use crate::system::facts::SystemFacts;

/// A path that the user has typed, as the timeline names it. Its last part may be a symlink.
pub(crate) fn real_path(project: &Project, typed: &Path) -> PathBuf {
    let facts = SystemFacts::of_files(project);
    let path = project.cwd.join(typed);
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => facts.real(folder).join(name),
        None => facts.real(&path),
    }
}

/// The path as one word of a command that is typed in the present folder.
pub(crate) fn as_typed(project: &Project, path: &Path) -> String {
    quoted(path.strip_prefix(&project.cwd).unwrap_or(path))
}

/// The path as one word for a shell.
pub(crate) fn quoted(path: &Path) -> String {
    // Quoting fails only on a NUL, which no path holds.
    shlex::try_quote(&spelling::for_shell(path)).unwrap_or_default().into_owned()
}
