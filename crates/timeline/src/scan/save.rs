//! Copies files into the store, the most valuable first, for as long as there is room and time.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::budget::{Budget, Pace, Room};
use super::tree::Root;
use super::{disk, rank};
use crate::entry::{Content, File, Gap, Rank};
use crate::git::Indexes;
use crate::store::Store;
use crate::time::Time;
use crate::{database, path_set};

/// A batch within both of these is copied whole.
const SMALL_BATCH_FILES: usize = 1000;
const SMALL_BATCH_BYTES: u64 = 8_000_000;
/// For fewer files, it does not pay to read git's index.
const FEW_FILES: usize = 100;
/// Saving leaves at least this much of the disk to the user.
const DISK_RESERVE: u64 = 20_000_000;
/// A new file of at most this share of the limit is saved even if the checkpoint is full of others
/// like it. The clean-up then lets the largest go.
const SMALL_FILE_SHARE: u64 = 250;
/// How many times that share the new files of one scan get in all.
const SMALL_FILES: u64 = 10;
/// A database or a log of this size is saved only once per pause while a program writes to it.
const BUSY_BYTES: u64 = 16_000_000;
const BUSY_PAUSE: Duration = Duration::from_secs(60);
const STILL_WRITING: Duration = Duration::from_secs(1);
/// A copy that has begun in time may take this much longer.
const OVERTIME: Duration = Duration::from_secs(2);
/// How often a database is copied again because it changed during the copy.
const ATTEMPTS: usize = 3;

/// A file that may need a copy.
pub(super) struct Candidate<'a> {
    pub(super) path: PathBuf,
    pub(super) file: &'a mut File,
    /// This scan has found it new or changed.
    pub(super) is_fresh: bool,
}

/// How a call names a file, the most closely first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    Itself,
    FolderAbove,
    Not,
}

/// One file, or a database with its journals, the database first.
struct Job<'a> {
    files: Vec<Candidate<'a>>,
    naming: Naming,
    rank: Rank,
    /// Of the files that need a copy.
    bytes: u64,
    /// The id of git's copy, if the file is as git has it.
    blob: Option<Box<str>>,
}

/// The bytes that one scan may still save beyond the checkpoint's limit.
struct ExtraRoom {
    /// For what the call names, since that is the likeliest to be needed.
    for_named: u64,
    /// For small files that are new or changed.
    for_small: u64,
}

pub(super) struct Saver<'a> {
    pub(super) store: &'a mut Store,
    pub(super) indexes: &'a Indexes,
    pub(super) budget: Budget,
    pub(super) root: &'a Root,
    /// What the call at hand names, or is predicted to destroy.
    pub(super) named: &'a BTreeSet<PathBuf>,
    /// With all of the checkpoint's copies in it.
    pub(super) room: Room,
    /// When the disk was asked about the candidates.
    pub(super) asked: Time,
}

/// Whether a later scan may be able to save the file as it is.
pub(super) fn is_waiting(file: &File) -> bool {
    match file.content {
        Content::Saved(_) => false,
        Content::Committed(_) => true,
        Content::Missing { gap, .. } => {
            !matches!(gap, Gap::Unreadable | Gap::Excluded | Gap::Unknown)
        }
    }
}

