//! What a worktree's unsaved work was at the last look, and how a look changes that.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use harnesskit_guard::unsaved::{Standing, Value};
use harnesskit_project::moves;
use harnesskit_project::snapshot::exact_path::{self, ExactPath};
use serde::{Deserialize, Serialize};

use super::packs::Stored;

const SECOND: i64 = 1_000_000_000;

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

/// The disk's clock runs behind the system's by up to this many nanoseconds.
pub(crate) const CLOCK_LAG: i64 = 10_000_000;

/// In nanoseconds since 1970, like every time in a store.
pub(crate) fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

/// What one `stat` tells of a file. While it is the same, so is the content.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Deserialize, Serialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    pub(crate) modified: i64,
    /// Unlike `modified`, no program can set it back.
    changed: i64,
    inode: u64,
}

impl Stamp {
    pub(crate) fn of(found: &Metadata) -> Self {
        let modified = found.modified().map_or(0, nanoseconds);
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (found.ctime().saturating_mul(SECOND) + found.ctime_nsec(), found.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0);
        Self { size: found.len(), modified, changed, inode }
    }

    /// `None` while a further change could still fall into the same tick of the disk's clock, and
    /// so leave the stamp as it is.
    pub(crate) fn settled(self) -> Option<Self> {
        let tick = if self.changed % SECOND == 0 { 2 * SECOND } else { SECOND / 100 };
        ((now() - self.changed).abs() > tick).then_some(self)
    }
}

/// What the store has of a path.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Held {
    File(Stored),
    Link(ExactPath),
    Folder,
    Nothing,
}

/// Why something is not in a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Reason {
    TooLarge,
    TooSlow,
    TooManyFiles,
    DiskFull,
    Unreadable,
    /// It is large and changes with every call, so it is saved only now and then.
    Busy,
}

impl Reason {
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::TooLarge => "past the size limit, `limits.snapshotMegabytes`",
            Self::TooSlow => "past the time limit, `limits.snapshotSeconds`",
            Self::TooManyFiles => "too many files",
            Self::DiskFull => "the disk is full",
            Self::Unreadable => "it could not be copied",
            Self::Busy => "large and always changing, so saved only every five minutes",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct LeftOut {
    pub(crate) reason: Reason,
    /// When saving it was last tried.
    pub(crate) since: i64,
}

/// The session that made a file, while nobody else has changed it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Author {
    /// Digests of the session's id, its subagent's, and the command that last wrote the file.
    pub(crate) session: u64,
    pub(crate) agent: u64,
    pub(crate) command: u64,
    /// A program wrote it, and the call did not name it.
    pub(crate) is_output: bool,
    /// The file is a committed one, and only the edits are the session's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_edit: bool,
}

/// All that is known of a folder with too many files.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Listing {
    pub(crate) stamp: Option<Stamp>,
    /// Of what lies directly in it.
    pub(crate) count: usize,
}

impl Listing {
    pub(crate) fn of(folder: &Path) -> Option<Self> {
        let stamp = Stamp::of(&folder.metadata().ok()?).settled();
        Some(Self { stamp, count: folder.read_dir().ok()?.count() })
    }
}

/// One unsaved path.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Saved {
    pub(crate) held: Held,
    pub(crate) mode: u32,
    /// `None` has the next look read the file again.
    pub(crate) stamp: Option<Stamp>,
    pub(crate) standing: Standing,
    pub(crate) value: Value,
    /// When `held` was read.
    pub(crate) time: i64,
    /// Set if `held` is nothing, or an older content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) left_out: Option<LeftOut>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) author: Option<Author>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shared_inode: Option<u64>,
    /// For a large file: how often it has changed in quick succession, and its previous content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) churn: Option<(u8, Stored)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) listing: Option<Listing>,
}

impl Saved {
    pub(crate) fn new(held: Held, standing: Standing, value: Value) -> Self {
        Self {
            held,
            mode: 0,
            stamp: None,
            standing,
            value,
            time: now(),
            left_out: None,
            author: None,
            shared_inode: None,
            churn: None,
            listing: None,
        }
    }

    pub(crate) fn stored(&self) -> Option<&Stored> {
        match &self.held {
            Held::File(stored) => Some(stored),
            _ => None,
        }
    }

    /// Whether it is a folder that is left out for the number of its files.
    pub(crate) fn is_crowded(&self) -> bool {
        self.left_out.is_some_and(|left_out| left_out.reason == Reason::TooManyFiles)
    }

    /// Whether it has the same content and mode as `other`, as far as that is known.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let is_same = match (&self.held, &other.held) {
            _ if self.left_out.or(other.left_out).is_some() => {
                self.stamp == other.stamp || self.stamp.is_none()
            }
            (Held::File(one), Held::File(other)) => one.sha256 == other.sha256,
            (one, other) => one == other,
        };
        let has_fewer =
            self.listing.zip(other.listing).is_some_and(|(old, new)| new.count < old.count);
        is_same && self.mode == other.mode && !has_fewer
    }
}

