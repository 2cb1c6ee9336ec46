//! Finds and reads Codex's transcripts.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_hook::clients::codex::transcript::{self, Reader, Row};
use harnesskit_project::Project;

use super::files;

/// The first row holds the model's whole instructions.
const MAX_FIRST_LINE: u64 = 4 << 20;

/// A reader for the file, if Codex wrote it.
pub fn reader(file: &Path) -> Option<Reader> {
    // What is read from a pipe would be lost to the reader that follows.
    if !file.is_file() {
        return None;
    }
    let file = File::open(file).ok()?;
    let mut line = Vec::new();
    BufReader::new(file.take(MAX_FIRST_LINE)).read_until(b'\n', &mut line).ok()?;
    Reader::start(&line.to_str_lossy())
}

/// The transcripts of the sessions that started in one of `tops`. All projects share one folder.
pub fn find(project: &Project, tops: &[PathBuf]) -> Vec<PathBuf> {
    let Some(folder) = transcript::folder(project.environment()).filter(|folder| folder.is_dir())
    else {
        return Vec::new();
    };
    let mut all = files::find(&[folder]);
    all.retain(|file| {
        reader(file)
            .is_some_and(|reader| tops.iter().any(|top| reader.start_folder.starts_with(top)))
    });
    all
}

/// Gives `each` every row, and returns the number of damaged lines.
pub fn read(file: impl Read, mut reader: Reader, mut each: impl FnMut(Row)) -> io::Result<usize> {
    let mut damaged = 0;
    for line in BufReader::new(file).split(b'\n') {
        match reader.read(&line?.to_str_lossy()) {
            Some(row) => each(row),
            None => damaged += 1,
        }
    }
    Ok(damaged)
}
