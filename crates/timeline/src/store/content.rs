//! Stores bytes of any length, cut into chunks where their content says.
//!
//! An edit moves only the cuts next to it. So a new version of a large file costs the chunks that
//! have changed, and nothing is ever held in memory whole.

use std::io::{self, Read, Write};

use fastcdc::v2020::FastCDC;

use super::Store;
use super::key::{KEY_BYTES, Key, Kind};

/// How much of a source is read at once.
const READ_BYTES: u64 = 1 << 20;

/// The sizes of chunks. A content's key depends on them, so they are part of the store's format.
#[derive(Clone, Copy)]
pub(crate) struct Chunking {
    smallest: usize,
    usual: usize,
    largest: usize,
}

impl Chunking {
    /// For files: large enough to compress well.
    pub(crate) const FILES: Self = Self { smallest: 8 << 10, usual: 16 << 10, largest: 64 << 10 };
    /// For our own lists, of which one row changes with every step.
    pub(crate) const LISTS: Self = Self { smallest: 1 << 10, usual: 2 << 10, largest: 8 << 10 };
}

/// Gives `keep` each chunk of `source`, and last their list if there are several. Returns the key
/// of the whole, and its length.
fn split(
    source: &mut dyn Read,
    sizes: Chunking,
    mut keep: impl FnMut(Key, &[u8]) -> io::Result<()>,
) -> io::Result<(Key, u64)> {
    let mut buffer = Vec::with_capacity(sizes.largest);
    let mut keys: Vec<Key> = Vec::new();
    let mut length = 0;
    loop {
        let is_at_end = (source.take(READ_BYTES).read_to_end(&mut buffer)? as u64) < READ_BYTES;
        let chunker = FastCDC::new(&buffer, sizes.smallest, sizes.usual, sizes.largest);
        let mut start = 0;
        // A cut must not depend on where a read happened to end.
        let needed = if is_at_end { 1 } else { sizes.largest };
        while buffer.len() - start >= needed {
            let (_, end) = chunker.cut(start, buffer.len() - start);
            let key = Key::of(Kind::Chunk, &buffer[start..end]);
            keep(key, &buffer[start..end])?;
            keys.push(key);
            start = end;
        }
        length += start as u64;
        buffer.drain(..start);
        if is_at_end {
            break;
        }
    }
    if let [only] = keys[..] {
        return Ok((only, length));
    }
    let list: Vec<u8> = keys.iter().flat_map(|key| key.0).collect();
    let key = Key::of(Kind::List, &list);
    keep(key, &list)?;
    Ok((key, length))
}

/// The key under which a file with these bytes is stored.
pub(crate) fn key_of(source: &mut dyn Read) -> io::Result<Key> {
    Ok(split(source, Chunking::FILES, |_, _| Ok(()))?.0)
}

impl Store {
    /// Stores a file's bytes, and returns their key and their length.
    pub(crate) fn add_file(&mut self, source: &mut dyn Read) -> io::Result<(Key, u64)> {
        split(source, Chunking::FILES, |key, chunk| {
            if self.contains(key) {
                return Ok(());
            }
            if !self.has_room() {
                return Err(io::ErrorKind::StorageFull.into());
            }
            self.put(key, chunk);
            Ok(())
        })
    }

    /// Stores one of our own lists.
    pub(crate) fn add_list(&mut self, mut bytes: &[u8]) -> io::Result<Key> {
        let added = split(&mut bytes, Chunking::LISTS, |key, chunk| {
            if !self.contains(key) {
                self.put(key, chunk);
            }
            Ok(())
        });
        Ok(added?.0)
    }

    /// The chunks of a content, in order. `None` if their list is gone.
    pub(crate) fn chunks(&self, key: Key) -> Option<Vec<Key>> {
        if key.is(Kind::Chunk) {
            return Some(vec![key]);
        }
        Some(self.get(key)?.as_chunks::<KEY_BYTES>().0.iter().copied().map(Key).collect())
    }

    /// Whether all of a content is there.
    pub(crate) fn holds(&self, key: Key) -> bool {
        self.chunks(key).is_some_and(|chunks| chunks.iter().all(|chunk| self.contains(*chunk)))
    }

    /// Writes a content to `target`.
    pub(crate) fn copy(&self, key: Key, target: &mut dyn Write) -> io::Result<()> {
        let gone = || io::Error::other("its saved copy is missing or damaged");
        for chunk in self.chunks(key).ok_or_else(gone)? {
            target.write_all(&self.get(chunk).ok_or_else(gone)?)?;
        }
        Ok(())
    }

    /// Reads a content chunk by chunk. It ends early where a chunk is missing.
    pub(crate) fn reader(&self, key: Key) -> Option<impl Read + use<'_>> {
        Some(Reader {
            store: self,
            rest: self.chunks(key)?.into_iter(),
            chunk: io::Cursor::default(),
        })
    }

    /// A whole content.
    pub(crate) fn read(&self, key: Key) -> Option<Vec<u8>> {
        if key.is(Kind::Chunk) {
            return self.get(key);
        }
        let mut bytes = Vec::new();
        self.copy(key, &mut bytes).ok()?;
        Some(bytes)
    }

    /// The first chunk of a content.
    pub(crate) fn read_start(&self, key: Key) -> Option<Vec<u8>> {
        self.get(*self.chunks(key)?.first()?)
    }
}

struct Reader<'a> {
    store: &'a Store,
    rest: std::vec::IntoIter<Key>,
    chunk: io::Cursor<Vec<u8>>,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.chunk.position() == self.chunk.get_ref().len() as u64;
        if is_used_up && let Some(key) = self.rest.next() {
            self.chunk = io::Cursor::new(self.store.get(key).ok_or(io::ErrorKind::NotFound)?);
        }
        self.chunk.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chunks_of(mut bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut chunks = Vec::new();
        let keep = |key: Key, chunk: &[u8]| {
            if key.is(Kind::Chunk) {
                chunks.push(chunk.to_vec());
            }
            Ok(())
        };
        split(&mut bytes, Chunking::FILES, keep).unwrap();
        chunks
    }

    fn text(lines: usize) -> Vec<u8> {
        (0..lines).flat_map(|n| format!("line {n} of {}\n", n * n % 977).into_bytes()).collect()
    }

    #[test]
    fn an_insertion_changes_only_the_chunks_around_it() {
        let old = text(200_000);
        let new = [&old[..1000], b"one more line\n", &old[1000..]].concat();
        let before = chunks_of(&old);
        let after = chunks_of(&new);
        assert_eq!(after.concat(), new);
        assert!(
            before.len() > 50 && after.iter().filter(|chunk| !before.contains(chunk)).count() <= 2
        );
    }

    /// Stores that exist hold keys which were made so.
    #[test]
    fn keys_stay_as_they_are() {
        let key = |bytes: &[u8]| hex::encode(key_of(&mut &*bytes).unwrap().0);
        assert_eq!(key(b"work\n"), "014c7a03f2c9a663a0678eef8293f7609a609c92a6b3bccb");
        assert_eq!(key(&text(100_000)), "0266dfdfdcda93720292c33fc40bec85ff7b91dc19f326b4");
    }
}
