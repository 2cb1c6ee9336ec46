//! What a checkpoint knows of one path.
//!
//! These types are stored in a binary format that has no field names. To change one is to make a
//! new version of the store.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::exact_path;
use crate::store::Key;
use crate::time::Time;

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Entry {
    /// A regular file.
    File(File),
    /// A symlink, and where it points.
    Link(#[serde(with = "exact_path")] PathBuf),
    /// A folder, without what it holds.
    Folder {
        /// Its permission bits.
        mode: u32,
    },
    /// A folder that scans do not enter.
    Unwatched(Unwatched),
}

/// Why scans do not enter a folder.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Unwatched {
    /// It holds installed dependencies or a tool's cache.
    Tool,
    /// It is another worktree of the repository, which has checkpoints of its own.
    Worktree,
    /// `checkpointExclude` lists it.
    Excluded,
    /// It holds too many files that git does not track.
    Crowded {
        /// How many entries lie directly in it.
        entries: u32,
    },
    /// The scan that found it had no time left. A later one enters it.
    Unlisted,
}

/// A regular file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct File {
    /// What the disk said about it.
    pub stat: Stat,
    /// Where its bytes are.
    pub content: Content,
    pub(crate) rank: Rank,
    /// It was read so soon after a change that another one may have left `stat` as it is.
    pub(crate) is_racy: bool,
}

/// What one `stat` call tells. While it is the same, so is the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Stat {
    /// The permission bits.
    pub mode: u32,
    /// In bytes.
    pub size: u64,
    /// When the content was last written.
    pub modified: Time,
    /// Unlike `modified`, no program can set this back. Windows has no such time.
    pub(crate) changed: Time,
    pub(crate) inode: u64,
    /// The file has further names, as hard links.
    pub(crate) is_shared: bool,
}

/// Where a file's bytes are.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub enum Content {
    /// In the store.
    Saved(Key),
    /// Only in git, as the blob with this id. A filter may give other bytes back.
    Committed(Box<str>),
    /// Nowhere.
    Missing {
        /// Why not.
        gap: Gap,
        /// The last copy, which is better than none.
        older: Option<Box<Older>>,
    },
}

/// A copy that a file has changed away from.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Older {
    pub(crate) key: Key,
    pub(crate) size: u64,
    pub(crate) modified: Time,
}

/// Why there is no copy of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Gap {
    /// The time ran out, or has not yet come.
    TooSlow,
    /// It is past the limit on size.
    TooLarge,
    /// It is a folder of too many files.
    TooManyFiles,
    /// The store's disk had no room.
    DiskFull,
    /// It could not be read.
    Unreadable,
    /// It is large, and a program keeps writing to it.
    Busy,
    /// `checkpointExclude` lists it.
    Excluded,
    /// There was a copy, but it is damaged or has been cleared away.
    Gone,
    /// What was there was never seen.
    Unknown,
}

/// The order in which files get room and time, the most valuable first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) enum Rank {
    /// Unsaved source, documents, secrets and databases.
    Source,
    /// Git has it too.
    Committed,
    /// Any other file, such as an image.
    Data,
    /// A repository's objects.
    History,
    /// It lies in a folder such as `dist`, or is a log.
    Output,
}

impl Rank {
    pub(crate) const COUNT: usize = 5;
}

impl Stat {
    /// Whether its owner may run it, which is the one bit of a mode that git keeps.
    pub(crate) fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }
}

impl File {
    /// A file of which nothing has been read yet.
    pub(crate) fn unread(stat: Stat) -> Self {
        let content = Content::Missing { gap: Gap::TooSlow, older: None };
        Self { stat, content, rank: Rank::Source, is_racy: false }
    }

    /// The key of its bytes, if they have been read.
    pub fn key(&self) -> Option<Key> {
        match self.content {
            Content::Saved(key) => Some(key),
            _ => None,
        }
    }

    /// Why there is no copy of it, here or in git.
    pub fn gap(&self) -> Option<Gap> {
        match self.content {
            Content::Missing { gap, .. } => Some(gap),
            _ => None,
        }
    }

    /// Whether it is most likely a build's or a program's output, going by its name and place.
    pub(crate) fn is_output(&self) -> bool {
        self.rank == Rank::Output
    }

    /// Its own copy, or else the last one that there is.
    pub(crate) fn last_copy(&self) -> Option<Older> {
        match &self.content {
            Content::Saved(key) => {
                Some(Older { key: *key, size: self.stat.size, modified: self.stat.modified })
            }
            Content::Missing { older, .. } => older.as_deref().cloned(),
            Content::Committed(_) => None,
        }
    }

    /// Notes that there is no copy of it. An older one stays.
    pub(crate) fn leave_out(&mut self, gap: Gap) {
        self.content = Content::Missing { gap, older: self.last_copy().map(Box::new) };
    }

    /// Whether both have the same bytes. Where one has not been read, the times have to tell.
    pub(crate) fn has_same_bytes(&self, other: &Self) -> bool {
        match (self.key(), other.key()) {
            (Some(own), Some(others)) => own == others,
            _ => {
                self.stat.size == other.stat.size
                    && self.stat.modified == other.stat.modified
                    && self.stat.changed == other.stat.changed
            }
        }
    }
}

impl Entry {
    /// The file, if it is one.
    pub fn file(&self) -> Option<&File> {
        match self {
            Self::File(file) => Some(file),
            _ => None,
        }
    }

    /// Whether it is a folder, watched or not.
    pub fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. } | Self::Unwatched(_))
    }

    /// Whether nothing that an undo could give back differs: the kind, the mode, the bytes or the target.
    pub fn is_same(&self, other: &Self) -> bool {
        use Unwatched::Crowded;
        match (self, other) {
            (Self::File(own), Self::File(other)) => {
                own.stat.mode == other.stat.mode && own.has_same_bytes(other)
            }
            (Self::Unwatched(Crowded { entries }), Self::Unwatched(Crowded { entries: left })) => {
                entries <= left
            }
            (Self::Unwatched(_), _) | (_, Self::Unwatched(_)) => {
                self.is_folder() && other.is_folder()
            }
            _ => self == other,
        }
    }
}

/// [`Entry::is_same`], where a path may also hold nothing.
pub(crate) fn are_same(one: Option<&Entry>, other: Option<&Entry>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.is_same(other),
        (one, other) => one.is_none() && other.is_none(),
    }
}

impl Unwatched {
    /// Why there is no copy of what the folder holds, if anyone would want one.
    pub fn gap(self) -> Option<Gap> {
        match self {
            Self::Tool | Self::Worktree => None,
            Self::Excluded => Some(Gap::Excluded),
            Self::Crowded { .. } => Some(Gap::TooManyFiles),
            Self::Unlisted => Some(Gap::TooSlow),
        }
    }
}
