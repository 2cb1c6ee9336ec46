//! A project that exists only in memory, for testing the rules without a disk or git.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use chrono::{DateTime, Utc};
use harnesskit_base::Environment;
use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_effects::facts::{Dropped, Facts, FileKind, Removal};
use harnesskit_project::Project;
use harnesskit_project::config::Config;
use harnesskit_project::sessions::Session;

pub(crate) const HOME: &str = "/home/dev";
pub(crate) const ROOT: &str = "/home/dev/code/app";
pub(crate) const ENVIRONMENT: Environment =
    Environment::Fixed(|name| (name == "HOME").then(|| HOME.into()));

enum Node {
    File(String),
    Folder,
    Link(PathBuf),
}

struct Worktree {
    branch: String,
    status: Vec<StatusEntry>,
}

/// Paths that are given to its methods are taken from [`ROOT`].
pub(crate) struct FakeFacts {
    project: Project,
    nodes: BTreeMap<PathBuf, Node>,
    worktrees: BTreeMap<PathBuf, Worktree>,
    /// Words that a git command has to hold, and what it then prints. Any other is refused.
    answers: Vec<(&'static [&'static str], String)>,
    pub(crate) sessions: Vec<Session>,
    pub(crate) test_commands: Vec<String>,
    /// Git gives no answer at all.
    pub(crate) is_git_stalled: bool,
    pub(crate) git_questions: Cell<usize>,
}

fn repo_at(top: &Path) -> Repo {
    Repo::imagined(top, &Path::new(ROOT).join(".git"))
}

impl FakeFacts {
    /// An empty repository on the branch `main`.
    pub(crate) fn new() -> Self {
        let mut facts = Self {
            project: Project::imagined(repo_at(Path::new(ROOT)), ENVIRONMENT),
            nodes: BTreeMap::new(),
            worktrees: BTreeMap::new(),
            answers: Vec::new(),
            sessions: Vec::new(),
            test_commands: Vec::new(),
            is_git_stalled: false,
            git_questions: Cell::new(0),
        };
        facts.file(".git/HEAD", "").worktree(".", "main", &[]);
        facts
    }

    fn absolute(&self, path: &str) -> PathBuf {
        self.real(&Path::new(ROOT).join(path))
    }

    fn insert(&mut self, path: &str, node: Node) -> &mut Self {
        let path = self.absolute(path);
        self.nodes.extend(path.ancestors().map(|folder| (folder.to_owned(), Node::Folder)));
        self.nodes.insert(path, node);
        self
    }

    pub(crate) fn file(&mut self, path: &str, text: &str) -> &mut Self {
        self.insert(path, Node::File(text.into()))
    }

    pub(crate) fn link(&mut self, path: &str, target: &str) -> &mut Self {
        self.insert(path, Node::Link(self.absolute(target)))
    }

    /// `status` has the lines of `git status --porcelain`.
    pub(crate) fn worktree(&mut self, top: &str, branch: &str, status: &[&str]) -> &mut Self {
        let mut status = StatusEntry::parse(status.join("\0"));
        status.sort_by(|a, b| a.file.cmp(&b.file));
        self.worktrees.insert(self.absolute(top), Worktree { branch: branch.into(), status });
        self
    }

    pub(crate) fn git_answers(
        &mut self,
        words: &'static [&'static str],
        output: &str,
    ) -> &mut Self {
        self.answers.push((words, output.into()));
        self
    }

    fn ask_git(&self) -> Result<(), GitError> {
        self.git_questions.set(self.git_questions.get() + 1);
        if self.is_git_stalled { Err(GitError::Silent) } else { Ok(()) }
    }
}

impl Facts for FakeFacts {
    fn project(&self) -> &Project {
        &self.project
    }