/// One of git's own small files, such as its config.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct GitFile {
    #[serde(with = "exact_path")]
    pub(crate) path: PathBuf,
    pub(crate) mode: u32,
    pub(crate) stored: Stored,
}

/// What git could restore, by reference, and the commits that no remote has.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RepoState {
    #[serde(with = "exact_path")]
    pub(crate) common_dir: PathBuf,
    /// That of `common_dir`, which a new repository at the same path does not have.
    pub(crate) identity: Option<String>,
    /// A digest of the stamps of git's refs. While it is the same, so is all below.
    pub(crate) signature: Option<u64>,
    pub(crate) head: Option<String>,
    /// The size of HEAD's reflog, after which the entries of later calls begin.
    pub(crate) reflog_length: u64,
    /// A merge, a rebase or the like waits for its end.
    pub(crate) is_mid_operation: bool,
    /// From when to when that operation wrote its files.
    pub(crate) operation_wrote: Option<(i64, i64)>,
    /// HEAD is on no branch, and its commit was made here.
    pub(crate) has_detached_work: bool,
    /// The list of its refs and stashes.
    pub(crate) refs: Option<Stored>,
    pub(crate) git_files: Vec<GitFile>,
    /// Each adds to those before it.
    pub(crate) packs: Vec<Stored>,
    /// The list of refs that the first pack was made for.
    pub(crate) first_refs: Option<Stored>,
    /// Set if the packs lack commits.
    pub(crate) left_out: Option<LeftOut>,
    /// The tracked files that are missing, from the top.
    pub(crate) deleted: Vec<ExactPath>,
    /// Files whose staged content is neither committed nor on disk.
    pub(crate) staged: Vec<GitFile>,
    pub(crate) author: Option<Author>,
}

impl RepoState {
    pub(crate) fn contents(&self) -> impl Iterator<Item = &Stored> {
        let files = self.git_files.iter().chain(&self.staged).map(|file| &file.stored);
        files.chain(&self.packs).chain(&self.refs).chain(&self.first_refs)
    }
}

/// The call that a change is put down to.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Cause {
    pub(crate) id: String,
    pub(crate) command: String,
    /// What the checkpoint did not cover and the call has, or may have, destroyed too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) uncovered: Vec<String>,
}

/// The difference between two states. `None` stands for what is no longer there.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Delta {
    pub(crate) files: Vec<(ExactPath, Option<Saved>)>,
    pub(crate) repos: Vec<(ExactPath, Option<RepoState>)>,
}

impl Delta {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.repos.is_empty()
    }

    /// Gives its paths the new name of a folder above them.
    pub(crate) fn rebase(&mut self, from: &Path, to: &Path) {
        let rebase = |path: &mut PathBuf| *path = moves::rebased(path, from, to);
        self.files.iter_mut().for_each(|(path, _)| rebase(&mut path.0));
        for (top, repo) in &mut self.repos {
            rebase(&mut top.0);
            let Some(RepoState { common_dir, git_files, staged, .. }) = repo else { continue };
            git_files
                .iter_mut()
                .chain(staged)
                .map(|file| &mut file.path)
                .chain([common_dir])
                .for_each(rebase);
        }
    }
}

/// All paths are absolute.
#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub(crate) files: BTreeMap<PathBuf, Saved>,
    /// By the top of the worktree.
    pub(crate) repos: BTreeMap<PathBuf, RepoState>,
}

impl State {
    pub(crate) fn apply(&mut self, delta: Delta) {
        fn update<T>(map: &mut BTreeMap<PathBuf, T>, changes: Vec<(ExactPath, Option<T>)>) {
            for (ExactPath(path), value) in changes {
                match value {
                    Some(value) => map.insert(path, value),
                    None => map.remove(&path),
                };
            }
        }
        update(&mut self.files, delta.files);
        update(&mut self.repos, delta.repos);
    }

    /// The delta that leads to it from nothing.
    pub(crate) fn whole(&self) -> Delta {
        fn all<T: Clone>(map: &BTreeMap<PathBuf, T>) -> Vec<(ExactPath, Option<T>)> {
            map.iter().map(|(path, value)| (ExactPath(path.clone()), Some(value.clone()))).collect()
        }
        Delta { files: all(&self.files), repos: all(&self.repos) }
    }

    /// The innermost repository around `path`, with its top.
    pub(crate) fn repo_of(&self, path: &Path) -> Option<(&PathBuf, &RepoState)> {
        path.ancestors().find_map(|folder| self.repos.get_key_value(folder))
    }
}

impl Delta {
    /// All that it refers to in the packs.
    pub(crate) fn contents(&self) -> impl Iterator<Item = &Stored> {
        let files = self.files.iter().filter_map(|(_, saved)| saved.as_ref()?.stored());
        let repos = self.repos.iter().filter_map(|(_, repo)| repo.as_ref());
        files.chain(repos.flat_map(RepoState::contents))
    }
}
