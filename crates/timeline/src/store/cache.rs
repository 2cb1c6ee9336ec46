//! Small files that every call rewrites. They are not synced, so each has a checksum, and one that
//! is torn or damaged reads as absent.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// The value's length and its CRC-32.
const HEADER: usize = 8;
/// A file is padded to a multiple of this, so that it can still grow a little on a full disk.
const PADDING: usize = 16 << 10;

pub(crate) fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let length = u32::from_le_bytes(*bytes.first_chunk()?) as usize;
    let checksum = u32::from_le_bytes(*bytes.get(4..)?.first_chunk()?);
    if length == 0 || crc32fast::hash(bytes.get(HEADER..HEADER + length)?) != checksum {
        return None;
    }
    bytes.truncate(HEADER + length);
    bytes.drain(..HEADER);
    Some(bytes)
}

/// Overwrites the file where it lies: a rename or a truncation makes some file systems wait for the disk.
pub(crate) fn write(path: &Path, value: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    let length = HEADER + value.len();
    let padded = length.next_multiple_of(PADDING);
    let old_length = file.metadata()?.len() as usize;
    if old_length > 2 * padded {
        file.set_len(padded as u64)?;
    }
    let header = [(value.len() as u32).to_le_bytes(), crc32fast::hash(value).to_le_bytes()];
    // A small file is written in one go, so that a kill leaves it old or new. A large one is not copied.
    let mut writer = BufWriter::with_capacity(PADDING * 4, &mut file);
    writer.write_all(header.as_flattened())?;
    writer.write_all(value)?;
    if old_length < length {
        writer.write_all(&vec![0; padded - length])?;
    }
    writer.flush()
}
