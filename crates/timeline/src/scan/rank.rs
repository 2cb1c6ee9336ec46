//! Which files get room and time first. That decides nothing about whose loss is news.

use std::path::Path;

use harnesskit_effects::paths::names;
use harnesskit_effects::paths::names::may_hold_secrets;
use harnesskit_project::detect;

use super::tree::Root;
use crate::entry::Rank;
use crate::{database, git};

/// What people write, also into a folder called `tmp` or `build`.
const DOCUMENTS: &[&str] = &["md", "docx", "xlsx", "ipynb", "sql", "csv"];
/// A larger document is more likely a dump of data.
const MAX_SOURCE_BYTES: u64 = 5_000_000;

pub(crate) fn is_document(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        DOCUMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

pub(super) fn is_litter(path: &Path) -> bool {
    names::is_litter(&path.file_name().unwrap_or_default().to_string_lossy().to_lowercase())
}

/// The rank of a file that git is not known to track. Folders above `root` say nothing about it.
pub(super) fn by_name(root: &Root, path: &Path, size: u64) -> Rank {
    if root.is_metadata_file(path) {
        return if git::is_object(path) { Rank::History } else { Rank::Source };
    }
    if database::set_of(path).is_some() || may_hold_secrets(path) {
        return Rank::Source;
    }
    let folders = path.parent().and_then(|folder| folder.strip_prefix(&root.path).ok());
    let mut names = folders.into_iter().flatten().map(|name| name.to_string_lossy().to_lowercase());
    if is_litter(path) || names.any(|name| names::is_build_output(&name)) {
        Rank::Output
    } else if size <= MAX_SOURCE_BYTES && (detect::is_source(path) || is_document(path)) {
        Rank::Source
    } else {
        Rank::Data
    }
}
