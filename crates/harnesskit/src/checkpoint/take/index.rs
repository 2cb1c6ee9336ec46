//! What `git status` does not show: submodules, edits that it overlooks, and contents that are only staged.

use std::path::PathBuf;
use std::rc::Rc;

use bstr::ByteSlice;
use harnesskit_project::git::{Repo, StatusEntry};
use harnesskit_project::snapshot::exact_path::ExactPath;

use super::blobs;
use super::limits::Limits;
use super::repository::RepoRecorder;
use crate::checkpoint::store::{GitFile, IndexFacts, Stamp};

/// With `core.ignoreStat`, git overlooks every file.
const MAX_OVERLOOKED: usize = 1000;

/// Runs `work`, and meanwhile reads the index if it has changed since it was `known`.
pub(super) fn alongside<T>(
    repo: &Repo,
    known: Option<&IndexFacts>,
    limits: &Limits,
    work: impl FnOnce() -> T,
) -> (T, IndexFacts) {
    let stamp = repo.git_dir().join("index").metadata().ok().map(|found| Stamp::of(&found));
    match known.filter(|known| known.stamp == stamp) {
        Some(known) => (work(), known.clone()),
        None => std::thread::scope(|scope| {
            let reading = scope.spawn(|| read(repo, stamp, limits));
            (work(), reading.join().ok().flatten().unwrap_or_default())
        }),
    }
}

fn read(repo: &Repo, stamp: Option<Stamp>, limits: &Limits) -> Option<IndexFacts> {
    let mut facts = IndexFacts {
        top: ExactPath(repo.top.clone()),
        stamp,
        is_new: true,
        ..IndexFacts::default()
    };
    // Each line is `TAG MODE ID STAGE<tab>PATH`. The tag is `S` or in lower case for an overlooked file.
    for line in limits.git(repo, &["ls-files", "-z", "-v", "--stage"], None)?.split_str("\0") {
        let path = || {
            line.split_once_str("\t")
                .map(|(_, name)| name.to_path_lossy().into_owned())
                .unwrap_or_default()
        };
        match line {
            [_, b' ', b'1', b'6', ..] => facts.submodules.push(ExactPath(path())),
            [b'S' | b'a'..=b'z', ..]
                if facts.overlooked.len() < MAX_OVERLOOKED && repo.top.join(path()).is_file() =>
            {
                facts.overlooked.push(ExactPath(path()));
            }
            _ => {}
        }
    }
    Some(facts)
}

/// The status, with an entry for each submodule and each overlooked file.
pub(super) fn with_overlooked(status: Rc<[StatusEntry]>, index: &IndexFacts) -> Rc<[StatusEntry]> {
    if index.submodules.is_empty() && index.overlooked.is_empty() {
        return status;
    }
    let entry = |path: &ExactPath, end: &str| {
        StatusEntry::parse([b" M ", path.0.as_os_str().as_encoded_bytes(), end.as_bytes()].concat())
    };
    let mut all: Vec<StatusEntry> =
        index.submodules.iter().flat_map(|path| entry(path, "/")).collect();
    all.extend(index.overlooked.iter().flat_map(|path| entry(path, "")));
    all.extend(status.iter().cloned());
    all.sort_by(|a, b| a.file.cmp(&b.file));
    all.dedup_by(|later, first| later.file == first.file && later.is_tracked());
    all.into()
}

/// Saves the staged content of the files that have been edited or deleted again since.
pub(super) fn staged_only(
    recorder: &mut RepoRecorder,
    repo: &Repo,
    status: &[StatusEntry],
    old: &[GitFile],
    is_index_new: bool,
) -> Vec<GitFile> {
    let is_staged_only =
        |entry: &&StatusEntry| b"AM".contains(&entry.staged) && b"MD".contains(&entry.unstaged);
    let paths: Vec<PathBuf> =
        status.iter().filter(is_staged_only).map(|entry| entry.file.clone()).collect();
    if !is_index_new
        && paths.iter().map(|path| repo.top.join(path)).eq(old.iter().map(|file| file.path.clone()))
    {
        return old.to_vec();
    }
    let names: Vec<Vec<u8>> = paths.iter().map(|path| blobs::name("", path)).collect();
    let mut staged = Vec::new();
    blobs::read(repo, &names, recorder.limits, |at, blob| {
        let path = repo.top.join(&paths[at]);
        let wanted = blob.content().filter(|_| !recorder.limits.excludes(&path));
        let stored =
            wanted.and_then(|content| recorder.keep(content, old.iter().map(|file| &file.stored)));
        staged.extend(stored.map(|stored| GitFile { path, mode: 0o644, stored }));
    });
    staged
}
