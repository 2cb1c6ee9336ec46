//! Git commands that discard edits, untracked files, stashes or commits.

use std::ops::Range;
use std::path::PathBuf;

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_base::text;
use harnesskit_effects::facts::{Dropped, Removal};
use harnesskit_effects::git::discard::{self, Branches, Clean};
use harnesskit_effects::git::{self, Git, Stash};
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::listed;

use super::rule::{Basis, Hit, Rule, hit, hit_with_advice};
use crate::unsaved;

pub(super) const RULE: Rule = Rule {
    id: "git_reset_hard",
    actions: [Action::Block, Action::Warn, Action::Pass],
    basis: Basis::Repository,
    is_beyond_undo: false,
    covers: "Any git command that discards edits, untracked files, stashes, or commits that no \
        other branch, tag or remote holds.",
    passes: "The same commands where there is nothing to lose, path by path; dry runs; the agent's \
        scratch; commits and stashes whose changes are elsewhere too.",
    instead: "Keep the work first with `git stash -u` or a commit. To unstage only, use `git restore --staged`.",
    catches: &[
        "git reset --har",
        "git reset HEAD && git checkout -- .",
        "git checkout main src",
        "git restore '*.ts'",
        "git diff --name-only | xargs git checkout --",
        "git -C ../app-wip checkout .",
        "git rm -f src/app.ts",
        "git stash && git clean -fd",
        "git stash drop",
        "git branch -f spike main",
        "git update-ref -d refs/heads/spike",
        "git branch | grep -v main | xargs git branch -D",
        "[clean] git clean -fdx",
        "[clean] git stash pop && git reset --hard",
        "[clean] git switch spike && git reset --hard main",
        "PS> git fetch; git reset --hard",
    ],
    ignores: &[
        "git stash && git reset --hard",
        "git add -A && git commit -m wip && git reset --hard && git clean -fd",
        "git restore . ':!src/app.ts'",
        "cd docs && git checkout . && git clean -fd",
        "git clean -f",
        "git checkout-index -af --prefix=/tmp/export/",
        "git clean -fd -e notes",
        "git stash apply && git stash drop",
        "git merge spike && git branch -D spike",
        "git branch --merged | xargs git branch -D",
        "git checkout main",
        "[clean] git reset --hard HEAD~1",
        "[clean] git clean -fdX dist",
    ],
    check,
};

fn check(step: Step) -> Option<Hit<'static>> {
    let git = discard::command(step)?;
    if let Some(files) = lost_edits(&git)
        && let Some(files) = unsaved::describe(files, "any file")
    {
        return hit(format!("would discard uncommitted changes in {files}"));
    }
    if let Some(loss) = cleaned(&git) {
        return hit_with_advice(
            loss,
            "See what would go with `git clean -n`, then delete only the files that you mean.",
        );
    }
    if let Some(loss) = stashes(&git) {
        return hit_with_advice(loss, "Apply it first, or keep it with `git stash branch NAME`.");
    }
    if let Some(loss) = commits(&git) {
        return hit_with_advice(loss, "Merge or push the commits first, or keep them with a tag.");
    }
    None
}

/// The files whose uncommitted changes the command would undo. `None` if it undoes none by its kind.
fn lost_edits(git: &Git) -> Option<unsaved::AtRisk> {
    let Git { args, step, .. } = git;
    let forced = args.has("-f --force");
    match git.verb {
        "worktree" if forced => {
            let worktree = discard::worktree(git)?;
            Some(unsaved::among(*step, &|_| true, &worktree, &|entry| !entry.is_ignored()))
        }
        "submodule" if forced && listed("deinit update", args.operand(0)) => {
            let repo = git.repo()?;
            let selects = git.selects(&repo, &args.operands[1..]);
            Some(unsaved::among(*step, &selects, &repo, &|entry| {
                unsaved::is_submodule(step.facts, &repo, entry)
            }))
        }
        _ => {
            let edits = discard::edits(git)?;
            Some(lost_tracked_files(git, &git.repo()?, &edits))
        }
    }
}

fn lost_tracked_files(git: &Git, repo: &Repo, edits: &discard::Edits) -> unsaved::AtRisk {
    let Git { args, step, .. } = git;
    let selects = git.selects(repo, edits.specs);
    let resolves_conflicts = args.has("--ours --theirs -m --merge");
    // Edits that are committed and then reset away are lost all the same.
    let moves_back =
        git.is("reset") && args.operand(0).starts_with("HEAD") && args.operand(0) != "HEAD";
    let changes = if moves_back && git::earlier(*step, repo).any(|earlier| earlier.is("commit")) {
        step.facts.status(repo)?.to_vec()
    } else {
        unsaved::by_then(*step, repo)?
    };
    let mut files: Vec<PathBuf> = Vec::new();
    for change in &changes {
        let path = repo.top.join(&change.file);
        if edits.undoes(change)
            && !(resolves_conflicts && is_conflict(change))
            && selects(&path)
            && !unsaved::is_submodule(step.facts, repo, change)
        {
            files.push(path);
        }
    }
    let unstages =
        git::earlier(*step, repo).any(|earlier| earlier.is("reset restore rm stash read-tree"));
    let removal =
        Removal { is_sweep: discard::is_sweep(*step), takes_staged: edits.staged_too || unstages };
    step.facts.keep_users_work(&mut files, removal);
    Ok(files.iter().map(|file| step.show(file)).collect())
}

