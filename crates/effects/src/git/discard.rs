//! What a git command throws away. The rules and the snapshots both work from this.

use std::ops::Range;
use std::path::Path;

use harnesskit_base::files::spelling;
use harnesskit_base::git::{Repo, StatusEntry};
use harnesskit_base::patterns;
use harnesskit_shell::{Word, listed};

use super::command::{self as git, Git};
use crate::line::Step;

const VERBS: &str = "reset checkout restore switch clean stash branch worktree rm update-ref \
    checkout-index read-tree submodule apply";

/// The step as a git command, if it is of a kind that can discard something.
pub fn command(step: Step<'_>) -> Option<Git<'_>> {
    Git::of(step).filter(|git| git.is(VERBS) && !git.args.has("--dry-run -p --patch"))
}

/// Edits to tracked files that a command undoes.
pub struct Edits<'a> {
    /// None at all stand for every file.
    pub specs: &'a [&'a Word],
    /// What is staged goes as well.
    pub staged_too: bool,
}

impl Edits<'_> {
    /// Whether this kind of change is among them, wherever its file lies.
    pub fn undoes(&self, change: &StatusEntry) -> bool {
        change.is_tracked() && (self.staged_too || change.unstaged != b' ')
    }
}

/// The edits that the command would throw away.
pub fn edits<'a>(git: &'a Git) -> Option<Edits<'a>> {
    let Git { args, step, .. } = git;
    let forced = args.has("-f --force --discard-changes");
    let operands = &args.operands[..];
    let everything = Edits { specs: &[], staged_too: true };
    match git.verb {
        "reset" if args.has("--hard") => Some(everything),
        "switch" if forced => Some(everything),
        "read-tree" if args.has("--reset") && args.has("-u") => Some(everything),
        "checkout-index" if forced && !args.has("--prefix --temp") => {
            Some(Edits { specs: operands, staged_too: false })
        }
        "rm" if forced && !args.has("--cached -n -r") => {
            Some(Edits { specs: operands, staged_too: true })
        }
        "restore" if args.has("-W --worktree") || !args.has("-S --staged") => {
            Some(Edits { specs: operands, staged_too: args.has("-S --staged -s --source") })
        }
        // As in `git diff | git apply -R`.
        "apply" if args.has("-R --reverse") && !args.has("--check --cached") => {
            let diff = step.sources(step.command.stdin.as_ref()?).next().and_then(Git::of)?;
            diff.args.operands.is_empty().then_some(Edits { specs: &[], staged_too: false })
        }
        "checkout" => {
            let revisions = args.dashes.unwrap_or_else(|| {
                usize::from(operands.first().is_some_and(|first| !git.names_files(first)))
            });
            let specs = &operands[revisions..];
            if specs.is_empty() && !forced {
                return None;
            }
            Some(Edits { specs, staged_too: revisions > 0 || operands.is_empty() })
        }
        _ => None,
    }
}

/// Whether the step has git throw away whatever changes there are, without naming any.
pub fn is_sweep(step: Step) -> bool {
    let Some(git) = command(step) else { return false };
    let specs = match edits(&git) {
        Some(edits) => edits.specs,
        None if git.is("clean") => &git.args.operands[..],
        None => return stashes(&git).is_some(),
    };
    let is_all = |spec: &&Word| spec.literal().is_none_or(|spec| listed(". ./ :/ :/. * ..", spec));
    specs.is_empty() || specs.iter().any(is_all)
}

/// The linked worktree that a command removes.
pub fn worktree(git: &Git) -> Option<Repo> {
    if !git.is("worktree") || git.args.operand(0) != "remove" {
        return None;
    }
    let name = git.args.operands.get(1)?;
    let facts = git.step.facts;
    // Git first tries the name as the last parts of a worktree's path.
    let by_ending = git.repo().and_then(|repo| {
        facts
            .worktrees(&repo)
            .into_iter()
            .map(|(top, _)| top)
            .find(|top| top.ends_with(name.as_str()))
    });
    let top = by_ending.or_else(|| git.step.path(&git.cwd().join(name)))?;
    facts.repo(&top).filter(|worktree| worktree.top != worktree.main_checkout())
}

/// A `git clean` that really deletes.
pub struct Clean<'a> {
    git: &'a Git<'a>,
    /// The worktree that it works in.
    pub repo: Repo,
    /// Whether its pathspecs take in a path.
    selects: Box<dyn Fn(&Path) -> bool>,
    /// A second `-f` is needed before git removes another repository.
    removes_repositories: bool,
}

/// How often one word of `git clean`'s options gives `-f`.
fn forces_in(option: &str) -> usize {
    if option.starts_with("--") {
        return usize::from(option.len() > 2 && "--force".starts_with(option));
    }
    // What follows `-e` is a pattern.
    option.chars().take_while(|letter| *letter != 'e').filter(|letter| *letter == 'f').count()
}

impl<'a> Clean<'a> {
    /// `None` for any other command.
    pub fn of(git: &'a Git) -> Option<Self> {
        let args = &git.args;
        let needs_no_force = git
            .global
            .values("-c")
            .any(|setting| setting.as_str().eq_ignore_ascii_case("clean.requireforce=false"));
        if !git.is("clean")
            || args.has("-n -i --interactive")
            || !(args.has("-f --force") || needs_no_force)
        {
            return None;
        }
        let repo = git.repo()?;
        let here = Word::new(".");
        let specs = if args.operands.is_empty() { &[&here] } else { &args.operands[..] };
        let selects = Box::new(git.selects(&repo, specs));
        let options =
            git.step.command.args.iter().map(Word::as_str).filter(|word| word.starts_with('-'));
        let forces: usize = options.map(forces_in).sum();
        Some(Self { git, repo, selects, removes_repositories: forces > 1 })
    }