    fn home(&self) -> Option<&Path> {
        Some(Path::new(HOME))
    }

    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        ENVIRONMENT.path(variable)
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(match self.nodes.get(path)? {
            Node::File(_) => FileKind::File,
            Node::Folder => FileKind::Folder,
            Node::Link(_) => FileKind::Link,
        })
    }

    fn real(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        for part in path.components() {
            match part {
                Component::ParentDir => {
                    real.pop();
                }
                _ => real.push(part),
            }
            if let Some(Node::Link(target)) = self.nodes.get(&real) {
                real.clone_from(target);
            }
        }
        real
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, FileKind)> {
        let children = self.nodes.keys().filter(|path| path.parent() == Some(folder));
        children.filter_map(|path| Some((path.file_name()?.into(), self.kind(path)?))).collect()
    }

    fn read(&self, file: &Path) -> Option<String> {
        match self.nodes.get(&self.real(file))? {
            Node::File(text) => Some(text.clone()),
            _ => None,
        }
    }

    fn repo(&self, path: &Path) -> Option<Repo> {
        path.ancestors().find(|top| self.worktrees.contains_key(*top)).map(repo_at)
    }

    fn status(&self, repo: &Repo) -> Result<Rc<[StatusEntry]>, GitError> {
        self.ask_git().map(|()| self.worktrees[&repo.top].status.clone().into())
    }

    fn git(&self, _: &Repo, args: &[&str]) -> Result<String, GitError> {
        self.ask_git()?;
        let mut answers = self.answers.iter();
        let answer = answers.find(|(words, _)| words.iter().all(|word| args.contains(word)));
        answer.map(|(_, output)| output.clone()).ok_or(GitError::Refused)
    }

    fn worktrees(&self, _: &Repo) -> Vec<(PathBuf, Option<String>)> {
        self.worktrees.iter().map(|(top, tree)| (top.clone(), Some(tree.branch.clone()))).collect()
    }

    fn modified(&self, _: &Path) -> Option<DateTime<Utc>> {
        None
    }

    fn sessions(&self) -> &[Session] {
        &self.sessions
    }

    fn is_alone(&self) -> bool {
        self.sessions.iter().all(|session| session.is_own || !session.is_live)
    }

    fn test_commands(&self, _: &Config) -> &[String] {
        &self.test_commands
    }

    fn is_late(&self) -> bool {
        false
    }

    fn branch(&self, repo: &Repo) -> Option<String> {
        Some(self.worktrees[&repo.top].branch.clone())
    }

    fn undo_preview(&self, _folder: &Path, _args: &[&str]) -> Option<String> {
        None
    }

    fn was_told_of(&self, _snapshot: &str) -> bool {
        false
    }

    fn keep_users_work(&self, _files: &mut Vec<PathBuf>, _removal: Removal) {}

    fn test_record(&self) -> harnesskit_project::log::TestRecord {
        harnesskit_project::log::TestRecord::default()
    }

    fn users_part(&self, _file: &Path) -> Option<harnesskit_effects::facts::UsersPart> {
        None
    }

    fn can_spare(&self, _repo: &Repo, _dropped: Dropped) -> bool {
        false
    }

    fn name_on_disk(&self, _folder: &Path, _name: &std::ffi::OsStr) -> Option<OsString> {
        None
    }

    fn size(&self, file: &Path) -> Option<u64> {
        self.read(file).map(|text| text.len() as u64)
    }

    fn default_branch(&self, repo: &Repo, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let target = self.git(repo, &["symbolic-ref", "-q", &format!("{prefix}HEAD")]).ok()?;
        target.trim_end().strip_prefix(&prefix).map(str::to_owned)
    }

    fn is_known(&self, _destination: &harnesskit_effects::destination::Destination) -> bool {
        false
    }

    fn own_commands(&self) -> Vec<String> {
        Vec::new()
    }

    fn is_masked(&self, _name: &str) -> bool {
        false
    }

    fn is_merging(&self, repo: &Repo) -> bool {
        self.git(repo, &["rev-parse", "-q", "--verify", "MERGE_HEAD"]).is_ok()
    }
}
