//! The real answers to the guard's questions.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use chrono::{DateTime, Utc};
use harnesskit_base::files;
use harnesskit_base::files::spelling;
use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_effects::destination::Destination;
use harnesskit_effects::facts::{Dropped, Facts, FileKind, Removal, UsersPart};
use harnesskit_hook::HookEvent;
use harnesskit_project::config::Config;
use harnesskit_project::sessions::{self, Session};
use harnesskit_project::{Project, destinations, log, state};
use harnesskit_timeline::Asker;

use super::for_rules::ForRules;
use super::{GIT_DEADLINE, known_secrets};

/// No question is answered after this, counted from the start of the verdict.
const DEADLINE: Duration = Duration::from_millis(2600);
/// A chain of symlinks longer than this is a loop.
const MAX_LINKS: usize = 8;

/// Each name with an accent may cost a look through its folder.
const MAX_RESPELT: usize = 500;

/// How many answers are remembered from one verdict to the next.
const MAX_REMEMBERED: usize = 5000;

type Status = Result<Rc<[StatusEntry]>, GitError>;

pub(crate) struct SystemFacts<'a> {
    project: &'a Project,
    /// The session that asks. Without one, the rules about sessions know of none.
    session: Option<String>,
    /// The client's id for that session's turn.
    prompt_id: Option<String>,
    for_rules: Option<ForRules>,
    deadlines: Cell<Deadlines>,
    has_asked_git: Cell<bool>,
    home: OnceCell<Option<PathBuf>>,
    real_paths: RefCell<BTreeMap<PathBuf, PathBuf>>,
    listings: spelling::Listings,
    statuses: RefCell<BTreeMap<PathBuf, Status>>,
    answers: RefCell<BTreeMap<String, Result<String, GitError>>>,
    sessions: OnceCell<Vec<Session>>,
    is_alone: OnceCell<bool>,
    test_commands: OnceCell<Vec<String>>,
}

/// Until when one verdict's questions are answered.
#[derive(Clone, Copy)]
struct Deadlines {
    git: Instant,
    all: Instant,
}

impl Deadlines {
    fn from_now() -> Self {
        let now = Instant::now();
        Self { git: now + GIT_DEADLINE, all: now + DEADLINE }
    }
}

impl<'a> SystemFacts<'a> {
    pub(crate) fn new(project: &'a Project, session: Option<String>) -> Self {
        Self { session, for_rules: Some(ForRules::REAL), ..Self::of_files(project) }
    }

    /// The same for the call of a hook's event.
    pub(crate) fn for_event(project: &'a Project, event: &HookEvent) -> Self {
        // A subagent may outlast its turn.
        let prompt_id = if event.agent_id.is_none() { event.prompt_id.clone() } else { None };
        Self { prompt_id, ..Self::new(project, Some(log::session_id(event))) }
    }

    fn top(&self) -> &Path {
        self.project.repo.as_ref().map_or(&self.project.root, |repo| &repo.top)
    }

