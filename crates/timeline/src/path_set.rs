//! Look-ups in a sorted set of paths, where a folder stands for all that it holds.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Whether one of `paths` is `folder`, or lies in it.
pub(crate) fn has_any_within(paths: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    paths.range(folder.to_owned()..).next().is_some_and(|next| next.starts_with(folder))
}

/// The innermost of `paths` that `path` is or lies in.
pub(crate) fn enclosing<'a>(paths: &BTreeSet<PathBuf>, path: &'a Path) -> Option<&'a Path> {
    if paths.is_empty() {
        return None;
    }
    path.ancestors().find(|above| paths.contains(*above))
}
