//! The name under which the store keeps something.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest, Sha256};

use crate::time::Time;

pub(super) const KEY_BYTES: usize = 24;

/// A key's first byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A piece of a content, or all of a small one.
    Chunk = 1,
    /// The keys of a larger content's chunks.
    List = 2,
    Delta = 3,
    Step = 4,
    Turn = 5,
    Root = 6,
}

/// Names a content by its SHA-256, cut short, or a record by its time.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(pub(super) [u8; KEY_BYTES]);

impl Key {
    fn new(kind: Kind, rest: &[u8]) -> Self {
        let mut key = [0; KEY_BYTES];
        key[0] = kind as u8;
        key[1..=rest.len()].copy_from_slice(rest);
        Self(key)
    }

    pub(crate) fn of(kind: Kind, bytes: &[u8]) -> Self {
        Self::new(kind, &Sha256::digest(bytes)[..KEY_BYTES - 1])
    }

    /// Keys of one kind sort by their time.
    pub(crate) fn at(kind: Kind, time: Time) -> Self {
        Self::new(kind, &time.0.to_be_bytes())
    }

    /// The time of a key that [`Key::at`] has made.
    pub(crate) fn time(self) -> Time {
        let mut bytes = [0; 8];
        bytes.copy_from_slice(&self.0[1..=8]);
        Time(i64::from_be_bytes(bytes))
    }

    pub(crate) fn is(self, kind: Kind) -> bool {
        self.0[0] == kind as u8
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, format: S) -> Result<S::Ok, S::Error> {
        if format.is_human_readable() {
            hex::encode(self.0).serialize(format)
        } else {
            format.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(format: D) -> Result<Self, D::Error> {
        use serde::de::Error;
        let mut key = [0; KEY_BYTES];
        if format.is_human_readable() {
            hex::decode_to_slice(String::deserialize(format)?, &mut key).map_err(Error::custom)?;
        } else {
            key = <&[u8]>::deserialize(format)?.try_into().map_err(Error::custom)?;
        }
        Ok(Self(key))
    }
}
