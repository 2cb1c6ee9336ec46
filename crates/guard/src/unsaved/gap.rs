//! Why an inventory is incomplete.

use std::fmt;

/// Why there may be more unsaved work than was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InventoryGap {
    /// Git has not answered in time.
    GitSilent,
    /// The search has stopped before its end.
    TooManyFiles,
}

impl fmt::Display for InventoryGap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::GitSilent => "git gave no answer",
            Self::TooManyFiles => "there are too many files to list in time",
        })
    }
}
