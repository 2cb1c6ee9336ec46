//! Reads the project's source files, for checks to which an unreadable file is an empty one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_base::files;

/// A file that is gone or cannot be read has no line that could explain anything.
pub(crate) fn text_or_empty(file: &Path) -> String {
    files::read(file).ok().flatten().unwrap_or_default()
}

/// Looks lines up by their number, and reads each file once.
#[derive(Default)]
pub(crate) struct LineCache(BTreeMap<PathBuf, Vec<String>>);

impl LineCache {
    /// `number` counts from 1.
    pub(crate) fn line(&mut self, file: &Path, number: usize) -> Option<&str> {
        let lines = self
            .0
            .entry(file.to_owned())
            .or_insert_with(|| text_or_empty(file).lines().map(str::to_owned).collect());
        lines.get(number.checked_sub(1)?).map(String::as_str)
    }
}