fn is_conflict(change: &StatusEntry) -> bool {
    matches!((change.staged, change.unstaged), (b'U', _) | (_, b'U') | (b'A', b'A'))
}

fn cleaned(git: &Git) -> Option<String> {
    let clean = Clean::of(git)?;
    let files = unsaved::among(git.step, &|path| clean.reaches(path), &clean.repo, &|entry| {
        clean.counts(entry)
    });
    unsaved::deletion(files)
}

fn stashes(git: &Git) -> Option<String> {
    let wanted = discard::stashes(git)?;
    let repo = git.repo()?;
    let clears = wanted.len() > 1;
    let last = git::earlier(git.step, &repo)
        .find(|earlier| earlier.is("stash") && !listed("list show", earlier.args.operand(0)));
    let at_risk = match last.as_ref().map(|last| last.args.operand(0)) {
        Some("apply" | "pop") if !clears => return None,
        Some("" | "push" | "save") => stashed_on_line(last.as_ref()?, &repo),
        _ => needed_stashes(git.step, &repo, wanted),
    };
    Some(format!("would drop stashed changes: {}", unsaved::describe(at_risk, "any")?))
}

/// The messages of the stashes at these places in the list, except those that hold nothing to lose.
fn needed_stashes(step: Step, repo: &Repo, places: Range<usize>) -> unsaved::AtRisk {
    let all = Stash::all(step, repo)?;
    // What is safe in the worktree now may not be once the line gets here.
    let follows_discard =
        git::earlier(step, repo).any(|earlier| discard::command(earlier.step).is_some());
    let mut messages = Vec::new();
    for stash in all.iter().take(places.end).skip(places.start) {
        if follows_discard || !step.facts.can_spare(repo, Dropped::Stash(&stash.commit)) {
            messages.push(format!("\"{}\"", stash.message));
        }
    }
    Ok(messages)
}

/// Names the stash that `stash` makes, unless all that goes into it is scratch.
fn stashed_on_line(stash: &Git, repo: &Repo) -> unsaved::AtRisk {
    let takes = |change: &StatusEntry| stash.stash_takes(change);
    // With nothing to stash, it is an older one that goes.
    let makes_one = stash.step.facts.status(repo)?.iter().any(takes);
    if makes_one && unsaved::among(stash.step, &|_| true, repo, &takes)?.is_empty() {
        return Ok(Vec::new());
    }
    Ok(vec!["the stash made on this line".to_owned()])
}

/// Commits that only a branch holds, when the command deletes or moves that branch.
fn commits(git: &Git) -> Option<String> {
    let Branches { mut names, target } = discard::branches(git)?;
    let step = git.step;
    let repo = git.repo()?;
    names.retain(|name| {
        !git::earlier(step, &repo).any(|earlier| keeps_commits(&earlier, git, name))
    });
    if names.is_empty() {
        return None;
    }
    let subjects = unsaved::describe(orphans(step, &repo, &names, target), "any")?;
    Some(format!("would drop commits that only {} holds: {subjects}", text::few(&names)))
}

/// A merge, push, tag or new branch earlier in the line gives the branch's commits another holder.
fn keeps_commits(earlier: &Git, dropping: &Git, branch: &str) -> bool {
    let makes_holder = earlier.is("merge rebase push tag branch cherry-pick")
        && !earlier.args.has("-d -D --delete -f --abort");
    let names_branch = earlier.args.operands.iter().any(|word| word.as_str().ends_with(branch));
    // A reset moves the current branch, which these take without naming it.
    let implies_branch = dropping.is("reset") && earlier.is("push tag branch");
    makes_holder && (names_branch || implies_branch)
}

/// The subjects of the commits that only these branches hold.
fn orphans(step: Step, repo: &Repo, branches: &[String], target: Option<&str>) -> unsaved::AtRisk {
    let going: Vec<String> = branches.iter().map(|name| format!("refs/heads/{name}")).collect();
    let going: Vec<&str> = going.iter().map(String::as_str).collect();
    let excluded: Vec<String> = branches.iter().map(|name| format!("--exclude={name}")).collect();
    let mut staying: Vec<&str> =
        target.filter(|target| !target.starts_with('-')).into_iter().collect();
    staying.extend(excluded.iter().map(String::as_str));
    staying.extend(["--branches", "--remotes", "--tags"]);
    let commits = [&["--ignore-missing"], &going[..], &["--not"], &staying].concat();
    let others = [&["--ignore-missing"], &staying[..], &["--not"], &going].concat();

    let log = [&["log", "--format=\"%s\"", "-100"], &commits[..], &["--"]].concat();
    let subjects = match step.facts.git(repo, &log) {
        Err(GitError::Refused) => String::new(),
        answer => answer?,
    };
    let dropped = Dropped::Commits { commits: &commits, others: &others };
    if subjects.is_empty() || step.facts.can_spare(repo, dropped) {
        return Ok(Vec::new());
    }
    Ok(subjects.lines().map(str::to_owned).collect())
}
