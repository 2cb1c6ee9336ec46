//! Finds the files that git could not restore, without walking the clean ones or build output.

use std::path::{Path, PathBuf};

use harnesskit_project::git::{Change, GitError, Repo};

use super::{Rescue, Worth};
use crate::step::Step;
use crate::{FileKind, names};

pub(super) const NO_ANSWER: &str = "git gave no answer in time";
/// More than can be copied in the time that a snapshot has.
const MAX_PATHS: usize = 100_000;
/// How many entries are looked at in folders that may be a tool's output.
const MAX_UNSURE: usize = 2000;

/// What git says about the files in a folder.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Untracked,
    Ignored,
    /// Inside a `.git`, where no name means build output.
    History,
}

/// Collects the paths that `reaches` accepts.
pub(super) struct Search<'a> {
    step: Step<'a>,
    rescue: &'a mut Rescue,
    reaches: &'a dyn Fn(&Path) -> bool,
    worth: Worth,
    unsure: usize,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        step: Step<'a>,
        rescue: &'a mut Rescue,
        reaches: &'a dyn Fn(&Path) -> bool,
        worth: Worth,
    ) -> Self {
        Self { step, rescue, reaches, worth, unsure: 0 }
    }

    /// Looks at and below `path`.
    pub(super) fn at(&mut self, path: &Path) {
        let facts = self.step.facts;
        if facts.kind(path).is_none() || crate::unsaved::is_generated(self.step, path) {
            return;
        }
        let own = facts.project().repo.clone().filter(|own| own.top == path);
        let repo = own.or_else(|| facts.repo(path.parent()?));
        let Some((repo, Ok(changes))) = repo.map(|repo| (repo.clone(), facts.status(&repo))) else {
            return self.walk(path, Standing::Untracked, self.worth, &[]);
        };
        let inside = path.strip_prefix(&repo.top).unwrap_or(path);
        // An untracked or ignored folder is one entry, and an ignored one may lie in an untracked one.
        match inside
            .ancestors()
            .find_map(|above| within(&changes, above).next().filter(|it| it.file == above))
        {
            Some(above)
                if above.is_ignored()
                    && is_output(&above.file, above.path.ends_with('/'))
                    && !names::is_secret(path) => {}
            Some(above) => self.below(&repo, above, path, &changes),
            None => {}
        }
        for change in within(&changes, inside).filter(|it| it.file != inside) {
            self.below(&repo, change, &repo.top.join(&change.file), &changes);
        }
    }

    /// Looks at those of the repository's changes that `counts` accepts.
    pub(super) fn among(&mut self, repo: &Repo, counts: &dyn Fn(&Change) -> bool) {
        match super::changes(self.step, repo) {
            Ok(changes) => {
                for change in changes.iter().filter(|it| counts(it)) {
                    self.below(repo, change, &repo.top.join(&change.file), &changes);
                }
            }
            Err(GitError::Silent) => self.rescue.gap = Some(NO_ANSWER),
            Err(GitError::Refused) => {}
        }
    }

    /// `path` is the change's own, or lies in its folder.
    fn below(&mut self, repo: &Repo, change: &Change, path: &Path, all: &[Change]) {
        let (standing, worth) = match change.is_ignored() {
            true if names::is_worth_keeping(&change.file) => (Standing::Untracked, self.worth),
            true => (Standing::Ignored, Worth::Unsure),
            false => (Standing::Untracked, self.worth),
        };
        // Ignored entries inside an untracked folder have lines of their own.
        let inner = within(all, path.strip_prefix(&repo.top).unwrap_or(path));
        let apart: Vec<&Change> =
            inner.filter(|it| it.is_ignored() && it.file != change.file).collect();
        let skipped: Vec<PathBuf> = apart.iter().map(|it| repo.top.join(&it.file)).collect();
        self.walk(path, standing, worth, &skipped);
    }

    fn walk(&mut self, path: &Path, standing: Standing, mut worth: Worth, skipped: &[PathBuf]) {
        let (facts, name) = (self.step.facts, names::file_name(path));
        let Some(kind) = facts
            .kind(path)
            .filter(|_| skipped.binary_search_by(|it| it.as_path().cmp(path)).is_err())
        else {
            return;
        };
        let is_folder = kind == FileKind::Folder;
        if standing != Standing::History && is_output(Path::new(&name), is_folder) {
            if standing == Standing::Ignored || (is_folder && names::is_generated(&name)) {
                return;
            }
            worth = Worth::Unsure;
        }
        if crate::unsaved::is_ours(&path.to_string_lossy()) {
            worth = Worth::Unsure;
        } else if !is_folder && standing == Standing::Ignored && names::is_worth_keeping(path) {
            worth = self.worth;
        } else if worth == Worth::Unsure {
            self.unsure += 1;
        }
        if facts.is_late() || self.rescue.paths.len() >= MAX_PATHS {
            self.rescue.gap = self
                .rescue
                .gap
                .or((worth == Worth::Work).then_some("there are too many files to list in time"));
            return;
        }
        if is_folder && standing != Standing::History && self.nested_repo(path) {
            return;
        }
        if (self.reaches)(path) {
            let known = self.rescue.paths.entry(path.to_owned()).or_insert(worth);
            *known = worth.min(*known);
        }
        if is_folder && (worth == Worth::Work || self.unsure < MAX_UNSURE) {
            for (child, _) in facts.list(path).into_iter().take(if worth == Worth::Work {
                usize::MAX
            } else {
                MAX_UNSURE
            }) {
                self.walk(&path.join(child), standing, worth, skipped);
            }
        }
    }

    /// Looks into `folder` if it is a repository of its own, and says whether it is.
    fn nested_repo(&mut self, folder: &Path) -> bool {
        let (facts, dot_git) = (self.step.facts, folder.join(".git"));
        let Some(repo) =
            facts.kind(&dot_git).and_then(|_| facts.repo(folder)).filter(|it| it.top == folder)
        else {
            return false;
        };
        if facts.status(&repo).is_err() {
            return false;
        }
        self.among(&repo, &|_| true);
        // Commits that no remote has go with it, and then so does the way back to its clean files.
        let unpushed = || {
            facts.git(
                &repo,
                &["rev-list", "-1", "--branches", "--glob=refs/stas[h]", "--not", "--remotes"],
            )
        };
        if (self.reaches)(&dot_git.join("HEAD"))
            && facts.kind(&dot_git) == Some(FileKind::Folder)
            && !unpushed().is_ok_and(|it| it.is_empty())
        {
            self.walk(folder, Standing::History, self.worth, &[]);
        }
        true
    }
}

/// The changes at or below `path`.
fn within<'a>(sorted: &'a [Change], path: &'a Path) -> impl Iterator<Item = &'a Change> {
    let start = sorted.partition_point(|it| it.file.as_path() < path);
    sorted[start..].iter().take_while(move |it| it.file.starts_with(path))
}

/// Whether its name says that a tool made it.
fn is_output(path: &Path, is_folder: bool) -> bool {
    let name = names::file_name(path);
    if is_folder {
        names::is_build_output(&name) || name == "vendor"
    } else {
        names::is_litter(&name)
    }
}
