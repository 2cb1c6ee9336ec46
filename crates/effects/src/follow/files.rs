//! Reads the files that are followed, within the limits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::facts::Facts;
use crate::paths::names;

/// For one call. A task in every package of a workspace is the most that real calls need.
const MAX_FILES: usize = 48;
/// Larger files are dumps, bundles or programs.
const MAX_FILE_BYTES: u64 = 256 << 10;
const MAX_TOTAL_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Files {
    read: BTreeMap<PathBuf, Rc<str>>,
    /// A file counts each time that it is used, since it is parsed each time.
    bytes: usize,
}

impl Files {
    /// The file's text with plain line ends, or `None` if it is missing, no text or past a limit.
    pub(super) fn read(&mut self, facts: &dyn Facts, path: &Path) -> Option<Rc<str>> {
        if self.bytes > MAX_TOTAL_BYTES {
            return None;
        }
        if !self.read.contains_key(path) {
            // What a file of secrets holds must not reach a message.
            if self.read.len() >= MAX_FILES
                || facts.size(path)? > MAX_FILE_BYTES
                || names::may_hold_secrets(path)
            {
                return None;
            }
            let text = facts.read(path).filter(|text| !text.contains('\0'))?;
            self.read.insert(path.to_owned(), text.replace("\r\n", "\n").into());
        }
        let text = self.read.get(path)?.clone();
        self.bytes += text.len();
        Some(text)
    }

    /// The first of `names` in `folder`, or else in the nearest folder above it that has one.
    pub(super) fn nearest(
        &mut self,
        facts: &dyn Facts,
        folder: &Path,
        names: &[&str],
    ) -> Option<(PathBuf, Rc<str>)> {
        let mut paths =
            folder.ancestors().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let path = paths.find(|path| facts.kind(path).is_some())?;
        self.read(facts, &path).map(|text| (path, text))
    }
}

/// Whether a tool has put the file there. Such programs are known by their names, if at all.
pub(super) fn is_installed(facts: &dyn Facts, path: &Path) -> bool {
    const LAUNCHERS: &[&str] = &["gradlew", "mvnw", "configure", "activate"];
    let inside = path.strip_prefix(&facts.project().root).unwrap_or(path);
    LAUNCHERS.contains(&names::file_name(path).as_str())
        || inside.iter().any(|part| {
            matches!(
                part.to_str(),
                Some("node_modules" | "site-packages" | ".venv" | "venv" | "vendor")
            )
        })
}
