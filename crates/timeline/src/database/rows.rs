//! Counts the rows in each table of a SQLite database, from the bytes of its file and of its log.
//!
//! Each table is a tree of pages. Both sources are read once, in order, and only a summary of each
//! page is kept. <https://www.sqlite.org/fileformat.html> describes the format.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::ops::Range;

use harnesskit_base::files;

const MAGIC: &[u8] = b"SQLite format 3\0";
const FILE_HEADER: usize = 100;
const LOG_HEADER: usize = 32;
const FRAME_HEADER: usize = 24;
/// In the file's header.
const PAGE_SIZE_AT: usize = 16;
/// Each frame repeats the salts of the log that it belongs to.
const LOG_SALTS: Range<usize> = 16..24;
const FRAME_SALTS: Range<usize> = 8..16;
/// In a frame's header: the database's size, which only the last frame of a commit has.
const SIZE_AFTER_COMMIT: Range<usize> = 4..8;
const LEAF_HEADER: usize = 8;
const INTERIOR_HEADER: usize = 12;
/// In a page's header.
const CELL_COUNT_AT: usize = 3;
const LAST_CHILD_AT: usize = 8;
/// The root of the table that lists all others.
const SCHEMA: u32 = 1;
/// The first byte of a page. A table `WITHOUT ROWID` is stored as an index.
const INDEX_INTERIOR: u8 = 2;
const TABLE_INTERIOR: u8 = 5;
const INDEX_LEAF: u8 = 10;
const TABLE_LEAF: u8 = 13;
/// Fewer rows than this come and go in any use.
const MIN_LOST: u64 = 3;
/// Fewer texts than this may all be edited at once.
const MIN_REPLACED: usize = 10;
/// Of a larger database, the rows are only counted.
const MAX_BYTES_READ: usize = 8 << 20;

/// What each table holds.
#[derive(Debug, Default)]
pub(crate) struct Rows {
    tables: BTreeMap<String, Table>,
    has_texts: bool,
}

#[derive(Debug, Default)]
struct Table {
    rows: u64,
    texts: HashSet<u64>,
}

#[derive(Default)]
struct Page {
    rows: u64,
    /// The digests of the texts in its rows.
    texts: Vec<u64>,
    children: Vec<u32>,
    /// If it looks like a page of the schema: each table that it lists, with its root.
    tables: Vec<(String, u32)>,
}

/// Whether a file that starts with these bytes is a SQLite database.
pub(crate) fn is_sqlite(start: &[u8]) -> bool {
    start.starts_with(MAGIC)
}

impl Rows {
    /// `None` if `file` is no SQLite database, or a damaged one.
    pub(crate) fn count(file: &mut dyn Read, log: &mut dyn Read) -> Option<Self> {
        let mut header = [0; FILE_HEADER];
        if file.read_exact(&mut header).is_err() || !is_sqlite(&header) {
            return None;
        }
        let page_size = match number::<2>(&header, PAGE_SIZE_AT)? {
            1 => 65_536,
            size @ 512.. => size as usize,
            _ => return None,
        };
        let mut pages = HashMap::new();
        let mut file = header.chain(file);
        let mut bytes = vec![0; page_size];
        for page in 1.. {
            if file.read_exact(&mut bytes).is_err() {
                break;
            }
            pages.insert(page, Page::read(page, &bytes));
        }
        let has_texts = pages.len() * page_size <= MAX_BYTES_READ;
        apply_log(&mut pages, log, page_size);

        let tables: Vec<(String, u32)> =
            take_tree(&mut pages, SCHEMA)?.into_iter().flat_map(|page| page.tables).collect();

        let mut rows = Self { has_texts, ..Self::default() };
        for (name, root) in
            tables.iter().filter(|(name, root)| *root != 0 && !is_internal(name, &tables))
        {
            let table = rows.tables.entry(name.clone()).or_default();
            for page in take_tree(&mut pages, *root)? {
                table.rows += page.rows;
                table.texts.extend(page.texts);
            }
        }
        Some(rows)
    }

