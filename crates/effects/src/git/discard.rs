//! What a git command throws away. The rules and the snapshots work from this one reading.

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

/// The edits that the command would throw away.
pub fn edits<'a>(git: &'a Git) -> Option<Edits<'a>> {
    let Git { args, step, .. } = git;
    let forced = args.has("-f --force --discard-changes");
    let operands = &args.operands[..];
    let (specs, staged_too): (&[&Word], bool) = match git.verb {
        "reset" if args.has("--hard") => (&[], true),
        "switch" if forced => (&[], true),
        "read-tree" if args.has("--reset") && args.has("-u") => (&[], true),
        "checkout-index" if forced && !args.has("--prefix --temp") => (operands, false),
        "rm" if forced && !args.has("--cached -n -r") => (operands, true),
        "restore" if args.has("-W --worktree") || !args.has("-S --staged") => {
            (operands, args.has("-S --staged -s --source"))
        }
        "apply" if args.has("-R --reverse") && !args.has("--check --cached") => {
            let diff = step.sources(step.command.stdin.as_ref()?).next().and_then(Git::of)?;
            diff.args.operands.is_empty().then_some((&[][..], false))?
        }
        "checkout" => {
            let revisions = args.dashes.unwrap_or_else(|| {
                usize::from(operands.first().is_some_and(|it| !git.names_files(it)))
            });
            Some((&operands[revisions..], revisions > 0 || operands.is_empty()))
                .filter(|(paths, _)| forced || !paths.is_empty())?
        }
        _ => return None,
    };
    Some(Edits { specs, staged_too })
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
    let name = git
        .args
        .operands
        .get(1)
        .filter(|_| git.is("worktree") && git.args.operand(0) == "remove")?;
    let facts = git.step.facts;
    // Git first tries the name as the last parts of a worktree's path.
    let tops = git.repo().map(|repo| facts.worktrees(&repo)).unwrap_or_default();
    let by_ending = tops.into_iter().map(|(top, _)| top).find(|top| top.ends_with(name.as_str()));
    let worktree = facts.repo(&by_ending.or_else(|| git.step.path(&git.cwd().join(name)))?);
    worktree.filter(|it| it.top != it.main_checkout())
}

/// A `git clean` that really deletes.
pub struct Clean<'a> {
    git: &'a Git<'a>,
    /// The worktree that it works in.
    pub repo: Repo,
    /// Whether it takes in this path.
    pub reaches: Box<dyn Fn(&Path) -> bool + 'a>,
}

impl<'a> Clean<'a> {
    /// `None` for any other command.
    pub fn of(git: &'a Git) -> Option<Self> {
        let args = &git.args;
        let needs_no_force = git
            .global
            .values("-c")
            .any(|it| it.as_str().eq_ignore_ascii_case("clean.requireforce=false"));
        if !git.is("clean")
            || args.has("-n -i --interactive")
            || !(args.has("-f --force") || needs_no_force)
        {
            return None;
        }
        let (repo, here) = (git.repo()?, Word::new("."));
        let selects = git.selects(
            &repo,
            &if args.operands.is_empty() { vec![&here] } else { args.operands.clone() },
        );
        let top = repo.top.clone();
        let is_excluded = move |path: &Path| {
            let inside = spelling::for_shell(path.strip_prefix(&top).unwrap_or(path));
            // Under `-X` a pattern adds to what goes, and only one with `!` spares a file.
            let spares = |glob: &Word| match args.has("-X") {
                true => glob
                    .as_str()
                    .strip_prefix('!')
                    .is_some_and(|glob| patterns::covers(glob, &inside)),
                false => patterns::covers(glob.as_str(), &inside),
            };
            args.values("-e --exclude").any(spares)
        };
        // A second `-f` is needed before git removes another repository.
        let forces: usize = git
            .step
            .command
            .args
            .iter()
            .map(Word::as_str)
            .filter(|it| it.starts_with('-'))
            .map(|it| it.matches('f').count())
            .sum();
        let own = repo.clone();
        let is_own =
            move |path: &Path| forces > 1 || git.step.facts.repo(path).is_none_or(|it| it == own);
        let reaches =
            Box::new(move |path: &Path| selects(path) && !is_excluded(path) && is_own(path));
        Some(Self { git, repo, reaches })
    }

    /// Whether it takes this kind of entry of `git status`.
    pub fn counts(&self, change: &StatusEntry) -> bool {
        let args = &self.git.args;
        let is_kind = match change.is_ignored() {
            true => args.has("-x -X"),
            false => change.is_untracked() && !args.has("-X"),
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

/// The branches that a command deletes or moves, and where it moves them to.
pub fn branches<'a>(git: &'a Git) -> Option<(Vec<String>, Option<&'a str>)> {
    let (args, step) = (&git.args, git.step);
    let forced = args.has("-f --force");
    let first = args.operands.first().copied();
    let current;
    let (branches, target): (Vec<&Word>, Option<&str>) = match git.verb {
        "branch" if args.has("-r --remotes") => return None,
        "branch" if args.has("-D") || (forced && args.has("-d --delete")) => {
            (args.operands.clone(), None)
        }
        "branch" if args.has("-M -C") => (
            vec![*args.operands.last()?],
            Some(if args.operands.len() > 1 { args.operand(0) } else { "HEAD" }),
        ),
        "branch" if forced => {
            (vec![first?], Some(args.operands.get(1).map_or("HEAD", |it| it.as_str())))
        }
        "checkout" | "switch" => {
            (vec![args.value("-B -C --force-create")?], Some(first.map_or("HEAD", Word::as_str)))
        }
        "update-ref" if args.has("-d") && args.operand(0).starts_with("refs/heads/") => {
            (vec![first?], None)
        }
        "reset" if args.has("--hard") && !listed("HEAD @", first?.as_str()) => {
            current = Word::new(git::branch(step, &git.repo()?)?);
            (vec![&current], Some(first?.literal()?))
        }
        _ => return None,
    };
    let repo = git.repo()?;
    let mut names = Vec::new();
    for word in branches {
        match word.literal() {
            Some(name) => names.push(name.trim_start_matches("refs/heads/").to_owned()),
            None => names.extend(listed_branches(step, &repo, word)),
        }
    }
    Some((names, target))
}

/// The branches that `git branch | …` may be feeding to the command.
fn listed_branches(step: Step, repo: &Repo, word: &Word) -> Vec<String> {
    let is_picky = |it: Step| {
        let picks = it.is("grep") && !it.command.options("").has("-v");
        (picks || it.command.args.iter().any(|word| word.as_str().starts_with("--merged")))
            .then_some(())
    };
    if word.sources().next().is_none() || step.upstream(word, Step::piped_in, is_picky).is_some() {
        return Vec::new();
    }
    let all = step
        .facts
        .git(repo, &["for-each-ref", "--format=%(refname:short)", "refs/heads"])
        .unwrap_or_default();
    let current = git::branch(step, repo);
    all.lines()
        .filter(|name| !listed("main master", name) && Some(*name) != current.as_deref())
        .map(str::to_owned)
        .collect()
}
