//! The error of every read and write.

use std::path::{Path, PathBuf};

/// A file that could not be used, with the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", super::spelling::for_shell(path), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    /// The file.
    pub path: PathBuf,
    /// The line of the fault, from 1.
    pub line: Option<usize>,
    /// What is wrong, and what to do about it.
    pub cause: String,
}

impl FileError {
    /// A fault of the file as a whole.
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), line: None, cause: cause.to_string() }
    }

    /// A fault in its JSON.
    pub fn json(path: &Path, error: &serde_json::Error) -> Self {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
        let hint =
            if error.is_data() { "" } else { " (JSON allows no comments or trailing commas)" };
        let cause = crate::text::one_line(&format!("{cause}{hint}"), 240);
        Self { line: Some(error.line().max(1)), ..Self::new(path, cause) }
    }

    /// A later release wrote the file.
    pub fn too_new(path: &Path) -> Self {
        Self::new(path, "a newer HarnessKit wrote it; upgrade this one")
    }

    /// Whether the content is at fault, and not the disk or the release that reads it.
    pub fn is_damaged(&self) -> bool {
        self.line.is_some()
    }

    /// The same error with its path shortened, if it lies in `root`.
    pub fn relative_to(&self, root: &Path) -> Self {
        let path = self.path.strip_prefix(root).unwrap_or(&self.path);
        Self { line: self.line, ..Self::new(path, &self.cause) }
    }
}