    /// The tables that have rows.
    pub(crate) fn filled(&self) -> impl Iterator<Item = &String> {
        self.tables.iter().filter(|(_, table)| table.rows > 0).map(|(name, _)| name)
    }

    pub(crate) fn has_table(&self, name: &str) -> bool {
        self.tables.contains_key(name)
    }

    fn has_text(&self, digest: u64) -> bool {
        self.tables.values().any(|table| table.texts.contains(&digest))
    }

    /// The tables of which `later` lacks most rows, or most of what they say, as after a flush and
    /// a new seed. A migration may have moved them to a new one.
    pub(crate) fn lost_in(&self, later: &Self) -> BTreeSet<String> {
        let new_tables = later.tables.iter().filter(|(name, _)| !self.has_table(name));
        let moved: u64 = new_tables.map(|(_, table)| table.rows).sum();

        let mut lost = BTreeSet::new();
        for (name, table) in &self.tables {
            let left = later.tables.get(name).map_or(0, |table| table.rows) + moved;
            let rows = table.rows.saturating_sub(left);
            let texts = if self.has_texts && later.has_texts {
                table.texts.iter().filter(|text| !later.has_text(**text)).count()
            } else {
                0
            };
            if (rows >= MIN_LOST && 2 * rows > table.rows)
                || (texts >= MIN_REPLACED && 10 * texts >= 9 * table.texts.len())
            {
                lost.insert(name.clone());
            }
        }
        lost
    }
}

/// Whether SQLite keeps the table for itself, or for one of the virtual tables among `tables`.
fn is_internal(name: &str, tables: &[(String, u32)]) -> bool {
    // A virtual table has no root, and its module rearranges the tables behind it at will.
    let mut virtual_tables = tables.iter().filter(|(_, root)| *root == 0);
    name.starts_with("sqlite_")
        || virtual_tables.any(|(own, _)| name.starts_with(own) && !name.ends_with("_content"))
}

/// Puts in the pages that the log has committed. Frames with other salts are left from an earlier log.
fn apply_log(pages: &mut HashMap<u32, Page>, log: &mut dyn Read, page_size: usize) {
    let mut header = [0; LOG_HEADER];
    if log.read_exact(&mut header).is_err() {
        return;
    }
    let mut frame = vec![0; FRAME_HEADER + page_size];
    let mut pending = Vec::new();
    while log.read_exact(&mut frame).is_ok() && frame[FRAME_SALTS] == header[LOG_SALTS] {
        let page = number::<4>(&frame, 0).unwrap_or_default();
        pending.push((page, Page::read(page, &frame[FRAME_HEADER..])));
        let is_commit = frame[SIZE_AFTER_COMMIT] != [0; 4];
        if is_commit {
            pages.extend(pending.drain(..));
        }
    }
}

/// The pages of one tree. Each can be taken once, so a loop in a damaged file ends.
fn take_tree(pages: &mut HashMap<u32, Page>, root: u32) -> Option<Vec<Page>> {
    let mut tree = Vec::new();
    let mut pending = vec![root];
    while let Some(next) = pending.pop() {
        let page = pages.remove(&next)?;
        pending.extend(&page.children);
        tree.push(page);
    }
    Some(tree)
}

impl Page {
    /// A page that is part of no tree comes out empty, or as nonsense that no tree leads to.
    fn read(page: u32, bytes: &[u8]) -> Self {
        let start = if page == SCHEMA { FILE_HEADER } else { 0 };
        let has_texts = page as usize * bytes.len() <= MAX_BYTES_READ;
        Self::read_from(bytes, start, has_texts).unwrap_or_default()
    }

