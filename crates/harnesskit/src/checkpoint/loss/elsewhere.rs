//! Whether the work of dropped commits is still somewhere. After a squash merge or a `stash pop` it
//! is, although the commits are gone.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use bstr::ByteSlice;
use harnesskit_project::files::spelling;
use harnesskit_project::git::Repo;
use harnesskit_project::process;

use super::fate;
use super::likeness::{Phrases, phrase_of_binary, phrases_of};
use crate::checkpoint::store::State;
use crate::checkpoint::take::{Limits, blobs};

/// This many of the commits' files stand for all of them.
const MAX_FILES: usize = 200;

/// Whether most of what the commits of `git log` add is in no worktree and none of `revisions`.
pub(super) fn is_nowhere_else(
    repo: &Repo,
    log: &[&str],
    worktrees: &[(PathBuf, Option<String>)],
    revisions: &[&str],
    unsaved: &State,
    limits: &Limits,
) -> bool {
    let mut files = BTreeMap::new();
    for (path, id) in blobs::changed_by(repo, log, "", limits) {
        if files.len() < MAX_FILES && path.is_relative() {
            files.entry(path).or_insert(id);
        }
    }
    if files.is_empty() {
        // Either git has pruned the commit already, or a ref still leads to it.
        let commit = log.iter().find(|word| !word.starts_with('-')).copied().unwrap_or_default();
        return !limits.time_for_git().is_zero()
            && limits.git(repo, &["cat-file", "-e", commit], None).is_none();
    }
    let mut missing = added_phrases(repo, log, &files, limits);
    let total = missing.len();

    let mut present = Phrases::default();
    for (top, _) in worktrees {
        let contents = files.keys().filter_map(|path| fate::on_disk(&top.join(path)));
        contents.for_each(|content| present.add_file(&content));
    }
    let names: Vec<Vec<u8>> = revisions
        .iter()
        .flat_map(|revision| files.keys().map(|path| blobs::name(revision, path)))
        .collect();
    blobs::read(repo, &names, limits, |_, blob| {
        present.add_file(blob.content().unwrap_or_default())
    });
    missing.retain(|phrase| !present.take(*phrase));
    if 2 * missing.len() <= total {
        return false;
    }

    // A file may have been renamed on the way.
    let mut latest = Vec::from_iter(&unsaved.files);
    latest.sort_by_key(|(_, saved)| Reverse(saved.time));
    let mut room = blobs::MAX_READ as usize;
    for content in latest.iter().take(MAX_FILES).filter_map(|(path, _)| fate::on_disk(path)) {
        let Some(left) = room.checked_sub(content.len()) else { break };
        room = left;
        present.add_file(&content);
    }
    missing.retain(|phrase| !present.take(*phrase));
    2 * missing.len() > total
}

/// What the commits add to `files`, and do not merely move. Each file has its latest blob's id.
fn added_phrases(
    repo: &Repo,
    log: &[&str],
    files: &BTreeMap<PathBuf, Vec<u8>>,
    limits: &Limits,
) -> Vec<u64> {
    let show = "log -p -U0 --root --full-history --no-color --no-renames --no-ext-diff --no-textconv --no-show-signature --format=";
    let args: Vec<&str> = show.split(' ').chain(log.iter().copied()).chain(["--stdin"]).collect();
    let paths = files.keys().map(|path| format!(":(literal){}\n", spelling::for_shell(path)));
    let input = format!("--\n{}", paths.collect::<String>());
    let mut patch = Vec::new();
    let read = |output: &mut dyn Read| output.take(blobs::MAX_READ).read_to_end(&mut patch);
    let _ =
        process::stream(&mut repo.command(&args), input.as_bytes(), limits.time_for_git(), read);

    let (mut added, mut removed) = (Vec::new(), Phrases::default());
    for line in patch.lines() {
        match line {
            [b'+', text @ ..] if !text.starts_with(b"++ ") => added.extend(phrases_of(text)),
            [b'-', text @ ..] if !text.starts_with(b"-- ") => removed.add(text),
            _ => {}
        }
    }
    added.retain(|phrase| !removed.take(*phrase));
    if patch.contains_str("\nBinary files ") {
        let ids: Vec<Vec<u8>> = files.values().cloned().collect();
        blobs::read(repo, &ids, limits, |_, blob| {
            added.extend(blob.content().and_then(phrase_of_binary))
        });
    }
    added
}
