//! Finds the files that git could not restore, without walking the clean ones or build output.

use std::path::{Path, PathBuf};

use harnesskit_project::git::{Change, GitError, Repo};

use super::{Rescue, Worth};
use crate::step::Step;
use crate::{FileKind, names, unsaved};

pub(super) const NO_ANSWER: &str = "git gave no answer";
pub(super) const TOO_MANY: &str = "there are too many files to list in time";
/// More than can be copied in the time that a snapshot has.
const MAX_PATHS: usize = 100_000;
/// Of the entries that may be a tool's output: how many are saved, and how many are looked at for secrets.
const MAX_UNSURE: usize = 2000;
const MAX_SEARCHED: usize = 20_000;
/// How deep below the top of ignored build output a secret is looked for.
const OUTPUT_DEPTH: usize = 2;

/// What git says about the files in a folder.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Untracked,
    /// With no repository to say what is ignored, only the names can.
    Unknown,
    Ignored,
    /// Ignored build output, with the levels that are left to search.
    Output(usize),
    /// A repository that goes with its history, where no name means build output.
    Whole,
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
        if facts.kind(path).is_none() || unsaved::is_generated(self.step, path) {
            return;
        }
        let own = facts.project().repo.clone().filter(|own| own.top == path);
        let repo = own.or_else(|| facts.repo(path.parent()?));
        let Some((repo, Ok(changes))) = repo.map(|repo| (repo.clone(), facts.status(&repo))) else {
            return self.walk(path, Standing::Unknown, self.worth, &[]);
        };
        let inside = path.strip_prefix(&repo.top).unwrap_or(path);
        // An untracked or ignored folder is one entry, and an ignored one may lie in an untracked one.
        let above = inside
            .ancestors()
            .find_map(|above| within(&changes, above).next().filter(|it| it.file == above));
        above.iter().for_each(|above| self.below(&repo, above, path, &changes));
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
        let is_folder = change.path.ends_with('/');
        let (standing, worth) = match change.is_ignored() {
            false => (Standing::Untracked, self.worth),
            true if names::is_worth_keeping(&change.file) => (Standing::Unknown, self.worth),
            true if is_folder && is_output(&names::file_name(&change.file)) => {
                (Standing::Output(OUTPUT_DEPTH), Worth::Unsure)
            }
            true => (Standing::Ignored, Worth::Unsure),
        };
        // Ignored entries inside an untracked folder have lines of their own.
        let inner = within(all, path.strip_prefix(&repo.top).unwrap_or(path));
        let apart = inner.filter(|it| it.is_ignored() && it.file != change.file);
        self.walk(
            path,
            standing,
            worth,
            &apart.map(|it| repo.top.join(&it.file)).collect::<Vec<_>>(),
        );
    }

    fn walk(&mut self, path: &Path, standing: Standing, worth: Worth, skipped: &[PathBuf]) {
        let (facts, name) = (self.step.facts, names::file_name(path));
        let is_skipped = skipped.binary_search_by(|it| it.as_path().cmp(path)).is_ok();
        let Some(kind) = facts.kind(path).filter(|_| !is_skipped) else { return };
        let is_folder = kind == FileKind::Folder;
        let looks_made = if is_folder { is_output(&name) } else { names::is_litter(&name) };
        let (standing, worth) = match standing {
            Standing::Whole => (standing, worth),
            _ if is_folder && names::is_generated(&name) => return,
            _ if !is_folder && names::is_secret(path) => (Standing::Untracked, self.worth),
            Standing::Output(depth) if is_folder && depth > 0 => {
                (Standing::Output(depth - 1), worth)
            }
            Standing::Output(_) => return,
            Standing::Ignored if looks_made && is_folder => {
                (Standing::Output(OUTPUT_DEPTH - 1), worth)
            }
            Standing::Ignored if looks_made => return,
            Standing::Ignored if !is_folder && names::is_worth_keeping(path) => {
                (standing, self.worth)
            }
            Standing::Untracked if is_folder => (standing, worth),
            _ => (standing, if looks_made { Worth::Unsure } else { worth }),
        };
        // Our own history is kept whatever its size, but is never worth a question.
        let is_ours = unsaved::is_ours(&path.to_string_lossy());
        let is_counted = worth == Worth::Unsure && !is_ours;
        self.unsure += usize::from(is_counted);
        if facts.is_late() || self.rescue.paths.len() >= MAX_PATHS {
            self.rescue.gap = self.rescue.gap.or((worth == Worth::Work).then_some(TOO_MANY));
            return;
        }
        if is_folder && standing != Standing::Whole && self.nested_repo(path) {
            return;
        }
        let is_left_out =
            matches!(standing, Standing::Output(_)) || (is_counted && self.unsure > MAX_UNSURE);
        if !is_left_out && (self.reaches)(path) {
            let worth = if is_ours { Worth::Unsure } else { worth };
            let known = self.rescue.paths.entry(path.to_owned()).or_insert(worth);
            *known = worth.min(*known);
        }
        if is_folder && !(is_counted && self.unsure > MAX_SEARCHED) {
            for (child, _) in facts.list(path) {
                self.walk(&path.join(child), standing, worth, skipped);
            }
        }
    }

    /// Looks into `folder` if it is a repository of its own, and says whether it is.
    fn nested_repo(&mut self, folder: &Path) -> bool {
        let facts = self.step.facts;
        let Some(repo) = unsaved::repo_at(facts, folder).filter(|it| facts.status(it).is_ok())
        else {
            return false;
        };
        self.among(&repo, &|_| true);
        // With its commits goes the way back to its clean files.
        if (self.reaches)(&folder.join(".git/HEAD"))
            && unsaved::has_own_commits(facts, &repo) != Ok(false)
        {
            self.walk(folder, Standing::Whole, self.worth, &[]);
        }
        true
    }
}

/// The changes at or below `path`.
fn within<'a>(sorted: &'a [Change], path: &'a Path) -> impl Iterator<Item = &'a Change> {
    let start = sorted.partition_point(|it| it.file.as_path() < path);
    sorted[start..].iter().take_while(move |it| it.file.starts_with(path))
}

/// People keep notes in a project's `tmp` too.
fn is_output(folder: &str) -> bool {
    (names::is_build_output(folder) && folder != "tmp") || folder == "vendor"
}
