//! One repository's timeline, while this process holds its lock.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use harnesskit_base::debug;

use crate::error::Error;
use crate::limits::Limits;
use crate::scan::{Budget, Pace, Root, Tree};
use crate::steps::state::State;
use crate::store::{Access, Key, Store, location};
use crate::time::Time;

/// The steps and the latest checkpoints of all worktrees of one repository.
///
/// What is done to it is kept by [`Timeline::commit`].
pub struct Timeline {
    pub(crate) store: Store,
    pub(crate) state: State,
    /// The list of open calls was damaged, so a call may be open that it lacks.
    pub(crate) has_lost_state: bool,
    /// Those that this process has needed, by their root.
    pub(crate) trees: BTreeMap<PathBuf, Tree>,
    /// The roots that this process has scanned in full.
    pub(crate) scanned: BTreeSet<PathBuf>,
    /// The sessions whose mark may have to change.
    pub(crate) touched_sessions: BTreeSet<String>,
    /// The session for which this process works.
    pub(crate) session: Option<String>,
    /// Versions that no file has had, and that were worked out for a diff.
    pub(crate) merged: RefCell<BTreeMap<Key, Vec<u8>>>,
    /// When it got the lock. The time spent waiting for another's scan costs this one no copies.
    pub(crate) started: Instant,
    waited: Duration,
}

impl Timeline {
    /// Opens the timeline of the main checkout at `home`, and makes it if there is none.
    pub fn create(home: &Path, patience: Duration) -> Result<Self, Error> {
        Self::open_as(&location::create(home)?, home, Access::Write, patience)
    }

    /// Opens the timeline of the main checkout at `home`, if it has one.
    pub fn of(home: &Path, access: Access, patience: Duration) -> Result<Option<Self>, Error> {
        let folder = location::folder_of(home);
        if !folder.is_dir() {
            return Ok(None);
        }
        if access == Access::Write {
            return Self::create(home, patience).map(Some);
        }
        Self::open_as(&folder, home, access, patience).map(Some)
    }

    /// Opens the timeline whose store lies in `folder`, if there is one.
    pub fn open(folder: &Path, access: Access, patience: Duration) -> Result<Option<Self>, Error> {
        let Some(home) = home_of(folder) else { return Ok(None) };
        Self::open_as(folder, &home, access, patience).map(Some)
    }

    pub(crate) fn open_as(
        folder: &Path,
        home: &Path,
        access: Access,
        patience: Duration,
    ) -> Result<Self, Error> {
        let arrived = Instant::now();
        let store = Store::open(folder, home, access, patience)?;
        let state = State::read(folder);
        let has_lost_state = state.is_none() && State::exists(folder);
        if has_lost_state {
            debug!("the list of open calls is damaged");
        }
        let mut state = match state {
            Some(state) => state.follow_move(home),
            None => State::new(home),
        };
        state.stop_killed_bisects();
        Ok(Self {
            store,
            state,
            has_lost_state,
            trees: BTreeMap::new(),
            scanned: BTreeSet::new(),
            touched_sessions: BTreeSet::new(),
            session: None,
            merged: RefCell::default(),
            started: Instant::now(),
            waited: arrived.elapsed(),
        })
    }

    /// The top of the main checkout.
    pub fn home(&self) -> &Path {
        self.store.home()
    }

    /// Where its store lies.
    pub fn folder(&self) -> &Path {
        self.store.folder()
    }

    /// Puts these limits in force, also for the processes that read no config. Says whether they are new.
    pub fn set_limits(&mut self, limits: Limits) -> bool {
        let is_new = std::mem::replace(&mut self.state.limits, limits) != limits;
        if is_new {
            // What the last clean-up has kept may no longer fit.
            self.state.cleaned = Time::default();
            self.state.bytes_after_cleaning = 0;
        }
        is_new
    }

    pub(crate) fn budget(&self, pace: Pace) -> Budget {
        Budget { pace, limits: self.state.limits, started: self.started, waited: self.waited }
    }

    /// Notes that this process works for the session.
    pub(crate) fn act_for(&mut self, session: &str) {
        self.session = Some(session.to_owned());
        self.touched_sessions.insert(session.to_owned());
    }

    /// The latest checkpoint of the root at `path`, which is empty before its first scan.
    pub(crate) fn tree(&mut self, path: &Path) -> &mut Tree {
        let store = &self.store;
        self.trees
            .entry(path.to_owned())
            .or_insert_with(|| Tree::load(store, Root::read(store, path)))
    }

    /// The record of each root that there is.
    pub(crate) fn roots(&self) -> Vec<Root> {
        self.store.records(Time::START).collect()
    }

    /// Keeps all that has been done, so that a kill cannot lose it.
    ///
    /// If that fails, the store is as it was, and the next scan finds the same changes again.
    pub fn commit(&mut self) -> Result<(), Error> {
        self.store.commit()?;
        self.save_state()
    }

    /// Like [`Timeline::commit`], but the result also survives a power cut.
    pub(crate) fn commit_and_sync(&mut self) -> Result<(), Error> {
        self.store.commit_and_sync()?;
        self.save_state()
    }

    fn save_state(&mut self) -> Result<(), Error> {
        for tree in self.trees.values_mut() {
            tree.save_cache(&self.store);
        }
        self.save_calls()
    }

    pub(crate) fn save_calls(&mut self) -> Result<(), Error> {
        if self.store.access() == Access::Read {
            return Ok(());
        }
        let folder = self.store.folder();
        let mut outcome = Ok(());
        // A mark can be made on a full disk, and has the next hook look even if the rest fails.
        for session in &self.touched_sessions {
            if self.state.waits_for(session) {
                outcome = outcome.and(location::mark(folder, session));
            }
        }
        self.state.write(folder).map_err(|error| Error::at(folder, &error))?;
        for session in std::mem::take(&mut self.touched_sessions) {
            if !self.state.waits_for(&session) {
                location::unmark(folder, &session);
            }
        }
        outcome.map_err(|error| Error::at(folder, &error))
    }
}

/// The main checkout whose store lies in `folder`. Two files know it, so either may be damaged.
pub fn home_of(folder: &Path) -> Option<PathBuf> {
    location::home_of(folder).or_else(|| Some(State::read(folder)?.home))
}
