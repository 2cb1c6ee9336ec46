//! Changes to files, worked out in full before any is made.

use std::path::{Path, PathBuf};

use harnesskit_base::files::FileError;
use harnesskit_base::{files, redact, text};
use harnesskit_project::Project;

#[derive(Clone, serde::Deserialize, serde::Serialize)]
pub(crate) struct FileChange {
    pub(crate) path: PathBuf,
    /// `None` for a file that does not exist.
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) changes: Vec<FileChange>,
    /// The files that are left alone, and why.
    pub(crate) refused: Vec<FileError>,
}

/// A file's exact text. Decoding it loosely would damage it when it is written back.
pub(crate) fn read_exact(path: &Path) -> Result<Option<String>, FileError> {
    // A link to nothing reads as no file, and would fail only once other files are written.
    files::links::check(path)?;
    let not_text = |_| FileError::new(path, "it is not UTF-8; save it as UTF-8");
    files::read_bytes(path)?.map(|bytes| String::from_utf8(bytes).map_err(not_text)).transpose()
}

impl Plan {
    /// Plans to give the file the text that `edit` makes of its present one. `None` is no file.
    pub(crate) fn edit(
        &mut self,
        path: &Path,
        edit: impl FnOnce(Option<&str>) -> Result<Option<String>, FileError>,
    ) {
        match FileChange::by(path, edit) {
            Ok(change) if change.after != change.before => self.changes.push(change),
            Ok(_) => {}
            Err(error) => self.refused.push(error),
        }
    }

    pub(crate) fn create_if_missing(&mut self, path: &Path, text: &str) {
        if path.symlink_metadata().is_err() {
            self.edit(path, |_| Ok(Some(text.to_owned())));
        }
    }

    /// Makes the changes. The old text of each file is kept, in the folder that this returns.
    pub(crate) fn apply(&self, project: &Project) -> Result<Option<PathBuf>, FileError> {
        let kept = self.back_up(project)?;
        self.write().map(|()| kept)
    }

    /// Keeps the old text of each file, in the folder that this returns. Fails if one has changed.
    pub(crate) fn back_up(&self, project: &Project) -> Result<Option<PathBuf>, FileError> {
        if let Some(stale) = self.changes.iter().find(|change| change.is_stale()) {
            return Err(FileError::new(
                &stale.path,
                "it changed in the meantime, so nothing was written; run the command again",
            ));
        }
        let stamp = chrono::Utc::now().format("%Y%m%d-%H%M%S%.3f");
        let backup = project.state().join(format!("backup/{stamp}"));
        let mut kept = None;
        for (index, change) in self.changes.iter().enumerate() {
            let Some(before) = &change.before else { continue };
            // Settings may hold secrets, so the copies are private.
            files::create_private(kept.get_or_insert_with(|| backup.clone()))?;
            let name = change.path.file_name().unwrap_or_default().to_string_lossy();
            files::write_synced(&backup.join(format!("{index}-{name}")), before.as_bytes())?;
        }
        Ok(kept)
    }

    /// Makes the changes with no backup, for small ones that lose nothing.
    pub(crate) fn write(&self) -> Result<(), FileError> {
        for change in &self.changes {
            match &change.after {
                Some(text) => files::write_synced(&change.path, text.as_bytes())?,
                None => files::remove(&change.path)?,
            }
        }
        Ok(())
    }
}

impl FileChange {
    fn by(
        path: &Path,
        edit: impl FnOnce(Option<&str>) -> Result<Option<String>, FileError>,
    ) -> Result<Self, FileError> {
        let before = read_exact(path)?;
        let after = edit(before.as_deref())?;
        Ok(Self { path: path.to_owned(), before, after })
    }

    /// Whether the file has changed since this was planned, or can no longer be read.
    fn is_stale(&self) -> bool {
        !read_exact(&self.path).is_ok_and(|now| now == self.before)
    }

    pub(crate) fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (_, None) => "remove",
            _ => "update",
        }
    }

    /// A unified diff, with secrets masked.
    pub(crate) fn diff(&self, name: &str) -> String {
        diff(
            name,
            self.before.as_deref().unwrap_or_default(),
            self.after.as_deref().unwrap_or_default(),
        )
    }
}

pub(crate) fn diff(name: &str, before: &str, after: &str) -> String {
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(before, after);
    text::printable(&redact(&lines.unified_diff().context_radius(1).header(name, name).to_string()))
}
