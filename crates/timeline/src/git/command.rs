//! Runs git commands, within a deadline.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use harnesskit_base::git::{GitError, Repo};
use harnesskit_base::process;

use crate::store::{self, Key};

/// A larger content is never held in memory.
pub(crate) const MAX_READ: u64 = 8_000_000;

/// A repository, and the time by which all commands in it have to be done.
pub(crate) struct Git {
    pub(crate) repo: Repo,
    deadline: Instant,
}

/// A file as git has it.
pub(crate) enum Blob<'a> {
    Read(&'a [u8]),
    /// With the key that the store would give it.
    TooLarge(Key),
}

/// One file in a commit.
pub(crate) struct TreeEntry {
    /// From the top, with `/` between its parts.
    pub(crate) name: BString,
    /// As git spells it, such as `100644`.
    pub(crate) mode: String,
    pub(crate) id: String,
}

impl TreeEntry {
    /// Reads `MODE TYPE ID<tab>NAME`. `None` for anything but a blob.
    fn parse(line: &[u8]) -> Option<Self> {
        let (head, name) = line.split_once_str("\t")?;
        let (mode, id) = head.to_str().ok()?.split_once(" blob ")?;
        Some(Self { name: name.into(), mode: mode.to_owned(), id: id.to_owned() })
    }
}

impl Blob<'_> {
    pub(crate) fn content(&self) -> Option<&[u8]> {
        match self {
            Self::Read(content) => Some(content),
            Self::TooLarge(_) => None,
        }
    }

    pub(crate) fn key(&self) -> Option<Key> {
        match self {
            Self::Read(content) => store::key_of(&mut &**content).ok(),
            Self::TooLarge(key) => Some(*key),
        }
    }
}

/// How git names a file in a revision.
pub(crate) fn in_revision(revision: &str, name: &[u8]) -> BString {
    [revision.as_bytes(), b":", name].concat().into()
}

/// The pathspec for exactly this path, whatever wildcards its name has.
pub(crate) fn literal_pathspec(path: &Path) -> String {
    format!(":(literal){}", path.display())
}

impl Git {
    pub(crate) fn new(repo: Repo, deadline: Instant) -> Self {
        Self { repo, deadline }
    }

