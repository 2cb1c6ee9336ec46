//! The output of `git status`.

use std::path::PathBuf;

use bstr::ByteSlice;

/// One line of `git status`.
#[derive(Clone, Debug)]
pub struct StatusEntry {
    /// From the worktree's top. A whole untracked or ignored folder ends in `/`.
    pub path: String,
    /// The same without that `/`, and exact even where the name is not UTF-8.
    pub file: PathBuf,
    /// Git's letter for the index against the last commit: `M`, `A`, `D`, `?`, `!`, or a space.
    pub staged: u8,
    /// Its letter for the file against the index.
    pub unstaged: u8,
}

impl StatusEntry {
    /// The arguments whose output [`StatusEntry::parse`] reads.
    pub const STATUS: &[&str] =
        &["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];

    /// Reads the output of `git status`.
    pub fn parse(status: impl AsRef<[u8]>) -> Vec<Self> {
        status.as_ref().split(|byte| *byte == 0).filter_map(Self::parse_entry).collect()
    }

    fn parse_entry(entry: &[u8]) -> Option<Self> {
        let &[staged, unstaged, _space, ref name @ ..] = entry else { return None };
        Some(Self {
            path: name.to_str_lossy().into_owned(),
            file: name.strip_suffix(b"/").unwrap_or(name).to_path_lossy().into_owned(),
            staged,
            unstaged,
        })
    }

    /// Whether git neither tracks nor ignores it.
    pub fn is_untracked(&self) -> bool {
        self.staged == b'?'
    }

    /// Whether git tracks it, or has it staged.
    pub fn is_tracked(&self) -> bool {
        !self.is_untracked() && !self.is_ignored()
    }

    /// Whether git ignores it.
    pub fn is_ignored(&self) -> bool {
        self.staged == b'!'
    }
}
