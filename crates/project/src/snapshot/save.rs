//! Takes a snapshot, within limits on its size and time.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use chrono::{TimeDelta, Utc};
use sha2::{Digest, Sha256};

use super::entry::{Content, Entry, read, shared_inode};
use super::list::{Origin, Snapshot, VERSION, new_id};
use super::refs::Ref;
use super::store::{self, SaveError};
use crate::Project;
use crate::config::{Config, Limit};
use crate::files::{self, FileError};
use crate::git::Repo;

/// The client kills the guard after 20 s, and a verdict may take 3 of them.
const MAX_SECONDS: u64 = 15;

/// A snapshot that is being taken.
pub struct SnapshotWriter {
    snapshot: Snapshot,
    /// In bytes.
    room: u64,
    deadline: Instant,
    /// Held shared, so that no sweep takes a content for unused before its list is written.
    _lock: File,
}

impl SnapshotWriter {
    /// Starts a snapshot of what `command` destroys, within the limits of `config`.
    pub fn new(project: &Project, config: &Config, command: String) -> Result<Self, FileError> {
        ["objects", "snapshots"]
            .iter()
            .try_for_each(|name| files::create_private(&store::folder(name)))?;
        let path = store::folder("lock");
        let lock = File::create(&path).map_err(|error| FileError::new(&path, error))?;
        let (start, time) = (Instant::now(), Utc::now());
        // On a file system without locks no sweep runs either.
        while matches!(lock.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)) {
            if start.elapsed().as_secs() >= 3 {
                return Err(FileError::new(&path, "another process holds this lock"));
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let days = config.limit(Limit::SnapshotDays).min(36_500).cast_signed();
        let snapshot = Snapshot {
            v: VERSION,
            id: new_id(),
            time,
            expires: time + TimeDelta::days(days),
            root: project.root.clone(),
            main_root: project.main_root().to_owned(),
            command,
            unfinished: false,
            entries: Vec::new(),
            refs: Vec::new(),
            order: next_order(time.timestamp_micros()),
            folder_id: files::identity(&project.root),
            origin: Origin::Predicted,
            sessions: Vec::new(),
            told: false,
            unconfirmed: false,
            repos: Vec::new(),
            missing: Vec::new(),
            missing_paths: Default::default(),
            uncovered: Vec::new(),
            undone: false,
        };
        let room = config.limit(Limit::SnapshotMegabytes) * 1_000_000;
        let deadline =
            start + Duration::from_secs(config.limit(Limit::SnapshotSeconds).min(MAX_SECONDS));
        Ok(Self { snapshot, room, deadline, _lock: lock })
    }

    /// For an undo, which a user is waiting for and which must leave nothing out.
    #[must_use]
    pub fn for_undo(mut self) -> Self {
        (self.snapshot.unfinished, self.snapshot.origin) = (true, Origin::Undo);
        self.unlimited()
    }

    /// For contents that have passed the limits once already.
    #[doc(hidden)]
    #[must_use]
    pub fn unlimited(self) -> Self {
        Self { room: u64::MAX, deadline: Instant::now() + Duration::from_secs(86_400), ..self }
    }

    /// The list as far as it has been made.
    #[doc(hidden)]
    pub fn list(&mut self) -> &mut Snapshot {
        &mut self.snapshot
    }

    /// Goes on with the list of an earlier writer, which it will replace.
    #[doc(hidden)]
    pub fn resume(&mut self, earlier: Snapshot) {
        self.snapshot = Snapshot { order: self.snapshot.order, ..earlier };
    }

    /// Makes it a snapshot of the project at `root`, which may be gone.
    #[doc(hidden)]
    pub fn set_root(&mut self, root: &Path, main_root: &Path) {
        self.snapshot.folder_id = files::identity(root);
        (self.snapshot.root, self.snapshot.main_root) = (root.to_owned(), main_root.to_owned());
    }

    /// Adds a file, a symlink, or a folder without what it holds.
    pub fn add(&mut self, path: &Path) -> Result<(), SaveError> {
        let keep = |size: u64| {
            self.reserve(size)?;
            self.store(&mut File::open(path)?)
        };
        let content = read(path, keep)?;
        let shared_inode = path.symlink_metadata().ok().as_ref().and_then(shared_inode);
        let entry = |content| Entry { shared_inode, ..Entry::new(path.to_owned(), content) };
        self.snapshot.entries.extend(content.map(entry));
        Ok(())
    }

    /// Stores what is at `path`, without listing it.
    #[doc(hidden)]
    pub fn content_of(&self, path: &Path) -> Result<Option<Content>, SaveError> {
        read(path, |_| self.store(&mut File::open(path)?))
    }

    /// Adds stashes and branches that go together, so that none counts on another to keep its commits.
    pub fn add_refs(&mut self, refs: &[Ref]) -> Result<(), SaveError> {
        // Without a pack, the commit is still there until git's next clean-up.
        let first = self.snapshot.refs.len();
        self.snapshot.refs.extend_from_slice(refs);
        for (at, doomed) in refs.iter().enumerate() {
            let repo = Repo::at(&doomed.repo).ok_or(SaveError::NoAnswer)?;
            let git = |args: &[&str], input: Option<&[u8]>| {
                let left = self.deadline.saturating_duration_since(Instant::now());
                repo.exchange(args, input, left).map_err(|_| SaveError::NoAnswer)
            };
            let all = git(&["for-each-ref", "--format=%(objectname) %(refname)"], None)?;
            let all = String::from_utf8_lossy(&all);
            let stays = |name: &str| {
                name != "refs/stash"
                    && !refs.iter().any(|it| name.strip_prefix("refs/heads/") == Some(&it.name))
            };
            let kept =
                all.lines().filter_map(|line| line.split_once(' ')).filter(|(_, name)| stays(name));
            let wanted =
                kept.fold(format!("{}\n", doomed.commit), |text, (tip, _)| text + "^" + tip + "\n");
            let pack = git(&["pack-objects", "-q", "--revs", "--stdout"], Some(wanted.as_bytes()))?;
            self.reserve(pack.len() as u64)?;
            self.snapshot.refs[first + at].pack =
                Some((self.store(&mut &pack[..])?, pack.len() as u64));
        }
        Ok(())
    }

    fn reserve(&mut self, size: u64) -> Result<(), SaveError> {
        self.room = self.room.checked_sub(size).ok_or(SaveError::TooLarge)?;
        Ok(())
    }

    /// Hashes the very bytes that it copies, since the source may be changing.
    #[doc(hidden)]
    pub fn store(&self, source: &mut impl Read) -> Result<String, SaveError> {
        let mut copy = tempfile::NamedTempFile::new_in(store::folder("objects"))?;
        let (mut hash, mut chunk) = (Sha256::new(), Vec::new());
        loop {
            if Instant::now() >= self.deadline {
                return Err(SaveError::TooSlow);
            }
            chunk.clear();
            if source.take(1 << 20).read_to_end(&mut chunk)? == 0 {
                break;
            }
            hash.update(&chunk);
            copy.write_all(&chunk)?;
        }
        let name = format!("{:x}", hash.finalize());
        copy.persist(store::object(&name)).map_err(io::Error::from)?;
        Ok(name)
    }

    /// Writes the list, unless there is nothing in it but folders.
    pub fn finish(self) -> Result<Option<Snapshot>, FileError> {
        let snapshot = self.snapshot;
        let has_more =
            !snapshot.refs.is_empty() || !snapshot.repos.is_empty() || !snapshot.missing.is_empty();
        if !has_more && snapshot.entries.iter().all(Entry::is_folder) {
            return Ok(None);
        }
        snapshot.write()?;
        Ok(Some(snapshot))
    }
}

/// `now`, unless an earlier snapshot has had that or more.
fn next_order(now: i64) -> i64 {
    let file = store::folder("order");
    let last = std::fs::read_to_string(&file).ok().and_then(|text| text.parse::<i64>().ok());
    let order = now.max(last.unwrap_or(0).saturating_add(1));
    // Without the file, the clock alone decides.
    let _ = files::write(&file, order.to_string().as_bytes());
    order
}
