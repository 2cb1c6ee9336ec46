//! The real answers to the guard's questions.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use harnesskit_guard::{Facts, FileKind};
use harnesskit_project::git::{Change, GitError, Repo};
use harnesskit_project::{Project, files};
use harnesskit_shell::Start;

/// Git gets until here, counted from the start of the verdict.
const GIT_DEADLINE: Duration = Duration::from_millis(2200);
const DEADLINE: Duration = Duration::from_millis(2600);
/// A chain of symlinks longer than this is a loop.
const MAX_LINKS: usize = 8;

type Status = Result<Rc<[Change]>, GitError>;

pub(crate) struct Disk<'a> {
    project: &'a Project,
    started: Instant,
    home: OnceCell<Option<PathBuf>>,
    real_paths: RefCell<BTreeMap<PathBuf, PathBuf>>,
    statuses: RefCell<BTreeMap<PathBuf, Status>>,
}

/// The shell's state before a command that runs in the project's `cwd`.
pub(crate) fn shell_start(project: &Project) -> Start {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let top = project.repo.as_ref().map(|repo| text(&repo.top));
    Start::new(text(&project.cwd), top, |name| std::env::var(name).ok())
}

impl<'a> Disk<'a> {
    pub(crate) fn new(project: &'a Project) -> Self {
        // The working directory is known to be real, which spares a look at each of its parts.
        let known = project.cwd.ancestors().map(|folder| (folder.to_owned(), folder.to_owned()));
        Self {
            project,
            started: Instant::now(),
            home: OnceCell::new(),
            real_paths: RefCell::new(known.collect()),
            statuses: RefCell::default(),
        }
    }

    fn resolve(&self, path: &Path, links: usize) -> PathBuf {
        if let Some(known) = self.real_paths.borrow().get(path) {
            return known.clone();
        }
        let mut real = PathBuf::new();
        let mut exists = true;
        for part in path.components() {
            match part {
                Component::ParentDir => exists |= real.pop() && real.exists(),
                _ => real.push(part),
            }
            // `/dev/stdout` and `/proc/self` would lead to our own files, not the command's.
            if !exists
                || real.starts_with("/dev")
                || real.starts_with("/proc")
                || self.project.cwd.starts_with(&real)
            {
                continue;
            }
            match fs::read_link(&real) {
                Ok(target) if links < MAX_LINKS => {
                    real.pop();
                    real = self.resolve(&real.join(target), links + 1);
                }
                Err(error) if error.kind() != std::io::ErrorKind::InvalidInput => exists = false,
                _ => {}
            }
        }
        self.real_paths.borrow_mut().insert(path.to_owned(), real.clone());
        real
    }
}

fn kind(of: fs::FileType) -> FileKind {
    match (of.is_symlink(), of.is_dir()) {
        (true, _) => FileKind::Link,
        (_, true) => FileKind::Folder,
        _ => FileKind::File,
    }
}

impl Facts for Disk<'_> {
    fn project(&self) -> &Project {
        self.project
    }

    fn home(&self) -> Option<&Path> {
        self.home.get_or_init(|| Some(self.real(&std::env::home_dir()?))).as_deref()
    }

    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        let folder = PathBuf::from(std::env::var_os(variable)?);
        (folder.is_absolute() && folder.parent().is_some()).then(|| self.real(&folder))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(kind(fs::symlink_metadata(path).ok()?.file_type()))
    }

    fn real(&self, path: &Path) -> PathBuf {
        self.resolve(path, 0)
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        let entry = |entry: fs::DirEntry| {
            Some((entry.file_name().to_string_lossy().into_owned(), kind(entry.file_type().ok()?)))
        };
        let mut entries: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().filter_map(entry).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn read(&self, file: &Path) -> Option<String> {
        files::read(file).ok()?
    }

    fn repo(&self, path: &Path) -> Option<Repo> {
        let own = self.project.repo.as_ref();
        path.ancestors().find_map(|folder| {
            own.filter(|own| own.top == folder).cloned().or_else(|| Repo::at(folder))
        })
    }

    fn status(&self, repo: &Repo) -> Status {
        let ask = || self.git(repo, Change::STATUS).map(|text| Change::parse(&text).into());
        self.statuses.borrow_mut().entry(repo.top.clone()).or_insert_with(ask).clone()
    }

    fn git(&self, repo: &Repo, args: &[&str]) -> Result<String, GitError> {
        repo.run(args, GIT_DEADLINE.checked_sub(self.started.elapsed()).ok_or(GitError::Silent)?)
    }

    fn is_late(&self) -> bool {
        self.started.elapsed() > DEADLINE
    }
}
