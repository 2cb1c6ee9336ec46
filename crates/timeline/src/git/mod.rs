//! What the timeline knows of git.
//!
//! A repository's own files are saved like any others, so its refs, its index and its objects at any
//! checkpoint can be read from bytes. Git itself is started only to classify what has gone, and to
//! bring a ref back.

pub(crate) mod command;
mod copies;
mod ignores;
mod index;
pub(crate) mod objects;
pub(crate) mod reflog;
mod refs;
mod view;

use std::path::Path;

pub(crate) use command::Git;
pub(crate) use copies::read_copy;
pub use ignores::Ignored;
pub(crate) use ignores::Ignores;
pub(crate) use index::{Index, Indexes};
pub(crate) use objects::is_id;
pub(crate) use refs::{Head, Refs};
pub(crate) use view::{Checkout, View};

/// The folders in which version control keeps its own files.
const METADATA: &[&str] = &[".git", ".jj", ".hg", ".svn"];

/// Whether the folder at `path` is one of those, or lies in one.
pub(crate) fn is_metadata_folder(path: &Path) -> bool {
    path.iter().any(|name| METADATA.iter().any(|known| name == *known))
}

/// Whether the file at `path` lies in one of those. A linked worktree's `.git` file does not.
pub(crate) fn is_metadata_file(path: &Path) -> bool {
    path.parent().is_some_and(is_metadata_folder)
}

/// Of a repository's own files: whether it is an object, a pack, or a file of Git LFS.
pub(crate) fn is_object(path: &Path) -> bool {
    let mut folders = path.ancestors().skip(1).take_while(|folder| !folder.ends_with(".git"));
    // A branch may have such a name too.
    let mut names = path.iter().rev().take_while(|name| *name != ".git");
    folders.any(|folder| folder.ends_with("objects")) && !names.any(|name| name == "refs")
}

/// Of a repository's own folders: whether it is one of the 256 that hold loose objects.
pub(crate) fn holds_loose_objects(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with("objects"))
        && folder.file_name().is_some_and(|name| name.len() == 2)
        && is_object(folder)
}
