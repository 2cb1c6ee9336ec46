//! Finds the files that git could not restore, without walking the clean ones or build output.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use harnesskit_base::files::spelling;
use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_effects::facts::{Facts, FileKind};
use harnesskit_effects::paths::names;

use super::gap::InventoryGap;
use super::value::{self, Context, GitState, WorkLikelihood, is_ours};
use super::venv;

/// So many unsaved files are worth a verdict, whoever has written them.
pub(super) const ENOUGH: usize = 10_000;
/// More than can be copied in the time that a checkpoint has.
const MAX_ITEMS: usize = 100_000;
/// Of the paths that may be a tool's output: how many are saved, and how many are looked at for secrets.
const MAX_DOUBTFUL: usize = 2000;
const MAX_SEARCHED: usize = 20_000;
/// Files with which tools mark a folder as their own.
const TOOL_MARKS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

/// Sorted by path.
pub(super) type Status = Result<Rc<[StatusEntry]>, GitError>;

/// What an inventory is taken for. That decides how far it looks, and never what a file is worth.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Goal {
    /// The first files that are surely work.
    Verdict,
    /// All that may be work, with its folders. Nothing counts as more than this value.
    Prediction(WorkLikelihood),
}

/// One path that git could not restore.
#[derive(Debug)]
pub(super) struct Item {
    /// Where it lies.
    pub(super) path: PathBuf,
    /// What git knows of it.
    pub(super) git_state: GitState,
    /// How much its loss would matter.
    pub(super) value: WorkLikelihood,
}

/// Collects the paths that `reaches` accepts.
pub(super) struct Inventory<'a> {
    facts: &'a dyn Facts,
    goal: Goal,
    ask_status: &'a dyn Fn(&Repo) -> Status,
    statuses: BTreeMap<PathBuf, Status>,
    reaches: &'a dyn Fn(&Path) -> bool,
    doubtful: usize,
    pub(super) items: Vec<Item>,
    /// Why there may be more work than `items`.
    pub(super) gap: Option<InventoryGap>,
    /// Git gave no answer about some folder, so all in it was taken for unsaved.
    pub(super) lacks_git: bool,
}

impl<'a> Inventory<'a> {
    pub(super) fn new(
        facts: &'a dyn Facts,
        goal: Goal,
        ask_status: &'a dyn Fn(&Repo) -> Status,
        reaches: &'a dyn Fn(&Path) -> bool,
    ) -> Self {
        Self {
            facts,
            goal,
            ask_status,
            statuses: BTreeMap::new(),
            reaches,
            doubtful: 0,
            items: Vec::new(),
            gap: None,
            lacks_git: false,
        }
    }

    /// Looks at and below `path`.
    pub(super) fn at(&mut self, path: &Path) {
        let facts = self.facts;
        let Some(kind) = facts.kind(path) else { return };
        // The name of a folder above is believed only where git tracks nothing.
        let is_generated = lies_in_generated(facts, path);
        if is_generated
            && kind == FileKind::Folder
            && !value::may_be_source(facts.project().short(path))
        {
            return;
        }
        // Asked from above, a nested repository shows as a folder, with its commits at stake too.
        let own = facts.project().repo.clone().filter(|own| own.top == path);
        let repo = own.or_else(|| facts.repo(path.parent()?));
        let Some((status, repo)) = repo.and_then(|repo| Some((self.status(&repo).ok()?, repo)))
        else {
            if !is_generated {
                self.walk(path, kind, Context::new(GitState::NoRepository, self.best()), &[]);
            }
            return;
        };
        let inside = path.strip_prefix(&repo.top).unwrap_or(path);
        // An untracked or ignored folder is one entry, and an ignored one may lie in an untracked one.
        let entry_for =
            |above: &Path| within(&status, above).first().filter(|entry| entry.file == above);
        let counts = |entry: &&StatusEntry| !is_generated || entry.is_tracked();
        if let Some(entry) = inside.ancestors().find_map(entry_for).filter(counts) {
            self.below(&repo, entry, path, &status);
        }
        for entry in
            edits_first(within(&status, inside)).filter(|entry| entry.file != inside).filter(counts)
        {
            self.below(&repo, entry, &repo.top.join(&entry.file), &status);
        }
    }

