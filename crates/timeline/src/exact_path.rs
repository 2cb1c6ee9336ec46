//! Stores a path whose name need not be UTF-8, which serde's own `PathBuf` refuses.
//!
//! In JSON it is text where it can be, and the platform's raw units otherwise. In a binary format
//! it is bytes.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteVec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Deserialize)]
#[serde(untagged)]
enum Spelling {
    Text(String),
    Raw(OsString),
}

pub(crate) fn serialize<S: Serializer>(path: &Path, format: S) -> Result<S::Ok, S::Error> {
    if !format.is_human_readable() {
        return format.serialize_bytes(&Vec::from_path_lossy(path));
    }
    match path.to_str() {
        Some(text) => text.serialize(format),
        None => path.as_os_str().serialize(format),
    }
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(format: D) -> Result<PathBuf, D::Error> {
    if !format.is_human_readable() {
        return Ok(Vec::from(BString::deserialize(format)?).into_path_buf_lossy());
    }
    Ok(match Spelling::deserialize(format)? {
        Spelling::Text(text) => text.into(),
        Spelling::Raw(raw) => raw.into(),
    })
}

/// A path that is stored so, for use inside other types.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(crate) struct ExactPath(#[serde(with = "self")] pub(crate) PathBuf);

/// Stores a list or a set of such paths.
pub(crate) mod list {
    use super::{Deserialize, Deserializer, ExactPath, PathBuf, Serializer};

    pub(crate) fn serialize<'a, S: Serializer>(
        paths: impl IntoIterator<Item = &'a PathBuf>,
        format: S,
    ) -> Result<S::Ok, S::Error> {
        format.collect_seq(paths.into_iter().cloned().map(ExactPath))
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>, Paths: FromIterator<PathBuf>>(
        format: D,
    ) -> Result<Paths, D::Error> {
        Ok(Vec::<ExactPath>::deserialize(format)?.into_iter().map(|path| path.0).collect())
    }
}