    /// For the repository in `common_dir`: in the first of `tops` that is one of its worktrees, or
    /// else in its main checkout.
    pub(crate) fn of(common_dir: &Path, tops: &[&Path], deadline: Instant) -> Self {
        let mut candidates = tops.iter().copied().chain(common_dir.parent()).filter_map(Repo::at);
        let worktree = candidates.find(|repo| repo.common_dir == common_dir);
        Self::new(worktree.unwrap_or_else(|| Repo::bare(common_dir)), deadline)
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub(crate) fn run(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        self.exchange(args, None)
    }

    pub(crate) fn exchange(
        &self,
        args: &[&str],
        input: Option<&[u8]>,
    ) -> Result<Vec<u8>, GitError> {
        if self.time_left().is_zero() {
            return Err(GitError::Silent);
        }
        self.repo.exchange(args, input, self.time_left())
    }

    /// Runs a command that is to list broken refs too, which git would otherwise skip.
    pub(crate) fn run_with_broken_refs(&self, args: &[&str]) -> Option<Vec<u8>> {
        let mut git = self.repo.command(args);
        let output = process::run(git.env("GIT_REF_PARANOIA", "1"), None, self.time_left()).ok()?;
        output.status.success().then_some(output.stdout)
    }

    /// What a command prints, if it succeeds.
    pub(crate) fn line(&self, args: &[&str]) -> Option<String> {
        Some(self.run(args).ok()?.trim_ascii().to_str_lossy().into_owned())
    }

    /// Passes a command's output to `read` as it comes.
    pub(crate) fn stream<T>(
        &self,
        args: &[&str],
        input: &[u8],
        read: impl FnOnce(&mut dyn Read) -> io::Result<T>,
    ) -> io::Result<T> {
        if self.time_left().is_zero() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        process::stream(&mut self.repo.command(args), input, self.time_left(), read)
    }

    /// Whether git says that it has no such object.
    pub(crate) fn lacks(&self, id: &str) -> bool {
        !super::objects::exists(&self.repo.common_dir, id)
            && self.run(&["cat-file", "-e", id]) == Err(GitError::Refused)
    }

    /// The files of a commit.
    pub(crate) fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>, GitError> {
        let listing = self.run(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        Ok(listing.split_str("\0").filter_map(TreeEntry::parse).collect())
    }

    /// What the commits of `git log` change, the latest first: each path, from the top, and its new
    /// blob's id. `input` may name more commits, and `paths` narrows the answer. Empty if git fails.
    pub(crate) fn changed_by(
        &self,
        log: &[&str],
        input: &str,
        paths: &[&str],
    ) -> Vec<(PathBuf, String)> {
        let mut args = vec!["log", "--root", "--raw", "--no-abbrev", "--no-renames"];
        args.extend(["--no-show-signature", "-z", "--format="]);
        args.extend(log.iter().chain(&["--stdin", "--"]).chain(paths));
        let raw = self.exchange(&args, Some(input.as_bytes())).unwrap_or_default();
        // Each file is `:MODE MODE ID ID STATUS`, then its path.
        let mut fields = raw.split_str("\0");
        let mut files = Vec::new();
        while let Some(field) = fields.next() {
            let head = field.trim_ascii_start().strip_prefix(b":");
            if let Some(id) = head.and_then(|head| head.split_str(" ").nth(3))
                && let Some(path) = fields.next()
            {
                files.push((path.to_path_lossy().into_owned(), id.to_str_lossy().into_owned()));
            }
        }
        files
    }

    /// Calls `each` with every blob that git has, and its place in `names`. It stops at the deadline.
    pub(crate) fn read_blobs(&self, names: &[BString], mut each: impl FnMut(usize, Blob)) {
        // Git takes one name a line.
        let askable: Vec<usize> =
            (0..names.len()).filter(|at| !names[*at].contains(&b'\n')).collect();
        if askable.is_empty() {
            return;
        }
        let mut input = bstr::join("\n", askable.iter().map(|at| &names[*at]));
        input.push(b'\n');
        let _ = self.stream(&["cat-file", "--batch", "--buffer"], &input, |output| {
            let mut output = BufReader::new(output);
            for at in &askable {
                read_blob(&mut output, |blob| each(*at, blob))?;
            }
            Ok(())
        });
    }

    /// Stores a git pack of what `commits` hold and `known` do not.
    pub(crate) fn pack<'a>(
        &self,
        commits: impl Iterator<Item = &'a str>,
        known: impl Iterator<Item = &'a str>,
        store: &mut store::Store,
        most_bytes: u64,
    ) -> io::Result<Key> {
        let mut input: String = commits.map(|commit| format!("{commit}\n")).collect();
        input.extend(known.map(|commit| format!("^{commit}\n")));
        let args = ["pack-objects", "-q", "--revs", "--stdout", "--window=0", "--threads=1"];
        self.stream(&args, input.as_bytes(), |pack| {
            let (key, bytes) = store.add_file(&mut pack.take(most_bytes))?;
            if bytes < most_bytes { Ok(key) } else { Err(io::ErrorKind::FileTooLarge.into()) }
        })
    }
}

/// Reads one answer of `git cat-file --batch`, and calls `found` if it is a blob.
fn read_blob(output: &mut impl BufRead, found: impl FnOnce(Blob)) -> io::Result<()> {
    let mut header = Vec::new();
    output.read_until(b'\n', &mut header)?;
    // `ID TYPE SIZE`, or else `NAME missing`.
    let header = header.to_str_lossy();
    let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
    let Some(size) = size else { return Ok(()) };
    let mut content = Vec::new();
    let mut body = output.take(size);
    let blob = if size <= MAX_READ {
        body.read_to_end(&mut content)?;
        Blob::Read(&content)
    } else {
        Blob::TooLarge(store::key_of(&mut body)?)
    };
    // A line break follows, unless git was stopped on the way.
    output.read_exact(&mut [0])?;
    if header.contains(" blob ") {
        found(blob);
    }
    Ok(())
}
