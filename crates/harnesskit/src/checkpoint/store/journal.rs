//! The list of looks, one JSON record a line. A record is only ever added, so a kill or a power cut
//! can damage no earlier one.
//!
//! The first record holds a whole state, and each later one its difference from the one before. When
//! the differences outgrow the first, the file moves to `older/` and a new one starts. So reading
//! the present state costs the same after a thousand calls, and old files can be deleted one by one.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use harnesskit_project::snapshot::{self, exact_path::ExactPath};
use serde::{Deserialize, Serialize};

use super::state::{Cause, Delta, State, now};

const CURRENT: &str = "journal.jsonl";
const OLDER: &str = "older";
/// A journal below this size is quick to read, however little its first record holds.
const MIN_ROTATED: u64 = 16 << 10;

#[derive(Deserialize, Serialize)]
pub(crate) struct Record {
    pub(crate) id: String,
    pub(crate) time: i64,
    /// Set in a file's first record: the folder that the paths began with at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) top: Option<ExactPath>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<Cause>,
    pub(crate) delta: Delta,
}

impl Record {
    pub(crate) fn new(delta: Delta, cause: Option<Cause>) -> Self {
        Self { id: snapshot::new_id(), time: now(), top: None, cause, delta }
    }

    fn line(&self) -> io::Result<Vec<u8>> {
        let mut line = serde_json::to_vec(self)?;
        line.push(b'\n');
        Ok(line)
    }
}

/// The journal's files in `store`, the oldest first and the current one last.
pub(crate) fn files(store: &Path) -> Vec<PathBuf> {
    let older = fs::read_dir(store.join(OLDER)).into_iter().flatten().flatten();
    let mut all: Vec<PathBuf> = older.map(|entry| entry.path()).collect();
    all.sort();
    all.push(store.join(CURRENT));
    all
}

/// What reading one of its files has shown.
#[derive(Default)]
pub(crate) struct Extent {
    first: u64,
    total: u64,
    /// It ends in half a record, was written under another name of the project, or is mostly about
    /// files that are no longer there.
    is_unfit: bool,
}

/// Calls `each` with the records of one file, their paths starting at `top`.
pub(crate) fn read(file: &Path, top: &Path, mut each: impl FnMut(Record)) -> Extent {
    let (mut extent, mut former_top) = (Extent::default(), None);
    let Ok(file) = File::open(file) else { return extent };
    let (mut reader, mut line) = (BufReader::with_capacity(64 << 10, file), Vec::new());
    while reader.read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
        extent.total += line.len() as u64;
        match serde_json::from_slice::<Record>(&line) {
            Ok(mut record) => {
                if let Some(ExactPath(written)) = &record.top {
                    extent.first = extent.total;
                    former_top = (written != top).then(|| written.clone());
                }
                former_top.iter().for_each(|former| record.delta.rebase(former, top));
                extent.is_unfit |= former_top.is_some() || !line.ends_with(b"\n");
                each(record);
            }
            Err(_) => extent.is_unfit = true,
        }
        line.clear();
    }
    extent
}

/// The state that the current file leads to.
pub(super) fn load(store: &Path, top: &Path) -> (State, Extent) {
    let (mut state, mut replayed) = (State::default(), 0);
    let mut extent = read(&store.join(CURRENT), top, |record| {
        replayed += record.delta.files.len();
        state.apply(record.delta);
    });
    extent.is_unfit |= extent.total > MIN_ROTATED && replayed > 3 * state.files.len();
    (state, extent)
}

/// Replaces one of its files with these records, in one step.
pub(crate) fn rewrite(file: &Path, top: &Path, records: &mut [Record]) -> io::Result<u64> {
    // The lock makes one name enough, so a kill leaves at most one stray file.
    let draft = file.with_extension("new");
    let mut writer = io::BufWriter::new(File::create(&draft)?);
    records.iter_mut().take(1).for_each(|first| first.top = Some(ExactPath(top.to_owned())));
    records.iter().try_for_each(|record| writer.write_all(&record.line()?))?;
    let written = writer.into_inner()?;
    written.sync_data()?;
    fs::rename(draft, file)?;
    Ok(written.metadata()?.len())
}

impl Extent {
    pub(super) fn needs_new_file(&self) -> bool {
        self.first == 0 || self.is_unfit || self.total > MIN_ROTATED.max(2 * self.first)
    }

    /// Starts a new file, whose first record is `state`.
    pub(super) fn rotate(&mut self, store: &Path, top: &Path, state: &State) -> io::Result<()> {
        let current = store.join(CURRENT);
        if self.total > 0 {
            let number = |file: &PathBuf| file.file_stem()?.to_str()?.parse::<u64>().ok();
            let next = files(store).iter().filter_map(number).max().map_or(1, |last| last + 1);
            let older = store.join(OLDER).join(format!("{next:010}.jsonl"));
            fs::create_dir_all(store.join(OLDER))?;
            // The current file stays until its successor is whole.
            fs::hard_link(&current, &older).or_else(|_| fs::copy(&current, &older).map(drop))?;
        }
        let first = rewrite(&current, top, &mut [Record::new(state.whole(), None)])?;
        *self = Self { first, total: first, is_unfit: false };
        Ok(())
    }

    pub(super) fn append(&mut self, store: &Path, records: &[Record]) -> io::Result<()> {
        let lines = records.iter().map(Record::line).collect::<io::Result<Vec<_>>>()?.concat();
        let mut file = File::options().append(true).open(store.join(CURRENT))?;
        file.write_all(&lines)?;
        self.total += lines.len() as u64;
        file.sync_data()
    }
}
