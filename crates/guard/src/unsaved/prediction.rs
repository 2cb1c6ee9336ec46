//! What has to be saved before a line runs: all that it would destroy and git could not restore.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_effects::facts::{Facts, FileKind};
use harnesskit_effects::git::discard::{self, Clean, Edits};
use harnesskit_effects::git::{self, Git, Stash};
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_shell::listed;

use super::gap::InventoryGap;
use super::inventory::{self, Goal, Inventory};
use super::status;
use super::value::WorkLikelihood;

/// How many of the commands after a `git stash pop` are searched for one that discards it.
const MAX_LOOK_AHEAD: usize = 50;

/// How much it matters if a file cannot be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// It is the user's work, so the user has to be asked.
    Work,
    /// It may be a tool's output, or may not be affected at all.
    Unsure,
}

/// What keeps commits from being lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefKind {
    /// A local branch.
    Branch,
    /// An entry of the stash.
    Stash,
}

/// A branch or a stash that a line would drop.
#[derive(Debug)]
pub struct DoomedRef {
    /// Its repository's `.git`.
    pub common_dir: PathBuf,
    /// The branch's name, or the stash's message.
    pub name: String,
    /// Which of the two it is.
    pub kind: RefKind,
    /// Where it points.
    pub commit: String,
}

impl DoomedRef {
    fn branch(repo: &Repo, name: &str, commit: &str) -> Self {
        Self {
            common_dir: repo.common_dir.clone(),
            name: name.into(),
            kind: RefKind::Branch,
            commit: commit.into(),
        }
    }

    fn stash(repo: &Repo, stash: &Stash) -> Self {
        Self { kind: RefKind::Stash, ..Self::branch(repo, &stash.message, &stash.commit) }
    }
}

/// What a line would destroy for good.
#[derive(Debug, Default)]
pub struct Prediction {
    /// Files, symlinks and the folders that hold them.
    pub paths: BTreeMap<PathBuf, Worth>,
    /// Branches and stashes.
    pub refs: Vec<DoomedRef>,
    /// Why there may be more than this.
    pub gap: Option<InventoryGap>,
}

