//! Gets from git the files that a checkpoint holds only by their commit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bstr::{BString, ByteSlice};
use harnesskit_base::git::Repo;
use harnesskit_base::process;

use super::Problem;
use super::disk::is_blob;
use super::plan::Action;
use super::refs::LIMIT;
use crate::change::Change;
use crate::entry::{Content, Entry, File, Gap, Stat};
use crate::git::Git;
use crate::git::command::TreeEntry;
use crate::loss::CommittedFiles;
use crate::scan::{disk, stat_entry};
use crate::store::Store;

const PLAIN: &str = "100644";
const EXECUTABLE: &str = "100755";

/// Files as git would write them into a worktree, in a folder of their own.
struct CheckedOut {
    folder: PathBuf,
    _scratch: tempfile::TempDir,
}

impl CheckedOut {
    fn new(store: &Store, repo: &Repo, files: &[TreeEntry]) -> Option<Self> {
        // The store's folder is private, which a file of secrets needs.
        let scratch = tempfile::tempdir_in(store.folder()).ok()?;
        let folder = scratch.path().join("files");
        let mut lines = Vec::new();
        for TreeEntry { name, mode, id } in files {
            lines.extend([format!("{mode} {id}\t").as_bytes(), name, b"\0"].concat());
        }
        // An index of its own leaves the user's as it is.
        let index = scratch.path().join("index");
        run_with_index(repo, &index, &["update-index", "-z", "--index-info"], &lines);
        let prefix = format!("--prefix={}/", folder.display());
        run_with_index(repo, &index, &["checkout-index", "--all", "--force", &prefix], b"");
        Some(Self { folder, _scratch: scratch })
    }

    fn path_of(&self, name: &BString) -> PathBuf {
        disk::join(&self.folder, name.as_bstr())
    }

    /// Stores one of the files. `None` if git has not got it.
    fn save(&self, store: &mut Store, name: &BString) -> Option<Entry> {
        let path = self.path_of(name);
        let mut entry = stat_entry(&path).ok()??;
        if let Entry::File(file) = &mut entry {
            let mut source = disk::open_file(&path).ok()?;
            let (key, _) = store.add_file(&mut source).ok()?;
            file.content = Content::Saved(key);
        }
        Some(entry)
    }
}

/// A failure shows later, as a file that is missing.
fn run_with_index(repo: &Repo, index: &Path, args: &[&str], input: &[u8]) {
    let _ = process::run(repo.command(args).env("GIT_INDEX_FILE", index), Some(input), LIMIT);
}

/// Fetches the bytes for the actions whose file only git has. Returns a problem for each file that
/// a filter may have changed.
pub(super) fn fetch(store: &mut Store, actions: &mut [Action]) -> Vec<Problem> {
    let mut by_top: BTreeMap<PathBuf, Vec<(TreeEntry, &mut File)>> = BTreeMap::new();
    for action in actions {
        if let Some(Entry::File(file)) = &mut action.meant
            && let Content::Committed(id) = &file.content
            && let Some(repo) = action.path.parent().and_then(Repo::containing)
            && let Some(name) = disk::inside(&repo.top, &action.path)
        {
            let entry = TreeEntry { name, mode: PLAIN.into(), id: id.to_string() };
            by_top.entry(repo.top).or_default().push((entry, file));
        }
    }
    let mut problems = Vec::new();
    for (top, files) in by_top {
        let (entries, files): (Vec<TreeEntry>, Vec<&mut File>) = files.into_iter().unzip();
        let Some(checked_out) =
            Repo::at(&top).and_then(|repo| CheckedOut::new(store, &repo, &entries))
        else {
            continue;
        };
        for (TreeEntry { name, id, .. }, file) in entries.iter().zip(files) {
            let Some(Entry::File(fetched)) = checked_out.save(store, name) else { continue };
            // The file may have had other line endings, or what a filter takes out.
            if fetched.stat.size != file.stat.size
                || is_blob(&checked_out.path_of(name), id) == Some(false)
            {
                problems.push(Problem::Filtered(disk::join(&top, name.as_bstr())));
            }
            file.content = fetched.content;
        }
    }
    problems
}

impl CommittedFiles {
    fn has(&self, inside: &Path) -> bool {
        !self.except.contains(inside) && (self.only.is_empty() || self.only.contains(inside))
    }

    /// Whether one of them may lie at or below `path`.
    pub(crate) fn concerns(&self, path: &Path) -> bool {
        if self.only.is_empty() {
            return self.top.starts_with(path) || path.starts_with(&self.top);
        }
        self.only.iter().any(|inside| self.top.join(inside).starts_with(path))
    }

    /// The changes that bring back those of them that lie at or below `only`.
    pub(super) fn changes(&self, store: &mut Store, only: &Path) -> Result<Vec<Change>, Problem> {
        let on_remote = || Problem::OnlyOnRemote { top: self.top.clone(), refs: Vec::new() };
        let git = Git::new(Repo::at(&self.top).ok_or_else(on_remote)?, Instant::now() + LIMIT);
        let mut files = git.tree(&self.commit).map_err(|_| on_remote())?;
        let inside = |file: &TreeEntry| disk::join(Path::new(""), file.name.as_bstr());
        files.retain(|file| {
            self.has(&inside(file)) && self.top.join(inside(file)).starts_with(only)
        });
        let checked_out = CheckedOut::new(store, &git.repo, &files).ok_or_else(on_remote)?;
        let mut changes = Vec::new();
        for file in &files {
            let path = self.top.join(inside(file));
            let mut before = checked_out.save(store, &file.name).ok_or_else(on_remote)?;
            let now = stat_entry(&path).ok().flatten();
            // Git keeps only one bit of a mode, so a file that is there keeps the others.
            if let (Entry::File(before), Some(Entry::File(now))) = (&mut before, &now)
                && now.stat.is_executable() == (file.mode == EXECUTABLE)
            {
                before.stat.mode = now.stat.mode;
            }
            let is_as_left = now
                .as_ref()
                .and_then(Entry::file)
                .is_none_or(|now| now.stat.modified <= self.until);
            changes.push(Change::new(path, Some(before), is_as_left.then(unknown)));
        }
        Ok(changes)
    }
}

/// Stands for whatever a step has left at a path.
pub(crate) fn unknown() -> Entry {
    let mut file = File::unread(Stat::default());
    file.leave_out(Gap::Unknown);
    Entry::File(file)
}