    /// Looks at the entries of the repository's status that `counts` accepts.
    pub(super) fn among(&mut self, repo: &Repo, counts: &dyn Fn(&StatusEntry) -> bool) {
        match self.status(repo) {
            Ok(status) => {
                for entry in edits_first(&status).filter(|entry| counts(entry)) {
                    self.below(repo, entry, &repo.top.join(&entry.file), &status);
                }
            }
            Err(GitError::Silent) => self.gap = Some(InventoryGap::GitSilent),
            Err(GitError::Refused) => {}
        }
    }

    fn best(&self) -> WorkLikelihood {
        match self.goal {
            Goal::Verdict => WorkLikelihood::Work,
            Goal::Prediction(best) => best,
        }
    }

    pub(super) fn status(&mut self, repo: &Repo) -> Status {
        let known = self.statuses.entry(repo.top.clone());
        let status = known.or_insert_with(|| (self.ask_status)(repo)).clone();
        self.lacks_git |= status.is_err();
        status
    }

    /// `path` is the entry's own, or lies in its folder.
    fn below(&mut self, repo: &Repo, entry: &StatusEntry, path: &Path, status: &[StatusEntry]) {
        let kind = match self.goal {
            // The edits that `git stash pop` brings back are not on disk yet.
            Goal::Verdict if entry.is_tracked() => self.facts.kind(path).or(Some(FileKind::File)),
            _ => self.facts.kind(path),
        };
        let Some(kind) = kind else { return };
        // Ignored entries inside an untracked folder have lines of their own.
        let inner = within(status, path.strip_prefix(&repo.top).unwrap_or(path)).iter();
        let apart = inner.filter(|inner| inner.is_ignored() && inner.file != entry.file);
        let apart: Vec<PathBuf> = apart.map(|inner| repo.top.join(&inner.file)).collect();
        self.walk(path, kind, Context::of(entry, self.best()), &apart);
    }

    /// `skipped` is sorted.
    fn walk(&mut self, path: &Path, kind: FileKind, context: Context, skipped: &[PathBuf]) {
        let is_enough = self.goal == Goal::Verdict && self.items.len() >= ENOUGH;
        let is_skipped = skipped.binary_search_by(|other| other.as_path().cmp(path)).is_ok();
        if is_enough || is_skipped {
            return;
        }
        if self.goal == Goal::Verdict && venv::is_part(self.facts, path) {
            return;
        }
        if self.facts.is_late() || self.items.len() >= MAX_ITEMS {
            if context.value != WorkLikelihood::Doubtful {
                self.gap.get_or_insert(InventoryGap::TooManyFiles);
            }
        } else if kind != FileKind::Folder {
            self.add(path, kind, context.git_state, context.value_of(path));
        } else if context.git_state == GitState::Edited {
            // A submodule without its `.git` is a folder of files that git knows nothing about.
            self.enter(path, Context { git_state: GitState::Untracked, ..context }, skipped);
        } else {
            self.enter(path, context, skipped);
        }
    }

    fn enter(&mut self, folder: &Path, context: Context, skipped: &[PathBuf]) {
        let facts = self.facts;
        let is_tools_own =
            || TOOL_MARKS.iter().any(|mark| facts.kind(&folder.join(mark)).is_some());
        let Some(inside) = context.enter(&names::file_name(folder), is_tools_own) else { return };
        let is_futile = self.goal == Goal::Verdict && inside.best != WorkLikelihood::Work;
        if is_futile || (inside.git_state != GitState::History && self.scan_nested_repo(folder)) {
            return;
        }
        let value = inside.output_levels.is_none().then_some(inside.value);
        self.add(folder, FileKind::Folder, inside.git_state, value);
        if inside.value == WorkLikelihood::Doubtful && self.doubtful > MAX_SEARCHED {
            return;
        }
        for (child, kind) in facts.list(folder) {
            self.walk(&folder.join(child), kind, inside, skipped);
        }
    }

