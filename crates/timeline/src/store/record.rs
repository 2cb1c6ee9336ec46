//! Stores what is said about contents: steps, their changes, turns and worktrees.

use std::path::PathBuf;

use harnesskit_project::moves;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Store;
use super::key::{Key, Kind};
use crate::exact_path;
use crate::time::Time;

/// A value that the store keeps under a key of its own choosing.
pub(crate) trait Record: Serialize + DeserializeOwned {
    const KIND: Kind;
    /// JSON can gain fields from release to release. Postcard is quicker, for what is large.
    const IS_JSON: bool = true;

    /// Visits each absolute path in it, so that they can follow a project that has been renamed.
    fn for_each_path(&mut self, visit: &mut dyn FnMut(&mut PathBuf));
}

#[derive(Deserialize, Serialize)]
struct Envelope<R> {
    /// Where the main checkout was when this was written.
    #[serde(with = "exact_path")]
    home: PathBuf,
    record: R,
}

impl Store {
    pub(crate) fn put_record<R: Record>(&mut self, key: Key, record: &R) {
        let envelope = Envelope { home: self.home.clone(), record };
        let bytes = if R::IS_JSON {
            serde_json::to_vec(&envelope).map_err(std::io::Error::other)
        } else {
            postcard::to_stdvec(&envelope).map_err(std::io::Error::other)
        };
        match bytes {
            Ok(bytes) => self.put(key, &bytes),
            Err(error) => self.failure = Some(error),
        }
    }

    pub(crate) fn record<R: Record>(&self, key: Key) -> Option<R> {
        let bytes = self.get(key)?;
        let Envelope::<R> { home, mut record } = if R::IS_JSON {
            serde_json::from_slice(&bytes).ok()?
        } else {
            postcard::from_bytes(&bytes).ok()?
        };
        if home != self.home {
            record.for_each_path(&mut |path| *path = moves::rebased(path, &home, &self.home));
        }
        Some(record)
    }

    /// The record that has this time.
    pub(crate) fn record_at<R: Record>(&self, time: Time) -> Option<R> {
        self.record(Key::at(R::KIND, time))
    }

    /// The records of one kind from the time `since` on, in order. Each is read when its turn comes.
    pub(crate) fn records<R: Record>(&self, since: Time) -> impl DoubleEndedIterator<Item = R> {
        self.keys(R::KIND, since).into_iter().filter_map(|key| self.record(key))
    }
}