    fn read_from(bytes: &[u8], start: usize, has_texts: bool) -> Option<Self> {
        let kind = *bytes.get(start)?;
        let count = number::<2>(bytes, start + CELL_COUNT_AT)?;
        let is_leaf = matches!(kind, INDEX_LEAF | TABLE_LEAF);
        if !is_leaf && !matches!(kind, INDEX_INTERIOR | TABLE_INTERIOR) {
            return None;
        }
        let header = if is_leaf { LEAF_HEADER } else { INTERIOR_HEADER };
        let pointers = bytes.get(start + header..)?.get(..2 * count as usize)?;
        let mut page =
            Self { rows: if kind == TABLE_INTERIOR { 0 } else { count.into() }, ..Self::default() };
        for pointer in pointers.chunks(2) {
            let cell = bytes.get(number::<2>(pointer, 0)? as usize..)?;
            if !is_leaf {
                page.children.push(number::<4>(cell, 0)?);
                continue;
            }
            if kind != TABLE_LEAF {
                break;
            }
            match schema_row(cell) {
                Some(SchemaRow::Table { name, root }) => page.tables.push((name, root)),
                Some(SchemaRow::Other) => {}
                None if has_texts => page.texts.extend(texts(cell)),
                None => break,
            }
        }
        if !is_leaf {
            page.children.push(number::<4>(bytes, start + LAST_CHILD_AT)?);
        }
        Some(page)
    }
}

/// The type and the bytes of each value in a table's row, as far as the row lies on its page.
fn columns(mut cell: &[u8]) -> Option<impl Iterator<Item = (u64, &[u8])>> {
    let size = varint(&mut cell)?;
    let _id = varint(&mut cell)?;
    let record = cell.get(..usize::try_from(size).ok()?).unwrap_or(cell);
    let header_size = usize::try_from(varint(&mut { record })?).ok()?;
    let (mut header, mut values) = record.split_at_checked(header_size)?;
    varint(&mut header)?;
    Some(std::iter::from_fn(move || {
        let kind = varint(&mut header)?;
        let length = match kind {
            0..=4 => kind,
            5 => 6,
            6 | 7 => 8,
            8..=11 => 0,
            12.. => (kind - 12) / 2,
        };
        Some((kind, values.split_off(..usize::try_from(length).ok()?)?))
    }))
}

/// The digests of a row's short texts. Those that start with a digit are mostly times, which any update changes.
fn texts(cell: &[u8]) -> impl Iterator<Item = u64> {
    /// A longer one may go on in another page.
    const MAX_TEXT: usize = 200;

    let columns =
        columns(cell).into_iter().flatten().take_while(|(_, bytes)| bytes.len() <= MAX_TEXT);
    columns
        .filter(|(kind, bytes)| {
            is_text(*kind) && bytes.first().is_some_and(|first| !first.is_ascii_digit())
        })
        .map(|(_, text)| files::digest(&text.trim_ascii().to_ascii_lowercase()))
}

/// Whether a value of this serial type is a text.
fn is_text(kind: u64) -> bool {
    kind >= 13 && kind % 2 == 1
}

/// One row of the table that lists all others.
enum SchemaRow {
    Table {
        name: String,
        root: u32,
    },
    /// An index, a view or a trigger.
    Other,
}

/// `None` if the cell is no row of the schema.
fn schema_row(cell: &[u8]) -> Option<SchemaRow> {
    let mut values = columns(cell)?.map(|(_, bytes)| bytes);
    // Without its zero bytes, UTF-16 reads like UTF-8.
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace('\0', "");
    let kind = values.next().filter(|kind| kind.len() <= 2 * "trigger".len())?;
    let name = values.next()?;
    let _table = values.next()?;
    let root = big_endian(values.next()?);
    match text(kind).as_str() {
        "table" => Some(SchemaRow::Table { name: text(name), root }),
        "index" | "view" | "trigger" => Some(SchemaRow::Other),
        _ => None,
    }
}

/// A big-endian number of `N` bytes.
fn number<const N: usize>(bytes: &[u8], at: usize) -> Option<u32> {
    let bytes: &[u8; N] = bytes.get(at..)?.first_chunk()?;
    Some(big_endian(bytes))
}

fn big_endian(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, byte| number << 8 | u32::from(*byte))
}

/// Takes a number of up to nine bytes off the front.
fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value: u64 = 0;
    for _ in 0..8 {
        let byte = *bytes.split_off_first()?;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    Some(value << 8 | u64::from(*bytes.split_off_first()?))
}
