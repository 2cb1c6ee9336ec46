//! One value in a pack: compressed, and with a checksum of its own.
//!
//! ```text
//! "HKf1" | CRC-32 of the rest | stored length | length | key | stored bytes
//! ```
//!
//! The numbers have four bytes, little-endian. The bytes are one LZ4 block, unless the two lengths
//! are equal. Since each frame is marked, a reader finds the next one after damage.

use std::ops::Range;

use bstr::ByteSlice;

use super::key::{KEY_BYTES, Key};

const MARK: &[u8; 4] = b"HKf1";
const CHECKSUM_AT: usize = 4;
const STORED_LENGTH_AT: usize = 8;
const LENGTH_AT: usize = 12;
const KEY_AT: usize = 16;
const HEADER: usize = KEY_AT + KEY_BYTES;
/// LZ4 cannot shrink anything further, so a greater length is not worth the memory.
const BEST_RATIO: usize = 255;

pub(crate) fn encode(key: Key, value: &[u8]) -> Vec<u8> {
    let compressed = lz4_flex::block::compress(value);
    let stored = if compressed.len() < value.len() { &compressed } else { value };
    let mut frame = Vec::with_capacity(HEADER + stored.len());
    frame.extend(MARK);
    frame.extend([0; 4]);
    frame.extend((stored.len() as u32).to_le_bytes());
    frame.extend((value.len() as u32).to_le_bytes());
    frame.extend(key.0);
    frame.extend(stored);
    let checksum = crc32fast::hash(&frame[STORED_LENGTH_AT..]);
    frame[CHECKSUM_AT..STORED_LENGTH_AT].copy_from_slice(&checksum.to_le_bytes());
    frame
}

/// A frame whose checksum is right.
pub(crate) struct Frame<'a> {
    pub(crate) key: Key,
    /// With its header.
    pub(crate) bytes: &'a [u8],
}

fn number(frame: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*frame.get(at..)?.first_chunk()?))
}

impl<'a> Frame<'a> {
    /// The frame with which `pack` starts.
    pub(crate) fn read(pack: &'a [u8]) -> Option<Self> {
        let bytes = pack.get(..HEADER + number(pack, STORED_LENGTH_AT)? as usize)?;
        if !bytes.starts_with(MARK)
            || number(bytes, CHECKSUM_AT)? != crc32fast::hash(&bytes[STORED_LENGTH_AT..])
        {
            return None;
        }
        Some(Self { key: Key(*bytes[KEY_AT..].first_chunk()?), bytes })
    }

    pub(crate) fn value(&self) -> Option<Vec<u8>> {
        let stored = &self.bytes[HEADER..];
        let length = number(self.bytes, LENGTH_AT)? as usize;
        if length == stored.len() {
            Some(stored.to_vec())
        } else if length / BEST_RATIO <= stored.len() {
            lz4_flex::block::decompress(stored, length).ok()
        } else {
            None
        }
    }
}

/// Each whole frame in `pack`, with its place. Damage between them is passed over.
pub(crate) fn all(pack: &[u8]) -> Vec<(Key, Range<usize>)> {
    let mut frames = Vec::new();
    let mut at = 0;
    while let Some(skipped) = pack[at..].find(MARK) {
        at += skipped;
        match Frame::read(&pack[at..]) {
            Some(frame) => {
                frames.push((frame.key, at..at + frame.bytes.len()));
                at += frame.bytes.len();
            }
            None => at += 1,
        }
    }
    frames
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Kind;

    #[test]
    fn damage_to_any_byte_costs_its_frame_alone() {
        let values = [b"first ".repeat(50), b"x".to_vec(), b"third ".repeat(9)];
        let mut pack = Vec::new();
        for value in &values {
            pack.extend(encode(Key::of(Kind::Chunk, value), value));
        }
        let places = all(&pack);
        for at in 0..pack.len() {
            let mut damaged = pack.clone();
            damaged[at] ^= 0x40;
            let read = |(_, place): (Key, Range<usize>)| Frame::read(&damaged[place])?.value();
            let found: Vec<Vec<u8>> = all(&damaged).into_iter().filter_map(read).collect();
            let intact = values.iter().zip(&places).filter(|(_, (_, place))| !place.contains(&at));
            assert!(found.iter().eq(intact.map(|(value, _)| value)), "byte {at}");
            assert_eq!(found.len(), 2);
        }
    }
}
