//! What has to be saved before a line runs: all that it would destroy and git could not restore.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_effects::facts::FileKind;
use harnesskit_effects::git::discard::{self, Clean};
use harnesskit_effects::git::{Git, Stash};
use harnesskit_effects::line::Step;
use harnesskit_effects::paths::location::{self, Location};
use harnesskit_effects::paths::names;
use harnesskit_effects::{Access, FileEffect, Site};
use harnesskit_shell::listed;

use super::inventory::{self, Inventory, Purpose};
use super::status;
use super::value::Value;

/// How much it matters if a file cannot be saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// It is the user's work, so the user has to be asked.
    Work,
    /// It may be a tool's output, or may not be affected at all.
    Unsure,
}

/// A branch or a stash that a line would drop.
#[derive(Debug)]
pub struct DoomedRef {
    /// Its repository's `.git`.
    pub common_dir: PathBuf,
    /// The branch's name, or the stash's message.
    pub name: String,
    /// Whether it is a stash.
    pub is_stash: bool,
    /// Where it points.
    pub commit: String,
}

impl DoomedRef {
    fn new(repo: &Repo, name: &str, is_stash: bool, commit: &str) -> Self {
        Self {
            common_dir: repo.common_dir.clone(),
            name: name.into(),
            is_stash,
            commit: commit.into(),
        }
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
    pub gap: Option<&'static str>,
}

impl Prediction {
    /// Whether there is nothing to save.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.refs.is_empty() && self.gap.is_none()
    }

