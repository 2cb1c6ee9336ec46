//! Whether a repository has an object, read from its files.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_base::files;
use sha1::Sha1;
use sha2::{Digest, Sha256};

/// A pack's index starts with a mark and a version. Then it says for each first byte how many ids
/// start with it or a lower one, and then it lists the ids.
const PACK_INDEX_MARK: &[u8] = b"\xfftOc\0\0\0\x02";
const IDS_AT: usize = PACK_INDEX_MARK.len() + 256 * 4;

/// The hash with which a repository names its objects.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum ObjectFormat {
    #[default]
    Sha1,
    Sha256,
}

impl ObjectFormat {
    /// From the text of the repository's config.
    pub(crate) fn of(config: &[u8]) -> Self {
        let is_sha256 = config.lines().any(|line| {
            line.trim_ascii().to_ascii_lowercase().starts_with(b"objectformat")
                && line.contains_str("sha256")
        });
        if is_sha256 { Self::Sha256 } else { Self::Sha1 }
    }

    /// The format that has made this id.
    pub(crate) fn of_id(id: &str) -> Self {
        if id.len() == 2 * Self::Sha256.id_bytes() { Self::Sha256 } else { Self::Sha1 }
    }

    /// As the config spells it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }

    /// Whether a file of git's, such as its index, ends in the checksum of all before that.
    pub(crate) fn has_valid_checksum(self, file: &[u8]) -> bool {
        let Some(length) = file.len().checked_sub(self.id_bytes()) else { return false };
        let (body, checksum) = file.split_at(length);
        // With `index.skipHash`, git writes zeros there.
        checksum.iter().all(|byte| *byte == 0) || self.hash(&[body]) == checksum
    }

    fn hash(self, parts: &[&[u8]]) -> Vec<u8> {
        match self {
            Self::Sha1 => parts.iter().fold(Sha1::new(), Sha1::chain_update).finalize().to_vec(),
            Self::Sha256 => {
                parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().to_vec()
            }
        }
    }

    pub(super) fn id_bytes(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }

    /// The id of a blob with exactly these bytes.
    pub(crate) fn blob_id(self, content: &[u8]) -> String {
        hex::encode(self.hash(&[format!("blob {}\0", content.len()).as_bytes(), content]))
    }

    /// The ids under which git may have a file: as it is, and with the line endings that git stores.
    pub(crate) fn blob_ids(self, content: &[u8]) -> Vec<String> {
        let mut ids = vec![self.blob_id(content)];
        if content.contains_str("\r\n") {
            ids.push(self.blob_id(&content.replace("\r\n", "\n")));
        }
        ids
    }
}

pub(crate) fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Where the object with this id lies, unless it is in a pack.
pub(crate) fn loose_path(common_dir: &Path, id: &str) -> PathBuf {
    let (folder, name) = id.split_at_checked(2).unwrap_or_default();
    common_dir.join("objects").join(folder).join(name)
}

/// The content of a loose object, if it has at most `most` bytes.
pub(crate) fn inflate(loose: &[u8], most: usize) -> Option<Vec<u8>> {
    let object = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(loose, most).ok()?;
    Some(object.split_once_str("\0")?.1.to_vec())
}

/// Whether the repository has the object itself. One that it borrows from another is not seen.
pub(crate) fn exists(common_dir: &Path, id: &str) -> bool {
    loose_path(common_dir, id).is_file()
        || pack_indexes(common_dir).iter().any(|index| is_packed(index, id))
}

/// The indexes of a repository's packs.
fn pack_indexes(common_dir: &Path) -> Vec<PathBuf> {
    let entries = files::entries_in(&common_dir.join("objects/pack"));
    let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    files.map(|entry| entry.path()).filter(|path| is_pack_index(path)).collect()
}

/// Whether it is a loose object or a pack, as opposed to what git derives from them.
pub(crate) fn is_data(path: &Path) -> bool {
    path.parent().is_some_and(super::holds_loose_objects) || is_pack(path)
}

pub(crate) fn is_pack(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "pack")
}

pub(crate) fn is_pack_index(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "idx")
}

/// Whether the pack whose index lies at `path` has the object.
fn is_packed(path: &Path, id: &str) -> bool {
    File::open(path).is_ok_and(|mut index| lists(&mut index, id).unwrap_or(false))
}

/// Whether a pack's index lists the object. `None` if it is no such index.
pub(crate) fn lists(index: &mut (impl Read + Seek), id: &str) -> Option<bool> {
    let id = hex::decode(id).ok()?;
    let mut head = [0; IDS_AT];
    index.read_exact(&mut head).ok()?;
    let counts = head.strip_prefix(PACK_INDEX_MARK)?.as_chunks().0;
    let count = |byte: u8| u64::from(u32::from_be_bytes(counts[usize::from(byte)]));
    let first = id.first()?.checked_sub(1).map_or(0, count);
    let id_bytes = id.len() as u64;
    index.seek(SeekFrom::Start(IDS_AT as u64 + first * id_bytes)).ok()?;
    let mut ids = Vec::new();
    index.take(count(id[0]).checked_sub(first)? * id_bytes).read_to_end(&mut ids).ok()?;
    Some(ids.chunks(id.len()).any(|listed| listed == id))
}