impl Prediction {
    /// Whether there is nothing to save.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.refs.is_empty() && self.gap.is_none()
    }

    /// Adds what one command would destroy.
    pub(crate) fn add(&mut self, step: Step) {
        self.add_file_effects(step);
        if let Some(git) = Git::of(step) {
            self.add_abandoned_merge(&git);
            self.add_ignored_under_revision(&git);
        }
        if step.is_local()
            && let Some(git) = discard::command(step)
        {
            self.add_discarded(&git);
            let answer = self.add_stashes(&git).and_then(|()| self.add_branches(&git));
            if answer == Err(GitError::Silent) {
                self.gap = Some(InventoryGap::GitSilent);
            }
        }
    }

    fn scope<'a>(
        &'a mut self,
        step: Step<'a>,
        reaches: &'a dyn Fn(&Path) -> bool,
        worth: Worth,
    ) -> Scope<'a> {
        Scope { prediction: self, step, reaches, worth }
    }

    /// A scope that accepts every path.
    fn whole_scope<'a>(&'a mut self, step: Step<'a>, worth: Worth) -> Scope<'a> {
        self.scope(step, &|_| true, worth)
    }

    fn add_file_effects(&mut self, step: Step) {
        let effects = step.effects().iter().filter(|effect| destroys(effect));
        let guesses: Vec<FileEffect> =
            effects.clone().flat_map(|effect| effect.guesses(step)).collect();
        let destroyed: Vec<&FileEffect> =
            effects.filter(|effect| effect.site == Site::Here).chain(&guesses).collect();
        if destroyed.is_empty() {
            return;
        }
        for effect in &destroyed {
            if step.facts.is_late() {
                self.gap = Some(InventoryGap::TooManyFiles);
                return;
            }
            self.add_file_effect(step, effect);
        }
        self.add_moved_in(step, &destroyed);
    }

    fn add_file_effect(&mut self, step: Step, effect: &FileEffect) {
        let facts = step.facts;
        let found_before = self.paths.len();
        let reaches =
            |path: &Path| effect.may_reach(facts, path) || is_copied_over(facts, effect, path);
        let worth = if effect.is_pattern { Worth::Unsure } else { Worth::Work };
        let mut scope = self.scope(step, &reaches, worth);
        if effect.named != effect.path && effect.access == Access::Write {
            scope.at(&effect.named);
        }
        let enters_folder = effect.search.is_some()
            || effect.source.is_some()
            || (effect.recursive && effect.access == Access::Delete);
        let is_wanted = enters_folder || facts.kind(&effect.path) != Some(FileKind::Folder);
        if is_wanted && location::of(facts, &effect.path) != Location::Scratch {
            scope.at(&effect.path);
        }
        // Putting the old file back would otherwise take the moved one away.
        if let Some(source) = &effect.source
            && step.is("mv gmv")
            && self.paths.len() > found_before
            && location::of(facts, source) != Location::Scratch
        {
            self.whole_scope(step, Worth::Unsure).at(source);
        }
    }

    /// What the line has moved to a destroyed path is still at its old one.
    fn add_moved_in(&mut self, step: Step, destroyed: &[&FileEffect]) {
        let moves = step.earlier().filter(|earlier| earlier.is("mv gmv"));
        for moved in moves.flat_map(Step::effects) {
            let Some(source) = &moved.source else { continue };
            let is_hit = destroyed
                .iter()
                .any(|effect| effect.reaches(&moved.path) || effect.path.starts_with(&moved.path));
            if is_hit && location::of(step.facts, source) != Location::Scratch {
                self.whole_scope(step, Worth::Work).at(source);
            }
        }
    }

    fn add_discarded(&mut self, git: &Git) {
        let step = git.step;
        if let Some(clean) = Clean::of(git) {
            self.scope(step, &|path| clean.reaches(path), Worth::Work)
                .among(&clean.repo, &|entry| clean.counts(entry));
        } else if let Some(worktree) = discard::worktree(git) {
            self.whole_scope(step, Worth::Work).among(&worktree, &|_| true);
        } else if let Some(edits) = discard::edits(git)
            && let Some(repo) = git.repo()
        {
            self.add_edits(git, &repo, &edits);
        } else if discards_in_submodules(git)
            && let Some(repo) = git.repo()
        {
            self.whole_scope(step, Worth::Work)
                .among(&repo, &|entry| inventory::is_submodule(step.facts, &repo, entry));
        }
    }

    fn add_edits(&mut self, git: &Git, repo: &Repo, edits: &Edits) {
        let step = git.step;
        let selects = git.selects(repo, edits.specs);
        let mut scope = self.scope(step, &selects, Worth::Work);
        scope.among(repo, &|entry| {
            edits.undoes(entry)
                && (git.args.has("--recurse-submodules")
                    || !inventory::is_submodule(step.facts, repo, entry))
        });
        // `git status` has one line for an untracked folder, of which the line may have added a part.
        if edits.staged_too {
            for add in git::earlier(step, repo).filter(|earlier| earlier.is("add")) {
                for path in
                    add.args.operands.iter().filter_map(|word| step.path(&add.cwd().join(word)))
                {
                    if step.facts.kind(&path) != Some(FileKind::Folder) {
                        scope.at(&path);
                    }
                }
            }
        }
        for file in overwritten(git, repo) {
            scope.at(&file);
        }
    }

    /// Even unforced, git writes a revision's files over ignored ones, such as a `.env` that
    /// someone has committed.
    fn add_ignored_under_revision(&mut self, git: &Git) {
        if !git.is("checkout switch merge rebase") || git.args.operands.len() != 1 {
            return;
        }
        let Some(repo) = git.repo() else { return };
        // Git is asked only where the top folder has such a file.
        let has_kept_file = git.step.facts.list(&repo.top).iter().any(|(name, kind)| {
            *kind != FileKind::Folder && names::is_worth_keeping(&repo.top.join(name))
        });
        if !has_kept_file {
            return;
        }
        let mut scope = self.whole_scope(git.step, Worth::Work);
        for file in overwritten(git, &repo) {
            if names::is_worth_keeping(&file) {
                scope.at(&file);
            }
        }
    }

    /// Giving up on a merge also gives up the conflicts that have been resolved so far.
    fn add_abandoned_merge(&mut self, git: &Git) {
        let gives_up = (git.is("merge rebase cherry-pick revert am")
            && git.args.has("--abort --skip"))
            || (git.is("reset") && git.args.has("--merge"));
        if gives_up && let Some(repo) = git.repo() {
            self.whole_scope(git.step, Worth::Work).among(&repo, &StatusEntry::is_tracked);
        }
    }

    fn add_stashes(&mut self, git: &Git) -> Result<(), GitError> {
        let step = git.step;
        // Once popped, a stash is only edits, which a later command of the line may discard.
        let is_popped =
            git.is("stash") && git.args.operand(0) == "pop" && is_followed_by_discard(step);
        let wanted = if is_popped { Some(git.named_stash()) } else { discard::stashes(git) };
        let Some(wanted) = wanted else { return Ok(()) };
        let Some(repo) = git.repo() else { return Ok(()) };
        let all = Stash::all(step, &repo)?;
        // Each drop earlier in the line has moved the rest up by one.
        let dropped_earlier = git::earlier(step, &repo).filter(Git::takes_stash_off_list).count();
        let dropped =
            all.iter().take(wanted.end.saturating_add(dropped_earlier)).skip(wanted.start);
        for stash in dropped.rev() {
            self.add_ref(DoomedRef::stash(&repo, stash));
        }
        // A stash that the line itself makes is still in the worktree.
        let made: Vec<Git> =
            git::earlier(step, &repo).filter(|earlier| earlier.stashed().is_some()).collect();
        if !made.is_empty() && !is_popped {
            let takes_ignored = made.iter().any(|stash| stash.args.has("-a --all"));
            self.whole_scope(step, Worth::Unsure)
                .among(&repo, &|entry| takes_ignored || !entry.is_ignored());
        }
        Ok(())
    }

    fn add_branches(&mut self, git: &Git) -> Result<(), GitError> {
        let args = &git.args;
        let names: Vec<String> = match discard::branches(git) {
            Some(branches) => branches.names,
            // Unforced, it deletes only merged branches, but their names go all the same.
            None if git.is("branch") && args.has("-d --delete") && !args.has("-r --remotes") => {
                args.operands.iter().filter_map(|word| word.literal()).map(str::to_owned).collect()
            }
            None => return Ok(()),
        };
        let Some(repo) = git.repo() else { return Ok(()) };
        let all = git.step.facts.git(
            &repo,
            &["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"],
        )?;
        for (commit, name) in all.lines().filter_map(|line| line.split_once(' ')) {
            if names.iter().any(|doomed| doomed == name) {
                self.add_ref(DoomedRef::branch(&repo, name, commit));
            }
        }
        Ok(())
    }

    fn add_ref(&mut self, new: DoomedRef) {
        if !self.refs.iter().any(|known| known.commit == new.commit && known.name == new.name) {
            self.refs.push(new);
        }
    }
}