impl Saver<'_> {
    pub(super) fn save(&mut self, candidates: Vec<Candidate>) {
        let mut jobs = self.jobs(candidates);
        let bytes: u64 = jobs.iter().map(|job| job.bytes).sum();
        let is_small = jobs.len() <= SMALL_BATCH_FILES
            && bytes <= SMALL_BATCH_BYTES
            && self.room.fits(Rank::Output, bytes);
        let asks_index = !is_small || jobs.len() > FEW_FILES;
        for job in &mut jobs {
            self.rank(job, asks_index);
        }
        jobs.sort_by_key(|job| (job.naming, job.rank, job.bytes));

        let limit = self.budget.limits.checkpoint_bytes;
        let mut extra = ExtraRoom {
            for_named: if self.budget.pace == Pace::Undo { u64::MAX } else { limit },
            for_small: limit / SMALL_FILE_SHARE * SMALL_FILES,
        };
        let mut free = if is_small { u64::MAX } else { self.free_space() };
        let copying_since = Instant::now();
        for mut job in jobs {
            let is_named = job.naming == Naming::Itself;
            let is_urgent = is_named && (job.blob.is_none() || self.budget.pace == Pace::Undo);
            let deadline = if is_small || is_urgent {
                self.budget.deadline()
            } else {
                self.budget.bulk_deadline(job.rank, copying_since)
            };
            let outcome = if !self.find_room(&job, &mut extra) {
                Err(Gap::TooLarge)
            } else if !is_named && is_busy(&job) {
                Err(Gap::Busy)
            } else if !self.budget.has_time_for(job.bytes, deadline) {
                Err(Gap::TooSlow)
            } else if !reserve(&mut free, job.bytes) {
                Err(Gap::DiskFull)
            } else {
                self.copy_all(&mut job.files)
            };
            match outcome {
                Ok(()) => self.room.add(job.rank, job.bytes),
                Err(gap) => job.leave_out(gap),
            }
        }
    }

    /// Whether the job fits into the checkpoint, or else into `extra`, from which it is then taken.
    fn find_room(&self, job: &Job, extra: &mut ExtraRoom) -> bool {
        let is_new_and_small = job.files[0].is_fresh
            && job.bytes <= self.budget.limits.checkpoint_bytes / SMALL_FILE_SHARE;
        self.room.fits(job.rank, job.bytes)
            || (job.naming == Naming::Itself && reserve(&mut extra.for_named, job.bytes))
            || (is_new_and_small
                && job.rank != Rank::Output
                && reserve(&mut extra.for_small, job.bytes))
    }

    fn jobs<'c>(&self, candidates: Vec<Candidate<'c>>) -> Vec<Job<'c>> {
        let mut sets: Vec<Vec<Candidate>> = Vec::new();
        let mut databases: BTreeMap<PathBuf, Vec<Candidate>> = BTreeMap::new();
        let with_journal =
            candidates.iter().filter_map(|candidate| database::database_of(&candidate.path));
        let with_journal: BTreeSet<PathBuf> = with_journal.map(Path::to_owned).collect();
        for candidate in candidates {
            let by_journal = with_journal.get(&candidate.path).map(PathBuf::as_path);
            match database::set_of(&candidate.path).or(by_journal) {
                Some(database) => databases.entry(database.to_owned()).or_default().push(candidate),
                None => sets.push(vec![candidate]),
            }
        }
        let mut jobs = Vec::new();
        for files in sets.into_iter().chain(databases.into_values()) {
            let naming = files
                .iter()
                .map(|candidate| self.naming(&candidate.path))
                .min()
                .unwrap_or(Naming::Not);
            if files.iter().any(|candidate| self.is_due(candidate, naming)) {
                let unsaved = files.iter().filter(|candidate| candidate.file.key().is_none());
                let bytes = unsaved.map(|candidate| candidate.file.stat.size).sum();
                jobs.push(Job { files, naming, rank: Rank::Source, bytes, blob: None });
            }
        }
        jobs
    }

    /// Whether this scan tries to copy the file.
    fn is_due(&self, candidate: &Candidate, naming: Naming) -> bool {
        let is_retried = naming != Naming::Not || self.budget.retries(candidate.file.rank);
        candidate.is_fresh || (is_waiting(candidate.file) && is_retried)
    }

    fn naming(&self, path: &Path) -> Naming {
        if self.named.contains(path) {
            Naming::Itself
        } else if path_set::enclosing(self.named, path).is_some() {
            Naming::FolderAbove
        } else {
            Naming::Not
        }
    }

    fn rank(&self, job: &mut Job, asks_index: bool) {
        let Candidate { path, file, .. } = &job.files[0];
        let may_be_tracked = asks_index && !self.root.is_metadata_file(path);
        let tracked = if may_be_tracked { self.indexes.entry(path) } else { None };
        job.rank = match tracked {
            Some(entry) if entry.matches(&file.stat) && job.files.len() == 1 => {
                job.blob = Some(entry.id.into());
                Rank::Committed
            }
            Some(_) => Rank::Source,
            None => rank::by_name(self.root, path, file.stat.size),
        };
        for candidate in &mut job.files {
            candidate.file.rank = job.rank;
        }
    }

    fn free_space(&self) -> u64 {
        let free = fs2::available_space(self.store.folder()).unwrap_or(u64::MAX);
        free.saturating_sub(DISK_RESERVE)
    }

    fn copy_all(&mut self, files: &mut [Candidate]) -> Result<(), Gap> {
        if let [Candidate { path, file, .. }] = files
            && !database::is_database(path)
        {
            let copy = open(path).and_then(|mut source| self.copy(&mut source, file));
            // The background works beside a call. If that has just deleted or rewritten the file,
            // only git still has it as it was listed.
            if is_in_git(file) && !disk::find(path).is_ok_and(|now| now.stat == file.stat) {
                return Err(Gap::Unknown);
            }
            **file = copy?;
            return Ok(());
        }
        for _ in 0..ATTEMPTS {
            if let Some(copies) = self.copy_database(files)? {
                for (candidate, copy) in files.iter_mut().zip(copies) {
                    *candidate.file = copy;
                }
                return Ok(());
            }
        }
        Err(Gap::Busy)
    }

    /// Copies that fit together, or `None` if a program has written in between.
    fn copy_database(&mut self, files: &[Candidate]) -> Result<Option<Vec<File>>, Gap> {
        let mut lock = database::ReadLock::begin(&files[0].path).map_err(|error| gap_of(&error))?;
        let mut copies = Vec::new();
        for Candidate { path, file, .. } in files {
            self.asked = Time::now();
            let mut now = File::clone(file);
            match disk::find(path) {
                Ok(found) if found.stat == file.stat && file.key().is_some() => {}
                Ok(found) => {
                    now.stat = found.stat;
                    now = if copies.is_empty() {
                        self.copy(&mut lock.file, &now)?
                    } else {
                        self.copy(&mut open(path)?, &now)?
                    };
                }
                // A journal that has gone says no more than an empty one.
                Err(_) => now = self.copy(&mut io::empty(), &now)?,
            }
            copies.push(now);
        }
        Ok(lock.is_undisturbed().then_some(copies))
    }

    /// `file` as it is once `source` has been stored.
    fn copy(&mut self, source: &mut dyn Read, file: &File) -> Result<File, Gap> {
        // A file that grows as fast as it is read would have no end.
        let source = source.take(file.stat.size);
        let mut source = Timed { source, deadline: self.budget.deadline() + OVERTIME };
        let (key, size) = self.store.add_file(&mut source).map_err(|error| gap_of(&error))?;
        let mut copy = File { content: Content::Saved(key), ..file.clone() };
        copy.is_racy = size != file.stat.size || file.stat.is_racy(self.asked);
        copy.stat.size = size;
        Ok(copy)
    }
}

