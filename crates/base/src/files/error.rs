//! The error of every read and write.

use std::fmt;
use std::path::{Path, PathBuf};

use super::spelling;

/// A file that could not be used, with the place and the cause.
#[derive(Debug, thiserror::Error)]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// What kind of fault it is.
    pub kind: FaultKind,
    /// What is wrong, and what to do about it.
    pub cause: String,
}

/// What is at fault, for a caller that acts on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// The file's content.
    Damaged {
        /// The line of the fault, from 1.
        line: usize,
    },
    /// This process may not write there, as in a client's sandbox.
    Forbidden,
    /// The disk, the release that reads it, or anything else.
    Other,
}

impl FileError {
    /// A fault of the file as a whole.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), kind: FaultKind::Other, cause: cause.to_string() }
    }

    /// A failed read or write.
    pub fn io(path: &Path, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        let kind = match error.kind() {
            PermissionDenied | ReadOnlyFilesystem => FaultKind::Forbidden,
            _ => FaultKind::Other,
        };
        Self { kind, ..Self::new(path, error) }
    }

    /// A fault in one line of its content.
    pub fn damaged(path: &Path, line: usize, cause: &str) -> Self {
        let cause = crate::text::one_line(cause, 400);
        Self { path: path.to_owned(), kind: FaultKind::Damaged { line: line.max(1) }, cause }
    }

    /// A fault in its JSON, where that has to be strict.
    pub fn json(path: &Path, error: &serde_json::Error) -> Self {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
        let hint =
            if error.is_data() { "" } else { " (JSON allows no comments or trailing commas)" };
        Self::damaged(path, error.line(), &format!("{cause}{hint}"))
    }

    /// A later release wrote the file.
    pub fn too_new(path: &Path) -> Self {
        Self::new(path, "a newer HarnessKit wrote it; upgrade this one")
    }

    /// Whether the content is at fault, and not the disk or the release that reads it.
    pub fn is_damaged(&self) -> bool {
        matches!(self.kind, FaultKind::Damaged { .. })
    }

    /// The same error with its path shortened, if it lies in `root`.
    pub fn relative_to(&self, root: &Path) -> Self {
        let path = self.path.strip_prefix(root).unwrap_or(&self.path);
        Self { kind: self.kind, ..Self::new(path, &self.cause) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&spelling::for_shell(&self.path))?;
        if let FaultKind::Damaged { line } = self.kind {
            write!(f, ":{line}")?;
        }
        write!(f, ": {}", self.cause)
    }
}
