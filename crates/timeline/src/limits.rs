//! What the timeline may cost.

use std::path::{Path, PathBuf};
use std::time::Duration;

use harnesskit_base::files::spelling;
use harnesskit_base::patterns;
use harnesskit_project::config::{Config, Limit};
use serde::{Deserialize, Serialize};

use crate::exact_path;
use crate::time::DAY;

/// The client kills the guard after 20 s, and a verdict may take 3 of them.
const MAX_SECONDS: u64 = 15;
const MAX_DAYS: u64 = 36_500;

/// The `limits` of the config.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// The most bytes that the checkpoint of one worktree holds.
    pub checkpoint_bytes: u64,
    /// The time that saving before one call may take.
    pub time: Duration,
    /// How long a loss is kept. Other steps get half of it.
    pub kept_for: Duration,
    /// The most bytes that the store takes.
    pub store_bytes: u64,
}

impl Limits {
    /// Those that `config` sets. A broken config may be the one that sets higher ones, so then
    /// nothing is cleared away.
    pub fn of(config: &Config) -> Self {
        let bytes = |limit: Limit| config.limit(limit).saturating_mul(1_000_000);
        let limits = Self {
            // A checkpoint must leave room in the store for the steps.
            checkpoint_bytes: bytes(Limit::SnapshotMegabytes).min(bytes(Limit::StoreMegabytes) / 2),
            time: Duration::from_secs(config.limit(Limit::SnapshotSeconds).min(MAX_SECONDS)),
            kept_for: DAY * config.limit(Limit::SnapshotDays).min(MAX_DAYS) as u32,
            store_bytes: bytes(Limit::StoreMegabytes),
        };
        if config.knows_limits() {
            return limits;
        }
        let Self { kept_for, store_bytes, .. } = Self::default();
        Self { kept_for, store_bytes, ..limits }
    }
}

/// While the limits are not known, nothing is cleared away.
impl Default for Limits {
    fn default() -> Self {
        Self {
            checkpoint_bytes: 250_000_000,
            time: Duration::from_secs(5),
            kept_for: DAY * MAX_DAYS as u32,
            store_bytes: u64::MAX,
        }
    }
}

/// One project's `checkpointExclude`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Exclude {
    /// The project's root, from which the patterns count.
    #[serde(with = "exact_path")]
    pub root: PathBuf,
    /// As the lines of an ignore file.
    pub lines: String,
}

impl Exclude {
    /// What `config` lists, for the project at `root`.
    pub fn of(root: &Path, config: &Config) -> Self {
        let lines = config.checkpoint_exclude().collect::<Vec<_>>().join("\n");
        Self { root: root.to_owned(), lines }
    }

    /// Whether the file at `path` is never to be saved.
    pub fn covers_file(&self, path: &Path) -> bool {
        self.name_of(path).is_some_and(|name| patterns::is_ignored(&self.lines, &name))
    }

    /// Whether nothing in the folder at `path` is ever to be saved.
    pub(crate) fn covers_folder(&self, path: &Path) -> bool {
        // A pattern such as `data/` covers a folder only through a path inside it, and a
        // pattern with `!` may take a file in it back.
        let covers_inside = |name: &str| {
            !self.lines.contains('!') && patterns::is_ignored(&self.lines, &format!("{name}/\0"))
        };
        self.name_of(path)
            .is_some_and(|name| patterns::is_ignored(&self.lines, &name) || covers_inside(&name))
    }

    fn name_of(&self, path: &Path) -> Option<String> {
        if self.lines.is_empty() {
            return None;
        }
        path.strip_prefix(&self.root).ok().map(spelling::for_shell)
    }
}