/// Adds to a prediction the unsaved paths that `reaches` accepts.
struct Scope<'a> {
    prediction: &'a mut Prediction,
    step: Step<'a>,
    reaches: &'a dyn Fn(&Path) -> bool,
    /// None counts as more than this.
    worth: Worth,
}

impl Scope<'_> {
    fn at(&mut self, path: &Path) {
        self.collect(|inventory| inventory.at(path));
    }

    fn among(&mut self, repo: &Repo, counts: &dyn Fn(&StatusEntry) -> bool) {
        self.collect(|inventory| inventory.among(repo, counts));
    }

    fn collect(&mut self, scan: impl FnOnce(&mut Inventory)) {
        let status = |repo: &Repo| status::now_or_then(self.step, repo);
        let best =
            if self.worth == Worth::Work { WorkLikelihood::Work } else { WorkLikelihood::Doubtful };
        let mut inventory =
            Inventory::new(self.step.facts, Goal::Prediction(best), &status, self.reaches);
        scan(&mut inventory);
        self.prediction.gap = inventory.gap.or(self.prediction.gap);
        for item in inventory.items {
            let worth =
                if item.value == WorkLikelihood::Doubtful { Worth::Unsure } else { Worth::Work };
            let known = self.prediction.paths.entry(item.path).or_insert(worth);
            *known = worth.min(*known);
        }
    }
}

fn destroys(effect: &FileEffect) -> bool {
    let overwrites = effect.access == Access::Write && !effect.appends && !effect.spares_existing;
    (overwrites || effect.access == Access::Delete)
        && effect.site != Site::Remote
        && (!effect.is_pattern || effect.search.is_some())
        && !["/dev", "/proc", "/sys"].iter().any(|tree| effect.path.starts_with(tree))
}

/// A folder that is copied onto another overwrites only the files that it brings along.
fn is_copied_over(facts: &dyn Facts, effect: &FileEffect, path: &Path) -> bool {
    let (Some(source), Ok(inside)) = (&effect.source, path.strip_prefix(&effect.path)) else {
        return false;
    };
    facts.kind(&source.join(inside)).is_some()
}

fn discards_in_submodules(git: &Git) -> bool {
    if !git.is("submodule") {
        return false;
    }
    let mut words = git.args.operands.iter().flat_map(|operand| operand.as_str().split(' '));
    git.args.has("-f --force")
        || (git.args.operand(0) == "foreach"
            && words.any(|word| listed("reset clean checkout restore", word)))
}

fn is_followed_by_discard(step: Step) -> bool {
    let mut later = step.later().take(MAX_LOOK_AHEAD).filter_map(discard::command);
    later.any(|git| discard::edits(&git).is_some() || git.is("clean"))
}

/// The files that a revision has and the index lacks: git writes them over any untracked ones.
fn overwritten(git: &Git, repo: &Repo) -> Vec<PathBuf> {
    let facts = git.step.facts;
    let revision = match named_revision(git) {
        Some(revision) => revision,
        // HEAD has such files only if their removal is staged.
        None if facts
            .status(repo)
            .is_ok_and(|all| all.iter().any(|entry| entry.staged == b'D')) =>
        {
            "HEAD"
        }
        None => return Vec::new(),
    };
    let args = ["diff-index", "--cached", "--name-only", "-z", "--diff-filter=D", revision, "--"];
    let Ok(names) = facts.git(repo, &args) else { return Vec::new() };
    names.split_terminator('\0').map(|name| repo.top.join(name)).collect()
}

/// The revision that the command takes its files from, if it names one other than HEAD.
fn named_revision<'a>(git: &'a Git) -> Option<&'a str> {
    let word = match git.args.value("-s --source") {
        Some(source) => source,
        None if git.is("restore rm") || git.args.dashes == Some(0) => return None,
        None => git.args.operands.first().filter(|first| !git.names_files(first))?,
    };
    word.literal().filter(|name| !name.starts_with('-') && *name != "HEAD")
}
