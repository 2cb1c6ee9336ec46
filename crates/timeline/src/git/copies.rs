//! Reads a version of a file from the store, or from git where only that has it.

use std::path::Path;
use std::time::{Duration, Instant};

use harnesskit_base::git::Repo;

use super::command::Git;
use crate::entry::{Content, File};
use crate::store::Store;

const GIT_TIME: Duration = Duration::from_secs(10);

/// `None` if there is no copy, or the file has more than `most` bytes.
pub(crate) fn read_copy(store: &Store, path: &Path, file: &File, most: u64) -> Option<Vec<u8>> {
    if file.stat.size > most {
        return None;
    }
    match &file.content {
        Content::Saved(key) => store.read(*key),
        Content::Committed(id) => {
            let git = Git::new(Repo::containing(path.parent()?)?, Instant::now() + GIT_TIME);
            let bytes = git.run(&["cat-file", "blob", id]).ok()?;
            // With another size, a filter has been at it.
            (bytes.len() as u64 == file.stat.size).then_some(bytes)
        }
        Content::Missing { .. } => None,
    }
}
