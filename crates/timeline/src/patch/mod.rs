//! Shows what changes have done to files: as counts of lines, as hunks, or as a patch.
//!
//! A [`ChangeReader`] gets both versions of a file from the store, and withholds secrets and output.
//! `lines` compares two texts. A [`FilePatch`] is one file's change, and [`write()`] spells several as
//! a patch that `git apply` takes.

mod file_patch;
mod git_format;
mod lines;
mod reader;

pub use file_patch::{FilePatch, NoHunks};
pub use git_format::write;
pub use lines::LineCount;
pub use reader::{ChangeKind, ChangeReader, FileStat, Sides, Withheld};