    fn asker(&self) -> Option<Asker<'_>> {
        Some(Asker {
            session: self.session.as_deref()?,
            prompt_id: self.prompt_id.as_deref(),
            deadline: self.deadlines.get().git,
        })
    }

    /// The disk and git alone, for a caller that runs no rule.
    pub(crate) fn of_files(project: &'a Project) -> Self {
        // The working directory is known to be real, which spares a look at each of its parts.
        let known = project.cwd.ancestors().map(|folder| (folder.to_owned(), folder.to_owned()));
        Self {
            project,
            session: None,
            prompt_id: None,
            for_rules: None,
            deadlines: Cell::new(Deadlines::from_now()),
            has_asked_git: Cell::new(false),
            home: OnceCell::new(),
            real_paths: RefCell::new(known.collect()),
            listings: spelling::Listings::default(),
            statuses: RefCell::default(),
            answers: RefCell::default(),
            sessions: OnceCell::new(),
            is_alone: OnceCell::new(),
            test_commands: OnceCell::new(),
        }
    }

    /// Gives the next verdict its own time, and says whether the last one asked git.
    pub(crate) fn restart(&self) -> bool {
        self.deadlines.set(Deadlines::from_now());
        if self.real_paths.borrow().len() + self.answers.borrow().len() > MAX_REMEMBERED {
            self.real_paths.take();
            self.answers.take();
            self.listings.forget();
        }
        self.has_asked_git.take()
    }

    fn ask(&self, repo: &Repo, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let left = self.deadlines.get().git.checked_duration_since(Instant::now());
        repo.exchange(args, None, left.ok_or(GitError::Silent)?)
    }

    fn ask_status(&self, repo: &Repo) -> Status {
        let mut changes = StatusEntry::parse(self.ask(repo, StatusEntry::STATUS)?);
        // Git on macOS composes accents, and the disk may not.
        for change in changes.iter_mut().filter(|change| !change.path.is_ascii()).take(MAX_RESPELT)
        {
            change.file = self.listings.on_disk(&repo.top, &change.file);
        }
        changes.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(changes.into())
    }

    /// The path without links or `..`, also where its end does not exist. `links` have been followed so far.
    fn resolve(&self, path: &Path, links: usize) -> PathBuf {
        if let Some(known) = self.real_paths.borrow().get(path) {
            return known.clone();
        }
        let mut real = PathBuf::new();
        let mut exists = true;
        for part in path.components() {
            match part {
                Component::ParentDir => exists |= real.pop() && real.exists(),
                Component::Normal(name)
                    if exists && !self.project.cwd.starts_with(real.join(name)) =>
                {
                    let spelt = self.name_on_disk(&real, name);
                    real.push(spelt.as_deref().unwrap_or(name));
                }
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
                    real = self.resolve(&real.join(spelling::plain(&target)), links + 1);
                }
                Err(error) if matches!(error.kind(), NotFound | NotADirectory) => exists = false,
                _ => {}
            }
        }
        self.real_paths.borrow_mut().insert(path.to_owned(), real.clone());
        real
    }
}

fn kind(of: fs::FileType) -> FileKind {
    if of.is_symlink() {
        FileKind::Link
    } else if of.is_dir() {
        FileKind::Folder
    } else {
        FileKind::File
    }
}