    fn add(
        &mut self,
        path: &Path,
        kind: FileKind,
        git_state: GitState,
        value: Option<WorkLikelihood>,
    ) {
        // Our own history is kept whatever its size, but is never worth a question.
        let is_ours = is_ours(&spelling::for_shell(path));
        let is_counted = !is_ours && value.is_none_or(|value| value == WorkLikelihood::Doubtful);
        if is_counted {
            self.doubtful += 1;
        }
        let Some(value) = value else { return };
        let value = if is_ours { WorkLikelihood::Doubtful } else { value };
        let is_wanted = match self.goal {
            Goal::Verdict => {
                value == WorkLikelihood::Work
                    && (kind == FileKind::File || git_state == GitState::Edited)
            }
            Goal::Prediction(_) => !is_counted || self.doubtful <= MAX_DOUBTFUL,
        };
        if is_wanted && (self.reaches)(path) {
            self.items.push(Item { path: path.to_owned(), git_state, value });
        }
    }

    /// Looks into `folder` if it is a repository of its own, and says whether it is.
    fn scan_nested_repo(&mut self, folder: &Path) -> bool {
        let Some(repo) = repo_at(self.facts, folder).filter(|repo| self.status(repo).is_ok())
        else {
            return false;
        };
        self.among(&repo, &|_| true);
        if (self.reaches)(&folder.join(".git/HEAD"))
            && has_own_commits(self.facts, &repo) != Ok(false)
        {
            // With its commits goes the way back to its clean files.
            let history = Context::new(GitState::History, self.best());
            match self.goal {
                Goal::Verdict => self.items.push(Item {
                    path: repo.top,
                    git_state: GitState::History,
                    value: WorkLikelihood::Work,
                }),
                _ => self.walk(folder, FileKind::Folder, history, &[]),
            }
        }
        true
    }
}

/// The entries at or below `path`.
fn within<'a>(sorted: &'a [StatusEntry], path: &Path) -> &'a [StatusEntry] {
    let rest = &sorted[sorted.partition_point(|entry| entry.file.as_path() < path)..];
    &rest[..rest.partition_point(|entry| entry.file.starts_with(path))]
}

/// Edits are what the user will want to hear about.
fn edits_first(entries: &[StatusEntry]) -> impl Iterator<Item = &StatusEntry> {
    [StatusEntry::is_tracked, StatusEntry::is_untracked, StatusEntry::is_ignored]
        .into_iter()
        .flat_map(move |is_kind| entries.iter().filter(move |entry| is_kind(entry)))
}

/// The repository whose top is exactly `folder`.
fn repo_at(facts: &dyn Facts, folder: &Path) -> Option<Repo> {
    facts.kind(&folder.join(".git"))?;
    facts.repo(folder).filter(|repo| repo.top == folder)
}

/// Whether commits or stashes that no remote has would go with the repository's folder.
fn has_own_commits(facts: &dyn Facts, repo: &Repo) -> Result<bool, GitError> {
    // As a glob, the stash may be missing.
    let args = ["rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes"];
    Ok(repo.common_dir.starts_with(&repo.top) && !facts.git(repo, &args)?.is_empty())
}

pub(crate) fn is_submodule(facts: &dyn Facts, repo: &Repo, change: &StatusEntry) -> bool {
    change.is_tracked() && facts.kind(&repo.top.join(&change.file).join(".git")).is_some()
}

/// Whether `path` lies in a folder that only tools fill.
fn lies_in_generated(facts: &dyn Facts, path: &Path) -> bool {
    let inside = facts.project().short(path);
    // Outside the project, the names of the folders above say nothing.
    let depth = if inside.is_absolute() { 1 } else { usize::MAX };
    inside
        .iter()
        .rev()
        .take(depth)
        .any(|part| names::is_generated(&part.to_string_lossy().to_lowercase()))
}
