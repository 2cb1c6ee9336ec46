//! Finds and reads Claude Code's transcripts.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;

use bstr::{ByteSlice, Finder};
use harnesskit_hook::clients::claude::transcript::{self, Entry};
use harnesskit_project::Project;

const BUFFER_BYTES: usize = 256 << 10;

/// The folders with the transcripts of the sessions that started in one of `tops`.
pub fn folders(project: &Project, tops: &[PathBuf]) -> Vec<PathBuf> {
    tops.iter().flat_map(|top| transcript::folders(project.environment(), top)).collect()
}

/// Gives `each` the lines that hold one of `signs`, until it breaks. The other lines, which are
/// most, are never parsed. Returns the number of damaged lines.
pub fn read(
    file: impl Read,
    signs: &[&str],
    mut each: impl FnMut(Entry) -> ControlFlow<()>,
) -> io::Result<usize> {
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    let signs: Vec<Finder> = signs.iter().map(Finder::new).collect();
    let mut line = Vec::new();
    let mut damaged = 0;
    while reader.read_until(b'\n', &mut line)? > 0 {
        if signs.iter().any(|sign| sign.find(&line).is_some()) {
            match transcript::entry(&line.to_str_lossy()).map(&mut each) {
                Some(ControlFlow::Continue(())) => {}
                Some(ControlFlow::Break(())) => break,
                None => damaged += 1,
            }
        }
        line.clear();
    }
    Ok(damaged)
}