impl Facts for SystemFacts<'_> {
    fn project(&self) -> &Project {
        self.project
    }

    fn home(&self) -> Option<&Path> {
        self.home.get_or_init(|| Some(self.real(&self.project.environment().home()?))).as_deref()
    }

    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        let folder = self.project.environment().path(variable)?;
        (folder.is_absolute() && folder.parent().is_some()).then(|| self.real(&folder))
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(kind(fs::symlink_metadata(path).ok()?.file_type()))
    }

    fn real(&self, path: &Path) -> PathBuf {
        self.resolve(path, 0)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, FileKind)> {
        let entry = |entry: fs::DirEntry| Some((entry.file_name(), kind(entry.file_type().ok()?)));
        let mut entries: Vec<_> = files::entries_in(folder).filter_map(entry).collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn read(&self, file: &Path) -> Option<String> {
        files::read(file).ok()?
    }

    fn name_on_disk(&self, folder: &Path, name: &std::ffi::OsStr) -> Option<OsString> {
        self.listings.name_on_disk(folder, name)
    }

    fn size(&self, file: &Path) -> Option<u64> {
        fs::metadata(file).ok().map(|found| found.len())
    }

    fn repo(&self, path: &Path) -> Option<Repo> {
        let own = self.project.repo.as_ref();
        path.ancestors().find_map(|folder| {
            own.filter(|own| own.top == folder).cloned().or_else(|| Repo::at(folder))
        })
    }

    fn status(&self, repo: &Repo) -> Status {
        self.has_asked_git.set(true);
        let mut statuses = self.statuses.borrow_mut();
        statuses.entry(repo.top.clone()).or_insert_with(|| self.ask_status(repo)).clone()
    }

    fn git(&self, repo: &Repo, args: &[&str]) -> Result<String, GitError> {
        self.has_asked_git.set(true);
        let ask = || Ok(String::from_utf8_lossy(&self.ask(repo, args)?).into_owned());
        self.answers
            .borrow_mut()
            .entry(format!("{:?} {args:?}", repo.top))
            .or_insert_with(ask)
            .clone()
    }

    fn worktrees(&self, repo: &Repo) -> Vec<(PathBuf, Option<String>)> {
        repo.worktrees()
    }

    fn modified(&self, path: &Path) -> Option<DateTime<Utc>> {
        files::modified(path)
    }

    fn sessions(&self) -> &[Session] {
        self.sessions.get_or_init(|| match &self.session {
            Some(own) => sessions::recent(self.project, own),
            None => Vec::new(),
        })
    }

    fn is_alone(&self) -> bool {
        let Some(own) = &self.session else { return true };
        *self.is_alone.get_or_init(|| sessions::is_alone(self.project, own))
    }

    fn test_commands(&self, config: &Config) -> &[String] {
        let Some(rules) = self.for_rules else { return &[] };
        self.test_commands.get_or_init(|| (rules.test_commands)(self.project, config))
    }

    fn was_told_of(&self, id: &str) -> bool {
        self.session.as_ref().is_some_and(|session| harnesskit_timeline::was_told_of(session, id))
    }

    fn undo_preview(&self, folder: &Path, args: &[&str]) -> Option<String> {
        let (_, rules) = self.session.as_ref().zip(self.for_rules)?;
        (rules.undo_preview)(folder, args)
    }

    fn keep_users_work(&self, files: &mut Vec<PathBuf>, removal: Removal) {
        if let Some((asker, rules)) = self.asker().zip(self.for_rules)
            && !files.is_empty()
        {
            (rules.keep_users_work)(asker, self.top(), files, removal);
        }
    }

    fn test_record(&self) -> log::TestRecord {
        log::test_record(self.project, &self.project.root)
    }

    fn users_part(&self, file: &Path) -> Option<UsersPart> {
        (self.for_rules?.users_part)(self.asker()?, self.top(), file)
    }

    fn can_spare(&self, repo: &Repo, dropped: Dropped) -> bool {
        let deadline = self.deadlines.get().git;
        self.for_rules.is_some_and(|rules| (rules.can_spare)(self.asker(), repo, dropped, deadline))
    }

    fn branch(&self, repo: &Repo) -> Option<String> {
        repo.branch()
    }

    fn default_branch(&self, repo: &Repo, remote: &str) -> Option<String> {
        repo.default_branch(remote)
    }

    fn is_known(&self, destination: &Destination) -> bool {
        // If the list cannot be read, the user is asked again.
        let approved = destinations::approved(self.project).unwrap_or_default();
        approved.contains_key(&destination.name.to_lowercase())
            || destinations::is_in_allow_rules(self.project, &destination.in_rules)
    }

    fn own_commands(&self) -> Vec<String> {
        let Some(session) = &self.session else { return Vec::new() };
        log::records(&log::file(self.project, session))
            .into_iter()
            .filter(|record| record.kind == log::RecordKind::Tool)
            .filter_map(|record| record.command)
            .collect()
    }

    fn is_masked(&self, name: &str) -> bool {
        if let Some(session) = &self.session {
            let masks: BTreeSet<String> =
                state::read(&known_secrets::masks_file(self.project, session));
            if masks.contains(name) {
                return true;
            }
        }
        known_secrets::load_all(self.project).has_name(name)
    }

    fn is_merging(&self, repo: &Repo) -> bool {
        repo.is_merging()
    }

    fn is_late(&self) -> bool {
        Instant::now() >= self.deadlines.get().all
    }
}
