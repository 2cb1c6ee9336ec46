//! The id that a user types.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::time::Time;

/// Names a step, a turn or a version of a file: ten hex digits, of which a unique start serves.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Id(pub(crate) String);

impl Id {
    /// An id that nothing has yet.
    pub fn fresh() -> Self {
        use std::sync::atomic::{AtomicU32, Ordering};
        // The clock may not move between two ids of one process.
        static MADE: AtomicU32 = AtomicU32::new(0);
        let count = MADE.fetch_add(1, Ordering::Relaxed);
        Self::of(format!("{} {} {count}", Time::now().0, std::process::id()).as_bytes())
    }

    /// The id that always stands for these bytes.
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(hex::encode(&Sha256::digest(bytes)[..5]))
    }

    /// Whether the user means this id by `typed`.
    pub fn starts_with(&self, typed: &str) -> bool {
        self.0.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
    }

    /// Its digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
