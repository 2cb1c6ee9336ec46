//! One changed file, and its hunks for people.

use std::path::Path;

use bstr::ByteSlice;
use harnesskit_base::files::spelling;
use harnesskit_base::{redact, text};

use super::lines;
use super::reader::{ChangeKind, ChangeReader, Sides, Withheld};
use crate::change::Change;

/// One changed file, ready to be shown or written.
pub struct FilePatch {
    /// From the worktree's top, with `/` between its parts.
    pub(super) path: Vec<u8>,
    /// What has been done to it.
    pub kind: ChangeKind,
    pub(super) sides: Result<Sides, Withheld>,
}

/// Why a changed file has no lines to show.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum NoHunks {
    /// Its versions were not read.
    #[error(transparent)]
    Withheld(#[from] Withheld),
    /// One of its versions holds a NUL.
    #[error("not text")]
    Binary,
    /// Its bytes are the same.
    #[error("only its mode")]
    OnlyMode,
    /// Its texts are the same once they are masked.
    #[error("only a secret in it")]
    OnlySecret,
    /// An empty file was added or deleted.
    #[error("empty")]
    Empty,
}

impl FilePatch {
    /// Reads the change of a file, which is named from the worktree's `top`.
    pub fn new(reader: &ChangeReader, top: &Path, change: &Change) -> Self {
        let kind = ChangeKind::of(change);
        let Ok(inside) = change.path.strip_prefix(top) else {
            let path = spelling::for_shell(&change.path).into_bytes();
            return Self { path, kind, sides: Err(Withheld::Outside) };
        };
        let path = bstr::join("/", inside.iter().map(|part| part.as_encoded_bytes()));
        Self { path, kind, sides: reader.sides(change) }
    }

    /// Its name, fit to show.
    pub fn name(&self) -> String {
        text::one_line(&self.path.to_str_lossy(), 300)
    }

    /// Its hunks for people, with secrets masked.
    pub fn readable(&self) -> Result<String, NoHunks> {
        let sides = self.sides.as_ref().map_err(|why| *why)?;
        if !sides.is_text() {
            return Err(NoHunks::Binary);
        }
        // Each side is masked whole, since a hunk may show only the middle of a key.
        let hunks = lines::hunks(&masked(sides.old_bytes()), &masked(sides.new_bytes()));
        if !hunks.is_empty() {
            return Ok(text::printable(&hunks.to_str_lossy()));
        }
        Err(match self.kind {
            ChangeKind::Modified if sides.old_bytes() == sides.new_bytes() => NoHunks::OnlyMode,
            ChangeKind::Modified => NoHunks::OnlySecret,
            ChangeKind::Added | ChangeKind::Deleted => NoHunks::Empty,
        })
    }
}

fn masked(bytes: &[u8]) -> Vec<u8> {
    redact(&bytes.to_str_lossy()).into_owned().into_bytes()
}