    /// Adds what one command would destroy.
    pub(crate) fn add(&mut self, step: Step) {
        self.changed(step);
        if let Some(git) = Git::of(step) {
            self.abandoned(&git);
            self.switched(&git);
        }
        if let Some(git) = discard::command(step).filter(|_| step.is_local()) {
            self.discarded(&git);
            if self.dropped(&git) == Err(GitError::Silent) {
                self.gap = Some(inventory::NO_ANSWER);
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

    fn changed(&mut self, step: Step) {
        let facts = step.facts;
        let effects = || step.effects().iter().filter(|it| destroys(it));
        let guesses: Vec<FileEffect> = effects().flat_map(|it| it.guesses(step)).collect();
        let destroyed: Vec<&FileEffect> =
            effects().filter(|it| it.site == Site::Here).chain(&guesses).collect();
        for effect in &destroyed {
            if facts.is_late() {
                self.gap = Some(inventory::TOO_MANY);
                return;
            }
            let found_before = self.paths.len();
            // A folder that is copied onto another overwrites only the files that it brings along.
            let is_brought = |path: &Path| {
                let twin = effect.source.as_ref().zip(path.strip_prefix(&effect.path).ok());
                twin.is_some_and(|(source, inside)| facts.kind(&source.join(inside)).is_some())
            };
            let is_link =
                |path: &Path| effect.search.is_some() && facts.kind(path) == Some(FileKind::Link);
            let reaches =
                |path: &Path| effect.may_reach(path, Some(is_link(path))) || is_brought(path);
            let enters = effect.search.is_some()
                || effect.source.is_some()
                || (effect.recursive && effect.access == Access::Delete);
            let worth = if effect.is_pattern { Worth::Unsure } else { Worth::Work };
            let mut search = self.scope(step, &reaches, worth);
            if effect.named != effect.path && effect.access == Access::Write {
                search.at(&effect.named);
            }
            let is_wanted = enters || facts.kind(&effect.path) != Some(FileKind::Folder);
            if is_wanted && location::of(facts, &effect.path) != Location::Scratch {
                search.at(&effect.path);
            }
            // Putting the old file back would otherwise take the moved one away.
            if let Some(source) = effect.source.as_ref().filter(|it| {
                step.is("mv gmv")
                    && self.paths.len() > found_before
                    && location::of(facts, it) != Location::Scratch
            }) {
                self.scope(step, &|_| true, Worth::Unsure).at(source);
            }
        }
        // What the line has moved to one of these paths is still at its old one.
        let moves =
            step.earlier().take_while(|_| !destroyed.is_empty()).filter(|it| it.is("mv gmv"));
        for moved in moves.flat_map(Step::effects) {
            let is_hit =
                |it: &&FileEffect| it.reaches(&moved.path) || it.path.starts_with(&moved.path);
            let source = moved.source.as_ref().filter(|_| destroyed.iter().any(is_hit));
            if let Some(source) = source.filter(|it| location::of(facts, it) != Location::Scratch) {
                self.scope(step, &|_| true, Worth::Work).at(source);
            }
        }
    }

    fn discarded(&mut self, git: &Git) {
        let step = git.step;
        if let Some(clean) = Clean::of(git) {
            self.scope(step, &clean.reaches, Worth::Work)
                .among(&clean.repo, &|it| clean.counts(it));
        } else if let Some(worktree) = discard::worktree(git) {
            self.scope(step, &|_| true, Worth::Work).among(&worktree, &|_| true);
        } else if let Some((edits, repo)) =
            discard::edits(git).and_then(|it| Some((it, git.repo()?)))
        {
            let is_edit = |it: &StatusEntry| {
                let is_tracked = it.is_tracked();
                is_tracked
                    && (edits.staged_too || it.unstaged != b' ')
                    && (git.args.has("--recurse-submodules")
                        || !inventory::is_submodule(step.facts, &repo, it))
            };
            let selects = git.selects(&repo, edits.specs);
            let mut search = self.scope(step, &selects, Worth::Work);
            search.among(&repo, &is_edit);
            // `git status` has one line for an untracked folder, of which the line may have added a part.
            for add in harnesskit_effects::git::earlier(step, &repo)
                .filter(|it| it.is("add") && edits.staged_too)
            {
                let named =
                    add.args.operands.iter().filter_map(|it| step.path(&add.cwd().join(it)));
                named
                    .filter(|it| step.facts.kind(it) != Some(FileKind::Folder))
                    .for_each(|file| search.at(&file));
            }
            overwritten(git, &repo).iter().for_each(|file| search.at(file));
        } else if git.is("submodule")
            && let Some(repo) = git.repo()
        {
            let discards = git
                .args
                .operands
                .iter()
                .flat_map(|it| it.as_str().split(' '))
                .any(|it| listed("reset clean checkout restore", it));
            if git.args.has("-f --force") || (git.args.operand(0) == "foreach" && discards) {
                let is_submodule =
                    |it: &StatusEntry| inventory::is_submodule(step.facts, &repo, it);
                self.scope(step, &|_| true, Worth::Work).among(&repo, &is_submodule);
            }
        }
    }

    /// Even unforced, git writes a revision's files over ignored ones, such as a `.env` that
    /// someone has committed. Git is asked only where the top folder has such a file.
    fn switched(&mut self, git: &Git) -> Option<()> {
        let has_revision = git.is("checkout switch merge rebase") && git.args.operands.len() == 1;
        let repo = has_revision.then(|| git.repo())??;
        let is_kept = |file: &PathBuf| names::is_worth_keeping(file);
        let top = git.step.facts.list(&repo.top);
        let files = top.iter().filter(|(_, kind)| *kind != FileKind::Folder);
        files.map(|(name, _)| repo.top.join(name)).find(is_kept)?;
        let mut search = self.scope(git.step, &|_| true, Worth::Work);
        overwritten(git, &repo).into_iter().filter(is_kept).for_each(|file| search.at(&file));
        Some(())
    }

    /// Giving up on a merge also gives up the conflicts that have been resolved so far.
    fn abandoned(&mut self, git: &Git) -> Option<()> {
        let gives_up =
            git.is("merge rebase cherry-pick revert am") && git.args.has("--abort --skip");
        let repo =
            (gives_up || (git.is("reset") && git.args.has("--merge"))).then(|| git.repo())??;
        self.scope(git.step, &|_| true, Worth::Work).among(&repo, &|it| it.is_tracked());
        Some(())
    }

    fn dropped(&mut self, git: &Git) -> Result<(), GitError> {
        let step = git.step;
        // Once popped, a stash is only edits, which a later command of the line may discard.
        let is_popped = git.is("stash") && git.args.operand(0) == "pop" && {
            let later = (step.index + 1..step.line.commands.len()).take(50);
            later
                .filter_map(|it| discard::command(step.line.step(it)))
                .any(|it| discard::edits(&it).is_some() || it.is("clean"))
        };
        if let Some(wanted) = discard::stashes(git).or(is_popped.then(|| git.named_stash()))
            && let Some(repo) = git.repo()
        {
            let all = Stash::all(step, &repo)?;
            // Each drop earlier in the line has moved the rest up by one.
            let before = harnesskit_effects::git::earlier(step, &repo)
                .filter(|it| it.is("stash") && listed("drop pop", it.args.operand(0)));
            let dropped =
                all.iter().take(wanted.end.saturating_add(before.count())).skip(wanted.start);
            for stash in dropped.rev() {
                self.add_ref(DoomedRef::new(&repo, &stash.message, true, &stash.commit));
            }
            let made =
                harnesskit_effects::git::earlier(step, &repo).filter(|it| it.stashed().is_some());
            if let (Some(all), false) = (made.map(|it| it.args.has("-a --all")).max(), is_popped) {
                self.scope(step, &|_| true, Worth::Unsure)
                    .among(&repo, &|it| all || !it.is_ignored());
            }
        }
        let merged =
            || git.args.operands.iter().filter_map(|it| Some(it.literal()?.to_owned())).collect();
        let names = match discard::branches(git) {
            Some((names, _)) => names,
            None if git.is("branch")
                && git.args.has("-d --delete")
                && !git.args.has("-r --remotes") =>
            {
                merged()
            }
            None => return Ok(()),
        };
        let Some(repo) = git.repo() else { return Ok(()) };
        let all = step.facts.git(
            &repo,
            &["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"],
        )?;
        for (commit, name) in all.lines().filter_map(|line| line.split_once(' ')) {
            if names.iter().any(|it| it == name) {
                self.add_ref(DoomedRef::new(&repo, name, false, commit));
            }
        }
        Ok(())
    }

    fn add_ref(&mut self, new: DoomedRef) {
        if !self.refs.iter().any(|it| it.commit == new.commit && it.name == new.name) {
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
        self.take(|inventory| inventory.at(path));
    }

    fn among(&mut self, repo: &Repo, counts: &dyn Fn(&StatusEntry) -> bool) {
        self.take(|inventory| inventory.among(repo, counts));
    }

    fn take(&mut self, look: impl FnOnce(&mut Inventory)) {
        let status = |repo: &Repo| status::now_or_then(self.step, repo);
        let best = if self.worth == Worth::Work { Value::Work } else { Value::Doubtful };
        let mut inventory =
            Inventory::new(self.step.facts, Purpose::Prediction(best), &status, self.reaches);
        look(&mut inventory);
        self.prediction.gap = inventory.gap.or(self.prediction.gap);
        for item in inventory.items {
            let worth = if item.value == Value::Doubtful { Worth::Unsure } else { Worth::Work };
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

/// The files that a revision has and the index lacks: git writes them over any untracked ones.
fn overwritten(git: &Git, repo: &Repo) -> Vec<PathBuf> {
    let first =
        git.args.operands.first().filter(|it| git.args.dashes != Some(0) && !git.names_files(it));
    let named = git.args.value("-s --source").or(first.copied().filter(|_| !git.is("restore rm")));
    let was_removed =
        || git.step.facts.status(repo).is_ok_and(|all| all.iter().any(|it| it.staged == b'D'));
    let revision =
        named.and_then(|it| it.literal()).filter(|it| !it.starts_with('-') && *it != "HEAD");
    let Some(revision) = revision.or_else(|| was_removed().then_some("HEAD")) else {
        return Vec::new();
    };
    let args = ["diff-index", "--cached", "--name-only", "-z", "--diff-filter=D", revision, "--"];
    let names = git.step.facts.git(repo, &args).unwrap_or_default();
    names.split_terminator('\0').map(|name| repo.top.join(name)).collect()
}
