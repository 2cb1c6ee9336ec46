//! How much time and room a scan may spend on which files.

use std::time::{Duration, Instant};

use crate::entry::Rank;
use crate::limits::Limits;

/// Who is waiting for a scan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pace {
    /// A call waits, and may destroy what is not saved now.
    BeforeCall,
    /// A call's result waits. What is not saved now can be before the next call.
    AfterCall,
    /// Nobody waits, but hooks need the lock again soon.
    Background,
    /// The user waits, and what the undo overwrites must be saved whatever that costs.
    Undo,
}

/// How long after its start a scan stops copying a large batch of one rank, before a call and after
/// it. The rest is left to the background, since git has a copy or a tool can make one.
const BEFORE_COMMITTED: Duration = Duration::from_millis(350);
const BEFORE_HISTORY: Duration = Duration::from_millis(550);
const BEFORE_OUTPUT: Duration = Duration::from_millis(1500);
const AFTER_BULK: Duration = Duration::from_millis(250);
/// The client kills a hook after a call in 10 s.
const AFTER_AT_MOST: Duration = Duration::from_secs(4);
/// How long the background holds the lock for copying.
const SLICE: Duration = Duration::from_millis(100);
/// Finding what has changed gets this long, whatever the limit on saving is.
const LISTING_AT_LEAST: Duration = Duration::from_secs(3);
/// How long one scan reads new folders of git's loose objects.
const LISTING_OBJECTS: Duration = Duration::from_millis(100);
const FOREVER: Duration = Duration::from_secs(24 * 3600);
/// A file is begun only if it can be copied in time at this many bytes in a second.
const COPY_SPEED: u64 = 250_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub(crate) pace: Pace,
    pub(crate) limits: Limits,
    /// When the work began.
    pub(crate) started: Instant,
    /// For how long the lock was waited for before that.
    pub(crate) waited: Duration,
}

impl Budget {
    /// The time for unsaved source, for what a call names, and for any small batch of files.
    pub(crate) fn deadline(&self) -> Instant {
        let time = match self.pace {
            Pace::BeforeCall => self.limits.time,
            Pace::AfterCall => self.limits.time.min(AFTER_AT_MOST),
            Pace::Background | Pace::Undo => FOREVER,
        };
        self.started + time
    }

    /// The time for looking at the disk, and for asking git.
    pub(crate) fn listing_deadline(&self) -> Instant {
        self.deadline().max(self.started + LISTING_AT_LEAST)
    }

    /// The time for listing git's loose objects, counted from now. The rest are left to the background.
    pub(super) fn objects_deadline(&self) -> Instant {
        match self.pace {
            Pace::Undo => self.deadline(),
            Pace::Background => Instant::now() + LISTING_OBJECTS,
            // It is the background for which a call has most likely waited.
            _ => Instant::now() + LISTING_OBJECTS.saturating_sub(self.waited / 4),
        }
    }

    /// The time for a large batch of files of one rank, whose copying began at `copying_since`.
    pub(super) fn bulk_deadline(&self, rank: Rank, copying_since: Instant) -> Instant {
        let deadline = match (self.pace, rank) {
            (Pace::Background, _) => copying_since + SLICE,
            (_, Rank::Source) | (Pace::BeforeCall, Rank::Data) => self.deadline(),
            (Pace::BeforeCall, Rank::Committed) => {
                self.started + BEFORE_COMMITTED.saturating_sub(self.waited)
            }
            (Pace::BeforeCall, Rank::History) => {
                self.started + BEFORE_HISTORY.saturating_sub(self.waited)
            }
            (Pace::BeforeCall, Rank::Output) => self.started + BEFORE_OUTPUT,
            (Pace::AfterCall | Pace::Undo, _) => self.started + AFTER_BULK,
        };
        deadline.min(self.deadline())
    }

    /// Whether there is time to begin a file of this size.
    pub(super) fn has_time_for(&self, size: u64, deadline: Instant) -> bool {
        let needed = if self.pace == Pace::Background {
            Duration::ZERO
        } else {
            Duration::from_micros(size / (COPY_SPEED / 1_000_000))
        };
        Instant::now() + needed < deadline
    }

    /// Whether it tries again the files of this rank that an earlier scan has left out.
    pub(super) fn retries(&self, rank: Rank) -> bool {
        match self.pace {
            Pace::Background => true,
            Pace::BeforeCall => !matches!(rank, Rank::Committed | Rank::History),
            Pace::AfterCall | Pace::Undo => false,
        }
    }
}

/// The bytes that a checkpoint holds, against its limit.
///
/// A file competes only with those that are as valuable as it, so it displaces the others. Their
/// copies go at the next clean-up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    limit: u64,
    by_rank: [u64; Rank::COUNT],
}

impl Room {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, by_rank: [0; Rank::COUNT] }
    }

    pub(crate) fn add(&mut self, rank: Rank, bytes: u64) {
        self.by_rank[rank as usize] += bytes;
    }

    pub(crate) fn fits(&self, rank: Rank, bytes: u64) -> bool {
        self.by_rank[..=rank as usize].iter().sum::<u64>().saturating_add(bytes) <= self.limit
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn source_displaces_images_and_output_displaces_nothing() {
        let mut room = Room::new(100);
        room.add(Rank::Data, 100);
        assert!(room.fits(Rank::Source, 100) && room.fits(Rank::Committed, 1));
        assert!(!room.fits(Rank::Data, 1) && !room.fits(Rank::Output, 1));
    }
}
