//! What one look may cost.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_project::config::{Config, Limit};
use harnesskit_project::files::spelling;
use harnesskit_project::git::Repo;
use harnesskit_project::{Project, files, patterns};

use crate::checkpoint::store::{LeftOut, Reason, Store, now};

/// The bounds of the config, for one hook.
pub(crate) struct Limits {
    pub(crate) deadline: Instant,
    /// The time from the start to the deadline.
    pub(crate) time: Duration,
    /// The most bytes that one checkpoint holds.
    pub(crate) bytes: u64,
    /// Stands for these limits in the store.
    pub(crate) digest: u64,
    /// They differ from those of the last look.
    pub(crate) are_new: bool,
    /// Git is known not to answer, so it is not waited for.
    pub(crate) is_git_mute: bool,
    root: PathBuf,
    /// As the lines of an ignore file.
    excluded: String,
}

impl Limits {
    /// `most` is the time that the client leaves the hook, counted from `started`.
    pub(crate) fn new(
        project: &Project,
        config: &Config,
        started: Instant,
        most: Duration,
    ) -> Self {
        let (seconds, megabytes) =
            (config.limit(Limit::SnapshotSeconds), config.limit(Limit::SnapshotMegabytes));
        let time = Duration::from_secs(seconds).min(most);
        Self {
            deadline: started + time,
            time,
            bytes: megabytes * 1_000_000,
            digest: files::digest(format!("{seconds} {megabytes}").as_bytes()),
            are_new: false,
            is_git_mute: false,
            root: project.root.clone(),
            excluded: config.checkpoint_exclude().collect::<Vec<_>>().join("\n"),
        }
    }

    /// The store may be another worktree's, where the excluded paths start at another root.
    pub(crate) fn in_store(self, store: &Store) -> Self {
        Self { root: store.calls.roots[0].0.clone(), ..self }
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(crate) fn time_for_git(&self) -> Duration {
        if self.is_git_mute { Duration::ZERO } else { self.time_left() }
    }

    /// Whether `checkpointExclude` covers the path.
    pub(crate) fn excludes(&self, path: &Path) -> bool {
        let covers = |inside: &Path| {
            let name = spelling::for_shell(inside);
            // A pattern such as `data/` covers a folder only through a path inside it.
            let covers_inside = || {
                !self.excluded.contains('!')
                    && patterns::is_ignored(&self.excluded, &format!("{name}/\0"))
                    && path.is_dir()
            };
            patterns::is_ignored(&self.excluded, &name) || covers_inside()
        };
        !self.excluded.is_empty() && path.strip_prefix(&self.root).is_ok_and(covers)
    }

    /// Whether to try again what has cost time in vain, so that it does not do so on every call.
    pub(crate) fn may_retry(&self, left_out: LeftOut, pause: Duration) -> bool {
        let is_costly = matches!(left_out.reason, Reason::TooSlow | Reason::TooManyFiles);
        !is_costly || self.are_new || has_passed(left_out.since, pause)
    }

    /// What a git command that only reads prints, if it succeeds in time.
    pub(crate) fn git(&self, repo: &Repo, args: &[&str], input: Option<&[u8]>) -> Option<Vec<u8>> {
        repo.exchange(args, input, Some(self.time_for_git()).filter(|left| !left.is_zero())?).ok()
    }
}

/// Whether the config says that `path` is never to be saved.
pub(crate) fn is_excluded(project: &Project, config: &Config, path: &Path) -> bool {
    config.checkpoint_exclude().next().is_some()
        && Limits::new(project, config, Instant::now(), Duration::ZERO).excludes(path)
}

/// Whether `pause` has passed since `time`. A clock that has gone back ends the pause too.
pub(crate) fn has_passed(time: i64, pause: Duration) -> bool {
    !(0..pause.as_nanos() as i64).contains(&(now() - time))
}

/// Something that could not be copied just now.
pub(super) fn left_out(error: &io::Error) -> LeftOut {
    let reason = match error.kind() {
        io::ErrorKind::FileTooLarge => Reason::TooLarge,
        io::ErrorKind::TimedOut => Reason::TooSlow,
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Reason::DiskFull,
        _ => Reason::Unreadable,
    };
    LeftOut { reason, since: now() }
}
