use std::path::PathBuf;

use harnesskit_base::git::{GitError, Repo, StatusEntry};
use harnesskit_base::text;
use harnesskit_effects::facts::{Dropped, Removal};
use harnesskit_effects::git::discard::{self, Clean, Edits};
use harnesskit_effects::git::{self, Git, Stash};
use harnesskit_effects::line::Step;
use harnesskit_project::config::Action;
use harnesskit_shell::listed;

use super::rule::{Basis, Hit, Rule};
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
    let advised = |instead| move |loss| Hit::new(loss, instead);
    (edits(&git).map(advised("")))
        .or_else(|| {
            cleaned(&git).map(advised(
                "See what would go with `git clean -n`, then delete only the files that you mean.",
            ))
        })
        .or_else(|| {
            stashes(&git).map(advised("Apply it first, or keep it with `git stash branch NAME`."))
        })
        .or_else(|| {
            commits(&git).map(advised("Merge or push the commits first, or keep them with a tag."))
        })
}

/// Edits to tracked files that the command would undo.
fn edits(git: &Git) -> Option<String> {
    let Git { args, step, .. } = git;
    let (forced, operands) = (args.has("-f --force"), &args.operands[..]);
    match git.verb {
        "worktree" if forced => {
            let worktree = discard::worktree(git)?;
            return discarding(unsaved::among(*step, &|_| true, &worktree, &|it| !it.is_ignored()));
        }
        "submodule" if forced && listed("deinit update", args.operand(0)) => {
            let repo = git.repo()?;
            let is_submodule = |it: &StatusEntry| unsaved::is_submodule(step.facts, &repo, it);
            let selects = git.selects(&repo, &operands[1..]);
            return discarding(unsaved::among(*step, &selects, &repo, &is_submodule));
        }
        _ => {}
    }
    let Edits { specs, staged_too } = discard::edits(git)?;
    let repo = git.repo()?;
    let selects = git.selects(&repo, specs);
    let resolves = args.has("--ours --theirs -m --merge");
    let is_lost = |change: &StatusEntry| {
        let in_conflict = change.staged == b'U'
            || change.unstaged == b'U'
            || (change.staged, change.unstaged) == (b'A', b'A');
        let is_edit = change.is_tracked() && (staged_too || change.unstaged != b' ');
        let path = repo.top.join(&change.file);
        is_edit
            && !(in_conflict && resolves)
            && selects(&path)
            && !unsaved::is_submodule(step.facts, &repo, change)
    };
    // Edits that are committed and then reset away are lost all the same.
    let moves_back =
        git.is("reset") && args.operand(0).starts_with("HEAD") && args.operand(0) != "HEAD";
    let changes = match moves_back && git::earlier(*step, &repo).any(|it| it.is("commit")) {
        true => step.facts.status(&repo).map(|all| all.to_vec()),
        false => unsaved::by_then(*step, &repo),
    };
    let unstages = git::earlier(*step, &repo).any(|it| it.is("reset restore rm stash read-tree"));
    let removal =
        Removal { is_sweep: discard::is_sweep(*step), takes_staged: staged_too || unstages };
    discarding(changes.map(|all| {
        let lost = all.iter().filter(|change| is_lost(change));
        let mut files: Vec<PathBuf> = lost.map(|change| repo.top.join(&change.file)).collect();
        step.facts.keep_users_work(&mut files, removal);
        files.iter().map(|file| step.show(file)).collect()
    }))
}

fn discarding(files: unsaved::AtRisk) -> Option<String> {
    Some(format!("would discard uncommitted changes in {}", unsaved::describe(files, "any file")?))
}

fn cleaned(git: &Git) -> Option<String> {
    let clean = Clean::of(git)?;
    unsaved::deletion(unsaved::among(git.step, &clean.reaches, &clean.repo, &|it| clean.counts(it)))
}

fn stashes(git: &Git) -> Option<String> {
    let (step, wanted) = (git.step, discard::stashes(git)?);
    let (repo, clears) = (git.repo()?, wanted.len() > 1);
    let last = git::earlier(step, &repo)
        .find(|it| it.is("stash") && !listed("list show", it.args.operand(0)));
    let at_risk = match last.as_ref().map(|it| it.args.operand(0)) {
        Some("apply" | "pop") if !clears => return None,
        Some("" | "push" | "save") => stashed_on_line(last.as_ref()?, &repo),
        _ => Stash::all(step, &repo).map(|all| {
            // What is safe in the worktree now may not be once the line gets here.
            let is_alone = git::earlier(step, &repo).all(|it| discard::command(it.step).is_none());
            let mut messages = Vec::new();
            for stash in all.iter().take(wanted.end).skip(wanted.start) {
                if !is_alone || !step.facts.can_spare(&repo, Dropped::Stash(&stash.commit)) {
                    messages.push(format!("\"{}\"", stash.message));
                }
            }
            messages
        }),
    };
    Some(format!("would drop stashed changes: {}", unsaved::describe(at_risk, "any")?))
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
    let (mut names, target) = discard::branches(git)?;
    let (step, repo) = (git.step, git.repo()?);
    // A merge, push, tag or new branch earlier in the line gives the commits another holder.
    let keeps = |it: &Git, name: &String| {
        let names_it = it.args.operands.iter().any(|word| word.as_str().ends_with(name.as_str()));
        let holds = it.is("merge rebase push tag branch cherry-pick")
            && !it.args.has("-d -D --delete -f --abort");
        holds && (names_it || (git.is("reset") && it.is("push tag branch")))
    };
    names.retain(|name| !git::earlier(step, &repo).any(|it| keeps(&it, name)));
    if names.is_empty() {
        return None;
    }
    let subjects = unsaved::describe(orphans(step, &repo, &names, target), "any")?;
    Some(format!("would drop commits that only {} holds: {subjects}", text::few(&names)))
}

fn orphans(step: Step, repo: &Repo, branches: &[String], target: Option<&str>) -> unsaved::AtRisk {
    let going: Vec<String> = branches.iter().map(|name| format!("refs/heads/{name}")).collect();
    let going: Vec<&str> = going.iter().map(String::as_str).collect();
    let excluded: Vec<String> = branches.iter().map(|name| format!("--exclude={name}")).collect();
    let mut staying: Vec<&str> = target.filter(|it| !it.starts_with('-')).into_iter().collect();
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
