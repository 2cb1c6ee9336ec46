//! A repository's refs and stashes at one moment.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Instant;

use bstr::ByteSlice;
use harnesskit_base::git::Repo;

use super::command::Git;
use super::objects::is_id;
use super::reflog;
use super::view::View;
use crate::scan::disk;

/// What a HEAD file says.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Head {
    /// With the branch's full name.
    On(String),
    /// With the commit.
    Detached(String),
}

pub(crate) struct Stash {
    pub(crate) message: String,
    pub(crate) commit: String,
}

#[derive(Default)]
pub(crate) struct Refs {
    /// Each full name with its commit. The stashes are not among them.
    pub(crate) tips: BTreeMap<String, String>,
    /// The latest first.
    pub(crate) stashes: Vec<Stash>,
    /// That of the main checkout.
    head: Option<Head>,
}

impl Head {
    pub(crate) fn read(view: &View, git_dir: &Path) -> Option<Self> {
        let line = view.first_line(&git_dir.join("HEAD"))?;
        match line.strip_prefix("ref: ") {
            Some(name) => name.starts_with("refs/").then(|| Self::On(name.to_owned())),
            None => is_id(&line).then_some(Self::Detached(line)),
        }
    }
}

impl Refs {
    /// Git is started only for a repository that keeps its refs in a reftable.
    pub(crate) fn read(view: &View, common_dir: &Path, deadline: Instant) -> Self {
        if view.exists(&common_dir.join("reftable/tables.list")) {
            // If git cannot read the tables, no ref is known.
            return Self::of_reftable(view, common_dir, deadline).unwrap_or_default();
        }
        let mut refs = Self { head: Head::read(view, common_dir), ..Self::default() };
        refs.add_lines(&view.read_or_empty(&common_dir.join("packed-refs")));
        for file in view.files_below(&common_dir.join("refs")) {
            let name = disk::inside(common_dir, &file).unwrap_or_default().to_string();
            // A program that syncs folders leaves copies such as `main 2`, which git refuses too.
            let is_ref = !name.contains(' ') && !name.ends_with(".lock");
            if let Some(commit) = view.first_line(&file)
                && is_ref
                && is_id(&commit)
            {
                refs.tips.insert(name, commit);
            }
        }
        if refs.tips.remove("refs/stash").is_some() {
            let log = view.read_or_empty(&common_dir.join("logs/refs/stash"));
            for reflog::Move { commit, message } in reflog::parse(&log).into_iter().rev() {
                refs.stashes.push(Stash { message, commit });
            }
        }
        refs
    }

    /// Each line is a commit, a space and a name.
    fn add_lines(&mut self, text: &[u8]) {
        for line in text.to_str_lossy().lines() {
            if let Some((commit, name)) = line.split_once(' ').filter(|(commit, _)| is_id(commit)) {
                self.tips.insert(name.to_owned(), commit.to_owned());
            }
        }
    }

    /// Lets git read a copy of the tables, in a repository that borrows the real one's objects.
    fn of_reftable(view: &View, common_dir: &Path, deadline: Instant) -> Option<Self> {
        let scratch = tempfile::tempdir().ok()?;
        let copy = scratch.path().join(".git");
        for folder in ["objects/info", "refs", "reftable"] {
            fs::create_dir_all(copy.join(folder)).ok()?;
        }
        let config = format!(
            "[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = reftable\nobjectformat = {}\n",
            view.object_format(common_dir).name()
        );
        fs::write(copy.join("config"), config).ok()?;
        fs::write(copy.join("HEAD"), "ref: refs/heads/.invalid\n").ok()?;
        let objects = common_dir.join("objects");
        fs::write(copy.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())
            .ok()?;
        for table in view.children(&common_dir.join("reftable")) {
            fs::write(copy.join("reftable").join(table.file_name()?), view.read(&table)?).ok()?;
        }
        Self::list(&Git::new(Repo::at(scratch.path())?, deadline))
    }

    /// As git lists them now.
    fn list(git: &Git) -> Option<Self> {
        let mut refs = Self::default();
        let list = ["for-each-ref", "--format=%(objectname) %(refname)"];
        refs.add_lines(&git.run_with_broken_refs(&list)?);
        refs.head = match git.line(&["symbolic-ref", "-q", "HEAD"]) {
            Some(name) => Some(Head::On(name)),
            None => git.line(&["rev-parse", "-q", "--verify", "HEAD"]).map(Head::Detached),
        };
        if refs.tips.remove("refs/stash").is_some() {
            let list = ["log", "-g", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"];
            for line in git.run_with_broken_refs(&list).unwrap_or_default().to_str_lossy().lines() {
                let (commit, message) = line.split_once(' ').unwrap_or((line, ""));
                refs.stashes.push(Stash { message: message.to_owned(), commit: commit.to_owned() });
            }
        }
        Some(refs)
    }

    /// The HEAD of the worktree whose own folder is `git_dir`.
    pub(crate) fn head_of(&self, view: &View, git_dir: &Path) -> Option<Head> {
        // With a reftable, the file holds only this.
        let stub = Head::On("refs/heads/.invalid".into());
        let head = Head::read(view, git_dir)?;
        if head == stub { self.head.clone() } else { Some(head) }
    }

    /// The commit that is checked out there.
    pub(crate) fn checked_out(&self, view: &View, git_dir: &Path) -> Option<String> {
        match self.head_of(view, git_dir)? {
            Head::On(name) => self.tips.get(&name).cloned(),
            Head::Detached(commit) => Some(commit),
        }
    }

    /// The name and the commit of each ref whose name starts with `prefix`.
    pub(crate) fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let all = self.tips.iter().map(|(name, commit)| (name.as_str(), commit.as_str()));
        all.filter(move |(name, _)| name.starts_with(prefix))
    }

    /// The commits of all refs and stashes.
    pub(crate) fn commits(&self) -> impl Iterator<Item = &str> {
        self.tips.values().chain(self.stashes.iter().map(|stash| &stash.commit)).map(String::as_str)
    }

    pub(crate) fn has_stash(&self, commit: &str) -> bool {
        self.stashes.iter().any(|stash| stash.commit == commit)
    }
}