    /// Whether it takes in this path.
    pub fn reaches(&self, path: &Path) -> bool {
        (self.selects)(path)
            && !self.excludes(path)
            && (self.removes_repositories
                || self.git.step.facts.repo(path).is_none_or(|repo| repo == self.repo))
    }

    fn excludes(&self, path: &Path) -> bool {
        let args = &self.git.args;
        let inside = spelling::for_shell(path.strip_prefix(&self.repo.top).unwrap_or(path));
        let mut globs = args.values("-e --exclude").map(Word::as_str);
        if args.has("-X") {
            // Here a pattern adds to what goes, and only one with `!` spares a file.
            globs
                .filter_map(|glob| glob.strip_prefix('!'))
                .any(|glob| patterns::covers(glob, &inside))
        } else {
            globs.any(|glob| patterns::covers(glob, &inside))
        }
    }

    /// Whether it takes this kind of entry of `git status`.
    pub fn counts(&self, change: &StatusEntry) -> bool {
        let args = &self.git.args;
        let is_kind = if change.is_ignored() {
            args.has("-x -X")
        } else {
            change.is_untracked() && !args.has("-X")
        };
        is_kind && (args.has("-d") || !args.operands.is_empty() || !change.path.ends_with('/'))
    }
}

/// The places in the list of the stashes that a command drops.
pub fn stashes(git: &Git) -> Option<Range<usize>> {
    match (git.verb, git.args.operand(0)) {
        ("stash", "clear") => Some(0..usize::MAX),
        ("update-ref", "refs/stash") if git.args.has("-d") => Some(0..usize::MAX),
        ("stash", "drop") => Some(git.named_stash()),
        _ => None,
    }
}

/// Branches that a command deletes or moves.
pub struct Branches<'a> {
    /// Without `refs/heads/`.
    pub names: Vec<String>,
    /// The revision that they are moved to. `None` if they are deleted.
    pub target: Option<&'a str>,
}

/// The branches that the command deletes or moves by force.
pub fn branches<'a>(git: &'a Git) -> Option<Branches<'a>> {
    let args = &git.args;
    let forced = args.has("-f --force");
    let first = args.operands.first().copied();
    match git.verb {
        "branch" if args.has("-r --remotes") => None,
        "branch" if args.has("-D") || (forced && args.has("-d --delete")) => {
            Branches::named(git, &args.operands, None)
        }
        "branch" if args.has("-M -C") => {
            let target = if args.operands.len() > 1 { args.operand(0) } else { "HEAD" };
            Branches::named(git, &[*args.operands.last()?], Some(target))
        }
        "branch" if forced => {
            let target = args.operands.get(1).map_or("HEAD", |word| word.as_str());
            Branches::named(git, &[first?], Some(target))
        }
        "checkout" | "switch" => {
            let target = first.map_or("HEAD", Word::as_str);
            Branches::named(git, &[args.value("-B -C --force-create")?], Some(target))
        }
        "update-ref" if args.has("-d") && args.operand(0).starts_with("refs/heads/") => {
            Branches::named(git, &[first?], None)
        }
        "reset" if args.has("--hard") && !listed("HEAD @", first?.as_str()) => {
            let current = Word::new(git::branch(git.step, &git.repo()?)?);
            Branches::named(git, &[&current], Some(first?.literal()?))
        }
        _ => None,
    }
}

impl<'a> Branches<'a> {
    /// Those that `words` stand for. `None` if the repository is unknown.
    fn named(git: &Git, words: &[&Word], target: Option<&'a str>) -> Option<Self> {
        let repo = git.repo()?;
        let mut names = Vec::new();
        for word in words {
            match word.literal() {
                Some(name) => names.push(name.trim_start_matches("refs/heads/").to_owned()),
                None => names.extend(listed_branches(git.step, &repo, word)),
            }
        }
        Some(Self { names, target })
    }
}

/// The branches that `git branch | …` may be feeding to the command.
fn listed_branches(step: Step, repo: &Repo, word: &Word) -> Vec<String> {
    if word.sources().next().is_none() || step.upstream(word, Step::piped_in).any(picks_branches) {
        return Vec::new();
    }
    let Ok(all) =
        step.facts.git(repo, &["for-each-ref", "--format=%(refname:short)", "refs/heads"])
    else {
        return Vec::new();
    };
    let current = git::branch(step, repo);
    all.lines()
        .filter(|name| !listed("main master", name) && Some(*name) != current.as_deref())
        .map(str::to_owned)
        .collect()
}

/// Whether this stage of a pipeline lets only chosen branches through.
fn picks_branches(stage: Step) -> bool {
    (stage.is("grep") && !stage.command.options("").has("-v"))
        || stage.command.args.iter().any(|word| word.as_str().starts_with("--merged"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_option_is_a_force() {
        let words = ["-ffd", "-fd", "--force", "--exclude=foo", "-efoo", "--"];
        assert_eq!(words.map(super::forces_in), [2, 1, 1, 0, 0, 0]);
    }
}
