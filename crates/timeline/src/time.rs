//! Points in time, as the store keeps them.

use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// The disk's clock runs behind the system's by up to this much.
pub(crate) const CLOCK_LAG: Duration = Duration::from_millis(10);
pub(crate) const DAY: Duration = Duration::from_secs(24 * 3600);

/// Nanoseconds since 1970. Each record of a store has a time of its own, which is later than that
/// of all before it even if the clock goes back. So a time is also a place in the timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Time(pub i64);

impl Time {
    /// Earlier than any record.
    pub(crate) const START: Self = Self(0);
    /// Later than any other.
    pub(crate) const END: Self = Self(i64::MAX);

    /// By the system's clock.
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// Whether `pause` has passed since. A clock that has gone back ends the pause too.
    pub fn is_older_than(self, pause: Duration) -> bool {
        !(self..self + pause).contains(&Self::now())
    }

    /// As a date and a time of day.
    pub fn to_utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_nanos(self.0)
    }
}

fn nanoseconds(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).map_or(0, nanoseconds))
    }
}

impl From<DateTime<Utc>> for Time {
    fn from(time: DateTime<Utc>) -> Self {
        SystemTime::from(time).into()
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(nanoseconds(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(nanoseconds(duration)))
    }
}
