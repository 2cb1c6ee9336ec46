//! What a process of its own does for a store, in slices between which the hooks get the lock.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use harnesskit_base::{debug, files};

use crate::error::Error;
use crate::git::{Git, Refs, View};
use crate::scan::{Extent, Pace};
use crate::steps::record::ScanOptions;
use crate::steps::state::State;
use crate::store::{Access, location};
use crate::time::{DAY, Time};
use crate::timeline::Timeline;

/// Held by the one process that works for a store.
const LOCK: &str = "background.lock";
const PATIENCE: Duration = Duration::from_secs(60);
/// Longer than a waiting hook sleeps between two tries for the lock.
const PAUSE_BETWEEN_SLICES: Duration = Duration::from_millis(10);
/// More slices than the largest checkpoint needs. It ends the work if files keep coming.
const MAX_SLICES: usize = 2000;
const PACKING_TIME: Duration = Duration::from_secs(3);

/// `None` if another process has it.
fn lock(folder: &Path) -> Option<File> {
    let file = File::create(folder.join(LOCK)).ok()?;
    files::try_lock(&file, Duration::ZERO).ok()?;
    Some(file)
}

impl Timeline {
    /// Whether there is work for the background, and no process is at it.
    pub fn needs_background(&self) -> bool {
        (!self.state.backlog.is_empty() || self.is_nearly_full()) && lock(self.folder()).is_some()
    }

    /// Copies some of what waits in one root. Says whether there was any such root.
    fn copy_slice(&mut self) -> Result<bool, Error> {
        let Some(root) = self.state.backlog.pop_first() else { return Ok(false) };
        let budget = self.budget(Pace::Background);
        let table = self.tree(&root).root.table;
        self.scan(&root, ScanOptions { extent: Extent::Quick, ..ScanOptions::full(budget) })?;
        let tree = self.tree(&root);
        if tree.root.table == table || !tree.has_backlog(budget) {
            self.state.backlog.remove(&root);
            self.pack_unpushed(&root);
        }
        // So the next call has nothing large to sync.
        self.commit_and_sync()?;
        Ok(true)
    }

    /// Of a history that is too large to save whole, saves the commits that no remote has.
    fn pack_unpushed(&mut self, root: &Path) {
        let tree = self.tree(root);
        if !tree.root.is_git_dir || !tree.lacks_history() {
            return;
        }
        let deadline = Instant::now() + PACKING_TIME;
        let refs = Refs::read(&View::now(&self.store), root, deadline);
        let pushed: Vec<&str> = refs.under("refs/remotes/").map(|(_, commit)| commit).collect();
        // Without a remote, that would be all of it once more.
        if pushed.is_empty() {
            return;
        }
        let most = self.state.limits.checkpoint_bytes;
        let git = Git::of(root, &[], deadline);
        match git.pack(refs.commits(), pushed.into_iter(), &mut self.store, most) {
            Ok(key) => {
                let mut record = self.tree(root).root.clone();
                record.unpushed = Some(key);
                record.write(&mut self.store);
                self.tree(root).root = record;
            }
            Err(error) => debug!("the unpushed commits are not packed: {error}"),
        }
    }

    /// Reads one pack, and mends the store if that is damaged.
    fn check_pack(&mut self, number: u32) -> Result<(), Error> {
        if !self.store.is_pack_whole(number)? {
            self.store.repair()?;
        }
        self.commit()
    }

    /// Reads all packs, and mends the store if one is damaged.
    pub fn check(&mut self) -> Result<(), Error> {
        for pack in self.store.pack_uses() {
            self.check_pack(pack.number)?;
        }
        Ok(())
    }
}

/// Does `work` with the store's lock, and then pauses so that a waiting hook can get the lock.
fn slice<T: Default>(
    folder: &Path,
    work: impl FnOnce(&mut Timeline) -> Result<T, Error>,
) -> Result<T, Error> {
    let Some(mut timeline) = Timeline::open(folder, Access::Write, PATIENCE)? else {
        return Ok(T::default());
    };
    let outcome = work(&mut timeline);
    drop(timeline);
    std::thread::sleep(PAUSE_BETWEEN_SLICES);
    outcome
}

/// Does all that is due for the store in `folder`, unless another process is at it.
pub fn work_in_background(folder: &Path) -> Result<(), Error> {
    let Some(_lock) = lock(folder) else { return Ok(()) };
    let is_check_due = State::read(folder).is_some_and(|state| state.checked.is_older_than(DAY));
    if is_check_due {
        let packs = slice(folder, |timeline| {
            timeline.state.checked = Time::now();
            timeline.commit()?;
            Ok(timeline.store.pack_uses())
        })?;
        for pack in packs {
            slice(folder, |timeline| timeline.check_pack(pack.number))?;
        }
    }
    for _ in 0..MAX_SLICES {
        if !slice(folder, Timeline::copy_slice)? {
            break;
        }
    }
    let wasteful = slice(folder, |timeline| {
        if timeline.needs_cleaning() { timeline.drop_unneeded() } else { Ok(Vec::new()) }
    })?;
    for number in wasteful {
        slice(folder, |timeline| timeline.store.repack(number))?;
    }
    Ok(())
}

/// Removes the stores that nothing has used for as long as their losses are kept.
pub fn remove_expired_stores() {
    for folder in location::all_stores().iter().filter(|folder| is_expired(folder)) {
        if let Ok(Some(_held)) = Timeline::open(folder, Access::Read, Duration::ZERO)
            && is_expired(folder)
        {
            let _ = fs::remove_dir_all(folder);
        }
    }
    location::remove_marks_older_than(2 * DAY);
}

fn is_expired(store: &Path) -> bool {
    // Where the limits cannot be read, nothing is known to be old enough.
    State::read(store).is_some_and(|state| {
        state.written + state.limits.kept_for <= Time::now()
            && state.calls.iter().all(|call| call.scanned.is_older_than(DAY))
    })
}