impl Job<'_> {
    fn leave_out(&mut self, gap: Gap) {
        // An older copy of a database must keep the journals that go with it.
        for Candidate { file, .. } in &mut self.files {
            match &self.blob {
                _ if gap == Gap::Unreadable => file.leave_out(gap),
                Some(id) => file.content = Content::Committed(id.clone()),
                None if is_in_git(file) => {}
                None => file.leave_out(gap),
            }
        }
    }
}

/// Whether an earlier scan has found it as git has it, and has made no copy.
fn is_in_git(file: &File) -> bool {
    matches!(file.content, Content::Committed(_))
}

/// Whether a program keeps writing to a large file, of which there is a recent copy.
fn is_busy(job: &Job) -> bool {
    let main = &job.files[0];
    let is_being_written = |candidate: &Candidate| {
        candidate.is_fresh && !candidate.file.stat.modified.is_older_than(STILL_WRITING)
    };
    job.bytes > BUSY_BYTES
        && (job.rank == Rank::Output || database::is_database(&main.path))
        && job.files.iter().any(is_being_written)
        && main.file.last_copy().is_some_and(|copy| !copy.modified.is_older_than(BUSY_PAUSE))
}

/// Takes `bytes` from `room`, if it has that many.
fn reserve(room: &mut u64, bytes: u64) -> bool {
    let fits = bytes <= *room;
    if fits {
        *room -= bytes;
    }
    fits
}

fn open(path: &Path) -> Result<std::fs::File, Gap> {
    disk::open_file(path).map_err(|error| gap_of(&error))
}

fn gap_of(error: &io::Error) -> Gap {
    match error.kind() {
        io::ErrorKind::TimedOut => Gap::TooSlow,
        io::ErrorKind::StorageFull => Gap::DiskFull,
        // It has gone since it was listed, which the next scan sees.
        io::ErrorKind::NotFound => Gap::Unknown,
        _ => Gap::Unreadable,
    }
}

/// A reader that fails after its deadline.
struct Timed<R> {
    source: R,
    deadline: Instant,
}

impl<R: Read> Read for Timed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.source.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::limits::Limits;
    use crate::store::Access;

    /// What the background makes of a file that only git has, if `call` acts after the listing.
    fn content_after(room: u64, call: fn(&Path)) -> Content {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.py");
        fs::write(&path, "committed").unwrap();
        let listed = File::unread(disk::find(&path).unwrap().stat);
        let mut file = File { content: Content::Committed("blob".into()), ..listed };
        call(&path);
        let limits = Limits::default();
        let (started, waited) = (Instant::now(), Duration::ZERO);
        let mut saver = Saver {
            store: &mut Store::open(folder.path(), folder.path(), Access::Write, waited).unwrap(),
            indexes: &Indexes::default(),
            budget: Budget { pace: Pace::Background, limits, started, waited },
            root: &Root::default(),
            named: &BTreeSet::new(),
            room: Room::new(room),
            asked: Time::now(),
        };
        saver.save(vec![Candidate { path, file: &mut file, is_fresh: false }]);
        file.content
    }

    #[test]
    fn gits_copy_is_given_up_only_for_a_copy_of_the_same_bytes() {
        let in_git = Content::Committed("blob".into());
        assert_eq!(content_after(100, |path| fs::remove_file(path).unwrap()), in_git);
        assert_eq!(content_after(100, |path| fs::write(path, "by the call").unwrap()), in_git);
        assert_eq!(content_after(1, |_| {}), in_git);
        assert!(matches!(content_after(100, |_| {}), Content::Saved(_)));
    }
}
