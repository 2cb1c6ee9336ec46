//! Reads many files out of git with one process.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use harnesskit_project::git::Repo;
use harnesskit_project::process;
use sha2::{Digest, Sha256};

use super::limits::Limits;

/// A larger content is never held in memory.
pub(crate) const MAX_READ: u64 = 8_000_000;

/// A file as git has it.
pub(crate) enum Blob<'a> {
    Read(&'a [u8]),
    TooLarge { sha256: String },
}

impl Blob<'_> {
    pub(crate) fn content(&self) -> Option<&[u8]> {
        match self {
            Self::Read(content) => Some(content),
            Self::TooLarge { .. } => None,
        }
    }

    pub(crate) fn sha256(&self) -> String {
        match self {
            Self::Read(content) => format!("{:x}", Sha256::digest(content)),
            Self::TooLarge { sha256 } => sha256.clone(),
        }
    }
}

/// What the commits of `git log` change, the latest first: each path, from the top, and its new blob's id.
/// `input` may name more commits.
pub(crate) fn changed_by(
    repo: &Repo,
    log: &[&str],
    input: &str,
    limits: &Limits,
) -> Vec<(PathBuf, Vec<u8>)> {
    let list = "log --root --raw --no-abbrev --no-renames --no-show-signature -z --format=";
    let args: Vec<&str> =
        list.split(' ').chain(log.iter().copied()).chain(["--stdin", "--"]).collect();
    let raw = limits.git(repo, &args, Some(input.as_bytes())).unwrap_or_default();
    // Each file is `:MODE MODE ID ID STATUS`, then its path.
    let (mut fields, mut files) = (raw.split_str("\0"), Vec::new());
    while let Some(field) = fields.next() {
        let head = field.trim_ascii_start().strip_prefix(b":");
        if let Some(id) = head.and_then(|head| head.split_str(" ").nth(3)) {
            files
                .extend(fields.next().map(|path| (path.to_path_lossy().into_owned(), id.to_vec())));
        }
    }
    files
}

/// How git names `path`, from the top, in a revision. `""` stands for the index.
pub(crate) fn name(revision: &str, path: &Path) -> Vec<u8> {
    let path = <Vec<u8> as bstr::ByteVec>::from_path_lossy(path);
    [revision.as_bytes(), b":", &path].concat()
}

/// Calls `each` with every blob that git has, and its place in `names`. It stops at the deadline.
pub(crate) fn read(
    repo: &Repo,
    names: &[Vec<u8>],
    limits: &Limits,
    mut each: impl FnMut(usize, Blob),
) {
    // Git takes one name a line.
    let askable: Vec<usize> = (0..names.len()).filter(|at| !names[*at].contains(&b'\n')).collect();
    let input: Vec<u8> =
        askable.iter().flat_map(|at| names[*at].iter().chain(b"\n")).copied().collect();
    if input.is_empty() || limits.time_for_git().is_zero() {
        return;
    }
    let read_all = |output: &mut dyn Read| -> io::Result<()> {
        let (mut output, mut header, mut content) =
            (BufReader::new(output), Vec::new(), Vec::new());
        for at in &askable {
            header.clear();
            output.read_until(b'\n', &mut header)?;
            // `ID TYPE SIZE`, or else `NAME missing`.
            let header = String::from_utf8_lossy(&header);
            let Some(size) =
                header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok())
            else {
                continue;
            };
            content.clear();
            let mut body = (&mut output).take(size);
            let blob = if size <= MAX_READ {
                body.read_to_end(&mut content)?;
                Blob::Read(&content)
            } else {
                let mut hash = Sha256::new();
                io::copy(&mut body, &mut hash)?;
                Blob::TooLarge { sha256: format!("{:x}", hash.finalize()) }
            };
            // A line break follows, unless git was stopped on the way.
            output.read_exact(&mut [0])?;
            if header.contains(" blob ") {
                each(*at, blob);
            }
        }
        Ok(())
    };
    let args = ["cat-file", "--batch", "--buffer"];
    let _ = process::stream(&mut repo.command(&args), &input, limits.time_for_git(), read_all);
}
